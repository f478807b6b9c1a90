"""Emitted events that wait for a backend, and the tables that Dagster's assets say they are."""

from alembic import op

revision = "0005"
down_revision = "0004"

SQL = """
CREATE TABLE unsent_event (event_id bigint PRIMARY KEY REFERENCES lineage_event ON DELETE CASCADE);

-- Kept, because the manifest or catalog that knows the table may be read later.
CREATE TABLE table_claim (
    asset_id bigint PRIMARY KEY REFERENCES asset ON DELETE CASCADE,
    dbt_id text,
    table_name text,
    engine text
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
