"""Alembic's entry point. `store.migrate` hands it an open connection."""

from alembic import context

from driftwatch.store.migrate import all_tables

context.configure(
    connection=context.config.attributes["connection"], target_metadata=all_tables(), render_as_batch=True
)
context.run_migrations()
