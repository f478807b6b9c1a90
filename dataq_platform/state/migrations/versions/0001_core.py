"""Assets, results, incidents and alerts."""

from alembic import op

revision = "0001"
down_revision = None

SQL = """
-- Dagster's own tables, where DataQ starts it.
CREATE SCHEMA IF NOT EXISTS dataq_dagster;

-- One row per spelling, as it arrived. Spellings of one asset share a group_id: the id of the one shown.
CREATE TABLE asset (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace text NOT NULL,
    name text NOT NULL,
    match_key text NOT NULL,
    group_id bigint,
    external boolean NOT NULL,
    exact boolean NOT NULL DEFAULT false,
    kind text,
    env text,
    admin_owner text,
    source_owner text,
    suite_owner text,
    admin_description text,
    description text,
    tags text[],
    columns jsonb,
    dagster_key text,
    first_seen timestamptz NOT NULL DEFAULT now(),
    last_seen timestamptz NOT NULL DEFAULT now(),
    UNIQUE (namespace, name)
);
CREATE INDEX ON asset (match_key);
CREATE INDEX ON asset (group_id);
CREATE INDEX ON asset (dagster_key) WHERE dagster_key IS NOT NULL;
CREATE INDEX ON asset (reverse(lower(name)) text_pattern_ops);

-- One row per asset, rolled up from its spellings.
CREATE TABLE asset_group (
    id bigint PRIMARY KEY REFERENCES asset,
    namespace text NOT NULL,
    name text NOT NULL,
    external boolean NOT NULL,
    kind text NOT NULL,
    env text,
    owner text,
    description text,
    tags text[] NOT NULL,
    dagster_key text,
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    health double precision,
    regrouped boolean NOT NULL DEFAULT false
);
CREATE INDEX ON asset_group (id) WHERE regrouped;

CREATE TABLE alias (
    a bigint NOT NULL REFERENCES asset,
    b bigint NOT NULL REFERENCES asset,
    origin text NOT NULL,
    PRIMARY KEY (a, b, origin),
    CHECK (a < b)
);
CREATE INDEX ON alias (b);

-- No foreign key on asset_id: assets are never deleted, and checking it would double the cost of a bulk load.
CREATE TABLE result (
    seq bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    suite text COLLATE "C" NOT NULL,
    id text COLLATE "C" NOT NULL,
    at timestamptz NOT NULL,
    run_id text COLLATE "C",
    asset_id bigint NOT NULL,
    check_name text COLLATE "C" NOT NULL,
    kind text,
    status text NOT NULL,
    metric double precision,
    observed jsonb,
    failing_rows bigint,
    total_rows bigint,
    partition text,
    message text,
    columns text[],
    details jsonb,
    UNIQUE (suite, id)
);
CREATE INDEX ON result (asset_id, check_name, at);
CREATE INDEX ON result (run_id) WHERE run_id IS NOT NULL;

CREATE TABLE known_check (
    asset_id bigint NOT NULL REFERENCES asset,
    name text NOT NULL,
    suite text NOT NULL,
    kind text,
    last_status text NOT NULL,
    last_at timestamptz NOT NULL,
    error_streak integer NOT NULL,
    passed_at timestamptz,
    passed_run text,
    retired boolean NOT NULL DEFAULT false,
    PRIMARY KEY (asset_id, name)
);
CREATE INDEX ON known_check (suite);

-- The newest verdict of each check on each partition. No partition is ''.
CREATE TABLE verdict (
    asset_id bigint NOT NULL,
    check_name text NOT NULL,
    partition text NOT NULL,
    status text NOT NULL,
    at timestamptz NOT NULL,
    metric double precision,
    PRIMARY KEY (asset_id, check_name, partition)
);

CREATE TABLE incident (
    id bigint PRIMARY KEY,
    asset_id bigint NOT NULL REFERENCES asset,
    group_id bigint NOT NULL REFERENCES asset,
    check_name text NOT NULL,
    suite text NOT NULL,
    status text NOT NULL CHECK (status IN ('open', 'acknowledged', 'resolved')),
    severity text NOT NULL,
    occurrences integer NOT NULL,
    opened_at timestamptz NOT NULL,
    last_seen_at timestamptz NOT NULL,
    recovered boolean NOT NULL,
    partitions text[] NOT NULL,
    onsets jsonb NOT NULL,
    result_suite text NOT NULL,
    result_id text NOT NULL,
    columns text[] NOT NULL,
    message text,
    reopens bigint REFERENCES incident,
    caused_by bigint REFERENCES incident,
    assignee text,
    snoozed_until timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    acknowledged_at timestamptz,
    resolved_at timestamptz,
    resolved_by text,
    resolution text,
    evidence jsonb,
    first_evidence jsonb,
    evidence_due boolean NOT NULL,
    cause_due boolean NOT NULL,
    outlived_cause boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX one_unresolved_incident ON incident (group_id, check_name) WHERE status <> 'resolved';
CREATE INDEX ON incident (group_id, check_name, id);
CREATE INDEX ON incident (asset_id);
CREATE INDEX ON incident (caused_by) WHERE caused_by IS NOT NULL;
CREATE INDEX ON incident (id) WHERE evidence_due;
CREATE INDEX ON incident (id) WHERE cause_due;

CREATE TABLE timeline (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    incident_id bigint NOT NULL REFERENCES incident,
    at timestamptz NOT NULL DEFAULT now(),
    actor text NOT NULL,
    event text NOT NULL,
    text text
);
CREATE INDEX ON timeline (incident_id);

CREATE TABLE kept_profile (
    namespace text NOT NULL,
    name text NOT NULL,
    at timestamptz NOT NULL,
    clean boolean NOT NULL,
    seconds double precision NOT NULL,
    profile jsonb NOT NULL
);
CREATE INDEX ON kept_profile (namespace, name, at);

CREATE TABLE kept_rows (
    result_id text PRIMARY KEY,
    namespace text NOT NULL,
    name text NOT NULL,
    check_name text NOT NULL,
    at timestamptz NOT NULL,
    found json NOT NULL
);
CREATE INDEX ON kept_rows (namespace, name, check_name);

-- The outbox: a notice commits with its transition, and grouping turns notices into deliveries.
CREATE TABLE notice (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    incident_id bigint NOT NULL REFERENCES incident,
    event text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    was_held boolean NOT NULL DEFAULT false
);

CREATE TABLE told (
    incident_id bigint NOT NULL REFERENCES incident,
    channel text NOT NULL,
    severity text NOT NULL,
    led boolean NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (incident_id, channel)
);

CREATE TABLE delivery (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    delivery_id uuid NOT NULL,
    channel text NOT NULL,
    incident_id bigint NOT NULL REFERENCES incident,
    alert jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL DEFAULT now(),
    sent_at timestamptz,
    error text
);
CREATE INDEX ON delivery (channel, id) WHERE state <> 'sent';

CREATE TABLE mute (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    selection text NOT NULL,
    until timestamptz NOT NULL,
    actor text NOT NULL,
    reason text
);

-- Where readers have got to, and when periodic work last ran.
CREATE TABLE bookmark (name text PRIMARY KEY, value jsonb NOT NULL);

CREATE TABLE seen_event (
    stream text NOT NULL,
    storage_id bigint NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stream, storage_id)
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
