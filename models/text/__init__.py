"""Text analysis, written once for every model."""
