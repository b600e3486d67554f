"""The protocols that kgbrief speaks: HTTP, RDF syntaxes, SPARQL, Linked Data and feeds."""
