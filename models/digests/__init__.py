"""Extractive summaries of many documents (Vikas et al. 2008, and a stronger default)."""

from typing import Literal

Method = Literal["coverage", "pca"]
