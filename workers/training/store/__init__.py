"""The SQL of model versions and trained weights."""
