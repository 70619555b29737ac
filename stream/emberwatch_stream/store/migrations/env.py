"""Runs the migrations inside the write transaction that `Database.open` began."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="emberwatch_version",
    transactional_ddl=True,
)
context.run_migrations()
