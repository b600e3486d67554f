"""Summarizers give each fact of an entity a score; one selection turns scores into summaries."""
