"""Browsing what a database holds: its classes and topics, lists of cards, and all that is known of one node."""
