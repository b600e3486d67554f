"""Linking mentions in text to a knowledge base (Gottipati and Jiang 2011, and a ranker on top)."""

from typing import Literal

Method = Literal["ranked", "query-expansion"]
