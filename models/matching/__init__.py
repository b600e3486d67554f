"""Finding the same instances, classes and properties in two graphs."""
