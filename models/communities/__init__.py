"""Groups of entities that belong together."""
