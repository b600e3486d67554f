"""Results in the forms that other tools read: whole views, RDF, and files of mappings."""
