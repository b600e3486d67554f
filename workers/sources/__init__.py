"""Where triples come from: files, SPARQL endpoints and Linked Data."""
