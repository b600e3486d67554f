"""The main job: fetching an entity, summarizing and typing it, and storing and reading the results."""
