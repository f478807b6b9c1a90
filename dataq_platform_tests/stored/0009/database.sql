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
CREATE FUNCTION dataq.search_words(text) RETURNS text[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    AS $_$
    SELECT ARRAY(SELECT left(word, 100) FROM unnest(regexp_split_to_array(
        lower(CASE WHEN octet_length($1) = length($1) THEN $1 ELSE replace(translate(
    regexp_replace(regexp_replace(normalize($1, NFKD), '[\u0300-\u036f]', '', 'g'),
        '[\u0080-\u00bf\u2000-\u206f\u3000-\u3003]', ' ', 'g'),
    'ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĲĴĶĹĻĽĿŁŃŅŇŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦŨŪŬŮŰŲŴŶŸŹŻŽƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƠƢƤƦƧƩƬƮƯƱƲƳƵƷƸƼǄǅǇǈǊǋǍǏǑǓǕǗǙǛǞǠǢǤǦǨǪǬǮǱǲǴǶǷǸǺǼǾȀȂȄȆȈȊȌȎȐȒȔȖȘȚȜȞȠȢȤȦȨȪȬȮȰȲȺȻȽȾɁɃɄɅɆɈɊɌɎͰͲͶͿΆΈΉΊΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫϏϘϚϜϞϠϢϤϦϨϪϬϮϴϷϹϺϽϾϿЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯѠѢѤѦѨѪѬѮѰѲѴѶѸѺѼѾҀҊҌҎҐҒҔҖҘҚҜҞҠҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӁӃӅӇӉӋӍӐӒӔӖӘӚӜӞӠӢӤӦӨӪӬӮӰӲӴӶӸӺӼӾԀԂԄԆԈԊԌԎԐԒԔԖԘԚԜԞԠԢԤԦԨԪԬԮԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖςẞ', 'àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĳĵķĺļľŀłńņňŋōŏőœŕŗřśŝşšţťŧũūŭůűųŵŷÿźżžɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵơƣƥʀƨʃƭʈưʊʋƴƶʒƹƽǆǆǉǉǌǌǎǐǒǔǖǘǚǜǟǡǣǥǧǩǫǭǯǳǳǵƕƿǹǻǽǿȁȃȅȇȉȋȍȏȑȓȕȗșțȝȟƞȣȥȧȩȫȭȯȱȳⱥȼƚⱦɂƀʉʌɇɉɋɍɏͱͳͷϳάέήίόύώαβγδεζηθικλμνξοπρστυφχψωϊϋϗϙϛϝϟϡϣϥϧϩϫϭϯθϸϲϻͻͼͽѐёђѓєѕіїјљњћќѝўџабвгдежзийклмнопрстуфхцчшщъыьэюяѡѣѥѧѩѫѭѯѱѳѵѷѹѻѽѿҁҋҍҏґғҕҗҙқҝҟҡңҥҧҩҫҭүұҳҵҷҹһҽҿӏӂӄӆӈӊӌӎӑӓӕӗәӛӝӟӡӣӥӧөӫӭӯӱӳӵӷӹӻӽӿԁԃԅԇԉԋԍԏԑԓԕԗԙԛԝԟԡԣԥԧԩԫԭԯաբգդեզէըթժիլխծկհձղճմյնշոչպջռսվտրցւփքօֆσß'), 'ß', 'ss') END COLLATE "C"), '[\x01-/:-@[-`{-\x7f]+')) word WHERE word <> '')
$_$;
CREATE FUNCTION dataq.take_locks(names text[], keys text[], ids bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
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
CREATE TABLE dataq.agenda (
    topic text NOT NULL,
    key text[] NOT NULL,
    due_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone,
    version bigint DEFAULT 0 NOT NULL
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
    family text[] GENERATED ALWAYS AS (
CASE
    WHEN (env IS NOT NULL) THEN array_remove(regexp_split_to_array(lower("right"(
    CASE
        WHEN (strpos(name, '/'::text) > 0) THEN name
        ELSE "substring"(name, '[^.]*\.?[^.]*$'::text)
    END, 200)), '[_./-]'::text), lower(env))
    ELSE NULL::text[]
END) STORED,
    last_state text DEFAULT 'unchecked'::text NOT NULL,
    stale_at timestamp with time zone,
    last_updated timestamp with time zone,
    rank double precision GENERATED ALWAYS AS ((COALESCE(health, (101)::double precision) + (
CASE last_state
    WHEN 'failing'::text THEN 0
    WHEN 'degraded'::text THEN 200
    WHEN 'unknown'::text THEN 400
    WHEN 'healthy'::text THEN 600
    ELSE 800
END)::double precision)) STORED,
    other_names text DEFAULT ''::text NOT NULL,
    words tsvector GENERATED ALWAYS AS (array_to_tsvector(dataq.search_words(((((((name || ' '::text) || other_names) || ' '::text) || "left"(COALESCE(description, ''::text), 2000)) || ' '::text) || regexp_replace(((name || ' '::text) || other_names), '([a-z])([A-Z])'::text, '\1 \2'::text, 'g'::text))))) STORED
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
    thread text,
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
    possible jsonb DEFAULT '[]'::jsonb NOT NULL,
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
    lasting boolean DEFAULT false NOT NULL,
    renewed_at timestamp with time zone,
    same_change_as bigint,
    CONSTRAINT incident_status_check CHECK ((status = ANY (ARRAY['open'::text, 'acknowledged'::text, 'resolved'::text])))
);
CREATE SEQUENCE dataq.incident_id
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE dataq.incident_id OWNED BY dataq.incident.id;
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
    retired boolean DEFAULT false NOT NULL,
    status text NOT NULL,
    long_pause double precision DEFAULT 0 NOT NULL,
    pauses integer DEFAULT 0 NOT NULL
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
CREATE UNLOGGED TABLE dataq.lock (
    key bigint NOT NULL
);
CREATE TABLE dataq.logged_query (
    origin text NOT NULL,
    digest text NOT NULL,
    calls bigint,
    ran_at timestamp with time zone NOT NULL
);
CREATE TABLE dataq.monitor (
    namespace text NOT NULL,
    name text NOT NULL,
    period_plan json,
    whole_plan json,
    version text,
    widened jsonb DEFAULT '{}'::jsonb NOT NULL,
    watched_in text[],
    updated_at timestamp with time zone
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
CREATE TABLE dataq.relink (
    id bigint NOT NULL
);
ALTER TABLE dataq.relink ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME dataq.relink_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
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
CREATE TABLE dataq.thread (
    key text NOT NULL,
    channel text NOT NULL,
    incident_id bigint NOT NULL,
    state text,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    reference text,
    url text,
    began_with text,
    tried_at timestamp with time zone,
    checked_at timestamp with time zone,
    CONSTRAINT thread_state_check CHECK ((state = ANY (ARRAY['open'::text, 'acknowledged'::text, 'closed'::text])))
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
INSERT INTO dataq.account OVERRIDING SYSTEM VALUE VALUES (1, 'ana', 'member', NULL, NULL, '2026-12-30 02:19:16.886971+00', NULL);
INSERT INTO dataq.agenda VALUES ('lake rhythms', '{raw,orders}', '-infinity', 1);
INSERT INTO dataq.agenda VALUES ('lake rhythms', '{curated,orders}', '-infinity', 1);
INSERT INTO dataq.agenda VALUES ('lake rhythms', '{curated,events}', '-infinity', 0);
INSERT INTO dataq.agenda VALUES ('lake rhythms', '{curated,totals}', '-infinity', 0);
INSERT INTO dataq.agenda VALUES ('lake rhythms', '{curated,stock}', '-infinity', 11);
INSERT INTO dataq.alembic_version VALUES ('0009');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (1, 'ducklake://shop', 'raw.orders', 'ducklake://shop#raw.orders', 1, false, false, 'table', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["id", "BIGINT"], ["amount", "DOUBLE"], ["_file", "VARCHAR"]]', NULL, '2026-12-30 02:19:05.636788+00', '2026-12-30 02:19:05.636788+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (2, 'file', '/srv/shop/inbox/orders/1.csv', 'file#/srv/shop/inbox/orders/1.csv', 2, false, false, 'file', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-30 02:19:05.707979+00', '2026-12-30 02:19:05.707979+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (3, 'file', '/srv/shop/inbox/orders/2.csv', 'file#/srv/shop/inbox/orders/2.csv', 3, false, false, 'file', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-30 02:19:06.193805+00', '2026-12-30 02:19:06.193805+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (4, 'ducklake://shop', 'curated.orders', 'ducklake://shop#curated.orders', 4, false, false, 'table', NULL, NULL, NULL, 'data-eng', NULL, NULL, NULL, '[["id", "INTEGER"], ["amount", "DOUBLE"]]', NULL, '2026-12-30 02:19:09.157557+00', '2026-12-30 02:19:09.337446+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (5, 'ducklake://shop', 'curated.events', 'ducklake://shop#curated.events', 5, false, false, 'table', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["day", "VARCHAR"], ["n", "INTEGER"]]', NULL, '2026-12-30 02:19:11.29734+00', '2026-12-30 02:19:11.29734+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (6, 'ducklake://shop', 'curated.totals', 'ducklake://shop#curated.totals', 6, false, false, 'table', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["total", "INTEGER"]]', NULL, '2026-12-30 02:19:11.753616+00', '2026-12-30 02:19:11.753616+00');
INSERT INTO dataq.asset OVERRIDING SYSTEM VALUE VALUES (7, 'ducklake://shop', 'curated.stock', 'ducklake://shop#curated.stock', 7, false, false, 'table', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[["id", "BIGINT"], ["price", "DOUBLE"], ["shelf", "VARCHAR"]]', NULL, '2026-12-30 02:19:12.587013+00', '2026-12-30 02:19:12.587013+00');
INSERT INTO dataq.asset_group VALUES (2, 'file', '/srv/shop/inbox/orders/1.csv', false, 'file', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:05.707979+00', '2026-12-30 02:19:05.707979+00', NULL, false, true, DEFAULT, 'unchecked', NULL, NULL, DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (3, 'file', '/srv/shop/inbox/orders/2.csv', false, 'file', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:06.193805+00', '2026-12-30 02:19:06.193805+00', NULL, false, true, DEFAULT, 'unchecked', NULL, NULL, DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (5, 'ducklake://shop', 'curated.events', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:11.29734+00', '2026-12-30 02:19:11.29734+00', NULL, false, false, DEFAULT, 'unchecked', NULL, '2026-12-30 02:19:10.741372+00', DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (7, 'ducklake://shop', 'curated.stock', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:12.587013+00', '2026-12-30 02:19:12.587013+00', NULL, false, false, DEFAULT, 'unchecked', NULL, '2026-12-30 02:19:16.059771+00', DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (4, 'ducklake://shop', 'curated.orders', false, 'table', NULL, 'data-eng', NULL, '{}', NULL, '2026-12-30 02:19:09.157557+00', '2026-12-30 02:19:09.337446+00', 50, false, true, DEFAULT, 'failing', '2027-01-29 02:19:09.773058+00', '2026-12-30 02:19:09.516296+00', DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (6, 'ducklake://shop', 'curated.totals', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:11.753616+00', '2026-12-30 02:19:11.753616+00', 50, false, true, DEFAULT, 'failing', '2027-01-29 02:19:12.039083+00', '2026-12-30 02:19:11.560944+00', DEFAULT, '', DEFAULT);
INSERT INTO dataq.asset_group VALUES (1, 'ducklake://shop', 'raw.orders', false, 'table', NULL, NULL, NULL, '{}', NULL, '2026-12-30 02:19:05.636788+00', '2026-12-30 02:19:05.636788+00', 100, false, true, DEFAULT, 'healthy', '2025-03-31 00:01:00+00', '2026-12-30 02:19:05.992195+00', DEFAULT, '', DEFAULT);
INSERT INTO dataq.bookmark VALUES ('links_saved', '3');
INSERT INTO dataq.edge VALUES ('landing:zone', 'orders/1.csv', 2, 1, '', '', NULL, '{}', '2026-12-30 02:19:05.707979+00', '[]');
INSERT INTO dataq.edge VALUES ('landing:zone', 'orders/2.csv', 3, 1, '', '', NULL, '{}', '2026-12-30 02:19:06.193805+00', '[]');
INSERT INTO dataq.edge VALUES ('manual:test', '', 1, 4, '', '', NULL, '{}', '2026-12-30 02:19:16.280067+00', '[]');
INSERT INTO dataq.edge VALUES ('manual:test', '', 4, 6, '', '', NULL, '{}', '2026-12-30 02:19:16.280067+00', '[]');
INSERT INTO dataq.edge VALUES ('manual:test', '', 4, 6, 'amount', 'total', NULL, '{}', '2026-12-30 02:19:16.280067+00', '[]');
INSERT INTO dataq.incident VALUES (2, 6, 6, 'range_total', 'totals', 'open', 'fail', 1, '2026-12-30 02:19:12.039083+00', '2026-12-30 02:19:12.039083+00', false, '{""}', '[["2026-12-30T02:19:12.039083+00:00", "run-4", null, "2026-12-30T02:19:11.428111+00:00", "run-3", false]]', 'totals', '62d2b5503a3a4e4fab8b981ef8bfb564', '{total}', 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)', NULL, NULL, NULL, NULL, '2026-12-30 02:19:12.053237+00', NULL, NULL, NULL, NULL, '{"at": "2026-12-30T02:19:12.039083Z", "query": null, "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T02:19:11.428111Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T02:19:12.039083Z", "value": 100.0, "metric": 100.0, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["totals", "62d2b5503a3a4e4fab8b981ef8bfb564"], "runbook": null, "summary": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%).", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "it began with rejected batch 1, which made no snapshot"}, "blast_radius": [], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [{"rows": 1, "value": "-1", "column": "total"}], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%)."}', '{"at": "2026-12-30T02:19:12.039083Z", "query": null, "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T02:19:11.428111Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T02:19:12.039083Z", "value": 100.0, "metric": 100.0, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["totals", "62d2b5503a3a4e4fab8b981ef8bfb564"], "runbook": null, "summary": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%).", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "it began with rejected batch 1, which made no snapshot"}, "blast_radius": [], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [{"rows": 1, "value": "-1", "column": "total"}], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "In rejected batch 1: total is below 0 in 1 of 1 row (100%, usually 0%)."}', false, false, false, false, NULL, NULL);
INSERT INTO dataq.incident VALUES (3, 1, 1, 'c', 'api', 'resolved', 'fail', 1, '2025-03-01 00:00:00+00', '2025-03-01 00:00:00+00', true, '{}', '[["2025-03-01T00:00:00+00:00", null, null, null, null, false]]', 'api', '54b64d784d904d5a8d2ffee029c08c6c', '{}', NULL, NULL, NULL, NULL, NULL, '2026-12-30 02:19:16.294938+00', NULL, '2026-12-30 02:19:16.294938+00', 'auto', 'fixed', '{"at": "2025-03-01T00:00:00Z", "query": null, "trend": {"shape": "unknown", "usual": null, "points": [{"at": "2025-03-01T00:00:00Z", "value": null, "metric": null, "status": "fail", "expected": null, "partition": null}, {"at": "2025-03-01T00:01:00Z", "value": null, "metric": null, "status": "pass", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["api", "54b64d784d904d5a8d2ffee029c08c6c"], "runbook": null, "summary": "c fails on raw.orders. 2 tables depend on it.", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"segments": "DataQ did not run this check on the data itself", "trend_shape": "too few earlier results with a metric", "profile_diff": "DataQ did not run this check on the data itself", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "DataQ did not run this check on the data itself"}, "blast_radius": [{"env": null, "kind": "table", "name": "curated.orders", "tags": [], "depth": 1, "owner": "data-eng", "state": "failing", "health": 50.0, "external": false, "possible": false, "last_seen": "2026-12-30T02:19:09.337446Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T02:19:09.157557Z", "has_checks": true, "description": null, "last_updated": "2026-12-30T02:19:09.516296Z"}, {"env": null, "kind": "table", "name": "curated.totals", "tags": [], "depth": 2, "owner": null, "state": "failing", "health": 50.0, "external": false, "possible": false, "last_seen": "2026-12-30T02:19:11.753616Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T02:19:11.753616Z", "has_checks": true, "description": null, "last_updated": "2026-12-30T02:19:11.560944Z"}], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "c fails on raw.orders. 2 tables depend on it."}', '{"at": "2025-03-01T00:00:00Z", "query": null, "trend": {"shape": "unknown", "usual": null, "points": [{"at": "2025-03-01T00:00:00Z", "value": null, "metric": null, "status": "fail", "expected": null, "partition": null}, {"at": "2025-03-01T00:01:00Z", "value": null, "metric": null, "status": "pass", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["api", "54b64d784d904d5a8d2ffee029c08c6c"], "runbook": null, "summary": "c fails on raw.orders. 2 tables depend on it.", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"segments": "DataQ did not run this check on the data itself", "trend_shape": "too few earlier results with a metric", "profile_diff": "DataQ did not run this check on the data itself", "upstream_runs": "no run of this asset or those above it was reported", "first_bad_snapshot": "DataQ did not run this check on the data itself"}, "blast_radius": [{"env": null, "kind": "table", "name": "curated.orders", "tags": [], "depth": 1, "owner": "data-eng", "state": "failing", "health": 50.0, "external": false, "possible": false, "last_seen": "2026-12-30T02:19:09.337446Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T02:19:09.157557Z", "has_checks": true, "description": null, "last_updated": "2026-12-30T02:19:09.516296Z"}, {"env": null, "kind": "table", "name": "curated.totals", "tags": [], "depth": 2, "owner": null, "state": "failing", "health": 50.0, "external": false, "possible": false, "last_seen": "2026-12-30T02:19:11.753616Z", "namespace": "ducklake://shop", "first_seen": "2026-12-30T02:19:11.753616Z", "has_checks": true, "description": null, "last_updated": "2026-12-30T02:19:11.560944Z"}], "profile_diff": [], "first_bad_run": null, "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": null, "blast_radius_truncated": false, "summary_without_values": "c fails on raw.orders. 2 tables depend on it."}', false, false, false, false, NULL, NULL);
INSERT INTO dataq.incident VALUES (1, 4, 4, 'not_null_amount', 'orders', 'acknowledged', 'fail', 1, '2026-12-30 02:19:09.773058+00', '2026-12-30 02:19:09.773058+00', false, '{""}', '[["2026-12-30T02:19:09.773058+00:00", "run-1", null, "2026-12-30T02:19:09.328688+00:00", "run-0", false]]', 'orders', 'b607dd46edcb4baf972fa57eea20b5bb', '{amount}', 'amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN', NULL, NULL, NULL, NULL, '2026-12-30 02:19:09.774361+00', '2026-12-30 02:19:16.874142+00', NULL, NULL, NULL, '{"at": "2026-12-30T02:19:09.773058Z", "query": null, "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T02:19:09.328688Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T02:19:09.773058Z", "value": 33.333333333333336, "metric": 33.333333333333336, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["orders", "b607dd46edcb4baf972fa57eea20b5bb"], "runbook": null, "summary": "amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN (usually 0), since snapshot 7, written by run run-1.", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported"}, "blast_radius": [], "profile_diff": [{"size": 0.95, "after": [2.5, 2.5], "before": [1.0, 2.5], "change": "range", "column": "amount"}, {"size": 0.76, "after": 0.333333, "before": 0.0, "change": "null_share", "column": "amount"}, {"size": 0.27, "after": 2.5, "before": 1.75, "change": "mean", "column": "amount"}], "first_bad_run": "run-1", "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": 7, "blast_radius_truncated": false, "summary_without_values": "amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN (usually 0), since snapshot 7, written by run run-1."}', '{"at": "2026-12-30T02:19:09.773058Z", "query": null, "trend": {"shape": "unknown", "usual": 0.0, "points": [{"at": "2026-12-30T02:19:09.328688Z", "value": 0.0, "metric": 0.0, "status": "pass", "expected": null, "partition": null}, {"at": "2026-12-30T02:19:09.773058Z", "value": 33.333333333333336, "metric": 33.333333333333336, "status": "fail", "expected": null, "partition": null}], "drift_began": null}, "origin": null, "result": ["orders", "b607dd46edcb4baf972fa57eea20b5bb"], "runbook": null, "summary": "amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN (usually 0), since snapshot 7, written by run run-1.", "expected": null, "metadata": {}, "segments": [], "siblings": [], "traced_to": null, "recurrence": [], "thresholds": {}, "description": null, "unavailable": {"trend_shape": "too few earlier results with a metric", "upstream_runs": "no run of this asset or those above it was reported"}, "blast_radius": [], "profile_diff": [{"size": 0.95, "after": [2.5, 2.5], "before": [1.0, 2.5], "change": "range", "column": "amount"}, {"size": 0.76, "after": 0.333333, "before": 0.0, "change": "null_share", "column": "amount"}, {"size": 0.27, "after": 2.5, "before": 1.75, "change": "mean", "column": "amount"}], "first_bad_run": "run-1", "upstream_runs": [], "failing_values": [], "caught_by_monitor": false, "failing_partitions": [], "first_bad_snapshot": 7, "blast_radius_truncated": false, "summary_without_values": "amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN (usually 0), since snapshot 7, written by run run-1."}', false, false, false, false, NULL, NULL);
INSERT INTO dataq.known_check VALUES (1, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 02:19:05.996203+00', 0, '2026-12-30 02:19:05.996203+00', '154c0ec6a15434fe6290d3a3-landing', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (1, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 02:19:06.161198+00', 0, NULL, NULL, false, 'skip', 0, 0);
INSERT INTO dataq.known_check VALUES (4, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 02:19:09.519507+00', 0, '2026-12-30 02:19:09.519507+00', 'run-1', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (4, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 02:19:09.637579+00', 0, NULL, NULL, false, 'skip', 0, 0);
INSERT INTO dataq.known_check VALUES (4, 'not_null_amount', 'orders', 'not_null', 'fail', '2026-12-30 02:19:09.773058+00', 0, '2026-12-30 02:19:09.328688+00', 'run-0', false, 'fail', 0, 0);
INSERT INTO dataq.known_check VALUES (5, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 02:19:11.293876+00', 0, NULL, NULL, false, 'skip', 0, 0);
INSERT INTO dataq.known_check VALUES (5, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 02:19:10.746919+00', 0, '2026-12-30 02:19:10.746919+00', 'run-2', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (6, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 02:19:11.565245+00', 0, '2026-12-30 02:19:11.565245+00', 'run-3', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (6, 'dataq:volume', 'system', 'anomaly', 'skip', '2026-12-30 02:19:11.748297+00', 0, NULL, NULL, false, 'skip', 0, 0);
INSERT INTO dataq.known_check VALUES (6, 'range_total', 'totals', 'range', 'fail', '2026-12-30 02:19:12.039083+00', 0, '2026-12-30 02:19:11.428111+00', 'run-3', false, 'fail', 0, 0);
INSERT INTO dataq.known_check VALUES (7, 'dataq:volume', 'system', 'anomaly', 'pass', '2026-12-30 02:19:16.258243+00', 0, '2026-12-30 02:19:16.258243+00', 'stock-11', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (7, 'dataq:schema', 'system', 'schema', 'pass', '2026-12-30 02:19:16.063664+00', 0, '2026-12-30 02:19:16.063664+00', 'stock-11', false, 'pass', 0, 0);
INSERT INTO dataq.known_check VALUES (1, 'c', 'api', NULL, 'pass', '2025-03-01 00:01:00+00', 0, '2025-03-01 00:01:00+00', NULL, false, 'pass', 0, 0);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4be-6eca-7370-bda3-1fef482f88ec.parquet', '67d0de1b9ad2c63b464d905e279a454033bd00709b4f127c1f2d51f7f4c5c259', false, false);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4be-755d-708b-9c86-67413c489bc6.parquet', '5ec8999264dcc3f18da945a1c021cfe04c9d324d1bb67915392ae03f44ee08ca', false, false);
INSERT INTO dataq.lake_file VALUES ('raw/orders/ducklake-01a2c4be-7fca-7e31-8051-89c48ceb9591.parquet', 'ed8835c9f772e01317906749e517bb0a84422b1e65ccc4315e5888b2ebf2bbba', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4be-80a4-72be-b437-f49c46522b42.parquet', '336c06536da6a5d2554b67adce9566cf2e5c41c5574647180e3a7d7da3c3c926', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4be-8331-7b42-b61b-bd310ed0db0f.parquet', '47ad1f43d34a69d0373d77a1fdc92160213719e8255c49a316aef5e3afd4387d', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/orders/ducklake-01a2c4be-832f-7209-b5e2-51c2b7539880-delete.parquet', 'b55430fc0faab278d85de1448391415399a636cdc5a7f04eda3f29346fa5ee5e', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/events/ducklake-7b5554b0-a72d-4925-b08f-0d862e729b06.parquet', '2418a62fd07929bbf7402eb4bd7ad27d4d40751c21d0c31679a4bdc3cf9bc562', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/totals/ducklake-01a2c4be-8acd-738a-aec2-686acf069220.parquet', 'e4c01fc83ccacc1811929b1006913a923a851b2d64632b3aa73d1d5be9a773dc', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-8d6e-7afd-94fe-ff03fc56fdd4.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-8fe8-7799-9687-6142c3f72000.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-912c-7740-99ae-c43d645a4dc6.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-9270-705e-95bc-f78bb3f3067a.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-935e-7734-b5ee-f688f7166bc2.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-94a2-7f38-92fe-87e0f9799eb7.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-95f8-7f9c-9113-73e868deeca2.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-9762-74dd-b7a3-2400dcf00081.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-98c8-7f03-860c-049c3b05314e.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-99ec-7546-b585-754d1fee9ce3.parquet', '68cc71a2c4d2d5621f450a45f5be2444137e821b65d00be3c9fa60c9564cc81b', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-9b47-728b-bbaa-c89d42b80e7e.parquet', 'ba5d5b86e5ade7fcf1b214937598236f5a6a56d7075fa7164db9f37aca72edec', false, false);
INSERT INTO dataq.lake_file VALUES ('curated/stock/ducklake-01a2c4be-9cc5-745d-ad52-dfe1c9eee219.parquet', '885a4f0319ed527a09b63ae281685487401cc087cee3aa7fbc04aa3cf9818f7f', false, false);
INSERT INTO dataq.landing_file VALUES ('orders/1.csv', '603e10c0c868490cf36abbc381f8b259087a80b020c40a7a3d89e64cc6b94c23', 16, '2026-12-30 02:18:58.965615+00', 'raw', 'orders', 'ingested', 0, NULL, '2026-12-30 02:19:05.707979+00');
INSERT INTO dataq.landing_file VALUES ('orders/2.csv', '673331af7755f1a71e25be9dfc15d0be6863691b4841ab778042ada2d48f385f', 16, '2026-12-30 02:18:58.965724+00', 'raw', 'orders', 'ingested', 2, NULL, '2026-12-30 02:19:06.193805+00');
INSERT INTO dataq.lock VALUES (-7110482907059916091);
INSERT INTO dataq.lock VALUES (8337163439746158723);
INSERT INTO dataq.lock VALUES (2153319634143521183);
INSERT INTO dataq.lock VALUES (-7899284769749369486);
INSERT INTO dataq.lock VALUES (7871922364612497147);
INSERT INTO dataq.lock VALUES (8314791125968598467);
INSERT INTO dataq.lock VALUES (6685651748139554849);
INSERT INTO dataq.lock VALUES (8632248636285268935);
INSERT INTO dataq.lock VALUES (-6606740321040947540);
INSERT INTO dataq.lock VALUES (-7561149763559142277);
INSERT INTO dataq.lock VALUES (5033922336646139535);
INSERT INTO dataq.lock VALUES (-2621333879660728854);
INSERT INTO dataq.monitor VALUES ('ducklake://shop', 'curated.stock', NULL, '{"signals":[["volume",[],[]],["repeated_rows",["id","price","shelf"],[]],["null",["id"],[]],["zero",["id"],[]],["negative",["id"],[]],["sentinel",["id"],[]],["repeated_keys",["id"],[]],["null",["price"],[]],["zero",["price"],[]],["negative",["price"],[]],["not_finite",["price"],[]],["sentinel",["price"],[]],["peak",["price"],[]],["tens",["price"],[]],["whole",["price"],[]],["cents",["price"],[]],["scale",["price"],[2.0]],["spread",["price"],[2.0]],["far_above",["price"],[17.0]],["far_below",["price"],[-1.0]],["number",["price"],[5.0]],["number",["price"],[6.0]],["number",["price"],[7.0]],["number",["price"],[8.0]],["number",["price"],[9.0]],["number",["price"],[10.0]],["number",["price"],[11.0]],["new_number",["price"],[[5.0,6.0,7.0,8.0,9.0,10.0,11.0]]],["null",["shelf"],[]],["blank",["shelf"],[]],["placeholder",["shelf"],[]],["upper",["shelf"],[]],["lower",["shelf"],[]],["padded",["shelf"],[]],["digits",["shelf"],[]],["symbols",["shelf"],[]],["not_ascii",["shelf"],[]],["garbled",["shelf"],[]],["length",["shelf"],[1]],["short",["shelf"],[2]],["long",["shelf"],[2]],["value",["shelf"],["s0"]],["value",["shelf"],["s1"]],["value",["shelf"],["s2"]],["value",["shelf"],["s3"]],["value",["shelf"],["s4"]],["new_value",["shelf"],[["s0","s1","s2","s3","s4"]]]],"columns":{"id":"BIGINT","price":"DOUBLE","shelf":"VARCHAR"},"size":200,"time_column":null,"period":null}', NULL, '{}', NULL, '2026-12-30 02:19:16.059771+00');
INSERT INTO dataq.monitor VALUES ('ducklake://shop', 'raw.orders', NULL, '{"signals":[["volume",[],[]],["repeated_rows",["id","amount","_file"],[]],["null",["id"],[]],["zero",["id"],[]],["negative",["id"],[]],["sentinel",["id"],[]],["null",["amount"],[]],["zero",["amount"],[]],["negative",["amount"],[]],["not_finite",["amount"],[]],["sentinel",["amount"],[]],["peak",["amount"],[]],["tens",["amount"],[]],["whole",["amount"],[]],["cents",["amount"],[]],["scale",["amount"],[0.625]],["spread",["amount"],[0.625]],["null",["_file"],[]]],"columns":{"id":"BIGINT","amount":"DOUBLE","_file":"VARCHAR"},"size":1,"time_column":null,"period":null}', NULL, '{}', NULL, '2026-12-30 02:19:05.992195+00');
INSERT INTO dataq.monitor VALUES ('ducklake://shop', 'curated.orders', NULL, '{"signals":[["volume",[],[]],["repeated_rows",["id","amount"],[]],["null",["id"],[]],["zero",["id"],[]],["negative",["id"],[]],["sentinel",["id"],[]],["null",["amount"],[]],["zero",["amount"],[]],["negative",["amount"],[]],["not_finite",["amount"],[]]],"columns":{"id":"INTEGER","amount":"DOUBLE"},"size":1,"time_column":null,"period":null}', NULL, '{}', NULL, '2026-12-30 02:19:09.516296+00');
INSERT INTO dataq.monitor VALUES ('ducklake://shop', 'curated.events', NULL, '{"signals":[["volume",[],[]],["repeated_rows",["day","n"],[]],["null",["day"],[]],["null",["n"],[]],["zero",["n"],[]],["negative",["n"],[]],["sentinel",["n"],[]],["peak",["n"],[]],["tens",["n"],[]],["scale",["n"],[0.25]],["spread",["n"],[0.25]],["far_above",["n"],[1.5]],["far_below",["n"],[0.5]],["number",["n"],[1.0]],["new_number",["n"],[[1.0]]]],"columns":{"day":"VARCHAR","n":"INTEGER"},"size":200000,"time_column":null,"period":null}', NULL, '{}', NULL, '2026-12-30 02:19:10.741372+00');
INSERT INTO dataq.monitor VALUES ('ducklake://shop', 'curated.totals', NULL, '{"signals":[["volume",[],[]],["repeated_rows",["total"],[]],["null",["total"],[]],["zero",["total"],[]],["negative",["total"],[]],["sentinel",["total"],[]],["peak",["total"],[]],["tens",["total"],[]],["scale",["total"],[1.5]],["spread",["total"],[1.5]]],"columns":{"total":"INTEGER"},"size":1,"time_column":null,"period":null}', NULL, '{}', NULL, '2026-12-30 02:19:11.560944+00');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'raw.orders', 'dataq:writes', '', '84a1ad8f8ca1bc78abb1971f-landing@2', '2026-12-30 02:19:05.29818+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|_file": 0, "negative|id": 0, "null|amount": 0, "peak|amount": 2.5, "sentinel|id": 0, "tens|amount": 0, "zero|amount": 0, "cents|amount": 1, "whole|amount": 0, "repeated_rows": 1, "negative|amount": 0, "sentinel|amount": 0, "not_finite|amount": 0, "scale|amount|717f3b3f": 1.609437912, "spread|amount|717f3b3f": 1.609437912, "scale|amount|717f3b3f#squares": 2.590290394, "spread|amount|717f3b3f#squares": 2.590290394}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'raw.orders', 'dataq:writes', '', '154c0ec6a15434fe6290d3a3-landing@3', '2026-12-30 02:19:06.030823+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|_file": 0, "negative|id": 0, "null|amount": 0, "peak|amount": 2.5, "sentinel|id": 0, "tens|amount": 0, "zero|amount": 0, "cents|amount": 1, "whole|amount": 0, "repeated_rows": 1, "negative|amount": 0, "sentinel|amount": 0, "not_finite|amount": 0, "scale|amount|717f3b3f": 1.609437912, "spread|amount|717f3b3f": 1.609437912, "scale|amount|717f3b3f#squares": 2.590290394, "spread|amount|717f3b3f#squares": 2.590290394}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.orders', 'dataq:writes', '', 'run-0@6', '2026-12-30 02:19:09.040853+00', '{"judged": true, "totals": {"rows": 3, "volume": 3, "null|id": 0, "zero|id": 0, "negative|id": 0, "null|amount": 0, "peak|amount": 2.5, "sentinel|id": 0, "tens|amount": 0, "zero|amount": 0, "cents|amount": 2, "whole|amount": 1, "repeated_rows": 3, "negative|amount": 0, "sentinel|amount": 0, "not_finite|amount": 1, "scale|amount|c4043fae": 3.092055074, "spread|amount|c4043fae": 3.092055074, "scale|amount|c4043fae#n": 2, "spread|amount|c4043fae#n": 2, "scale|amount|c4043fae#squares": 5.035640139, "spread|amount|c4043fae#squares": 5.035640139}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.orders', 'dataq:writes', '', 'run-1@7', '2026-12-30 02:19:09.542185+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "negative|id": 0, "null|amount": 1, "sentinel|id": 0, "zero|amount": 0, "repeated_rows": 1, "zero|amount#n": 0, "negative|amount": 0, "negative|amount#n": 0, "not_finite|amount": 0, "not_finite|amount#n": 0}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.events', 'dataq:writes', 'a', 'run-2@8', '2026-12-30 02:19:10.867967+00', '{"judged": true, "totals": {"rows": 200000, "null|n": 0, "peak|n": 1.0, "tens|n": 0, "volume": 200000, "zero|n": 0, "null|day": 0, "negative|n": 0, "sentinel|n": 0, "repeated_rows": 1, "scale|n|f512f7ec": 321887.5825, "number|n|c2272c0a": 200000, "spread|n|f512f7ec": 321887.5825, "far_above|n|f631f85a": 0, "far_below|n|04065541": 0, "new_number|n|5552cc5a": 0, "scale|n|f512f7ec#squares": 518058.0788, "spread|n|f512f7ec#squares": 518058.0788}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.totals', 'dataq:writes', '', 'run-3@9', '2026-12-30 02:19:11.632288+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|total": 0, "peak|total": 6.0, "tens|total": 0, "zero|total": 0, "repeated_rows": 1, "negative|total": 0, "sentinel|total": 0, "scale|total|f631f85a": 1.609437912, "spread|total|f631f85a": 1.609437912, "scale|total|f631f85a#squares": 2.590290394, "spread|total|f631f85a#squares": 2.590290394}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-0@10', '2026-12-30 02:19:12.378303+00', '{"judged": true, "totals": {"rows": 200, "volume": 200, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 200, "lower|shelf": 200, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 200, "digits|shelf": 200, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 200, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 200, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 317.1372792, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 40, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 219.7224577, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 28, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 317.1372792, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 511.3351437, "length|shelf|080a9ed4#squares": 241.3897922, "spread|price|0ab68d8d#squares": 511.3351437}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-1@11', '2026-12-30 02:19:12.80419+00', '{"judged": true, "totals": {"rows": 201, "volume": 201, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 201, "lower|shelf": 201, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 201, "digits|shelf": 201, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 201, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 201, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 318.8420273, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 220.82107, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 318.8420273, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 514.2413098, "length|shelf|080a9ed4#squares": 242.5967411, "spread|price|0ab68d8d#squares": 514.2413098}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-1@11', '2026-12-30 02:19:12.80419+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 0, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.7047480999999607, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 0, "value|shelf|c8106d0f": 1, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.098612299999985, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 1, "number|price|bfb64e98": 0, "number|price|d3ce6760": 0, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.7047480999999607, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 2.9061660999999503, "length|shelf|080a9ed4#squares": 1.2069489000000146, "spread|price|0ab68d8d#squares": 2.9061660999999503}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-2@12', '2026-12-30 02:19:13.127855+00', '{"judged": true, "totals": {"rows": 202, "volume": 202, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 29, "zero|price": 0, "blank|shelf": 0, "cents|price": 202, "lower|shelf": 202, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 202, "digits|shelf": 202, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 202, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 202, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 320.6337868, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 41, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 221.9196823, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 29, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 320.6337868, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 517.4517117, "length|shelf|080a9ed4#squares": 243.8036901, "spread|price|0ab68d8d#squares": 517.4517117}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-2@12', '2026-12-30 02:19:13.127855+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 1, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.791759500000012, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 1, "value|shelf|c8106d0f": 0, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.0986123000000134, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 0, "number|price|bfb64e98": 0, "number|price|d3ce6760": 1, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.791759500000012, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 3.210401900000079, "length|shelf|080a9ed4#squares": 1.2069490000000087, "spread|price|0ab68d8d#squares": 3.210401900000079}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-3@13', '2026-12-30 02:19:13.450129+00', '{"judged": true, "totals": {"rows": 200, "volume": 200, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 200, "lower|shelf": 200, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 200, "digits|shelf": 200, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 200, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 200, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 317.1372792, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 40, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 219.7224577, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 28, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 317.1372792, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 511.3351437, "length|shelf|080a9ed4#squares": 241.3897922, "spread|price|0ab68d8d#squares": 511.3351437}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-4@14', '2026-12-30 02:19:13.688418+00', '{"judged": true, "totals": {"rows": 201, "volume": 201, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 201, "lower|shelf": 201, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 201, "digits|shelf": 201, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 201, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 201, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 318.8420273, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 220.82107, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 318.8420273, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 514.2413098, "length|shelf|080a9ed4#squares": 242.5967411, "spread|price|0ab68d8d#squares": 514.2413098}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-4@14', '2026-12-30 02:19:13.688418+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 0, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.7047480999999607, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 0, "value|shelf|c8106d0f": 1, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.098612299999985, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 1, "number|price|bfb64e98": 0, "number|price|d3ce6760": 0, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.7047480999999607, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 2.9061660999999503, "length|shelf|080a9ed4#squares": 1.2069489000000146, "spread|price|0ab68d8d#squares": 2.9061660999999503}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-5@15', '2026-12-30 02:19:14.016702+00', '{"judged": true, "totals": {"rows": 202, "volume": 202, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 29, "zero|price": 0, "blank|shelf": 0, "cents|price": 202, "lower|shelf": 202, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 202, "digits|shelf": 202, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 202, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 202, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 320.6337868, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 41, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 221.9196823, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 29, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 320.6337868, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 517.4517117, "length|shelf|080a9ed4#squares": 243.8036901, "spread|price|0ab68d8d#squares": 517.4517117}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-5@15', '2026-12-30 02:19:14.016702+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 1, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.791759500000012, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 1, "value|shelf|c8106d0f": 0, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.0986123000000134, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 0, "number|price|bfb64e98": 0, "number|price|d3ce6760": 1, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.791759500000012, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 3.210401900000079, "length|shelf|080a9ed4#squares": 1.2069490000000087, "spread|price|0ab68d8d#squares": 3.210401900000079}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-6@16', '2026-12-30 02:19:14.359506+00', '{"judged": true, "totals": {"rows": 200, "volume": 200, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 200, "lower|shelf": 200, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 200, "digits|shelf": 200, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 200, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 200, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 317.1372792, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 40, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 219.7224577, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 28, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 317.1372792, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 511.3351437, "length|shelf|080a9ed4#squares": 241.3897922, "spread|price|0ab68d8d#squares": 511.3351437}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-7@17', '2026-12-30 02:19:14.73526+00', '{"judged": true, "totals": {"rows": 201, "volume": 201, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 201, "lower|shelf": 201, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 201, "digits|shelf": 201, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 201, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 201, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 318.8420273, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 220.82107, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 318.8420273, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 514.2413098, "length|shelf|080a9ed4#squares": 242.5967411, "spread|price|0ab68d8d#squares": 514.2413098}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-7@17', '2026-12-30 02:19:14.73526+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 0, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.7047480999999607, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 0, "value|shelf|c8106d0f": 1, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.098612299999985, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 1, "number|price|bfb64e98": 0, "number|price|d3ce6760": 0, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.7047480999999607, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 2.9061660999999503, "length|shelf|080a9ed4#squares": 1.2069489000000146, "spread|price|0ab68d8d#squares": 2.9061660999999503}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-8@18', '2026-12-30 02:19:15.053531+00', '{"judged": true, "totals": {"rows": 202, "volume": 202, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 29, "zero|price": 0, "blank|shelf": 0, "cents|price": 202, "lower|shelf": 202, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 202, "digits|shelf": 202, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 202, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 202, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 320.6337868, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 41, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 221.9196823, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 29, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 320.6337868, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 517.4517117, "length|shelf|080a9ed4#squares": 243.8036901, "spread|price|0ab68d8d#squares": 517.4517117}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-8@18', '2026-12-30 02:19:15.053531+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 1, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.791759500000012, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 1, "value|shelf|c8106d0f": 0, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.0986123000000134, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 0, "number|price|bfb64e98": 0, "number|price|d3ce6760": 1, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.791759500000012, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 3.210401900000079, "length|shelf|080a9ed4#squares": 1.2069490000000087, "spread|price|0ab68d8d#squares": 3.210401900000079}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-9@19', '2026-12-30 02:19:15.347755+00', '{"judged": true, "totals": {"rows": 200, "volume": 200, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 200, "lower|shelf": 200, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 200, "digits|shelf": 200, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 200, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 200, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 317.1372792, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 40, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 219.7224577, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 28, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 317.1372792, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 511.3351437, "length|shelf|080a9ed4#squares": 241.3897922, "spread|price|0ab68d8d#squares": 511.3351437}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-10@20', '2026-12-30 02:19:15.711173+00', '{"judged": true, "totals": {"rows": 201, "volume": 201, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 28, "zero|price": 0, "blank|shelf": 0, "cents|price": 201, "lower|shelf": 201, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 201, "digits|shelf": 201, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 201, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 201, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 318.8420273, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 40, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 220.82107, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 28, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 318.8420273, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 514.2413098, "length|shelf|080a9ed4#squares": 242.5967411, "spread|price|0ab68d8d#squares": 514.2413098}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-10@20', '2026-12-30 02:19:15.711173+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 0, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.7047480999999607, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 0, "value|shelf|c8106d0f": 1, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.098612299999985, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 1, "number|price|bfb64e98": 0, "number|price|d3ce6760": 0, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.7047480999999607, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 2.9061660999999503, "length|shelf|080a9ed4#squares": 1.2069489000000146, "spread|price|0ab68d8d#squares": 2.9061660999999503}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', '', 'stock-11@21', '2026-12-30 02:19:16.093808+00', '{"judged": true, "totals": {"rows": 202, "volume": 202, "null|id": 0, "zero|id": 1, "null|price": 0, "null|shelf": 0, "peak|price": 11.0, "tens|price": 29, "zero|price": 0, "blank|shelf": 0, "cents|price": 202, "lower|shelf": 202, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 202, "digits|shelf": 202, "padded|shelf": 0, "garbled|shelf": 0, "repeated_rows": 202, "symbols|shelf": 0, "negative|price": 0, "sentinel|price": 0, "not_ascii|shelf": 0, "not_finite|price": 0, "repeated_keys|id": 202, "placeholder|shelf": 0, "long|shelf|038966de": 0, "scale|price|0ab68d8d": 320.6337868, "short|shelf|038966de": 0, "value|shelf|24775782": 40, "value|shelf|8c8379ed": 40, "value|shelf|90afadf3": 41, "value|shelf|c8106d0f": 41, "value|shelf|d6145b0b": 40, "length|shelf|080a9ed4": 221.9196823, "number|price|22d46a52": 29, "number|price|8369e8d3": 29, "number|price|aee47e99": 29, "number|price|b8274cdc": 29, "number|price|bfb64e98": 28, "number|price|d3ce6760": 29, "number|price|e8980b1b": 29, "spread|price|0ab68d8d": 320.6337868, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "scale|price|0ab68d8d#squares": 517.4517117, "length|shelf|080a9ed4#squares": 243.8036901, "spread|price|0ab68d8d#squares": 517.4517117}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.observation VALUES ('ducklake://shop', 'curated.stock', 'dataq:writes', 'dataq:added', 'stock-11@21', '2026-12-30 02:19:16.093808+00', '{"judged": true, "totals": {"rows": 1, "volume": 1, "null|id": 0, "zero|id": 0, "null|id#n": 1, "zero|id#n": 1, "null|price": 0, "null|shelf": 0, "tens|price": 1, "zero|price": 0, "blank|shelf": 0, "cents|price": 1, "lower|shelf": 1, "negative|id": 0, "sentinel|id": 0, "upper|shelf": 0, "whole|price": 1, "digits|shelf": 1, "null|price#n": 1, "null|shelf#n": 1, "padded|shelf": 0, "tens|price#n": 1, "zero|price#n": 1, "blank|shelf#n": 1, "cents|price#n": 1, "garbled|shelf": 0, "lower|shelf#n": 1, "negative|id#n": 1, "repeated_rows": 1, "sentinel|id#n": 1, "symbols|shelf": 0, "upper|shelf#n": 1, "whole|price#n": 1, "digits|shelf#n": 1, "negative|price": 0, "padded|shelf#n": 1, "sentinel|price": 0, "garbled|shelf#n": 1, "not_ascii|shelf": 0, "repeated_rows#n": 1, "symbols|shelf#n": 1, "negative|price#n": 1, "not_finite|price": 0, "repeated_keys|id": 1, "sentinel|price#n": 1, "not_ascii|shelf#n": 1, "placeholder|shelf": 0, "not_finite|price#n": 1, "repeated_keys|id#n": 1, "long|shelf|038966de": 0, "placeholder|shelf#n": 1, "scale|price|0ab68d8d": 1.791759500000012, "short|shelf|038966de": 0, "value|shelf|24775782": 0, "value|shelf|8c8379ed": 0, "value|shelf|90afadf3": 1, "value|shelf|c8106d0f": 0, "value|shelf|d6145b0b": 0, "length|shelf|080a9ed4": 1.0986123000000134, "long|shelf|038966de#n": 1, "number|price|22d46a52": 0, "number|price|8369e8d3": 0, "number|price|aee47e99": 0, "number|price|b8274cdc": 0, "number|price|bfb64e98": 0, "number|price|d3ce6760": 1, "number|price|e8980b1b": 0, "spread|price|0ab68d8d": 1.791759500000012, "scale|price|0ab68d8d#n": 1, "short|shelf|038966de#n": 1, "value|shelf|24775782#n": 1, "value|shelf|8c8379ed#n": 1, "value|shelf|90afadf3#n": 1, "value|shelf|c8106d0f#n": 1, "value|shelf|d6145b0b#n": 1, "length|shelf|080a9ed4#n": 1, "number|price|22d46a52#n": 1, "number|price|8369e8d3#n": 1, "number|price|aee47e99#n": 1, "number|price|b8274cdc#n": 1, "number|price|bfb64e98#n": 1, "number|price|d3ce6760#n": 1, "number|price|e8980b1b#n": 1, "spread|price|0ab68d8d#n": 1, "far_above|price|18c7f329": 0, "far_below|price|833bda9a": 0, "new_value|shelf|ad3539bc": 0, "new_number|price|06d99e56": 0, "far_above|price|18c7f329#n": 1, "far_below|price|833bda9a#n": 1, "new_value|shelf|ad3539bc#n": 1, "new_number|price|06d99e56#n": 1, "scale|price|0ab68d8d#squares": 3.210401900000079, "length|shelf|080a9ed4#squares": 1.2069490000000087, "spread|price|0ab68d8d#squares": 3.210401900000079}, "seen_after": 0, "incomplete_after": 0}', '{}');
INSERT INTO dataq.rejected_batch VALUES (1, '"curated"."totals"', '09e7ad3fbd1248bea78b10a53cc0041f.parquet', 9, 1, '{"key": [], "mode": "replace", "table": ["curated", "totals"], "schema": [["total", "INTEGER"]], "partition": null, "old_columns": [], "allow_schema_change": false}', 'run-4', '{range_total}', '2026-12-30 02:19:12.053237+00', 'held', NULL, NULL, NULL);
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (1, 'system', '9a5a92cb3094e286cdeab9f9326e4343', '2026-12-30 02:19:04.371034+00', '84a1ad8f8ca1bc78abb1971f-landing', 1, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 2, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (2, 'system', 'b4b6777fb1f3e3f525650360dbeb546f', '2026-12-30 02:19:05.633406+00', '84a1ad8f8ca1bc78abb1971f-landing', 1, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'There is 1 row, and too little history to judge that', NULL, '{"snapshot": 2, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (3, 'system', '3b2405faeb5868eca0ba8c7ad83d5b67', '2026-12-30 02:19:05.996203+00', '154c0ec6a15434fe6290d3a3-landing', 1, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 3, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (4, 'system', '23fdde2722c92a62bb1bb0bb3a1435a8', '2026-12-30 02:19:06.161198+00', '154c0ec6a15434fe6290d3a3-landing', 1, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'There is 1 row, and too little history to judge that', NULL, '{"snapshot": 3, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (5, 'system', '3928cb6508001a487eeac0d3a5efe9dc', '2026-12-30 02:19:08.964684+00', 'run-0', 4, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 6, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (6, 'system', '6617e3d9140492070818c2a64a412b73', '2026-12-30 02:19:09.154719+00', 'run-0', 4, 'dataq:volume', 'anomaly', 'skip', NULL, '3', NULL, 3, NULL, 'There are 3 rows, and too little history to judge that', NULL, '{"snapshot": 6, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (7, 'orders', '980c92d7f39c4f7ab8e8f22cd42871d1', '2026-12-30 02:19:09.328688+00', 'run-0', 4, 'not_null_amount', 'not_null', 'pass', 0, '0', 0, 3, NULL, 'amount is null in 0 of 3 rows; 1 value is NaN, which is not null. A range check fails NaN', '{amount}', '{"check": {"kind": "not_null", "name": "not_null_amount", "column": "amount"}, "snapshot": 6, "dimension": "completeness"}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (8, 'system', '91440e382e8ebe03ba6cc3e63e43901d', '2026-12-30 02:19:09.519507+00', 'run-1', 4, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 7, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (9, 'system', 'b0c34e8b018610ec074e6f882d90b102', '2026-12-30 02:19:09.637579+00', 'run-1', 4, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'There is 1 row, and too little history to judge that', NULL, '{"snapshot": 7, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (10, 'orders', 'b607dd46edcb4baf972fa57eea20b5bb', '2026-12-30 02:19:09.773058+00', 'run-1', 4, 'not_null_amount', 'not_null', 'fail', 33.333333333333336, '1', 1, 3, NULL, 'amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN', '{amount}', '{"check": {"kind": "not_null", "name": "not_null_amount", "column": "amount"}, "snapshot": 7, "dimension": "completeness"}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (11, 'system', '1b5f72f192d5e504e028b85f217d4241', '2026-12-30 02:19:10.746919+00', 'run-2', 5, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 8, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (12, 'system', 'd43566468693bb514b0e88ce8cd04a5e', '2026-12-30 02:19:11.293876+00', 'run-2', 5, 'dataq:volume', 'anomaly', 'skip', NULL, '200000', NULL, 200000, 'a', 'There are 200,000 rows, and too little history to judge that', NULL, '{"snapshot": 8, "dimension": "completeness", "partition": {"keys": ["a"], "column": "day", "others": [], "window": null}, "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (13, 'totals', '0373148ebd9c4ad98145fd98d2f4ff7f', '2026-12-30 02:19:11.428111+00', 'run-3', 6, 'range_total', 'range', 'pass', 0, '0', 0, 1, NULL, 'total is below 0 in 0 of 1 row', '{total}', '{"check": {"min": "0", "kind": "range", "name": "range_total", "column": "total"}, "snapshot": 9, "dimension": "validity"}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (14, 'system', '6be9c25ed9deeb7bdb13d438544b9125', '2026-12-30 02:19:11.565245+00', 'run-3', 6, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 9, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (15, 'system', '9b7228addcbd3b131548c9bb89ad9b08', '2026-12-30 02:19:11.748297+00', 'run-3', 6, 'dataq:volume', 'anomaly', 'skip', NULL, '1', NULL, 1, NULL, 'There is 1 row, and too little history to judge that', NULL, '{"snapshot": 9, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (16, 'totals', '62d2b5503a3a4e4fab8b981ef8bfb564', '2026-12-30 02:19:12.039083+00', 'run-4', 6, 'range_total', 'range', 'fail', 100, '1', 1, 1, NULL, 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)', '{total}', '{"check": {"min": "0", "kind": "range", "name": "range_total", "column": "total"}, "snapshot": 9, "dimension": "validity", "rejected_batch": 1}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (17, 'system', '9494fb74d5b3fb4fadf7b0f6a9b0e4f1', '2026-12-30 02:19:12.221999+00', 'stock-0', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 10, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (18, 'system', 'b7582260072eac234f0ca012e6331988', '2026-12-30 02:19:12.582628+00', 'stock-0', 7, 'dataq:volume', 'anomaly', 'skip', NULL, '200', NULL, 200, NULL, 'There are 200 rows, and too little history to judge that', NULL, '{"snapshot": 10, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (19, 'system', '7788272d0caae48c8fd50e6743b3be4a', '2026-12-30 02:19:12.770888+00', 'stock-1', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 11, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (20, 'system', '808d8b8e6e8296b02c925771b8784689', '2026-12-30 02:19:12.947273+00', 'stock-1', 7, 'dataq:volume', 'anomaly', 'skip', NULL, '201', NULL, 201, NULL, 'There are 201 rows, and too little history to judge that', NULL, '{"snapshot": 11, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (21, 'system', '014937754be1b8ea8c06d56a1aeb09ed', '2026-12-30 02:19:13.097028+00', 'stock-2', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 12, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (22, 'system', '5f12b6d0c857cd1eb60e650f22ea31f1', '2026-12-30 02:19:13.296885+00', 'stock-2', 7, 'dataq:volume', 'anomaly', 'skip', NULL, '202', NULL, 202, NULL, 'There are 202 rows, and too little history to judge that', NULL, '{"snapshot": 12, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (23, 'system', 'bc31193535fe96609df25dd42e7e0282', '2026-12-30 02:19:13.419685+00', 'stock-3', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 13, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (24, 'system', '4fb556dedc36e241dfbae8da69b7ff0f', '2026-12-30 02:19:13.537506+00', 'stock-3', 7, 'dataq:volume', 'anomaly', 'skip', NULL, '200', NULL, 200, NULL, 'There are 200 rows, and too little history to judge that', NULL, '{"snapshot": 13, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (25, 'system', '0b3b6bde19295cca6034fae139ca6224', '2026-12-30 02:19:13.662391+00', 'stock-4', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 14, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (26, 'system', '275c8c74c6574538928feb6d0f4a786d', '2026-12-30 02:19:13.861647+00', 'stock-4', 7, 'dataq:volume', 'anomaly', 'skip', NULL, '201', NULL, 201, NULL, 'There are 201 rows, and too little history to judge that', NULL, '{"snapshot": 14, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (27, 'system', 'd65b2f7f26c4f804ffa3e3bb84dd6617', '2026-12-30 02:19:13.98258+00', 'stock-5', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 15, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (28, 'system', '702f902c6201de787b73b6e97c0dbea7', '2026-12-30 02:19:14.181409+00', 'stock-5', 7, 'dataq:volume', 'anomaly', 'pass', 4.302000590290198e-05, '202', NULL, 202, NULL, 'There are 202 rows, where about 202 are usual', NULL, '{"expected": {"low": 151.501875, "high": 273.3834166, "value": 202.0025}, "snapshot": 15, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (29, 'system', '4d4678653913b2acb54ee531cc4fff00', '2026-12-30 02:19:14.329434+00', 'stock-6', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 16, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (30, 'system', '2b1a65d373d5d5c18aa576537d89a34e', '2026-12-30 02:19:14.533446+00', 'stock-6', 7, 'dataq:volume', 'anomaly', 'pass', 0.05183889308152054, '200', NULL, 200, NULL, 'There are 200 rows, where about 203 are usual', NULL, '{"expected": {"low": 152.2537313, "high": 272.6923856, "value": 203.0049751}, "snapshot": 16, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (31, 'system', 'dfd6c36eeeeebc1b3b9409fed07f6443', '2026-12-30 02:19:14.698802+00', 'stock-7', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 17, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (32, 'system', '2a376d2a2fcb9f354febc2ad1d03a87d', '2026-12-30 02:19:14.929613+00', 'stock-7', 7, 'dataq:volume', 'anomaly', 'pass', 0, '201', NULL, 201, NULL, 'There are 201 rows, where about 201 are usual', NULL, '{"expected": {"low": 150.75, "high": 268.0, "value": 201.0}, "snapshot": 17, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (33, 'system', '2dcc98270b92d456abeef0dff46f3b71', '2026-12-30 02:19:15.0354+00', 'stock-8', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 18, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (34, 'system', '0ccf30ff8fd6245f88d369a347c5f700', '2026-12-30 02:19:15.205845+00', 'stock-8', 7, 'dataq:volume', 'anomaly', 'pass', 0.017250951023238245, '202', NULL, 202, NULL, 'There are 202 rows, where about 201 are usual', NULL, '{"expected": {"low": 150.75, "high": 268.0, "value": 201.0}, "snapshot": 18, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (35, 'system', '47669d6e4132a33ec84a498e6775d4e6', '2026-12-30 02:19:15.331181+00', 'stock-9', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 19, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (36, 'system', '2947c95ac8683ddd02ee9a61340064ee', '2026-12-30 02:19:15.533551+00', 'stock-9', 7, 'dataq:volume', 'anomaly', 'pass', 0.01733699103504405, '200', NULL, 200, NULL, 'There are 200 rows, where about 201 are usual', NULL, '{"expected": {"low": 150.75, "high": 268.0, "value": 201.0}, "snapshot": 19, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (37, 'system', '0cca0caa1a6cd345701ef66486261abf', '2026-12-30 02:19:15.678201+00', 'stock-10', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 20, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (38, 'system', 'f3a6209abcd1b2a094546d88d281e254', '2026-12-30 02:19:15.919295+00', 'stock-10', 7, 'dataq:volume', 'anomaly', 'pass', 0, '201', NULL, 201, NULL, 'There are 201 rows, where about 201 are usual', NULL, '{"expected": {"low": 150.75, "high": 268.0, "value": 201.0}, "snapshot": 20, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (39, 'system', 'a0510f0db07d04336fa82929cad99ce8', '2026-12-30 02:19:16.063664+00', 'stock-11', 7, 'dataq:schema', 'schema', 'pass', 0, '0', NULL, NULL, NULL, 'The columns are as expected', NULL, '{"snapshot": 21, "dimension": "consistency", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (40, 'system', '6e7b83c2d6941327487105edf8441468', '2026-12-30 02:19:16.258243+00', 'stock-11', 7, 'dataq:volume', 'anomaly', 'pass', 0.017250951023238245, '202', NULL, 202, NULL, 'There are 202 rows, where about 201 are usual', NULL, '{"expected": {"low": 150.75, "high": 268.0, "value": 201.0}, "snapshot": 21, "dimension": "completeness", "thresholds": {"warn": 1.0}}');
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (41, 'api', '54b64d784d904d5a8d2ffee029c08c6c', '2025-03-01 00:00:00+00', NULL, 1, 'c', NULL, 'fail', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dataq.result OVERRIDING SYSTEM VALUE VALUES (42, 'api', '96de8a9af93746a5b931eb25eaf7f696', '2025-03-01 00:01:00+00', NULL, 1, 'c', NULL, 'pass', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'raw.orders', 'dataq:schema', '{"id": "BIGINT", "_file": "VARCHAR", "amount": "DOUBLE"}', '{"id": "BIGINT", "_file": "VARCHAR", "amount": "DOUBLE"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.orders', 'dataq:schema', '{"id": "INTEGER", "amount": "DOUBLE"}', '{"id": "INTEGER", "amount": "DOUBLE"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.events', 'dataq:schema', '{"n": "INTEGER", "day": "VARCHAR"}', '{"n": "INTEGER", "day": "VARCHAR"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.totals', 'dataq:schema', '{"total": "INTEGER"}', '{"total": "INTEGER"}');
INSERT INTO dataq.schema_baseline VALUES ('ducklake://shop', 'curated.stock', 'dataq:schema', '{"id": "BIGINT", "price": "DOUBLE", "shelf": "VARCHAR"}', '{"id": "BIGINT", "price": "DOUBLE", "shelf": "VARCHAR"}');
INSERT INTO dataq.suite_grant VALUES (1, 'orders', 'edit');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (1, 1, '2026-12-30 02:19:09.774361+00', 'dataq', 'opened', 'amount is null in 1 of 3 rows (33.3%); 1 value is NaN, which is not null. A range check fails NaN');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (2, 2, '2026-12-30 02:19:12.053237+00', 'dataq', 'opened', 'In rejected batch 1: total is below 0 in 1 of 1 row (100%)');
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (3, 3, '2026-12-30 02:19:16.294938+00', 'dataq', 'opened', NULL);
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (4, 3, '2026-12-30 02:19:16.294938+00', 'dataq', 'resolved', NULL);
INSERT INTO dataq.timeline OVERRIDING SYSTEM VALUE VALUES (5, 1, '2026-12-30 02:19:16.874142+00', 'ana', 'acknowledged', NULL);
INSERT INTO dataq.verdict VALUES (1, 'dataq:schema', '', 'pass', '2026-12-30 02:19:05.996203+00', 0);
INSERT INTO dataq.verdict VALUES (4, 'dataq:schema', '', 'pass', '2026-12-30 02:19:09.519507+00', 0);
INSERT INTO dataq.verdict VALUES (4, 'not_null_amount', '', 'fail', '2026-12-30 02:19:09.773058+00', 33.333333333333336);
INSERT INTO dataq.verdict VALUES (5, 'dataq:schema', '', 'pass', '2026-12-30 02:19:10.746919+00', 0);
INSERT INTO dataq.verdict VALUES (6, 'dataq:schema', '', 'pass', '2026-12-30 02:19:11.565245+00', 0);
INSERT INTO dataq.verdict VALUES (6, 'range_total', '', 'fail', '2026-12-30 02:19:12.039083+00', 100);
INSERT INTO dataq.verdict VALUES (7, 'dataq:volume', '', 'pass', '2026-12-30 02:19:16.258243+00', 0.017250951023238245);
INSERT INTO dataq.verdict VALUES (7, 'dataq:schema', '', 'pass', '2026-12-30 02:19:16.063664+00', 0);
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
INSERT INTO dataq_lake.ducklake_data_file VALUES (2, 2, 2, NULL, NULL, 'ducklake-01a2c4be-7fca-7e31-8051-89c48ceb9591.parquet', true, 'parquet', 2, 707, 524, 0, NULL, NULL, NULL, 3);
INSERT INTO dataq_lake.ducklake_data_file VALUES (3, 4, 6, NULL, NULL, 'ducklake-01a2c4be-80a4-72be-b437-f49c46522b42.parquet', true, 'parquet', 3, 302, 208, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (4, 4, 7, NULL, NULL, 'ducklake-01a2c4be-8331-7b42-b61b-bd310ed0db0f.parquet', true, 'parquet', 1, 272, 206, 3, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (7, 5, 8, NULL, NULL, 'ducklake-7b5554b0-a72d-4925-b08f-0d862e729b06.parquet', true, 'parquet', 200000, 1300, 663, 0, NULL, NULL, 6, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (8, 6, 9, NULL, NULL, 'ducklake-01a2c4be-8acd-738a-aec2-686acf069220.parquet', true, 'parquet', 1, 202, 161, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (9, 7, 10, 11, NULL, 'ducklake-01a2c4be-8d6e-7afd-94fe-ff03fc56fdd4.parquet', true, 'parquet', 200, 2094, 366, 0, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (10, 7, 11, 12, NULL, 'ducklake-01a2c4be-8fe8-7799-9687-6142c3f72000.parquet', true, 'parquet', 201, 2099, 366, 200, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (11, 7, 12, 13, NULL, 'ducklake-01a2c4be-912c-7740-99ae-c43d645a4dc6.parquet', true, 'parquet', 202, 2107, 366, 401, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (12, 7, 13, 14, NULL, 'ducklake-01a2c4be-9270-705e-95bc-f78bb3f3067a.parquet', true, 'parquet', 200, 2094, 366, 603, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (13, 7, 14, 15, NULL, 'ducklake-01a2c4be-935e-7734-b5ee-f688f7166bc2.parquet', true, 'parquet', 201, 2099, 366, 803, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (14, 7, 15, 16, NULL, 'ducklake-01a2c4be-94a2-7f38-92fe-87e0f9799eb7.parquet', true, 'parquet', 202, 2107, 366, 1004, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (15, 7, 16, 17, NULL, 'ducklake-01a2c4be-95f8-7f9c-9113-73e868deeca2.parquet', true, 'parquet', 200, 2094, 366, 1206, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (16, 7, 17, 18, NULL, 'ducklake-01a2c4be-9762-74dd-b7a3-2400dcf00081.parquet', true, 'parquet', 201, 2099, 366, 1406, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (17, 7, 18, 19, NULL, 'ducklake-01a2c4be-98c8-7f03-860c-049c3b05314e.parquet', true, 'parquet', 202, 2107, 366, 1607, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (18, 7, 19, 20, NULL, 'ducklake-01a2c4be-99ec-7546-b585-754d1fee9ce3.parquet', true, 'parquet', 200, 2094, 366, 1809, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (20, 7, 21, NULL, NULL, 'ducklake-01a2c4be-9cc5-745d-ad52-dfe1c9eee219.parquet', true, 'parquet', 202, 2107, 366, 2210, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_data_file VALUES (19, 7, 20, 21, NULL, 'ducklake-01a2c4be-9b47-728b-bbaa-c89d42b80e7e.parquet', true, 'parquet', 201, 2099, 366, 2009, NULL, NULL, NULL, NULL);
INSERT INTO dataq_lake.ducklake_delete_file VALUES (5, 4, 7, NULL, 3, 'ducklake-01a2c4be-832f-7209-b5e2-51c2b7539880-delete.parquet', true, 'parquet', 1, 781, 615, NULL, NULL);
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
INSERT INTO dataq_lake.ducklake_files_scheduled_for_deletion VALUES (0, 'raw/orders/ducklake-01a2c4be-6eca-7370-bda3-1fef482f88ec.parquet', true, '2026-12-30 02:19:08.599031+00');
INSERT INTO dataq_lake.ducklake_files_scheduled_for_deletion VALUES (1, 'raw/orders/ducklake-01a2c4be-755d-708b-9c86-67413c489bc6.parquet', true, '2026-12-30 02:19:08.599031+00');
INSERT INTO dataq_lake.ducklake_metadata VALUES ('version', '1.0', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('created_by', 'DuckDB d8cdaa33fd', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('data_path', '/srv/shop/lake/', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('encrypted', 'false', NULL, NULL);
INSERT INTO dataq_lake.ducklake_metadata VALUES ('data_inlining_row_limit', '0', NULL, NULL);
INSERT INTO dataq_lake.ducklake_name_mapping VALUES (6, 0, 'day', 1, NULL, false);
INSERT INTO dataq_lake.ducklake_name_mapping VALUES (6, 1, 'n', 2, NULL, false);
INSERT INTO dataq_lake.ducklake_schema VALUES (0, '86c596b7-3e41-4e7c-b49f-156f04985cb7', 0, NULL, 'main', 'main/', true);
INSERT INTO dataq_lake.ducklake_schema VALUES (1, '01a2c4be-6e74-7a19-bb2a-58b62473d166', 1, NULL, 'raw', 'raw/', true);
INSERT INTO dataq_lake.ducklake_schema VALUES (3, '01a2c4be-800d-76bb-a8ea-e93ba9d2e92b', 5, NULL, 'curated', 'curated/', true);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (2, 2, 2);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (6, 4, 4);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (8, 5, 5);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (9, 6, 6);
INSERT INTO dataq_lake.ducklake_schema_versions VALUES (10, 7, 7);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (0, '2026-12-30 02:19:03.214144+00', 0, 1, 0);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (1, '2026-12-30 02:19:04.177857+00', 1, 2, 0);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (2, '2026-12-30 02:19:04.193562+00', 2, 3, 1);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (3, '2026-12-30 02:19:05.933422+00', 2, 3, 2);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (4, '2026-12-30 02:19:08.599031+00', 2, 3, 3);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (5, '2026-12-30 02:19:08.683451+00', 3, 4, 3);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (6, '2026-12-30 02:19:08.69723+00', 4, 5, 4);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (7, '2026-12-30 02:19:09.446237+00', 4, 5, 6);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (8, '2026-12-30 02:19:10.461202+00', 5, 6, 8);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (9, '2026-12-30 02:19:11.389299+00', 6, 7, 9);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (10, '2026-12-30 02:19:12.101962+00', 7, 8, 10);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (11, '2026-12-30 02:19:12.673173+00', 7, 8, 11);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (12, '2026-12-30 02:19:12.991099+00', 7, 8, 12);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (13, '2026-12-30 02:19:13.337523+00', 7, 8, 13);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (14, '2026-12-30 02:19:13.566271+00', 7, 8, 14);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (15, '2026-12-30 02:19:13.899371+00', 7, 8, 15);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (16, '2026-12-30 02:19:14.211991+00', 7, 8, 16);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (17, '2026-12-30 02:19:14.573346+00', 7, 8, 17);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (18, '2026-12-30 02:19:14.954988+00', 7, 8, 18);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (19, '2026-12-30 02:19:15.23778+00', 7, 8, 19);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (20, '2026-12-30 02:19:15.572321+00', 7, 8, 20);
INSERT INTO dataq_lake.ducklake_snapshot VALUES (21, '2026-12-30 02:19:15.965253+00', 7, 8, 21);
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
INSERT INTO dataq_lake.ducklake_table VALUES (2, '01a2c4be-6eab-7a26-99da-9ca1ce6700a1', 2, NULL, 1, 'orders', 'orders/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (4, '01a2c4be-80a2-792e-95be-fed596dc3aec', 6, NULL, 3, 'orders', 'orders/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (5, '01a2c4be-877a-7d35-ae6d-0a615f837889', 8, NULL, 3, 'events', 'events/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (6, '01a2c4be-8aca-7184-bbf0-9a4b382f9696', 9, NULL, 3, 'totals', 'totals/', true);
INSERT INTO dataq_lake.ducklake_table VALUES (7, '01a2c4be-8d6b-7f7c-be3f-7e29796db95b', 10, NULL, 3, 'stock', 'stock/', true);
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
SELECT pg_catalog.setval('dataq.asset_id_seq', 7, true);
SELECT pg_catalog.setval('dataq.credential_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.delivery_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.incident_id', 3, true);
SELECT pg_catalog.setval('dataq.lineage_event_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.mute_id_seq', 1, false);
SELECT pg_catalog.setval('dataq.notice_id_seq', 4, true);
SELECT pg_catalog.setval('dataq.relink_id_seq', 3, true);
SELECT pg_catalog.setval('dataq.result_seq_seq', 42, true);
SELECT pg_catalog.setval('dataq.timeline_id_seq', 5, true);
ALTER TABLE ONLY dataq.account
    ADD CONSTRAINT account_oidc_subject_key UNIQUE (oidc_subject);
ALTER TABLE ONLY dataq.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dataq.agenda
    ADD CONSTRAINT agenda_pkey PRIMARY KEY (topic, key);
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
ALTER TABLE ONLY dataq.lock
    ADD CONSTRAINT lock_pkey PRIMARY KEY (key);
ALTER TABLE ONLY dataq.logged_query
    ADD CONSTRAINT logged_query_pkey PRIMARY KEY (origin, digest);
ALTER TABLE ONLY dataq.monitor
    ADD CONSTRAINT monitor_pkey PRIMARY KEY (namespace, name);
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
ALTER TABLE ONLY dataq.relink
    ADD CONSTRAINT relink_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY dataq.thread
    ADD CONSTRAINT thread_pkey PRIMARY KEY (key);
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
CREATE INDEX agenda_topic_due_at_idx ON dataq.agenda USING btree (topic, due_at);
CREATE INDEX alias_b_idx ON dataq.alias USING btree (b);
CREATE INDEX asset_dagster_key_idx ON dataq.asset USING btree (dagster_key) WHERE (dagster_key IS NOT NULL);
CREATE INDEX asset_group_coalesce_left_id_idx ON dataq.asset_group USING btree (COALESCE(health, (101)::double precision), "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_family_idx ON dataq.asset_group USING btree (family) WHERE (family IS NOT NULL);
CREATE INDEX asset_group_id_idx ON dataq.asset USING btree (group_id);
CREATE INDEX asset_group_id_idx1 ON dataq.asset_group USING btree (id) WHERE regrouped;
CREATE INDEX asset_group_left_rank_left1_id_idx ON dataq.asset_group USING btree ("left"(namespace, 300) COLLATE "C", rank, "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_left_rank_left1_id_idx1 ON dataq.asset_group USING btree ("left"(owner, 300) COLLATE "C", rank, "left"(name, 200) COLLATE "C", id) WHERE (owner IS NOT NULL);
CREATE INDEX asset_group_left_rank_left1_id_idx2 ON dataq.asset_group USING btree ("left"(env, 300) COLLATE "C", rank, "left"(name, 200) COLLATE "C", id) WHERE (env IS NOT NULL);
CREATE INDEX asset_group_linked_rank_left_id_idx ON dataq.asset_group USING btree (linked, rank, "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_rank_left_id_idx ON dataq.asset_group USING btree (rank, "left"(name, 200) COLLATE "C", id);
CREATE INDEX asset_group_stale_at_idx ON dataq.asset_group USING btree (stale_at) WHERE (last_state = 'healthy'::text);
CREATE INDEX asset_group_words_idx ON dataq.asset_group USING gin (words) WITH (gin_pending_list_limit='256');
CREATE INDEX asset_match_key_idx ON dataq.asset USING btree (match_key);
CREATE INDEX asset_reverse_idx ON dataq.asset USING btree (reverse(lower(name)) text_pattern_ops);
CREATE INDEX asset_run_asset_id_ended_at_idx ON dataq.asset_run USING btree (asset_id, ended_at);
CREATE INDEX credential_account_id_idx ON dataq.credential USING btree (account_id);
CREATE INDEX dbt_node_asset_id_idx ON dataq.dbt_node USING btree (asset_id);
CREATE INDEX delivery_channel_id_idx ON dataq.delivery USING btree (channel, id) WHERE (state <> 'sent'::text);
CREATE INDEX delivery_incident_id_idx ON dataq.delivery USING btree (incident_id);
CREATE INDEX edge_downstream_id_downstream_column_idx ON dataq.edge USING btree (downstream_id, downstream_column);
CREATE INDEX edge_upstream_id_upstream_column_idx ON dataq.edge USING btree (upstream_id, upstream_column);
CREATE INDEX incident_array_position_id_idx ON dataq.incident USING btree (array_position(ARRAY['warn'::text, 'fail'::text, 'critical'::text], severity), id) WHERE (status <> 'resolved'::text);
CREATE INDEX incident_asset_id_idx ON dataq.incident USING btree (asset_id);
CREATE INDEX incident_caused_by_idx ON dataq.incident USING btree (caused_by) WHERE (caused_by IS NOT NULL);
CREATE INDEX incident_group_id_check_name_id_idx ON dataq.incident USING btree (group_id, check_name, id);
CREATE INDEX incident_id_idx ON dataq.incident USING btree (id) WHERE evidence_due;
CREATE INDEX incident_id_idx1 ON dataq.incident USING btree (id) WHERE cause_due;
CREATE INDEX incident_same_change_as_idx ON dataq.incident USING btree (same_change_as) WHERE (same_change_as IS NOT NULL);
CREATE INDEX incident_suite_id_idx ON dataq.incident USING btree (suite, id);
CREATE INDEX incident_suite_idx ON dataq.incident USING btree (suite) WHERE (status <> 'resolved'::text);
CREATE INDEX kept_profile_namespace_name_at_idx ON dataq.kept_profile USING btree (namespace, name, at);
CREATE INDEX kept_rows_namespace_name_check_name_idx ON dataq.kept_rows USING btree (namespace, name, check_name);
CREATE INDEX known_check_suite_array_position_asset_id_name_idx ON dataq.known_check USING btree (suite, array_position(ARRAY['critical'::text, 'fail'::text, 'warn'::text, 'error'::text, 'skip'::text, 'pass'::text], status), asset_id, name) WHERE (NOT retired);
CREATE INDEX known_check_suite_idx ON dataq.known_check USING btree (suite);
CREATE INDEX known_check_suite_idx1 ON dataq.known_check USING btree (suite COLLATE "C") WHERE (NOT retired);
CREATE INDEX known_check_suite_last_at_idx ON dataq.known_check USING btree (suite, last_at);
CREATE INDEX lineage_event_md5_at_idx ON dataq.lineage_event USING btree (md5(job), at);
CREATE INDEX lineage_event_md5_idx ON dataq.lineage_event USING btree (md5((event #>> '{run,facets,parent,run,runId}'::text[]))) WHERE (type = 'FAIL'::text);
CREATE INDEX lineage_event_received_at_idx ON dataq.lineage_event USING btree (received_at);
CREATE INDEX lineage_event_run_id_idx ON dataq.lineage_event USING btree (run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX observation_namespace_name_series_lane_at_idx ON dataq.observation USING btree (namespace, name, series, lane, at);
CREATE UNIQUE INDEX one_unresolved_incident ON dataq.incident USING btree (group_id, check_name) WHERE (status <> 'resolved'::text);
CREATE INDEX rejected_batch_held ON dataq.rejected_batch USING btree (table_key) WHERE (status = 'held'::text);
CREATE INDEX result_asset_id_check_name_at_idx ON dataq.result USING btree (asset_id, check_name, at);
CREATE INDEX result_run_id_idx ON dataq.result USING btree (run_id) WHERE (run_id IS NOT NULL);
CREATE INDEX result_suite_seq_idx ON dataq.result USING btree (suite, seq);
CREATE INDEX suite_grant_suite_idx ON dataq.suite_grant USING btree (suite);
CREATE INDEX thread_channel_checked_at_idx ON dataq.thread USING btree (channel, checked_at);
CREATE INDEX thread_channel_idx ON dataq.thread USING btree (channel) WHERE (state = ANY (ARRAY['open'::text, 'acknowledged'::text]));
CREATE INDEX thread_incident_id_idx ON dataq.thread USING btree (incident_id);
CREATE INDEX timeline_incident_id_idx ON dataq.timeline USING btree (incident_id);
CREATE INDEX columns_by_table ON dataq_lake.ducklake_column USING btree (table_id, column_id);
CREATE INDEX deletes_by_file ON dataq_lake.ducklake_delete_file USING btree (data_file_id);
CREATE INDEX files_by_end ON dataq_lake.ducklake_data_file USING btree (table_id, end_snapshot);
CREATE INDEX files_by_table ON dataq_lake.ducklake_data_file USING btree (table_id, begin_snapshot);
CREATE INDEX files_without_bounds ON dataq_lake.ducklake_file_column_stats USING btree (table_id, column_id) WHERE ((value_count > 0) AND ((min_value IS NULL) OR (max_value IS NULL)));
CREATE INDEX old_columns ON dataq_lake.ducklake_column USING btree (table_id) WHERE (end_snapshot IS NOT NULL);
CREATE INDEX statistics_by_file ON dataq_lake.ducklake_file_column_stats USING btree (data_file_id);
CREATE INDEX tables_by_name ON dataq_lake.ducklake_table USING btree (lower((table_name)::text));
CREATE INDEX unstamped ON dataq_lake.ducklake_snapshot_changes USING btree (snapshot_id) WHERE (commit_extra_info IS NULL);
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
ALTER TABLE ONLY dataq.delivery
    ADD CONSTRAINT delivery_thread_fkey FOREIGN KEY (thread) REFERENCES dataq.thread(key);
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
ALTER TABLE ONLY dataq.thread
    ADD CONSTRAINT thread_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.timeline
    ADD CONSTRAINT timeline_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.told
    ADD CONSTRAINT told_incident_id_fkey FOREIGN KEY (incident_id) REFERENCES dataq.incident(id);
ALTER TABLE ONLY dataq.unsent_event
    ADD CONSTRAINT unsent_event_event_id_fkey FOREIGN KEY (event_id) REFERENCES dataq.lineage_event(id) ON DELETE CASCADE;
