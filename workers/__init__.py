"""The application: everything that touches the database, the queue or the user. See docs/architecture.md."""
