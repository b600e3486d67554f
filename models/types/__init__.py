"""Typers predict the types that a graph leaves out, from those that it asserts. Each has `fit(lesson)`."""

from typing import Literal

Method = Literal["linear", "topics", "miao"]
Classifier = Literal["forest", "bayes", "svm"]
"""The choices of Miao et al."""
