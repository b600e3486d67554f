"""The stored graphs: loading and reading them, remote sources, changesets, deletions, and invalidation."""
