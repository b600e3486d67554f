"""Topics: what the graph is about, and which entities are alike."""
