"""Feeds: the kinds that there are, and how what they announce becomes jobs."""
