"""Settings: those of each process, and the recipe, which is stored in the database."""
