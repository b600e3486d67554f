"""Runs inside the locked transaction that `workers.store.schema` opens."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="kgbrief_version")
context.run_migrations()
