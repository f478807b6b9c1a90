"""What the monitors follow in each table, incidents about a change that has lasted, and assets' states."""

from alembic import op

revision = "0009"
down_revision = "0008"

SQL = """
-- The plans are json, since jsonb cannot hold a sampled value with a zero character in it.
-- watched_in is the connection and schema in which a table was last seen.
CREATE TABLE monitor (
    namespace text NOT NULL,
    name text NOT NULL,
    period_plan json,
    whole_plan json,
    version text,
    widened jsonb NOT NULL DEFAULT '{}',
    watched_in text[],
    updated_at timestamptz,
    PRIMARY KEY (namespace, name)
);

-- When a suite's schedule or a table's rhythm next needs a look. The version counts the times that it was added.
CREATE TABLE agenda (
    topic text NOT NULL,
    key text[] NOT NULL,
    due_at timestamptz DEFAULT '-infinity',
    version bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (topic, key)
);
CREATE INDEX ON agenda (topic, due_at);

-- What a channel keeps for one fault. The state is null if the channel cannot close it, as with e-mail.
CREATE TABLE thread (
    key text PRIMARY KEY,
    channel text NOT NULL,
    incident_id bigint NOT NULL REFERENCES incident,
    state text CHECK (state IN ('open', 'acknowledged', 'closed')),
    opened_at timestamptz NOT NULL DEFAULT now(),
    reference text,
    url text,
    began_with text,
    tried_at timestamptz,
    checked_at timestamptz
);
CREATE INDEX ON thread (incident_id);
CREATE INDEX ON thread (channel) WHERE state IN ('open', 'acknowledged');
CREATE INDEX ON thread (channel, checked_at);
ALTER TABLE delivery ADD COLUMN thread text REFERENCES thread;
CREATE INDEX ON delivery (incident_id);

ALTER TABLE edge ADD COLUMN possible jsonb NOT NULL DEFAULT '[]';

ALTER TABLE incident ADD COLUMN lasting boolean NOT NULL DEFAULT false;
ALTER TABLE incident ADD COLUMN renewed_at timestamptz, ADD COLUMN same_change_as bigint;
CREATE INDEX ON incident (same_change_as) WHERE same_change_as IS NOT NULL;

-- A check's status is that of its worst failing partition, or else its last.
ALTER TABLE known_check ADD COLUMN status text, ADD COLUMN long_pause float8 NOT NULL DEFAULT 0,
    ADD COLUMN pauses integer NOT NULL DEFAULT 0;
UPDATE known_check k SET status = coalesce((
    SELECT status FROM verdict WHERE (asset_id, check_name) = (k.asset_id, k.name) AND status <> 'pass'
    ORDER BY status LIMIT 1), last_status);
ALTER TABLE known_check ALTER status SET NOT NULL;

ALTER TABLE asset_group ADD COLUMN last_state text NOT NULL DEFAULT 'unchecked', ADD COLUMN stale_at timestamptz,
    ADD COLUMN last_updated timestamptz;
UPDATE asset_group g SET last_state = k.state, stale_at = k.stale_at FROM (
    SELECT group_id, CASE WHEN bool_or(status IN ('fail', 'critical')) THEN 'failing'
            WHEN bool_or(status = 'warn') THEN 'degraded' WHEN bool_or(status = 'error') THEN 'unknown'
            WHEN bool_or(status = 'pass' AND NOT starts_with(k.name, 'dataq:')) THEN 'healthy'
            ELSE 'unchecked' END AS state,
        min(last_at) FILTER (WHERE NOT starts_with(k.name, 'dataq:')) + interval '30 days' AS stale_at
    FROM known_check k JOIN asset a ON a.id = asset_id WHERE NOT retired GROUP BY 1) k WHERE g.id = k.group_id;
UPDATE asset_group g SET last_updated = r.updated, last_state = CASE WHEN r.failed THEN 'failing' ELSE last_state END
FROM (SELECT group_id, max(ended_at) FILTER (WHERE succeeded) AS updated,
        max(ended_at) > coalesce(max(ended_at) FILTER (WHERE succeeded), '-infinity') AS failed
    FROM asset_run JOIN asset a ON a.id = asset_id GROUP BY 1) r WHERE g.id = r.group_id;
ALTER TABLE asset_group ADD COLUMN rank float8 GENERATED ALWAYS AS (coalesce(health, 101) + CASE last_state
    WHEN 'failing' THEN 0 WHEN 'degraded' THEN 200 WHEN 'unknown' THEN 400 WHEN 'healthy' THEN 600 ELSE 800 END) STORED;

DO $$ DECLARE old text; BEGIN
    FOR old IN SELECT indexrelid::regclass::text FROM pg_index
        WHERE indrelid IN ('asset_group'::regclass, 'known_check'::regclass)
            AND pg_get_indexdef(indexrelid) ~ ', COALESCE.health|last_status'
    LOOP EXECUTE 'DROP INDEX ' || old; END LOOP;
END $$;
CREATE INDEX ON asset_group (rank, (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group (linked, rank, (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group ((left(namespace, 300) COLLATE "C"), rank, (left(name, 200) COLLATE "C"), id);
CREATE INDEX ON asset_group ((left(owner, 300) COLLATE "C"), rank, (left(name, 200) COLLATE "C"), id)
    WHERE owner IS NOT NULL;
CREATE INDEX ON asset_group ((left(env, 300) COLLATE "C"), rank, (left(name, 200) COLLATE "C"), id)
    WHERE env IS NOT NULL;
CREATE INDEX ON asset_group (stale_at) WHERE last_state = 'healthy';
CREATE INDEX ON known_check (
    suite, array_position(ARRAY['critical', 'fail', 'warn', 'error', 'skip', 'pass'], status), asset_id, name
) WHERE NOT retired;
CREATE INDEX ON known_check (suite, last_at);
CREATE INDEX ON known_check (suite COLLATE "C") WHERE NOT retired;

-- A row for each thing that a transaction has ever locked. The rows hold nothing, and may be lost.
CREATE UNLOGGED TABLE lock (key bigint PRIMARY KEY);

-- Locks names, and the assets that have these match keys or ids. Returns the ids of all those assets' spellings.
-- Rows are locked without being changed, and in one order, so that two such calls seldom deadlock.
CREATE FUNCTION take_locks(names text[], keys text[], ids bigint[]) RETURNS bigint[] LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE taken text[]; wanted text[]; spellings bigint[];
BEGIN
    LOOP  -- Assets may be joined while this waits, and then have more keys.
        SELECT array_agg(member.id), array_agg(member.match_key ORDER BY member.id) INTO spellings, wanted FROM (
            SELECT group_id FROM unnest(keys) key, LATERAL (SELECT group_id FROM asset WHERE match_key = key OFFSET 0) a
            UNION SELECT (SELECT group_id FROM asset WHERE id = given) FROM unnest(ids) given
        ) own, LATERAL (SELECT id, match_key FROM asset WHERE group_id = own.group_id OFFSET 0) member;
        wanted := names || keys || wanted;
        IF wanted = taken THEN RETURN spellings; END IF;
        INSERT INTO lock SELECT DISTINCT hashtextextended(name, 0) FROM unnest(wanted) name ORDER BY 1
        ON CONFLICT (key) DO UPDATE SET key = excluded.key WHERE false;
        taken := wanted;
    END LOOP;
END $$;

CREATE SEQUENCE incident_id OWNED BY incident.id;
SELECT setval('incident_id', max(id)) FROM incident;

-- While this has a row, the causes of all unresolved incidents must be worked out again.
CREATE TABLE relink (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);

-- A job's later runs, and whether a run inside a failed one has failed.
CREATE INDEX ON lineage_event (md5(job), at);
CREATE INDEX ON lineage_event (md5(event #>> '{run,facets,parent,run,runId}')) WHERE type = 'FAIL';
"""

# Postgres's own lower() changes only ASCII in the C locale. These are the Latin, Greek, Cyrillic and Armenian rest.
_CAPITALS = "".join(c for c in map(chr, range(0xC0, 0x590)) if len(c.lower()) == 1 and c.lower() != c)
_PLAIN = rf"""CASE WHEN octet_length($1) = length($1) THEN $1 ELSE replace(translate(
    regexp_replace(regexp_replace(normalize($1, NFKD), '[\u0300-\u036f]', '', 'g'),
        '[\u0080-\u00bf\u2000-\u206f\u3000-\u3003]', ' ', 'g'),
    '{_CAPITALS}ςẞ', '{"".join(map(str.lower, _CAPITALS))}σß'), 'ß', 'ss') END"""
SEARCH = r"""
-- The words of a text as search compares them: in lower case, with no accents.
CREATE FUNCTION search_words(text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT ARRAY(SELECT left(word, 100) FROM unnest(regexp_split_to_array(
        lower({plain} COLLATE "C"), '[\x01-/:-@[-`{{-\x7f]+')) word WHERE word <> '')
$$;

-- other_names are an asset's aliases, Dagster keys and dbt nodes.
ALTER TABLE asset_group DROP words, ADD other_names text NOT NULL DEFAULT '';
UPDATE asset_group g SET other_names = left(n.names, 4000) FROM (
    SELECT group_id, string_agg(DISTINCT other, ' ') AS names FROM (
        SELECT group_id, name FROM asset WHERE id <> group_id
        UNION ALL SELECT group_id, dagster_key FROM asset WHERE dagster_key IS NOT NULL
        UNION ALL SELECT group_id, regexp_replace(unique_id, '^[^.]*[.][^.]*[.]', '')
            FROM dbt_node JOIN asset ON id = asset_id WHERE check_name IS NULL) named(group_id, other)
    GROUP BY 1) n WHERE g.id = n.group_id;
ALTER TABLE asset_group ADD words tsvector GENERATED ALWAYS AS (array_to_tsvector(search_words(
    name || ' ' || other_names || ' ' || left(coalesce(description, ''), 2000) || ' '
    || regexp_replace(name || ' ' || other_names, '([a-z])([A-Z])', '\1 \2', 'g')))) STORED;
CREATE INDEX ON asset_group USING gin (words) WITH (gin_pending_list_limit = 256);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SQL)
    # Postgres takes accents off only in UTF8.
    is_unicode = op.get_bind().exec_driver_sql("SHOW server_encoding").scalar() == "UTF8"
    op.get_bind().exec_driver_sql(SEARCH.format(plain=_PLAIN if is_unicode else "$1"))
