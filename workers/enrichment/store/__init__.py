"""The SQL of entities' results."""
