"""Protocols that announce new and changed entities."""
