"""Predicting the types that a graph leaves out, from those that it asserts."""
