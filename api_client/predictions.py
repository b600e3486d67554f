"""Which origins of a type are predictions, as against what the graph or a user has stated."""

PREDICTED_ORIGINS = "predicted", "linked"
