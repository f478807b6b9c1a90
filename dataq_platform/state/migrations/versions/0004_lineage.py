"""Edges, lineage sources, runs and events."""

from alembic import op

revision = "0004"
down_revision = "0003"

SQL = """
-- A table edge has '' for both columns. `scope` is the part of a source that is reconciled as one, such as a job.
CREATE TABLE edge (
    origin text NOT NULL,
    scope text NOT NULL,
    upstream_id bigint NOT NULL,
    downstream_id bigint NOT NULL,
    upstream_column text NOT NULL,
    downstream_column text NOT NULL,
    note text,
    influences text[] NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (origin, scope, upstream_id, downstream_id, upstream_column, downstream_column),
    CHECK ((upstream_column = '') = (downstream_column = ''))
);
CREATE INDEX ON edge (upstream_id, upstream_column);
CREATE INDEX ON edge (downstream_id, downstream_column);

CREATE TABLE asset_run (
    asset_id bigint NOT NULL,
    source text NOT NULL,
    run_id text NOT NULL,
    partition text NOT NULL,
    succeeded boolean NOT NULL,
    started_at timestamptz,
    ended_at timestamptz NOT NULL,
    code_version text,
    schema_version text,
    PRIMARY KEY (asset_id, source, run_id, partition)
);
CREATE INDEX ON asset_run (asset_id, ended_at);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
