"""Alembic's entry point. The caller supplies the connection, its transaction and the lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table_schema="dataq")
context.run_migrations()
