"""The queue's SQL."""
