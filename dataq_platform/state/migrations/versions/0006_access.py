"""Users, grants and credentials, and the indexes that keep pages fast in a large catalog."""

from alembic import op

revision = "0006"
down_revision = "0005"

SQL = r"""
CREATE TABLE account (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('admin', 'member', 'viewer')),
    password_hash text,
    oidc_subject text UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    signed_in_at timestamptz
);
CREATE UNIQUE INDEX ON account (lower(name));

CREATE TABLE suite_grant (
    account_id bigint NOT NULL REFERENCES account ON DELETE CASCADE,
    suite text NOT NULL,
    level text NOT NULL CHECK (level IN ('owner', 'edit', 'view')),
    PRIMARY KEY (account_id, suite)
);
CREATE INDEX ON suite_grant (suite);

-- API tokens, sessions and one-time links. Only a hash of the secret is kept.
CREATE TABLE credential (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES account ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('token', 'session', 'link')),
    digest bytea NOT NULL UNIQUE,
    label text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    used_at timestamptz
);
CREATE INDEX ON credential (account_id);

CREATE TABLE sign_in_attempt (
    key text PRIMARY KEY,
    attempts integer NOT NULL,
    ends_at timestamptz NOT NULL
);

-- `words` is what search matches. `family` is equal for one table in several environments.
ALTER TABLE asset_group
    ADD linked boolean NOT NULL DEFAULT false,
    ADD words tsvector GENERATED ALWAYS AS (array_to_tsvector(array_remove(regexp_split_to_array(
        lower(left(name, 500) || ' ' || regexp_replace(left(name, 500), '([a-z])([A-Z])', '\1 \2', 'g')
            || ' ' || left(coalesce(description, ''), 500)),
        '[\x01-/:-@[-`{-\x7f]+'), ''))) STORED,
    ADD family text[] GENERATED ALWAYS AS (CASE WHEN env IS NOT NULL THEN array_remove(regexp_split_to_array(
        lower(right(CASE WHEN strpos(name, '/') > 0 THEN name ELSE substring(name FROM '[^.]*\.?[^.]*$') END, 200)),
        '[_./-]'), lower(env)) END) STORED;
UPDATE asset_group SET linked = true WHERE id IN (
    SELECT unnest(ARRAY[u.group_id, d.group_id]) FROM edge
    JOIN asset u ON u.id = upstream_id JOIN asset d ON d.id = downstream_id
    WHERE upstream_column = '' AND u.group_id <> d.group_id);
CREATE INDEX ON asset_group (coalesce(health, 101), (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group (linked, coalesce(health, 101), (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group (
    (left(namespace, 300) COLLATE "C"), coalesce(health, 101), (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group ((left(owner, 300) COLLATE "C"), coalesce(health, 101), (left(name, 200) COLLATE "C"), id)
    WHERE owner IS NOT NULL;
CREATE INDEX ON asset_group ((left(env, 300) COLLATE "C"), coalesce(health, 101), (left(name, 200) COLLATE "C"), id)
    WHERE env IS NOT NULL;
CREATE INDEX ON asset_group (family) WHERE family IS NOT NULL;
CREATE INDEX ON asset_group USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE INDEX ON result (suite, seq);
CREATE INDEX ON known_check (
    suite, array_position(ARRAY['critical', 'fail', 'warn', 'error', 'skip', 'pass'], last_status), asset_id, name
) WHERE NOT retired;
CREATE INDEX ON incident (array_position(ARRAY['warn', 'fail', 'critical'], severity), id) WHERE status <> 'resolved';
CREATE INDEX ON incident (suite, id);
CREATE INDEX ON incident (suite) WHERE status <> 'resolved';
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
