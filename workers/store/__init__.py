"""All the SQL. Each function takes a transaction first, to be run by `Database.read` or `write`."""
