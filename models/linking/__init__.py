"""Linking mentions in text to a knowledge base (Gottipati and Jiang 2011, and a ranker on top)."""

from typing import Literal

Method = Literal["ranked", "query-expansion"]

INDEX_FORMAT = 1
"""Raise this whenever entries or names change, so that stored indexes are built again."""
