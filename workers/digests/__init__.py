"""Digests: extractive summaries of documents, or of all that is written about an entity."""
