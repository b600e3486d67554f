"""Topic models of RDF (Sleeman et al. 2015)."""
