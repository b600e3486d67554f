"""The database: connections, the tables and views, bulk writes and migrations. It knows no feature.

Here and in every `store` module, a function takes a transaction first, and is run by `Database.read` or `write`.
"""
