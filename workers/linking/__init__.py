"""Linking: the index of names, stored documents and their links, and look-ups that are answered at once."""
