"""Accepting and rejecting matches and types. The features that predict them follow these decisions in every rerun."""
