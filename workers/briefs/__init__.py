"""Briefs: compact text about entities for language models, within a budget of tokens."""
