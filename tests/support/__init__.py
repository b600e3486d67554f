"""Servers and helpers that tests and benchmarks share. Everything listens on loopback only."""
