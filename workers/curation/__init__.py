"""Curating results: queues of predictions to judge, their precision on a random sample, and pins on cards."""
