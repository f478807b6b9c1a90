"""What the lake's files held when they were written, and the files of the landing zone."""

from alembic import op

revision = "0008"
down_revision = "0007"

SQL = """
-- `key` is the path under the storage, so a row survives a move of the lake.
CREATE TABLE lake_file (
    key text COLLATE "C" PRIMARY KEY,
    digest text,
    faulty boolean NOT NULL DEFAULT false,
    faulty_while_live boolean NOT NULL DEFAULT false
);

-- One row per content that a name has had. `pending` is committed before the lake is written, so that after a
-- crash the snapshots since `after_snapshot` say whether the rows arrived.
CREATE TABLE landing_file (
    key text COLLATE "C" NOT NULL,
    digest text NOT NULL,
    size bigint NOT NULL,
    modified timestamptz NOT NULL,
    table_schema text NOT NULL,
    table_name text NOT NULL,
    state text NOT NULL CHECK (state IN ('pending', 'ingested', 'held', 'set_aside')),
    after_snapshot bigint NOT NULL,
    aside_key text,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (key, digest)
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
