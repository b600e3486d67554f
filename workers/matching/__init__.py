"""Work on whole graphs: matching the entities of two, aligning two ontologies, and finding communities."""
