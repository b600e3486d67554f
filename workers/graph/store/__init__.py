"""The graph's SQL."""
