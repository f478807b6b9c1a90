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

-- OpenLineage events, received or emitted. `digest` is of the content, so a repeat is one row.
-- `shape` is equal for events that give the same lineage, as a stream's heartbeats do.
CREATE TABLE lineage_event (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    origin text NOT NULL,
    digest text NOT NULL,
    job text,
    run_id text,
    type text,
    at timestamptz NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    event jsonb NOT NULL,
    shape text,
    UNIQUE (origin, digest)
);
CREATE INDEX ON lineage_event (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX ON lineage_event (received_at);

-- The time of the run that a job's edges are from, so that a late, older one replaces nothing.
CREATE TABLE lineage_job (
    origin text NOT NULL,
    job text NOT NULL,
    as_of timestamptz NOT NULL,
    PRIMARY KEY (origin, job)
);

-- A dbt node's table. For a test, the table that it is on, and its name as a check.
CREATE TABLE dbt_node (
    unique_id text NOT NULL,
    source text NOT NULL,
    asset_id bigint NOT NULL REFERENCES asset,
    check_name text,
    kind text,
    columns text[] NOT NULL,
    owner text,
    PRIMARY KEY (unique_id, source)
);
CREATE INDEX ON dbt_node (asset_id);

-- Aliases that a person took back, which a symlink must not make again.
CREATE TABLE refused_alias (a bigint NOT NULL, b bigint NOT NULL, PRIMARY KEY (a, b));

-- What a query log has already given: each rename applied, and each counted statement's last count.
CREATE TABLE logged_query (
    origin text NOT NULL,
    digest text NOT NULL,
    calls bigint,
    ran_at timestamptz NOT NULL,
    PRIMARY KEY (origin, digest)
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
