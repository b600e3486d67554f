"""The SQL of the index of names, and of documents."""
