"""Remote sources: SPARQL endpoints and Linked Data, and the limits that are kept for each host."""
