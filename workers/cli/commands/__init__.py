"""The commands, a module for each feature. Each imports what it needs when it runs, so that help is instant."""
