"""What every model knows about a graph: descriptions, the vocabulary profile and wording."""
