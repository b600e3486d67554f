"""Learning: fitting the models, the registry of their versions, and weights that the user has trained."""
