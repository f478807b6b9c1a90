SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dataq;
CREATE SCHEMA dataq_dagster;
CREATE SCHEMA dataq_lake;
CREATE FUNCTION dataq_lake.may_hold_nan() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF NEW.contains_nan IS NULL AND NOT EXISTS (
        SELECT FROM dataq_lake.ducklake_column
        WHERE (table_id, column_id) = (NEW.table_id, NEW.column_id) AND column_type IN ('float32', 'float64')
    ) THEN
        RETURN NEW;
    END IF;
    NEW.contains_nan := true;
    IF NEW.min_value::float8 = NEW.max_value::float8 THEN
        NEW.min_value := NULL;
        NEW.max_value := NULL;
    END IF;
    RETURN NEW;
END $$;
CREATE FUNCTION dataq_lake.stay_unbounded() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF EXISTS (
        SELECT FROM dataq_lake.ducklake_file_column_stats
        WHERE table_id = NEW.table_id AND column_id = NEW.column_id AND value_count > 0 AND (min_value IS NULL OR max_value IS NULL)
    ) THEN
        NEW.min_value := NULL;
        NEW.max_value := NULL;
    END IF;
    RETURN NEW;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dataq.account (
    id bigint NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    password_hash text,
    oidc_subject text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    signed_in_at timestamp with time zone,
    CONSTRAINT account_role_check CHECK ((role = ANY (ARRAY['admin'::text, 'member'::text, 'viewer'::text])))
);
ALTER TABLE dataq.account ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.account_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE dataq.alias (
    a bigint NOT NULL,
    b bigint NOT NULL,
    origin text NOT NULL,
    CONSTRAINT alias_check CHECK ((a < b))
);
CREATE TABLE dataq.asset (
    id bigint NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    match_key text NOT NULL,
    group_id bigint,
    external boolean NOT NULL,
    exact boolean DEFAULT false NOT NULL,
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
    first_seen timestamp with time zone DEFAULT now() NOT NULL,
    last_seen timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE dataq.asset_group (
    id bigint NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    external boolean NOT NULL,
    kind text NOT NULL,
    env text,
    owner text,
    description text,
    tags text[] NOT NULL,
    dagster_key text,
    first_seen timestamp with time zone NOT NULL,
    last_seen timestamp with time zone NOT NULL,
    health double precision,
    regrouped boolean DEFAULT false NOT NULL,
    linked boolean DEFAULT false NOT NULL,
    words tsvector GENERATED ALWAYS AS (array_to_tsvector(array_remove(regexp_split_to_array(lower((((("left"(name, 500) || ' '::text) || regexp_replace("left"(name, 500), '([a-z])([A-Z])'::text, '\1 \2'::text, 'g'::text)) || ' '::text) || "left"(COALESCE(description, ''::text), 500))), '[\x01-/:-@[-`{-\x7f]+'::text), ''::text))) STORED,
    family text[] GENERATED ALWAYS AS (
CASE
    WHEN (env IS NOT NULL) THEN array_remove(regexp_split_to_array(lower("right"(
    CASE
        WHEN (strpos(name, '/'::text) > 0) THEN name
        ELSE "substring"(name, '[^.]*\.?[^.]*$'::text)
    END, 200)), '[_./-]'::text), lower(env))
    ELSE NULL::text[]
END) STORED
);
ALTER TABLE dataq.asset ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.asset_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.asset_run (
    asset_id bigint NOT NULL,
    source text NOT NULL,
    run_id text NOT NULL,
    partition text NOT NULL,
    succeeded boolean NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone NOT NULL,
    code_version text,
    schema_version text
);
CREATE TABLE dataq.bookmark (
    name text NOT NULL,
    value jsonb NOT NULL
);
CREATE TABLE dataq.credential (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    kind text NOT NULL,
    digest bytea NOT NULL,
    label text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    used_at timestamp with time zone,
    CONSTRAINT credential_kind_check CHECK ((kind = ANY (ARRAY['token'::text, 'session'::text, 'link'::text])))
);
ALTER TABLE dataq.credential ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.credential_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.dbt_node (
    unique_id text NOT NULL,
    source text NOT NULL,
    asset_id bigint NOT NULL,
    check_name text,
    kind text,
    columns text[] NOT NULL,
    owner text
);
CREATE TABLE dataq.delivery (
    id bigint NOT NULL,
    delivery_id uuid NOT NULL,
    channel text NOT NULL,
    incident_id bigint NOT NULL,
    alert jsonb NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    sent_at timestamp with time zone,
    error text,
    CONSTRAINT delivery_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'sent'::text, 'failed'::text])))
);
ALTER TABLE dataq.delivery ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.delivery_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.edge (
    origin text NOT NULL,
    scope text NOT NULL,
    upstream_id bigint NOT NULL,
    downstream_id bigint NOT NULL,
    upstream_column text NOT NULL,
    downstream_column text NOT NULL,
    note text,
    influences text[] NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT edge_check CHECK (((upstream_column = ''::text) = (downstream_column = ''::text)))
);
CREATE TABLE dataq.incident (
    id bigint NOT NULL,
    asset_id bigint NOT NULL,
    group_id bigint NOT NULL,
    check_name text NOT NULL,
    suite text NOT NULL,
    status text NOT NULL,
    severity text NOT NULL,
    occurrences integer NOT NULL,
    opened_at timestamp with time zone NOT NULL,
    last_seen_at timestamp with time zone NOT NULL,
    recovered boolean NOT NULL,
    partitions text[] NOT NULL,
    onsets jsonb NOT NULL,
    result_suite text NOT NULL,
    result_id text NOT NULL,
    columns text[] NOT NULL,
    message text,
    reopens bigint,
    caused_by bigint,
    assignee text,
    snoozed_until timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    acknowledged_at timestamp with time zone,
    resolved_at timestamp with time zone,
    resolved_by text,
    resolution text,
    evidence jsonb,
    first_evidence jsonb,
    evidence_due boolean NOT NULL,
    cause_due boolean NOT NULL,
    outlived_cause boolean DEFAULT false NOT NULL,
    CONSTRAINT incident_status_check CHECK ((status = ANY (ARRAY['open'::text, 'acknowledged'::text, 'resolved'::text])))
);
CREATE TABLE dataq.kept_profile (
    namespace text NOT NULL,
    name text NOT NULL,
    at timestamp with time zone NOT NULL,
    clean boolean NOT NULL,
    seconds double precision NOT NULL,
    profile jsonb NOT NULL
);
CREATE TABLE dataq.kept_rows (
    result_id text NOT NULL,
    namespace text NOT NULL,
    name text NOT NULL,
    check_name text NOT NULL,
    at timestamp with time zone NOT NULL,
    found json NOT NULL
);
CREATE TABLE dataq.known_check (
    asset_id bigint NOT NULL,
    name text NOT NULL,
    suite text NOT NULL,
    kind text,
    last_status text NOT NULL,
    last_at timestamp with time zone NOT NULL,
    error_streak integer NOT NULL,
    passed_at timestamp with time zone,
    passed_run text,
    retired boolean DEFAULT false NOT NULL
);
CREATE TABLE dataq.lake_file (
    key text NOT NULL COLLATE pg_catalog."C",
    digest text,
    faulty boolean DEFAULT false NOT NULL,
    faulty_while_live boolean DEFAULT false NOT NULL
);
CREATE TABLE dataq.landing_file (
    key text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL,
    size bigint NOT NULL,
    modified timestamp with time zone NOT NULL,
    table_schema text NOT NULL,
    table_name text NOT NULL,
    state text NOT NULL,
    after_snapshot bigint NOT NULL,
    aside_key text,
    at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT landing_file_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'ingested'::text, 'held'::text, 'set_aside'::text])))
);
CREATE TABLE dataq.lineage_event (
    id bigint NOT NULL,
    origin text NOT NULL,
    digest text NOT NULL,
    job text,
    run_id text,
    type text,
    at timestamp with time zone NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL,
    event jsonb NOT NULL,
    shape text
);
ALTER TABLE dataq.lineage_event ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.lineage_event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.lineage_job (
    origin text NOT NULL,
    job text NOT NULL,
    as_of timestamp with time zone NOT NULL
);
CREATE TABLE dataq.logged_query (
    origin text NOT NULL,
    digest text NOT NULL,
    calls bigint,
    ran_at timestamp with time zone NOT NULL
);
CREATE TABLE dataq.mute (
    id bigint NOT NULL,
    selection text NOT NULL,
    until timestamp with time zone NOT NULL,
    actor text NOT NULL,
    reason text
);
ALTER TABLE dataq.mute ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.mute_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.notice (
    id bigint NOT NULL,
    incident_id bigint NOT NULL,
    event text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    was_held boolean DEFAULT false NOT NULL
);
ALTER TABLE dataq.notice ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.notice_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.observation (
    namespace text NOT NULL,
    name text NOT NULL,
    series text NOT NULL,
    lane text NOT NULL,
    key text NOT NULL,
    at timestamp with time zone NOT NULL,
    measured jsonb NOT NULL,
    flagged text[] NOT NULL
);
CREATE TABLE dataq.partial_result (
    namespace text NOT NULL,
    name text NOT NULL,
    partials text NOT NULL
);
CREATE TABLE dataq.refused_alias (
    a bigint NOT NULL,
    b bigint NOT NULL
);
CREATE TABLE dataq.rejected_batch (
    id bigint NOT NULL,
    table_key text NOT NULL,
    file text NOT NULL,
    base_snapshot bigint NOT NULL,
    row_count bigint NOT NULL,
    change jsonb NOT NULL,
    run_id text NOT NULL,
    checks text[] NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    status text DEFAULT 'held'::text NOT NULL,
    snapshot bigint,
    decided_by text,
    decided_at timestamp with time zone,
    CONSTRAINT rejected_batch_status_check CHECK ((status = ANY (ARRAY['held'::text, 'published'::text, 'discarded'::text])))
);
CREATE TABLE dataq.result (
    seq bigint NOT NULL,
    suite text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    at timestamp with time zone NOT NULL,
    run_id text COLLATE pg_catalog."C",
    asset_id bigint NOT NULL,
    check_name text NOT NULL COLLATE pg_catalog."C",
    kind text,
    status text NOT NULL,
    metric double precision,
    observed jsonb,
    failing_rows bigint,
    total_rows bigint,
    partition text,
    message text,
    columns text[],
    details jsonb
);
ALTER TABLE dataq.result ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.result_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.schema_baseline (
    namespace text NOT NULL,
    name text NOT NULL,
    check_name text NOT NULL,
    accepted jsonb NOT NULL,
    seen jsonb NOT NULL
);
CREATE TABLE dataq.seen_event (
    stream text NOT NULL,
    storage_id bigint NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE dataq.sign_in_attempt (
    key text NOT NULL,
    attempts integer NOT NULL,
    ends_at timestamp with time zone NOT NULL
);
CREATE TABLE dataq.suite_grant (
    account_id bigint NOT NULL,
    suite text NOT NULL,
    level text NOT NULL,
    CONSTRAINT suite_grant_level_check CHECK ((level = ANY (ARRAY['owner'::text, 'edit'::text, 'view'::text])))
);
CREATE TABLE dataq.table_claim (
    asset_id bigint NOT NULL,
    dbt_id text,
    table_name text,
    engine text
);
CREATE TABLE dataq.timeline (
    id bigint NOT NULL,
    incident_id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL,
    event text NOT NULL,
    text text
);
ALTER TABLE dataq.timeline ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.timeline_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE dataq.told (
    incident_id bigint NOT NULL,
    channel text NOT NULL,
    severity text NOT NULL,
    led boolean NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE dataq.unsent_event (
    event_id bigint NOT NULL
);
CREATE TABLE dataq.verdict (
    asset_id bigint NOT NULL,
    check_name text NOT NULL,
    partition text NOT NULL,
    status text NOT NULL,
    at timestamp with time zone NOT NULL,
    metric double precision
);
CREATE TABLE dataq_lake.ducklake_column (
    column_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint,
    table_id bigint,
    column_order bigint,
    column_name character varying,
    column_type character varying,
    initial_default character varying,
    default_value character varying,
    nulls_allowed boolean,
    parent_column bigint,
    default_value_type character varying,
    default_value_dialect character varying
);
CREATE TABLE dataq_lake.ducklake_column_mapping (
    mapping_id bigint,
    table_id bigint,
    type character varying
);
CREATE TABLE dataq_lake.ducklake_column_tag (
    table_id bigint,
    column_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint,
    key character varying,
    value character varying
);
CREATE TABLE dataq_lake.ducklake_data_file (
    data_file_id bigint NOT NULL,
    table_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint,
    file_order bigint,
    path character varying,
    path_is_relative boolean,
    file_format character varying,
    record_count bigint,
    file_size_bytes bigint,
    footer_size bigint,
    row_id_start bigint,
    partition_id bigint,
    encryption_key character varying,
    mapping_id bigint,
    partial_max bigint
);
CREATE TABLE dataq_lake.ducklake_delete_file (
    delete_file_id bigint NOT NULL,
    table_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint,
    data_file_id bigint,
    path character varying,
    path_is_relative boolean,
    format character varying,
    delete_count bigint,
    file_size_bytes bigint,
    footer_size bigint,
    encryption_key character varying,
    partial_max bigint
);
CREATE TABLE dataq_lake.ducklake_file_column_stats (
    data_file_id bigint,
    table_id bigint,
    column_id bigint,
    column_size_bytes bigint,
    value_count bigint,
    null_count bigint,
    min_value character varying,
    max_value character varying,
    contains_nan boolean,
    extra_stats character varying
);
CREATE TABLE dataq_lake.ducklake_file_partition_value (
    data_file_id bigint,
    table_id bigint,
    partition_key_index bigint,
    partition_value character varying
);
CREATE TABLE dataq_lake.ducklake_file_variant_stats (
    data_file_id bigint,
    table_id bigint,
    column_id bigint,
    variant_path character varying,
    shredded_type character varying,
    column_size_bytes bigint,
    value_count bigint,
    null_count bigint,
    min_value character varying,
    max_value character varying,
    contains_nan boolean,
    extra_stats character varying
);
CREATE TABLE dataq_lake.ducklake_files_scheduled_for_deletion (
    data_file_id bigint,
    path character varying,
    path_is_relative boolean,
    schedule_start timestamp with time zone
);
CREATE TABLE dataq_lake.ducklake_inlined_data_tables (
    table_id bigint,
    table_name character varying,
    schema_version bigint
);
CREATE TABLE dataq_lake.ducklake_macro (
    schema_id bigint,
    macro_id bigint,
    macro_name character varying,
    begin_snapshot bigint,
    end_snapshot bigint
);
CREATE TABLE dataq_lake.ducklake_macro_impl (
    macro_id bigint,
    impl_id bigint,
    dialect character varying,
    sql character varying,
    type character varying
);
CREATE TABLE dataq_lake.ducklake_macro_parameters (
    macro_id bigint,
    impl_id bigint,
    column_id bigint,
    parameter_name character varying,
    parameter_type character varying,
    default_value character varying,
    default_value_type character varying
);
CREATE TABLE dataq_lake.ducklake_metadata (
    key character varying NOT NULL,
    value character varying NOT NULL,
    scope character varying,
    scope_id bigint
);
CREATE TABLE dataq_lake.ducklake_name_mapping (
    mapping_id bigint,
    column_id bigint,
    source_name character varying,
    target_field_id bigint,
    parent_column bigint,
    is_partition boolean
);
CREATE TABLE dataq_lake.ducklake_partition_column (
    partition_id bigint,
    table_id bigint,
    partition_key_index bigint,
    column_id bigint,
    transform character varying
);
CREATE TABLE dataq_lake.ducklake_partition_info (
    partition_id bigint,
    table_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint
);
CREATE TABLE dataq_lake.ducklake_schema (
    schema_id bigint NOT NULL,
    schema_uuid uuid,
    begin_snapshot bigint,
    end_snapshot bigint,
    schema_name character varying,
    path character varying,
    path_is_relative boolean
);
CREATE TABLE dataq_lake.ducklake_schema_versions (
    begin_snapshot bigint,
    schema_version bigint,
    table_id bigint
);
CREATE TABLE dataq_lake.ducklake_snapshot (
    snapshot_id bigint NOT NULL,
    snapshot_time timestamp with time zone,
    schema_version bigint,
    next_catalog_id bigint,
    next_file_id bigint
);
CREATE TABLE dataq_lake.ducklake_snapshot_changes (
    snapshot_id bigint NOT NULL,
    changes_made character varying,
    author character varying,
    commit_message character varying,
    commit_extra_info character varying
);
CREATE TABLE dataq_lake.ducklake_sort_expression (
    sort_id bigint,
    table_id bigint,
    sort_key_index bigint,
    expression character varying,
    dialect character varying,
    sort_direction character varying,
    null_order character varying
);
CREATE TABLE dataq_lake.ducklake_sort_info (
    sort_id bigint,
    table_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint
);
CREATE TABLE dataq_lake.ducklake_table (
    table_id bigint,
    table_uuid uuid,
    begin_snapshot bigint,
    end_snapshot bigint,
    schema_id bigint,
    table_name character varying,
    path character varying,
    path_is_relative boolean
);
CREATE TABLE dataq_lake.ducklake_table_column_stats (
    table_id bigint,
    column_id bigint,
    contains_null boolean,
    contains_nan boolean,
    min_value character varying,
    max_value character varying,
    extra_stats character varying
);
CREATE TABLE dataq_lake.ducklake_table_stats (
    table_id bigint,
    record_count bigint,
    next_row_id bigint,
    file_size_bytes bigint
);
CREATE TABLE dataq_lake.ducklake_tag (
    object_id bigint,
    begin_snapshot bigint,
    end_snapshot bigint,
    key character varying,
    value character varying
);
CREATE TABLE dataq_lake.ducklake_view (
    view_id bigint,
    view_uuid uuid,
    begin_snapshot bigint,
    end_snapshot bigint,
    schema_id bigint,
    view_name character varying,
    dialect character varying,
    sql character varying,
    column_aliases character varying
);
INSERT INTO dataq.account OVERRIDING SYSTEM VALUE VALUES (1, 'ana', 'member', NULL, NULL, '2026-12-30 01:49:14.445604+00', NULL);
INSERT INTO dataq.alembic_version VALUES ('0008');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (3, 'file', '/srv/shop/inbox/orders/1.csv', 'file#/srv/shop/inbox/orders/1.csv', 3, false, false, 'file', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-30 01:48:51.389006+00', '2026-12-30 01:48:51.389006+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (7, 'file', '/srv/shop/inbox/orders/2.csv', 'file#/srv/shop/inbox/orders/2.csv', 7, false, false, 'file', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-30 01:48:52.200529+00', '2026-12-30 01:48:52.200529+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (15, 'ducklake://shop', 'curated.events', 'ducklake://shop#curated.events', 15, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["day", "VARCHAR"], ["n", "INTEGER"]]', NULL, '2026-12-30 01:49:05.057442+00', '2026-12-30 01:49:05.057442+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (20, 'ducklake://shop', 'curated.stock', 'ducklake://shop#curated.stock', 20, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["id", "BIGINT"], ["price", "DOUBLE"], ["shelf", "VARCHAR"]]', NULL, '2026-12-30 01:49:09.191051+00', '2026-12-30 01:49:13.017016+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (9, 'ducklake://shop', 'curated.orders', 'ducklake://shop#curated.orders', 9, false, false, NULL, NULL, NULL, NULL, 'data-eng', NULL, NULL, NULL, '[["id", "INTEGER"], ["amount", "DOUBLE"]]', NULL, '2026-12-30 01:48:56.483214+00', '2026-12-30 01:49:13.057008+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (17, 'ducklake://shop', 'curated.totals', 'ducklake://shop#curated.totals', 17, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["total", "INTEGER"]]', NULL, '2026-12-30 01:49:07.561247+00', '2026-12-30 01:49:13.057008+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (1, 'ducklake://shop', 'raw.orders', 'ducklake://shop#raw.orders', 1, false, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["id", "BIGINT"], ["amount", "DOUBLE"], ["_file", "VARCHAR"]]', NULL, '2026-12-30 01:48:51.274733+00', '2026-12-30 01:49:13.094014+00');
INSERT INTO dataq.asset_group VALUES (20, 'ducklake://shop', 'curated.stock', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:49:09.191051+00', '2026-12-30 01:49:13.017016+00', NULL, false, false, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (3, 'file', '/srv/shop/inbox/orders/1.csv', false, 'file', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:48:51.389006+00', '2026-12-30 01:48:51.389006+00', NULL, false, true, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (7, 'file', '/srv/shop/inbox/orders/2.csv', false, 'file', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:48:52.200529+00', '2026-12-30 01:48:52.200529+00', NULL, false, true, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (9, 'ducklake://shop', 'curated.orders', false, 'table', NULL, 'data-eng', NULL, '{}', NULL, '2026-12-30 01:48:56.483214+00', '2026-12-30 01:49:13.057008+00', 50, false, true, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (17, 'ducklake://shop', 'curated.totals', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:49:07.561247+00', '2026-12-30 01:49:13.057008+00', 50, false, true, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (1, 'ducklake://shop', 'raw.orders', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:48:51.274733+00', '2026-12-30 01:49:13.094014+00', 100, false, true, DEFAULT, DEFAULT);
INSERT INTO dataq.asset_group VALUES (15, 'ducklake://shop', 'curated.events', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 01:49:05.057442+00', '2026-12-30 01:49:05.057442+00', NULL, false, false, DEFAULT, DEFAULT);
INSERT INTO dataq.edge VALUES ('landing:zone', 'orders/1.csv', 3, 1, '', '', NULL, '{}', '2026-12-30 01:48:51.389006+00');
INSERT INTO dataq.edge VALUES ('landing:zone', 'orders/2.csv', 7, 1, '', '', NULL, '{}', '2026-12-30 01:48:52.200529+00');
INSERT INTO dataq.edge VALUES ('manual:test', '', 1, 9, '', '', NULL, '{}', '2026-12-30 01:49:13.057008+00');
INSERT INTO dataq.edge VALUES ('manual:test', '', 9, 17, '', '', NULL, '{}', '2026-12-30 01:49:13.057008+00');
INSERT INTO dataq.edge VALUES ('manual:test', '', 9, 17, 'amount', 'total', NULL, '{}', '2026-12-30 01:49:13.057008+00');
INSERT INTO dataq.incident VALUES (2, 17, 17, 'range_total', 'totals', 'open', 'fail', 1, '2026-12-30 01:49:08.709441+00', '2026-12-30 01:49:08.709441+00', false, '{""}', '[["2026-12-30T01:49:08.709441+00:00", "run-4", null, "2026-12-30T01:49:06.202752+00:00", "run-3", false]]', 'totals', 'c496353536cc46e4b6199b80cb463369', '{total}', 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)', NULL, NULL, NULL, NULL, '2026-12-30 01:49:08.787337+00', NULL, NULL, NULL, NULL, '{"at": "2026-12-30T01:49:08.709441Z", "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T01:49:06.202752Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T01:49:08.709441Z", "value": 100.0, "metric": 100.0, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["totals", "c496353536cc46e4b6199b80cb463369"], "summary": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%).", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "it began with rejected batch 1, which made no snapshot"}, "blast_radius": [], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [{"rows": 1, "value": "-1", "column": "total"}], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%)."}', '{"at": "2026-12-30T01:49:08.709441Z", "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T01:49:06.202752Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T01:49:08.709441Z", "value": 100.0, "metric": 100.0, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["totals", "c496353536cc46e4b6199b80cb463369"], "summary": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%).", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "it began with rejected batch 1, which made no snapshot"}, "blast_radius": [], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [{"rows": 1, "value": "-1", "column": "total"}], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%)."}', false, false, false);
INSERT INTO dataq.incident VALUES (3, 1, 1, 'c', 'api', 'resolved', 'fail', 1, '2025-03-01 00:00:00+00', '2025-03-01 00:00:00+00', true, '{}', '[["2025-03-01T00:00:00+00:00", null, null, null, null, false]]', 'api', '2ecd65ae63df47aeb3d95c83e0c42a46', '{}', NULL, NULL, NULL, NULL, NULL, '2026-12-30 01:49:13.094014+00', NULL, '2026-12-30 01:49:13.094014+00', 'auto', 'fixed', '{"at": "2025-03-01T00:00:00Z", "trend": {"shape": "unknown", "usual": null, "points": [{"at": "2025-03-01T00:00:00Z", "value": null, "metric": null, "status": "fail", "expected": null, "partition": null}, {"at": "2025-03-01T00:01:00Z", "value": null, "metric": null, "status": "pass", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["api", "2ecd65ae63df47aeb3d95c83e0c42a46"], "summary": "c fails on raw.orders. 2 tables depend on it.", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"segments": "DataQ did not run this check on the data itself", "trend_shape": "too few earlier results with a metric", "profile_diff": "DataQ did not run this check on the data itself", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "DataQ did not run this check on the data itself"}, "blast_radius": [{"env": null, "kind": "table", "name": "curated.orders", "tags": [], "depth": 1, "owner": "data-eng", "health": 50.0, "external": false, "last_seen": "2026-12-30T01:49:13.057008Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T01:48:56.483214Z", "has_checks": true, "description": null}, {"env": null, "kind": "table", "name": "curated.totals", "tags": [], "depth": 2, "owner": null, "health": 50.0, "external": false, "last_seen": "2026-12-30T01:49:13.057008Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T01:49:07.561247Z", "has_checks": true, "description": null}], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "c fails on raw.orders. 2 tables depend on it."}', '{"at": "2025-03-01T00:00:00Z", "trend": {"shape": "unknown", "usual": null, "points": [{"at": "2025-03-01T00:00:00Z", "value": null, "metric": null, "status": "fail", "expected": null, "partition": null}, {"at": "2025-03-01T00:01:00Z", "value": null, "metric": null, "status": "pass", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["api", "2ecd65ae63df47aeb3d95c83e0c42a46"], "summary": "c fails on raw.orders. 2 tables depend on it.", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"segments": "DataQ did not run this check on the data itself", "trend_shape": "too few earlier results with a metric", "profile_diff": "DataQ did not run this check on the data itself", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "DataQ did not run this check on the data itself"}, "blast_radius": [{"env": null, "kind": "table", "name": "curated.orders", "tags": [], "depth": 1, "owner": "data-eng", "health": 50.0, "external": false, "last_seen": "2026-12-30T01:49:13.057008Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T01:48:56.483214Z", "has_checks": true, "description": null}, {"env": null, "kind": "table", "name": "curated.totals", "tags": [], "depth": 2, "owner": null, "health": 50.0, "external": false, "last_seen": "2026-12-30T01:49:13.057008Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T01:49:07.561247Z", "has_checks": true, "description": null}], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "c fails on raw.orders. 2 tables depend on it."}', false, false, false);
INSERT INTO dataq.incident VALUES (1, 9, 9, 'not_null_amount', 'orders', 'acknowledged', 'fail', 1, '2026-12-30 01:49:02.102037+00', '2026-12-30 01:49:02.102037+00', false, '{""}', '[["2026-12-30T01:49:02.102037+00:00", "run-1", null, "2026-12-30T01:49:00.655604+00:00", "run-0", false]]', 'orders', '98fe5655870c4d03b344d8140a1cb2e8', '{amount}', 'amount is null in 1 of 3 rows (33.3%)', NULL, NULL, NULL, NULL, '2026-12-30 01:49:02.113038+00', '2026-12-30 01:49:14.412526+00', NULL, NULL, NULL, '{"at": "2026-12-30T01:49:02.102037Z", "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T01:49:00.655604Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T01:49:02.102037Z", "value": 33.333333333333336, "metric": 33.333333333333336, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["orders", "98fe5655870c4d03b344d8140a1cb2e8"], "summary": "amount is null in 1 of 3 rows (33.3%, usually 0%), since snapshot 7, written by run run-1.", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported"}, "blast_radius": [], "profile_diff": [{"size": 0.95, "after": [2.5, 2.5], "before": [1.0, 2.5], "change": "range", "column": "amount"}, {"size": 0.76, "after": 0.333333, "before": 0.0, "change": "null_share", "column": "amount"}, {"size": 0.27, "after": 2.5, "before": 1.75, "change": "mean", "column": "amount"}], "first_bad_run": "run-1", "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": 7, "blast_radius_truncated": false, "summary_without_values": "amount is null in 1 of 3 rows (33.3%, usually 0%), since snapshot 7, written by run run-1."}', '{"at": "2026-12-30T01:49:02.102037Z", "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T01:49:00.655604Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T01:49:02.102037Z", "value": 33.333333333333336, "metric": 33.333333333333336, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["orders", "98fe5655870c4d03b344d8140a1cb2e8"], "summary": "amount is null in 1 of 3 rows (33.3%, usually 0%), since snapshot 7, written by run run-1.", "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported"}, "blast_radius": [], "profile_diff": [{"size": 0.95, "after": [2.5, 2.5], "before": [1.0, 2.5], "change": "range", "column": "amount"}, {"size": 0.76, "after": 0.333333, "before": 0.0, "change": "null_share", "column": "amount"}, {"size": 0.27, "after": 2.5, "before": 1.75, "change": "mean", "column": "amount"}], "first_bad_run": "run-1", "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": 7, "blast_radius_truncated": false, "summary_without_values": "amount is null in 1 of 3 rows (33.3%, usually 0%), since snapshot 7, written by run run-1."}', false, false, false);
INSERT INTO dataq.known_check VALUES (1, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 01:48:52.125613+00', 0, '2026-12-30 01:48:52.125613+00', '154c0ec6a15434fe6290d3a3-landing', false);
INSERT INTO dataq.known_check VALUES (1, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 01:48:52.131138+00', 0, NULL, NULL, false);
INSERT INTO dataq.known_check VALUES (9, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 01:49:01.560576+00', 0, '2026-12-30 01:49:01.560576+00', 'run-1', false);
INSERT INTO dataq.known_check VALUES (9, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 01:49:01.582524+00', 0, NULL, NULL, false);
INSERT INTO dataq.known_check VALUES (9, 'not_null_amount', 'orders', 'not_null', 'fail', '2026-12-30 01:49:02.102037+00', 0, '2026-12-30 01:49:00.655604+00', 'run-0', false);
INSERT INTO dataq.known_check VALUES (15, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 01:49:04.989741+00', 0, '2026-12-30 01:49:04.989741+00', 'run-2', false);
INSERT INTO dataq.known_check VALUES (15, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 01:49:05.026957+00', 0, NULL, NULL, false);
INSERT INTO dataq.known_check VALUES (17, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 01:49:07.53024+00', 0, '2026-12-30 01:49:07.53024+00', 'run-3', false);
INSERT INTO dataq.known_check VALUES (17, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 01:49:07.541315+00', 0, NULL, NULL, false);
INSERT INTO dataq.known_check VALUES (17, 'range_total', 'totals', 'range', 'fail', '2026-12-30 01:49:08.709441+00', 0, '2026-12-30 01:49:06.202752+00', 'run-3', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:nulls:shelf', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.010084+00', 0, '2026-12-30 01:49:13.010084+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 01:49:13.005584+00', 0, '2026-12-30 01:49:13.005584+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:nulls:price', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.010047+00', 0, '2026-12-30 01:49:13.010047+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:nulls:id', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.010006+00', 0, '2026-12-30 01:49:13.010006+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:range:price', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.010065+00', 0, '2026-12-30 01:49:13.010065+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:range:id', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.010028+00', 0, '2026-12-30 01:49:13.010028+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (20, 'dataq:volume', 'system', 'anomaly', 'pass', '2026-12-30 01:49:13.009956+00', 0, '2026-12-30 01:49:13.009956+00', 'stock-11', false);
INSERT INTO dataq.known_check VALUES (1, 'c', 'api', NULL, 'pass', '2025-03-01 00:01:00+00', 0, '2025-03-01 00:01:00+00', NULL, false);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4a2-c3ea-7698-9c72-38a6894b9a3b.parquet', '67d0de1b9ad2c63b464d905e279a454033bd00709b4f127c1f2d51f7f4c5c259', false, false);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4a2-c7a9-7868-b40b-5af3684febb5.parquet', '5ec8999264dcc3f18da945a1c021cfe04c9d324d1bb67915392ae03f44ee08ca', false, false);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4a2-d5c9-7a47-8ca8-c054032599b4.parquet', 'ed8835c9f772e01317906749e517bb0a84422b1e65ccc4315e5888b2ebf2bbba', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4a2-d799-788b-92af-2053ddb9b291.parquet', '336c06536da6a5d2554b67adce9566cf2e5c41c5574647180e3a7d7da3c3c926', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4a2-ec49-7aac-8ab8-7813a486649a.parquet', '47ad1f43d34a69d0373d77a1fdc92160213719e8255c49a316aef5e3afd4387d', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4a2-ec3d-787c-bd28-741537f7d873-delete.parquet', '105281b714b4b10255e8a74c45c7f04328ee1c26c8354a985fb2fe9d2bd4ee1b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/events/ducklake-af7ff1db-8484-4c14-8a27-6f3889fbcd5e.parquet', '2418a62fd07929bbf7402eb4bd7ad27d4d40751c21d0c31679a4bdc3cf9bc562', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/totals/ducklake-01a2c4a2-ff23-74e2-9185-a243b47a1bcc.parquet', 'e4c01fc83ccacc1811929b1006913a923a851b2d64632b3aa73d1d5be9a773dc', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-09bf-7514-8347-40fe66b0d174.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-0d40-7b8e-8950-6f31ea2d91aa.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-0e2f-76ed-a763-f5b757c0068a.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-0ef4-7d50-8bee-aeea67781ddb.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-0fbd-7fe8-9ded-13907cbe8388.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-109a-7b60-9d3e-65103c6cc1f2.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-11a8-7e75-b0b3-51572d6176f4.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-12b0-7d7b-9dfe-7d33033d7baa.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-13ec-7b5f-ac15-66bcfd5b09e3.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-158e-738a-8953-5d7ad49fd6e5.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-17f9-7c6b-bfd7-d10842147ad3.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4a3-1948-7882-872b-0d28c4d48512.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.landing_file VALUES ('orders/1.csv', '603e10c0c868490cf36abbc381f8b259087a80b020c40a7a3d89e64cc6b94c23', 16, '2026-12-30 01:48:35.971095+00', 'raw', 'orders', 'ingested', 0, NULL, '2026-12-30 01:48:51.389006+00');
INSERT INTO dataq.landing_file VALUES ('orders/2.csv', '673331af7755f1a71e25be9dfc15d0be6863691b4841ab778042ada2d48f385f', 16, '2026-12-30 01:48:35.971186+00', 'raw', 'orders', 'ingested', 2, NULL, '2026-12-30 01:48:52.200529+00');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'raw.orders', 'dataq:writes', '', '84a1ad8f8ca1bc78abb1971f-landing@2', '2026-12-30 01:48:51.254418+00', '{"dataq:volume": 1, "dataq:nulls:id": 0.0, "dataq:range:id": [1.0, 1.0], "dataq:nulls:_file": 0.0, "dataq:nulls:amount": 0.0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'raw.orders', 'dataq:writes', '', '154c0ec6a15434fe6290d3a3-landing@3', '2026-12-30 01:48:52.12926+00', '{"dataq:volume": 1, "dataq:nulls:id": 0.0, "dataq:range:id": [2.0, 2.0], "dataq:nulls:_file": 0.0, "dataq:nulls:amount": 0.0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.orders', 'dataq:writes', '', 'run-0@6', '2026-12-30 01:48:56.449537+00', '{"dataq:volume": 3, "dataq:nulls:id": 0.0, "dataq:range:id": [1.0, 3.0], "dataq:nulls:amount": 0.0, "dataq:range:amount": [1.0, 2.5]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.orders', 'dataq:writes', '', 'run-1@7', '2026-12-30 01:49:01.577949+00', '{"dataq:volume": 1, "dataq:nulls:id": 0.0, "dataq:range:id": [3.0, 3.0], "dataq:nulls:amount": 1.0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.events', 'dataq:writes', 'a', 'run-2@8', '2026-12-30 01:49:05.015431+00', '{"dataq:volume": 200000, "dataq:nulls:n": 0.0, "dataq:range:n": [1.0, 1.0], "dataq:nulls:day": 0.0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.totals', 'dataq:writes', '', 'run-3@9', '2026-12-30 01:49:07.535626+00', '{"dataq:volume": 1, "dataq:nulls:total": 0.0, "dataq:range:total": [6.0, 6.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-0@10', '2026-12-30 01:49:09.175491+00', '{"dataq:volume": 200, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 199.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-1@11', '2026-12-30 01:49:09.875629+00', '{"dataq:volume": 201, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 200.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-2@12', '2026-12-30 01:49:10.111295+00', '{"dataq:volume": 202, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 201.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-3@13', '2026-12-30 01:49:10.295553+00', '{"dataq:volume": 200, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 199.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-4@14', '2026-12-30 01:49:10.518574+00', '{"dataq:volume": 201, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 200.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-5@15', '2026-12-30 01:49:10.732755+00', '{"dataq:volume": 202, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 201.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-6@16', '2026-12-30 01:49:11.006948+00', '{"dataq:volume": 200, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 199.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-7@17', '2026-12-30 01:49:11.308359+00', '{"dataq:volume": 201, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 200.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-8@18', '2026-12-30 01:49:11.594084+00', '{"dataq:volume": 202, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 201.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-9@19', '2026-12-30 01:49:12.259513+00', '{"dataq:volume": 200, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 199.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-10@20', '2026-12-30 01:49:12.644286+00', '{"dataq:volume": 201, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 200.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-11@21', '2026-12-30 01:49:13.008141+00', '{"dataq:volume": 202, "dataq:nulls:id": 0.0, "dataq:range:id": [0.0, 201.0], "dataq:nulls:price": 0.0, "dataq:nulls:shelf": 0.0, "dataq:range:price": [5.0, 11.0]}', '{}');
INSERT INTO dataq.rejected_batch VALUES (1, '"curated"."totals"', 'c429d343d41241c6b264d29361be11f1.parquet', 9, 1, '{"key": [], "mode": "replace", "table": ["curated", "totals"], "schema": [["total", "INTEGER"]], "partition": null, "old_columns": [], "allow_schema_change": false}', 'run-4', '{range_total}', '2026-12-30 01:49:08.787337+00', 'held', NULL, NULL, NULL);
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (1, 'system', 'ducklake://shop#raw.orders|dataq:schema||84a1ad8f8ca1bc78abb1971f-landing@2', '2026-12-30 01:48:51.242437+00', '84a1ad8f8ca1bc78abb1971f-landing', 1, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 2, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (2, 'system', 'ducklake://shop#raw.orders|dataq:volume||84a1ad8f8ca1bc78abb1971f-landing@2', '2026-12-30 01:48:51.260057+00', '84a1ad8f8ca1bc78abb1971f-landing', 1, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'The write has 1 row, with 0 of the 5 earlier writes needed', NULL, '{"snapshot": 2, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (3, 'system', 'ducklake://shop#raw.orders|dataq:schema||154c0ec6a15434fe6290d3a3-landing@3', '2026-12-30 01:48:52.125613+00', '154c0ec6a15434fe6290d3a3-landing', 1, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 3, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (4, 'system', 'ducklake://shop#raw.orders|dataq:volume||154c0ec6a15434fe6290d3a3-landing@3', '2026-12-30 01:48:52.131138+00', '154c0ec6a15434fe6290d3a3-landing', 1, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'The write has 1 row, with 1 of the 5 earlier writes needed', NULL, '{"snapshot": 3, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (5, 'system', 'ducklake://shop#curated.orders|dataq:schema||run-0@6', '2026-12-30 01:48:56.433766+00', 'run-0', 9, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 6, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (6, 'system', 'ducklake://shop#curated.orders|dataq:volume||run-0@6', '2026-12-30 01:48:56.468856+00', 'run-0', 9, 'dataq:volume', 'anomaly', 'skip', NULL, '3', NULL, 3, NULL, 'The write has 3 rows, with 0 of the 5 earlier writes needed', NULL, '{"snapshot": 6, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (7, 'orders', '43588d889850422c9831007437a70e95', '2026-12-30 01:49:00.655604+00', 'run-0', 9, 'not_null_amount', 'not_null', 'pass', 0, '0', 0, 3, NULL, 'amount is null in 0 of 3 rows', '{amount}', '{"check": {"kind": "not_null", "name": "not_null_amount", "column": "amount"}, "snapshot": 6, "dimension": "completeness", "partition": null, "thresholds": {}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (8, 'system', 'ducklake://shop#curated.orders|dataq:schema||run-1@7', '2026-12-30 01:49:01.560576+00', 'run-1', 9, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 7, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (9, 'system', 'ducklake://shop#curated.orders|dataq:volume||run-1@7', '2026-12-30 01:49:01.582524+00', 'run-1', 9, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'The write has 1 row, with 1 of the 5 earlier writes needed', NULL, '{"snapshot": 7, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (10, 'orders', '98fe5655870c4d03b344d8140a1cb2e8', '2026-12-30 01:49:02.102037+00', 'run-1', 9, 'not_null_amount', 'not_null', 'fail', 33.333333333333336, '1', 1, 3, NULL, 'amount is null in 1 of 3 rows (33.3%)', '{amount}', '{"check": {"kind": "not_null", "name": "not_null_amount", "column": "amount"}, "snapshot": 7, "dimension": "completeness", "partition": null, "thresholds": {}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (11, 'system', 'ducklake://shop#curated.events|dataq:schema||run-2@8', '2026-12-30 01:49:04.989741+00', 'run-2', 15, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 8, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (12, 'system', 'ducklake://shop#curated.events|dataq:volume|a|run-2@8', '2026-12-30 01:49:05.026957+00', 'run-2', 15, 'dataq:volume', 'anomaly', 'skip', NULL, '200000', NULL, 200000, 'a', 'The write has 200,000 rows, with 0 of the 5 earlier writes needed', NULL, '{"snapshot": 8, "dimension": "completeness", "partition": {"keys": ["a"], "column": "day", "others": [], "window": null}, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (13, 'totals', 'ce0f392f910d483391b125e1e2613055', '2026-12-30 01:49:06.202752+00', 'run-3', 17, 'range_total', 'range', 'pass', 0, '0', 0, 1, NULL, 'total is below 0 in 0 of 1 row', '{total}', '{"check": {"min": "0", "kind": "range", "name": "range_total", "column": "total"}, "snapshot": 9, "dimension": "validity", "partition": null, "thresholds": {}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (14, 'system', 'ducklake://shop#curated.totals|dataq:schema||run-3@9', '2026-12-30 01:49:07.53024+00', 'run-3', 17, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 9, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (15, 'system', 'ducklake://shop#curated.totals|dataq:volume||run-3@9', '2026-12-30 01:49:07.541315+00', 'run-3', 17, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'The write has 1 row, with 0 of the 5 earlier writes needed', NULL, '{"snapshot": 9, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (16, 'totals', 'c496353536cc46e4b6199b80cb463369', '2026-12-30 01:49:08.709441+00', 'run-4', 17, 'range_total', 'range', 'fail', 100, '1', 1, 1, NULL, 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)', '{total}', '{"check": {"min": "0", "kind": "range", "name": "range_total", "column": "total"}, "snapshot": 9, "dimension": "validity", "partition": null, "thresholds": {}, "rejected_batch": 1}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (17, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-0@10', '2026-12-30 01:49:09.167626+00', 'stock-0', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 10, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (18, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-0@10', '2026-12-30 01:49:09.179532+00', 'stock-0', 20, 'dataq:volume', 'anomaly', 'skip', NULL, '200', NULL, 200, NULL, 'The write has 200 rows, with 0 of the 5 earlier writes needed', NULL, '{"snapshot": 10, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (19, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-1@11', '2026-12-30 01:49:09.867711+00', 'stock-1', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 11, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (20, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-1@11', '2026-12-30 01:49:09.882685+00', 'stock-1', 20, 'dataq:volume', 'anomaly', 'skip', NULL, '201', NULL, 201, NULL, 'The write has 201 rows, with 1 of the 5 earlier writes needed', NULL, '{"snapshot": 11, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (21, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-2@12', '2026-12-30 01:49:10.109364+00', 'stock-2', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 12, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (22, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-2@12', '2026-12-30 01:49:10.112222+00', 'stock-2', 20, 'dataq:volume', 'anomaly', 'skip', NULL, '202', NULL, 202, NULL, 'The write has 202 rows, with 2 of the 5 earlier writes needed', NULL, '{"snapshot": 12, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (23, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-3@13', '2026-12-30 01:49:10.293354+00', 'stock-3', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 13, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (24, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-3@13', '2026-12-30 01:49:10.29741+00', 'stock-3', 20, 'dataq:volume', 'anomaly', 'skip', NULL, '200', NULL, 200, NULL, 'The write has 200 rows, with 3 of the 5 earlier writes needed', NULL, '{"snapshot": 13, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (25, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-4@14', '2026-12-30 01:49:10.514792+00', 'stock-4', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 14, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (26, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-4@14', '2026-12-30 01:49:10.522173+00', 'stock-4', 20, 'dataq:volume', 'anomaly', 'skip', NULL, '201', NULL, 201, NULL, 'The write has 201 rows, with 4 of the 5 earlier writes needed', NULL, '{"snapshot": 14, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (27, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-5@15', '2026-12-30 01:49:10.725388+00', 'stock-5', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 15, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (28, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-5@15', '2026-12-30 01:49:10.734133+00', 'stock-5', 20, 'dataq:volume', 'anomaly', 'pass', 0.007107320540156362, '202', NULL, 202, NULL, 'The write has 202 rows, where about 201 were expected', NULL, '{"expected": {"low": 0.5, "high": 341.7, "value": 201}, "snapshot": 15, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (29, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-5@15', '2026-12-30 01:49:10.734186+00', 'stock-5', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 15, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (30, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-5@15', '2026-12-30 01:49:10.734209+00', 'stock-5', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '201.0', NULL, 202, NULL, 'id runs from 0 to 201 (usually 0 to 200)', '{id}', '{"snapshot": 15, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (31, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-5@15', '2026-12-30 01:49:10.734229+00', 'stock-5', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 15, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (32, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-5@15', '2026-12-30 01:49:10.734248+00', 'stock-5', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 202, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 15, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (33, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-5@15', '2026-12-30 01:49:10.734267+00', 'stock-5', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 15, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (34, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-6@16', '2026-12-30 01:49:11.001379+00', 'stock-6', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 16, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (35, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-6@16', '2026-12-30 01:49:11.008204+00', 'stock-6', 20, 'dataq:volume', 'anomaly', 'pass', 0.004987531172069825, '200', NULL, 200, NULL, 'The write has 200 rows, where about 201 were expected', NULL, '{"expected": {"low": 0.5, "high": 341.7, "value": 201.0}, "snapshot": 16, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (36, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-6@16', '2026-12-30 01:49:11.008253+00', 'stock-6', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 16, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (37, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-6@16', '2026-12-30 01:49:11.008276+00', 'stock-6', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '199.0', NULL, 200, NULL, 'id runs from 0 to 199 (usually 0 to 200)', '{id}', '{"snapshot": 16, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (38, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-6@16', '2026-12-30 01:49:11.008296+00', 'stock-6', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 16, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (39, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-6@16', '2026-12-30 01:49:11.008315+00', 'stock-6', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 200, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 16, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (40, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-6@16', '2026-12-30 01:49:11.008333+00', 'stock-6', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 16, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (41, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-7@17', '2026-12-30 01:49:11.3056+00', 'stock-7', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 17, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (42, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-7@17', '2026-12-30 01:49:11.311189+00', 'stock-7', 20, 'dataq:volume', 'anomaly', 'pass', 0.0014224751066855927, '201', NULL, 201, NULL, 'The write has 201 rows, where about 201 were expected', NULL, '{"expected": {"low": 120.5142857142857, "high": 301.2857142857143, "value": 200.85714285714286}, "snapshot": 17, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (43, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-7@17', '2026-12-30 01:49:11.311246+00', 'stock-7', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 17, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (44, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-7@17', '2026-12-30 01:49:11.311268+00', 'stock-7', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '200.0', NULL, 201, NULL, 'id runs from 0 to 200 (usually 0 to 200)', '{id}', '{"snapshot": 17, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (45, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-7@17', '2026-12-30 01:49:11.311287+00', 'stock-7', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 17, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (46, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-7@17', '2026-12-30 01:49:11.311306+00', 'stock-7', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 201, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 17, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (47, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-7@17', '2026-12-30 01:49:11.311325+00', 'stock-7', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 17, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (48, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-8@18', '2026-12-30 01:49:11.58527+00', 'stock-8', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 18, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (49, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-8@18', '2026-12-30 01:49:11.599811+00', 'stock-8', 20, 'dataq:volume', 'anomaly', 'pass', 0.01120099564405725, '202', NULL, 202, NULL, 'The write has 202 rows, where about 201 were expected', NULL, '{"expected": {"low": 120.52499999999999, "high": 301.3125, "value": 200.875}, "snapshot": 18, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (50, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-8@18', '2026-12-30 01:49:11.599919+00', 'stock-8', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 18, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (51, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-8@18', '2026-12-30 01:49:11.599997+00', 'stock-8', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '201.0', NULL, 202, NULL, 'id runs from 0 to 201 (usually 0 to 200)', '{id}', '{"snapshot": 18, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (52, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-8@18', '2026-12-30 01:49:11.600065+00', 'stock-8', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 18, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (53, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-8@18', '2026-12-30 01:49:11.600134+00', 'stock-8', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 202, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 18, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (54, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-8@18', '2026-12-30 01:49:11.600201+00', 'stock-8', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 18, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (55, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-9@19', '2026-12-30 01:49:12.250343+00', 'stock-9', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 19, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (56, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-9@19', '2026-12-30 01:49:12.266644+00', 'stock-9', 20, 'dataq:volume', 'anomaly', 'pass', 0.01243781094527363, '200', NULL, 200, NULL, 'The write has 200 rows, where about 201 were expected', NULL, '{"expected": {"low": 120.6, "high": 301.5, "value": 201.0}, "snapshot": 19, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (57, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-9@19', '2026-12-30 01:49:12.266699+00', 'stock-9', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 19, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (58, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-9@19', '2026-12-30 01:49:12.266722+00', 'stock-9', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '199.0', NULL, 200, NULL, 'id runs from 0 to 199 (usually 0 to 200)', '{id}', '{"snapshot": 19, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (59, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-9@19', '2026-12-30 01:49:12.266742+00', 'stock-9', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 19, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (60, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-9@19', '2026-12-30 01:49:12.266761+00', 'stock-9', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 200, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 19, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (61, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-9@19', '2026-12-30 01:49:12.266779+00', 'stock-9', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 200, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 19, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (62, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-10@20', '2026-12-30 01:49:12.634267+00', 'stock-10', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 20, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (63, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-10@20', '2026-12-30 01:49:12.648288+00', 'stock-10', 20, 'dataq:volume', 'anomaly', 'pass', 0.0009955201592831686, '201', NULL, 201, NULL, 'The write has 201 rows, where about 201 were expected', NULL, '{"expected": {"low": 120.53999999999999, "high": 301.35, "value": 200.9}, "snapshot": 20, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (64, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-10@20', '2026-12-30 01:49:12.648343+00', 'stock-10', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 20, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (65, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-10@20', '2026-12-30 01:49:12.648365+00', 'stock-10', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '200.0', NULL, 201, NULL, 'id runs from 0 to 200 (usually 0 to 200)', '{id}', '{"snapshot": 20, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (66, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-10@20', '2026-12-30 01:49:12.648384+00', 'stock-10', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 20, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (67, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-10@20', '2026-12-30 01:49:12.648403+00', 'stock-10', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 201, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 20, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (68, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-10@20', '2026-12-30 01:49:12.648421+00', 'stock-10', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 201, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 20, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (69, 'system', 'ducklake://shop#curated.stock|dataq:schema||stock-11@21', '2026-12-30 01:49:13.005584+00', 'stock-11', 20, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 21, "dimension": "consistency", "partition": null, "thresholds": {"warn": 1}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (70, 'system', 'ducklake://shop#curated.stock|dataq:volume||stock-11@21', '2026-12-30 01:49:13.009956+00', 'stock-11', 20, 'dataq:volume', 'anomaly', 'pass', 0.010859728506787354, '202', NULL, 202, NULL, 'The write has 202 rows, where about 201 were expected', NULL, '{"expected": {"low": 120.54545454545453, "high": 301.3636363636364, "value": 200.9090909090909}, "snapshot": 21, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (71, 'system', 'ducklake://shop#curated.stock|dataq:nulls:id||stock-11@21', '2026-12-30 01:49:13.010006+00', 'stock-11', 20, 'dataq:nulls:id', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'id is null in 0% of rows (usually 0%)', '{id}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 21, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (72, 'system', 'ducklake://shop#curated.stock|dataq:range:id||stock-11@21', '2026-12-30 01:49:13.010028+00', 'stock-11', 20, 'dataq:range:id', 'anomaly', 'pass', 0, '201.0', NULL, 202, NULL, 'id runs from 0 to 201 (usually 0 to 200)', '{id}', '{"snapshot": 21, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (73, 'system', 'ducklake://shop#curated.stock|dataq:nulls:price||stock-11@21', '2026-12-30 01:49:13.010047+00', 'stock-11', 20, 'dataq:nulls:price', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'price is null in 0% of rows (usually 0%)', '{price}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 21, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (74, 'system', 'ducklake://shop#curated.stock|dataq:range:price||stock-11@21', '2026-12-30 01:49:13.010065+00', 'stock-11', 20, 'dataq:range:price', 'anomaly', 'pass', 0, '11.0', NULL, 202, NULL, 'price runs from 5 to 11 (usually 5 to 11)', '{price}', '{"snapshot": 21, "dimension": "accuracy", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (75, 'system', 'ducklake://shop#curated.stock|dataq:nulls:shelf||stock-11@21', '2026-12-30 01:49:13.010084+00', 'stock-11', 20, 'dataq:nulls:shelf', 'anomaly', 'pass', 0, '0.0', 0, 202, NULL, 'shelf is null in 0% of rows (usually 0%)', '{shelf}', '{"expected": {"low": 0.0, "high": 1.0, "value": 0.0}, "snapshot": 21, "dimension": "completeness", "partition": null, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (76, 'api', '2ecd65ae63df47aeb3d95c83e0c42a46', '2025-03-01 00:00:00+00', NULL, 1, 'c', NULL, 'fail', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (77, 'api', '78509c818fb74690a1ba3d3a5a9776c0', '2025-03-01 00:01:00+00', NULL, 1, 'c', NULL, 'pass', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'raw.orders', 'dataq:schema', '{"id": "BIGINT", "_file": "VARCHAR", "amount": "DOUBLE"}', '{"id": "BIGINT", "_file": "VARCHAR", "amount": "DOUBLE"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.orders', 'dataq:schema', '{"id": "INTEGER", "amount": "DOUBLE"}', '{"id": "INTEGER", "amount": "DOUBLE"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.events', 'dataq:schema', '{"n": "INTEGER", "day": "VARCHAR"}', '{"n": "INTEGER", "day": "VARCHAR"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.totals', 'dataq:schema', '{"total": "INTEGER"}', '{"total": "INTEGER"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.stock', 'dataq:schema', '{"id": "BIGINT", "price": "DOUBLE", "shelf": "VARCHAR"}', '{"id": "BIGINT", "price": "DOUBLE", "shelf": "VARCHAR"}');
INSERT INTO dataq.suite_grant VALUES (1, 'orders', 'edit');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (1, 1, '2026-12-30 01:49:02.113038+00', 'dataq', 'opened', 'amount is null in 1 of 3 rows (33.3%)');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (2, 2, '2026-12-30 01:49:08.787337+00', 'dataq', 'opened', 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (3, 3, '2026-12-30 01:49:13.094014+00', 'dataq', 'opened', NULL);
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (4, 3, '2026-12-30 01:49:13.094014+00', 'dataq', 'resolved', NULL);
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (5, 1, '2026-12-30 01:49:14.412526+00', 'ana', 'acknowledged', NULL);
INSERT INTO dataq.verdict VALUES (1, 'dataq:schema', '', 'pass', '2026-12-30 01:48:52.125613+00', 0);
INSERT INTO dataq.verdict VALUES (9, 'dataq:schema', '', 'pass', '2026-12-30 01:49:01.560576+00', 0);
INSERT INTO dataq.verdict VALUES (9, 'not_null_amount', '', 'fail', '2026-12-30 01:49:02.102037+00', 33.333333333333336);
INSERT INTO dataq.verdict VALUES (15, 'dataq:schema', '', 'pass', '2026-12-30 01:49:04.989741+00', 0);
INSERT INTO dataq.verdict VALUES (17, 'dataq:schema', '', 'pass', '2026-12-30 01:49:07.53024+00', 0);
INSERT INTO dataq.verdict VALUES (17, 'range_total', '', 'fail', '2026-12-30 01:49:08.709441+00', 100);
INSERT INTO dataq.verdict VALUES (20, 'dataq:nulls:shelf', '', 'pass', '2026-12-30 01:49:13.010084+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:schema', '', 'pass', '2026-12-30 01:49:13.005584+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:nulls:price', '', 'pass', '2026-12-30 01:49:13.010047+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:nulls:id', '', 'pass', '2026-12-30 01:49:13.010006+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:range:price', '', 'pass', '2026-12-30 01:49:13.010065+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:range:id', '', 'pass', '2026-12-30 01:49:13.010028+00', 0);
INSERT INTO dataq.verdict VALUES (20, 'dataq:volume', '', 'pass', '2026-12-30 01:49:13.009956+00', 0.010859728506787354);
INSERT INTO dataq.verdict VALUES (1, 'c', '', 'pass', '2025-03-01 00:01:00+00', NULL);
INSERT INTO dataq_lake.ducklake_column VALUES (1, 2, NULL, 2, 1, 'id', 'int64', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (2, 2, NULL, 2, 2, 'amount', 'float64', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (3, 2, NULL, 2, 3, '_file', 'varchar', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (1, 6, NULL, 4, 1, 'id', 'int32', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (2, 6, NULL, 4, 2, 'amount', 'float64', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (1, 8, NULL, 5, 1, 'day', 'varchar', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (2, 8, NULL, 5, 2, 'n', 'int32', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (1, 9, NULL, 6, 1, 'total', 'int32', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (1, 10, NULL, 7, 1, 'id', 'int64', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (2, 10, NULL, 7, 2, 'price', 'float64', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column VALUES (3, 10, NULL, 7, 3, 'shelf', 'varchar', NULL, 'NULL', true, NULL, 'literal', 'duckdb');
INSERT INTO dataq_lake.ducklake_column_mapping VALUES (6, 5, 'map_by_name');
INSERT INTO dataq_lake.ducklake_data_file VALUES (2, 2, 2, NULL, NULL, 'ducklake-01a2c4a2-d5c9-7a47-8ca8-c054032599b4.parquet', true, 'parquet', 2, 707, 524, 0, NULL, NULL, NULL, 3);
INSERT INTO dataq_lake.ducklake_data_file VALUES (3, 4, 6, NULL, NULL, 'ducklake-01a2c4a2-d799-788b-92af-2053ddb9b291.parquet', true, 'parquet', 3, 302, 208, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (4, 4, 7, NULL, NULL, 'ducklake-01a2c4a2-ec49-7aac-8ab8-7813a486649a.parquet', true, 'parquet', 1, 272, 206, 3, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (7, 5, 8, NULL, NULL, 'ducklake-af7ff1db-8484-4c14-8a27-6f3889fbcd5e.parquet', true, 'parquet', 200000, 1300, 663, 0, NULL, NULL, 6, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (8, 6, 9, NULL, NULL, 'ducklake-01a2c4a2-ff23-74e2-9185-a243b47a1bcc.parquet', true, 'parquet', 1, 202, 161, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (9, 7, 10, 11, NULL, 'ducklake-01a2c4a3-09bf-7514-8347-40fe66b0d174.parquet', true, 'parquet', 200, 2094, 366, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (10, 7, 11, 12, NULL, 'ducklake-01a2c4a3-0d40-7b8e-8950-6f31ea2d91aa.parquet', true, 'parquet', 201, 2099, 366, 200, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (11, 7, 12, 13, NULL, 'ducklake-01a2c4a3-0e2f-76ed-a763-f5b757c0068a.parquet', true, 'parquet', 202, 2107, 366, 401, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (12, 7, 13, 14, NULL, 'ducklake-01a2c4a3-0ef4-7d50-8bee-aeea67781ddb.parquet', true, 'parquet', 200, 2094, 366, 603, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (13, 7, 14, 15, NULL, 'ducklake-01a2c4a3-0fbd-7fe8-9ded-13907cbe8388.parquet', true, 'parquet', 201, 2099, 366, 803, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (14, 7, 15, 16, NULL, 'ducklake-01a2c4a3-109a-7b60-9d3e-65103c6cc1f2.parquet', true, 'parquet', 202, 2107, 366, 1004, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (15, 7, 16, 17, NULL, 'ducklake-01a2c4a3-11a8-7e75-b0b3-51572d6176f4.parquet', true, 'parquet', 200, 2094, 366, 1206, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (16, 7, 17, 18, NULL, 'ducklake-01a2c4a3-12b0-7d7b-9dfe-7d33033d7baa.parquet', true, 'parquet', 201, 2099, 366, 1406, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (17, 7, 18, 19, NULL, 'ducklake-01a2c4a3-13ec-7b5f-ac15-66bcfd5b09e3.parquet', true, 'parquet', 202, 2107, 366, 1607, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (18, 7, 19, 20, NULL, 'ducklake-01a2c4a3-158e-738a-8953-5d7ad49fd6e5.parquet', true, 'parquet', 200, 2094, 366, 1809, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (20, 7, 21, NULL, NULL, 'ducklake-01a2c4a3-1948-7882-872b-0d28c4d48512.parquet', true, 'parquet', 202, 2107, 366, 2210, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (19, 7, 20, 21, NULL, 'ducklake-01a2c4a3-17f9-7c6b-bfd7-d10842147ad3.parquet', true, 'parquet', 201, 2099, 366, 2009, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_delete_file VALUES (5, 4, 7, NULL, 3, 'ducklake-01a2c4a2-ec3d-787c-bd28-741537f7d873-delete.parquet', true, 'parquet', 1, 781, 615, NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (2, 2, 1, 41, 2, 0, '1', '2', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (2, 2, 2, 41, 2, 0, NULL, NULL, true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (2, 2, 3, 49, 2, 0, 'orders/1.csv', 'orders/2.csv', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (3, 4, 1, 37, 3, 0, '1', '3', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (3, 4, 2, 45, 3, 0, '1.0', '2.5', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (4, 4, 1, 29, 1, 0, '3', '3', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (4, 4, 2, 25, 0, 1, NULL, NULL, true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (7, 5, 1, 154, 200000, 0, 'a', 'a', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (7, 5, 2, 164, 200000, 0, '1', '1', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (8, 6, 1, 29, 1, 0, '6', '6', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (9, 7, 1, 1418, 200, 0, '0', '199', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (9, 7, 2, 110, 200, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (9, 7, 3, 94, 200, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (10, 7, 1, 1422, 201, 0, '0', '200', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (10, 7, 2, 111, 201, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (10, 7, 3, 94, 201, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (11, 7, 1, 1429, 202, 0, '0', '201', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (11, 7, 2, 111, 202, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (11, 7, 3, 95, 202, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (12, 7, 1, 1418, 200, 0, '0', '199', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (12, 7, 2, 110, 200, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (12, 7, 3, 94, 200, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (13, 7, 1, 1422, 201, 0, '0', '200', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (13, 7, 2, 111, 201, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (13, 7, 3, 94, 201, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (14, 7, 1, 1429, 202, 0, '0', '201', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (14, 7, 2, 111, 202, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (14, 7, 3, 95, 202, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (15, 7, 1, 1418, 200, 0, '0', '199', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (15, 7, 2, 110, 200, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (15, 7, 3, 94, 200, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (16, 7, 1, 1422, 201, 0, '0', '200', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (16, 7, 2, 111, 201, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (16, 7, 3, 94, 201, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (17, 7, 1, 1429, 202, 0, '0', '201', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (17, 7, 2, 111, 202, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (17, 7, 3, 95, 202, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (18, 7, 1, 1418, 200, 0, '0', '199', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (18, 7, 2, 110, 200, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (18, 7, 3, 94, 200, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (19, 7, 1, 1422, 201, 0, '0', '200', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (19, 7, 2, 111, 201, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (19, 7, 3, 94, 201, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (20, 7, 1, 1429, 202, 0, '0', '201', NULL, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (20, 7, 2, 111, 202, 0, '5.0', '11.0', true, NULL);
INSERT INTO dataq_lake.ducklake_file_column_stats VALUES (20, 7, 3, 95, 202, 0, 's0', 's4', NULL, NULL);
INSERT INTO dataq_lake.ducklake_files_scheduled_for_deletion VALUES (0, 'raw/orders/ducklake-01a2c4a2-c3ea-7698-9c72-38a6894b9a3b.parquet', true, '2026-12-30 01:48:55.585647+00');
INSERT INTO dataq_lake.ducklake_files_scheduled_for_deletion VALUES (1, 'raw/orders/ducklake-01a2c4a2-c7a9-7868-b40b-5af3684febb5.parquet', true, '2026-12-30 01:48:55.585647+00');
INSERT INTO dataq_lake.ducklake_metadata VALUES ('version', '1.0', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('created_by', 'DuckDB d8cdaa33fd', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('data_path', '/srv/shop/lake/', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('encrypted', 'false', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('data_inlining_row_limit', '0', NULL, NULL);
INSERT INTO dataq_lake.ducklake_name_mapping VALUES (6, 0, 'day', 1, NULL, false);
INSERT INTO dataq_lake.ducklake_name_mapping VALUES (6, 1, 'n', 2, NULL, false);
INSERT INTO dataq_lake.ducklake_schema VALUES (0, 'c29f6cad-abdf-4770-9f76-3d7a8fef95c9', 0, NULL, 'main', 'main/', true);
INSERT INTO dataq_lake.ducklake_schema VALUES (1, '01a2c4a2-c340-730b-bcc4-41ba0957ca3a', 1, NULL, 'raw', 'raw/', true);
INSERT INTO dataq_lake.ducklake_schema VALUES (3, '01a2c4a2-d676-792e-a598-970c1d144443', 5, NULL, 'curated', 'curated/', true);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (2, 2, 2);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (6, 4, 4);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (8, 5, 5);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (9, 6, 6);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (10, 7, 7);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (0, '2026-12-30 01:48:48.912379+00', 0, 1, 0);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (1, '2026-12-30 01:48:50.865803+00', 1, 2, 0);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (2, '2026-12-30 01:48:50.909708+00', 2, 3, 1);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (3, '2026-12-30 01:48:51.962451+00', 2, 3, 2);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (4, '2026-12-30 01:48:55.585647+00', 2, 3, 3);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (5, '2026-12-30 01:48:55.793076+00', 3, 4, 3);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (6, '2026-12-30 01:48:55.808383+00', 4, 5, 4);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (7, '2026-12-30 01:49:01.227312+00', 4, 5, 6);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (8, '2026-12-30 01:49:04.026609+00', 5, 6, 8);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (9, '2026-12-30 01:49:05.555326+00', 6, 7, 9);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (10, '2026-12-30 01:49:08.911872+00', 7, 8, 10);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (11, '2026-12-30 01:49:09.653142+00', 7, 8, 11);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (12, '2026-12-30 01:49:09.957107+00', 7, 8, 12);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (13, '2026-12-30 01:49:10.189052+00', 7, 8, 13);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (14, '2026-12-30 01:49:10.356399+00', 7, 8, 14);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (15, '2026-12-30 01:49:10.58044+00', 7, 8, 15);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (16, '2026-12-30 01:49:10.820106+00', 7, 8, 16);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (17, '2026-12-30 01:49:11.081065+00', 7, 8, 17);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (18, '2026-12-30 01:49:11.399473+00', 7, 8, 18);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (19, '2026-12-30 01:49:11.70361+00', 7, 8, 19);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (20, '2026-12-30 01:49:12.381059+00', 7, 8, 20);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (21, '2026-12-30 01:49:12.761695+00', 7, 8, 21);
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (0, 'created_schema:"main"', NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (1, 'created_schema:"raw"', NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (2, 'created_table:"raw"."orders",inserted_into_table:2', 'dataq', 'append raw.orders', '{"table": "\"raw\".\"orders\"", "run_id": "84a1ad8f8ca1bc78abb1971f-landing", "mode": "append", "partition": null, "rows": 1}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (3, 'inserted_into_table:2', 'dataq', 'append raw.orders', '{"table": "\"raw\".\"orders\"", "run_id": "154c0ec6a15434fe6290d3a3-landing", "mode": "append", "partition": null, "rows": 1}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (4, 'merge_adjacent:2', NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (5, 'created_schema:"curated"', NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (6, 'created_table:"curated"."orders",inserted_into_table:4', 'dataq', 'merge curated.orders', '{"table": "\"curated\".\"orders\"", "run_id": "run-0", "mode": "merge", "partition": null, "rows": 3}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (7, 'inserted_into_table:4,deleted_from_table:4', 'dataq', 'merge curated.orders', '{"table": "\"curated\".\"orders\"", "run_id": "run-1", "mode": "merge", "partition": null, "rows": 1}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (8, 'created_table:"curated"."events",inserted_into_table:5', 'dataq', 'replace curated.events [a]', '{"table": "\"curated\".\"events\"", "run_id": "run-2", "mode": "replace", "partition": {"column": "day", "keys": ["a"], "window": null, "others": []}, "rows": 200000}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (9, 'created_table:"curated"."totals",inserted_into_table:6', 'dataq', 'replace curated.totals', '{"table": "\"curated\".\"totals\"", "run_id": "run-3", "mode": "replace", "partition": null, "rows": 1}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (10, 'created_table:"curated"."stock",inserted_into_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-0", "mode": "replace", "partition": null, "rows": 200}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (11, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-1", "mode": "replace", "partition": null, "rows": 201}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (12, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-2", "mode": "replace", "partition": null, "rows": 202}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (13, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-3", "mode": "replace", "partition": null, "rows": 200}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (14, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-4", "mode": "replace", "partition": null, "rows": 201}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (15, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-5", "mode": "replace", "partition": null, "rows": 202}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (16, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-6", "mode": "replace", "partition": null, "rows": 200}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (17, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-7", "mode": "replace", "partition": null, "rows": 201}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (18, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-8", "mode": "replace", "partition": null, "rows": 202}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (19, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-9", "mode": "replace", "partition": null, "rows": 200}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (20, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-10", "mode": "replace", "partition": null, "rows": 201}');
INSERT INTO dataq_lake.ducklake_snapshot_changes VALUES (21, 'inserted_into_table:7,deleted_from_table:7', 'dataq', 'replace curated.stock', '{"table": "\"curated\".\"stock\"", "run_id": "stock-11", "mode": "replace", "partition": null, "rows": 202}');
INSERT INTO dataq_lake.ducklake_table VALUES (2, '01a2c4a2-c3c9-748a-947e-d1a85dba7117', 2, NULL, 1, 'orders', 'orders/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (4, '01a2c4a2-d792-7c82-a2f1-5c98f210f24f', 6, NULL, 3, 'orders', 'orders/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (5, '01a2c4a2-f81d-7098-81de-a9dc8398fa9a', 8, NULL, 3, 'events', 'events/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (6, '01a2c4a2-ff21-706b-9b08-42098309bb68', 9, NULL, 3, 'totals', 'totals/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (7, '01a2c4a3-09b4-7bb1-b915-6350d6eefedf', 10, NULL, 3, 'stock', 'stock/', true);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (2, 1, false, NULL, '1', '2', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (2, 2, false, true, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (2, 3, false, NULL, 'orders/1.csv', 'orders/2.csv', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (4, 1, false, NULL, '1', '3', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (4, 2, true, true, '1.0', '2.5', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (5, 1, false, NULL, 'a', 'a', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (5, 2, false, NULL, '1', '1', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (6, 1, false, NULL, '6', '6', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (7, 1, false, NULL, '0', '201', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (7, 2, false, true, '5.0', '11.0', NULL);
INSERT INTO dataq_lake.ducklake_table_column_stats VALUES (7, 3, false, NULL, 's0', 's4', NULL);
INSERT INTO dataq_lake.ducklake_table_stats VALUES (2, 2, 2, 990);
INSERT INTO dataq_lake.ducklake_table_stats VALUES (4, 4, 4, 574);
INSERT INTO dataq_lake.ducklake_table_stats VALUES (5, 200000, 200000, 1300);
INSERT INTO dataq_lake.ducklake_table_stats VALUES (6, 1, 1, 202);
INSERT INTO dataq_lake.ducklake_table_stats VALUES (7, 2412, 2412, 25200);
SELECT pg_catalog.setval('dataq.account_id_seq', 1, true);
SELECT pg_catalog.setval('dataq.asset_id_seq', 47, true);
SELECT pg_catalog.setval('dataq.credential_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.delivery_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.lineage_event_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.mute_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.notice_id_seq', 4, true);
SELECT pg_catalog.setval('dataq.result_seq_seq', 77, true);
SELECT pg_catalog.setval('dataq.timeline_id_seq', 5, true);
ALTER TABLE ONLY dataq.account
    ADD CONSTRAINT account_oidc_subject_key UNIQUE (oidc_subject);
ALTER TABLE ONLY dataq.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY dataq.alias
    ADD CONSTRAINT alias_pkey PRIMARY KEY (a, b, origin);
ALTER TABLE ONLY dataq.asset_group
    ADD CONSTRAINT asset_group_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.asset
    ADD CONSTRAINT asset_namespace_name_key UNIQUE (namespace, name);
ALTER TABLE ONLY dataq.asset
    ADD CONSTRAINT asset_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.asset_run
    ADD CONSTRAINT asset_run_pkey PRIMARY KEY (asset_id, source, run_id, partition);
ALTER TABLE ONLY dataq.bookmark
    ADD CONSTRAINT bookmark_pkey PRIMARY KEY (name);
ALTER TABLE ONLY dataq.credential
    ADD CONSTRAINT credential_digest_key UNIQUE (digest);
ALTER TABLE ONLY dataq.credential
    ADD CONSTRAINT credential_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.dbt_node
    ADD CONSTRAINT dbt_node_pkey PRIMARY KEY (unique_id, source);
ALTER TABLE ONLY dataq.delivery
    ADD CONSTRAINT delivery_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.edge
    ADD CONSTRAINT edge_pkey PRIMARY KEY (origin, scope, upstream_id, downstream_id, upstream_column, downstream_column);
ALTER TABLE ONLY dataq.incident
    ADD CONSTRAINT incident_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.kept_rows
    ADD CONSTRAINT kept_rows_pkey PRIMARY KEY (result_id);
ALTER TABLE ONLY dataq.known_check
    ADD CONSTRAINT known_check_pkey PRIMARY KEY (asset_id, name);
ALTER TABLE ONLY dataq.lake_file
    ADD CONSTRAINT lake_file_pkey PRIMARY KEY (key);
ALTER TABLE ONLY dataq.landing_file
    ADD CONSTRAINT landing_file_pkey PRIMARY KEY (key, digest);
ALTER TABLE ONLY dataq.lineage_event
    ADD CONSTRAINT lineage_event_origin_digest_key UNIQUE (origin, digest);
ALTER TABLE ONLY dataq.lineage_event
    ADD CONSTRAINT lineage_event_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.lineage_job
    ADD CONSTRAINT lineage_job_pkey PRIMARY KEY (origin, job);
ALTER TABLE ONLY dataq.logged_query
    ADD CONSTRAINT logged_query_pkey PRIMARY KEY (origin, digest);
ALTER TABLE ONLY dataq.mute
    ADD CONSTRAINT mute_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.notice
    ADD CONSTRAINT notice_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.observation
    ADD CONSTRAINT observation_pkey PRIMARY KEY (namespace, name, series, lane, key);
ALTER TABLE ONLY dataq.partial_result
    ADD CONSTRAINT partial_result_pkey PRIMARY KEY (namespace, name);
ALTER TABLE ONLY dataq.refused_alias
    ADD CONSTRAINT refused_alias_pkey PRIMARY KEY (a, b);
ALTER TABLE ONLY dataq.rejected_batch
    ADD CONSTRAINT rejected_batch_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.result
    ADD CONSTRAINT result_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY dataq.result
    ADD CONSTRAINT result_suite_id_key UNIQUE (suite, id);
ALTER TABLE ONLY dataq.schema_baseline
    ADD CONSTRAINT schema_baseline_pkey PRIMARY KEY (namespace, name, check_name);
ALTER TABLE ONLY dataq.seen_event
    ADD CONSTRAINT seen_event_pkey PRIMARY KEY (stream, storage_id);
ALTER TABLE ONLY dataq.sign_in_attempt
    ADD CONSTRAINT sign_in_attempt_pkey PRIMARY KEY (key);
ALTER TABLE ONLY dataq.suite_grant
    ADD CONSTRAINT suite_grant_pkey PRIMARY KEY (account_id, suite);
ALTER TABLE ONLY dataq.table_claim
    ADD CONSTRAINT table_claim_pkey PRIMARY KEY (asset_id);
ALTER TABLE ONLY dataq.timeline
    ADD CONSTRAINT timeline_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.told
    ADD CONSTRAINT told_pkey PRIMARY KEY (incident_id, channel);
ALTER TABLE ONLY dataq.unsent_event
    ADD CONSTRAINT unsent_event_pkey PRIMARY KEY (event_id);
ALTER TABLE ONLY dataq.verdict
    ADD CONSTRAINT verdict_pkey PRIMARY KEY (asset_id, check_name, partition);
ALTER TABLE ONLY dataq_lake.ducklake_data_file
    ADD CONSTRAINT ducklake_data_file_pkey PRIMARY KEY (data_file_id);
ALTER TABLE ONLY dataq_lake.ducklake_delete_file
    ADD CONSTRAINT ducklake_delete_file_pkey PRIMARY KEY (delete_file_id);
ALTER TABLE ONLY dataq_lake.ducklake_schema
    ADD CONSTRAINT ducklake_schema_pkey PRIMARY KEY (schema_id);
ALTER TABLE ONLY dataq_lake.ducklake_snapshot_changes
    ADD CONSTRAINT ducklake_snapshot_changes_pkey PRIMARY KEY (snapshot_id);
ALTER TABLE ONLY dataq_lake.ducklake_snapshot
    ADD CONSTRAINT ducklake_snapshot_pkey PRIMARY KEY (snapshot_id);
CREATE UNIQUE INDEX account_lower_idx ON dataq.account USING btree (lower(name));
CREATE INDEX alias_b_idx ON dataq.alias USING btree (b);
CREATE INDEX asset_dagster_key_idx ON dataq.asset USING btree (dagster_key) WHERE (dagster_key IS NOT NULL);
CREATE INDEX asset_group_coalesce_left_id_idx ON dataq.asset_group USING btree (COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_family_idx ON dataq.asset_group USING btree (family) WHERE (family IS NOT NULL);
CREATE INDEX asset_group_id_idx ON dataq.asset USING btree (group_id);
CREATE INDEX asset_group_id_idx1 ON dataq.asset_group USING btree (id) WHERE regrouped;
CREATE INDEX asset_group_left_coalesce_left1_id_idx ON dataq.asset_group USING btree ("left"(namespace, 300) COLLATE "C", COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_left_coalesce_left1_id_idx1 ON dataq.asset_group USING btree ("left"(owner, 300) COLLATE "C", COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id) WHERE (owner IS NOT NULL);
CREATE INDEX asset_group_left_coalesce_left1_id_idx2 ON dataq.asset_group USING btree ("left"(env, 300) COLLATE "C", COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id) WHERE (env IS NOT NULL);
CREATE INDEX asset_group_linked_coalesce_left_id_idx ON dataq.asset_group USING btree (linked, COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_words_idx ON dataq.asset_group USING gin (words) WITH (gin_pending_list_limit='256');
CREATE INDEX asset_match_key_idx ON dataq.asset USING btree (match_key);
CREATE INDEX asset_reverse_idx ON dataq.asset USING btree (reverse(lower(name)) text_pattern_ops);
CREATE INDEX asset_run_asset_id_ended_at_idx ON dataq.asset_run USING btree (asset_id, ended_at);
CREATE INDEX credential_account_id_idx ON dataq.credential USING btree (account_id);
CREATE INDEX dbt_node_asset_id_idx ON dataq.dbt_node USING btree (asset_id);
CREATE INDEX delivery_channel_id_idx ON dataq.delivery USING btree (channel, id) WHERE (state <> 'sent'::text);
CREATE INDEX edge_downstream_id_downstream_column_idx ON dataq.edge USING btree (downstream_id, downstream_column);
CREATE INDEX edge_upstream_id_upstream_column_idx ON dataq.edge USING btree (upstream_id, upstream_column);
CREATE INDEX incident_array_position_id_idx ON dataq.incident USING btree (array_position(ARRAY['warn'::text, 'fail'::text, 'critical'::text], severity), id) WHERE (status <> 'resolved'::text);
CREATE INDEX incident_asset_id_idx ON dataq.incident USING btree (asset_id);
CREATE INDEX incident_caused_by_idx ON dataq.incident USING btree (caused_by) WHERE (caused_by IS NOT NULL);
CREATE INDEX incident_group_id_check_name_id_idx ON dataq.incident USING btree (group_id, check_name, id);
CREATE INDEX incident_id_idx ON dataq.incident USING btree (id) WHERE evidence_due;
CREATE INDEX incident_id_idx1 ON dataq.incident USING btree (id) WHERE cause_due;
CREATE INDEX incident_suite_id_idx ON dataq.incident USING btree (suite, id);
CREATE INDEX incident_suite_idx ON dataq.incident USING btree (suite) WHERE (status <> 'resolved'::text);
CREATE INDEX kept_profile_namespace_name_at_idx ON dataq.kept_profile USING btree (namespace, name, at);
CREATE INDEX kept_rows_namespace_name_check_name_idx ON dataq.kept_rows USING btree (namespace, name, check_name);
CREATE INDEX known_check_suite_array_position_asset_id_name_idx ON dataq.known_check USING btree (suite, array_position(ARRAY['critical'::text, 'fail'::text, 'warn'::text, 'error'::text, 'skip'::text, 'pass'::text], last_status), asset_id, name) WHERE (NOT retired);
CREATE INDEX known_check_suite_idx ON dataq.known_check USING btree (suite);
CREATE INDEX lineage_event_received_at_idx ON dataq.lineage_event USING btree (received_at);
CREATE INDEX lineage_event_run_id_idx ON dataq.lineage_event USING btree (run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX observation_namespace_name_series_lane_at_idx ON dataq.observation USING btree (namespace, name, series, lane, at);
CREATE UNIQUE INDEX one_unresolved_incident ON dataq.incident USING btree (group_id, check_name) WHERE (status <> 'resolved'::text);
CREATE INDEX rejected_batch_held ON dataq.rejected_batch USING btree (table_key) WHERE (status = 'held'::text);
CREATE INDEX result_asset_id_check_name_at_idx ON dataq.result USING btree (asset_id, check_name, at);
CREATE INDEX result_run_id_idx ON dataq.result USING btree (run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX result_suite_seq_idx ON dataq.result USING btree (suite, seq);
CREATE INDEX suite_grant_suite_idx ON dataq.suite_grant USING btree (suite);
CREATE INDEX timeline_incident_id_idx ON dataq.timeline USING btree (incident_id);
CREATE INDEX columns_by_table ON dataq_lake.ducklake_column USING btree (table_id, column_id);
CREATE INDEX deletes_by_file ON dataq_lake.ducklake_delete_file USING btree (data_file_id);
CREATE INDEX files_by_end ON dataq_lake.ducklake_data_file USING btree (table_id, end_snapshot);
CREATE INDEX files_by_table ON dataq_lake.ducklake_data_file USING btree (table_id, begin_snapshot);
CREATE INDEX files_without_bounds ON dataq_lake.ducklake_file_column_stats USING btree (table_id, column_id) WHERE ((value_count > 0) AND ((min_value IS NULL) OR (max_value IS NULL)));
CREATE INDEX statistics_by_file ON dataq_lake.ducklake_file_column_stats USING btree (data_file_id);
CREATE INDEX writes_by_table ON dataq_lake.ducklake_snapshot_changes USING btree (md5(split_part((commit_extra_info)::text, ', "run_id": '::text, 1)), snapshot_id);
CREATE TRIGGER may_hold_nan BEFORE INSERT OR UPDATE ON dataq_lake.ducklake_file_column_stats FOR EACH ROW EXECUTE FUNCTION dataq_lake.may_hold_nan();
CREATE TRIGGER may_hold_nan BEFORE INSERT OR UPDATE ON dataq_lake.ducklake_table_column_stats FOR EACH ROW EXECUTE FUNCTION dataq_lake.may_hold_nan();
CREATE TRIGGER stay_unbounded BEFORE INSERT OR UPDATE ON dataq_lake.ducklake_table_column_stats FOR EACH ROW EXECUTE FUNCTION dataq_lake.stay_unbounded();
ALTER TABLE ONLY dataq.alias
    ADD CONSTRAINT alias_a_fkey FOREIGN KEY (a) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.alias
    ADD CONSTRAINT alias_b_fkey FOREIGN KEY (b) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.asset_group
    ADD CONSTRAINT asset_group_id_fkey FOREIGN KEY (id) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.credential
    ADD CONSTRAINT credential_account_id_fkey FOREIGN KEY (account_id) REFERENCES dataq.account(id) ON DELETE CASCADE;
ALTER TABLE ONLY dataq.dbt_node
    ADD CONSTRAINT dbt_node_asset_id_fkey FOREIGN KEY (asset_id) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.delivery
    ADD CONSTRAINT delivery_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.incident
    ADD CONSTRAINT incident_asset_id_fkey FOREIGN KEY (asset_id) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.incident
    ADD CONSTRAINT incident_caused_by_fkey FOREIGN KEY (caused_by) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.incident
    ADD CONSTRAINT incident_group_id_fkey FOREIGN KEY (group_id) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.incident
    ADD CONSTRAINT incident_reopens_fkey FOREIGN KEY (reopens) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.known_check
    ADD CONSTRAINT known_check_asset_id_fkey FOREIGN KEY (asset_id) REFERENCES dataq.asset(id);
ALTER TABLE ONLY dataq.notice
    ADD CONSTRAINT notice_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.suite_grant
    ADD CONSTRAINT suite_grant_account_id_fkey FOREIGN KEY (account_id) REFERENCES dataq.account(id) ON DELETE CASCADE;
ALTER TABLE ONLY dataq.table_claim
    ADD CONSTRAINT table_claim_asset_id_fkey FOREIGN KEY (asset_id) REFERENCES dataq.asset(id) ON DELETE CASCADE;
ALTER TABLE ONLY dataq.timeline
    ADD CONSTRAINT timeline_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.told
    ADD CONSTRAINT told_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.unsent_event
    ADD CONSTRAINT unsent_event_event_id_fkey FOREIGN KEY (event_id) REFERENCES dataq.lineage_event(id) ON DELETE CASCADE;
