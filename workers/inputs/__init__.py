"""Reading what users hand in, as they really save it."""
