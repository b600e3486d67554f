"""A batch of jobs, from claim to results; and the learner that makes the models they use."""
