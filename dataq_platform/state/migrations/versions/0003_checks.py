"""What checks and monitors remember between runs."""

from alembic import op

revision = "0003"
down_revision = "0002"

SQL = """
CREATE TABLE observation (
    namespace text NOT NULL,
    name text NOT NULL,
    series text NOT NULL,
    lane text NOT NULL,
    key text NOT NULL,
    at timestamptz NOT NULL,
    measured jsonb NOT NULL,
    flagged text[] NOT NULL,
    PRIMARY KEY (namespace, name, series, lane, key)
);
CREATE INDEX ON observation (namespace, name, series, lane, at);

CREATE TABLE schema_baseline (
    namespace text NOT NULL,
    name text NOT NULL,
    check_name text NOT NULL,
    accepted jsonb NOT NULL,
    seen jsonb NOT NULL,
    PRIMARY KEY (namespace, name, check_name)
);

-- A cache: deleting a row only makes the next run read the whole table.
CREATE TABLE partial_result (
    namespace text NOT NULL,
    name text NOT NULL,
    partials text NOT NULL,
    PRIMARY KEY (namespace, name)
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
