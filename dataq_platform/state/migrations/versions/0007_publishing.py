"""Rejected batches."""

from alembic import op

revision = "0007"
down_revision = "0006"

SQL = """
CREATE TABLE rejected_batch (
    id bigint PRIMARY KEY,
    table_key text NOT NULL,
    file text NOT NULL,
    base_snapshot bigint NOT NULL,
    row_count bigint NOT NULL,
    change jsonb NOT NULL,
    run_id text NOT NULL,
    checks text[] NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    status text NOT NULL DEFAULT 'held' CHECK (status IN ('held', 'published', 'discarded')),
    snapshot bigint,
    decided_by text,
    decided_at timestamptz
);
CREATE INDEX rejected_batch_held ON rejected_batch (table_key) WHERE status = 'held';
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
