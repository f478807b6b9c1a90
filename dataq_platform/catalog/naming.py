"""Rules for the names that tools give to assets, and for when two spellings are the same asset."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from dataq_platform.catalog.identity import AssetId
from dataq_platform.errors import InputError

MAX_NAME_BYTES = 2000

_CREDENTIALS = re.compile(r"^((?:jdbc:)?([\w+.-]+)://)([^/]*)@")
_PASSWORD_IN_NAME = re.compile(r"://[^\s/:@]*:[^\s/]+@")


@dataclass(frozen=True, slots=True, kw_only=True)
class Scheme:
    """The naming rules for namespaces that start with one URL scheme."""

    synonyms: tuple[str, ...] = ()
    """Other schemes that tools use for the same system."""
    port: int | None = None
    """The default port, which a namespace may omit."""
    host: Callable[[str], str] | None = str
    """Brings a lower-case host to its standard form. None if a path or a name follows `://` instead."""
    fold: Callable[[str], str] | None = None
    """How the engine changes the case of unquoted names."""
    quotes: str = ""
    """Quote characters to ignore in the names of an engine that does not fold case."""
    quotes_keep_case: bool = False
    """Whether `orders` and `"Orders"` can be two different tables."""
    is_object_store: bool = False
    is_stream: bool = False
    is_global: bool = False
    """Whether there is only one server, so that the scheme alone is the namespace."""
    dialect: str | None = None
    """The SQL dialect, if it is not named like the scheme."""
    dagster_kind: str | None = None
    """Its `dagster/storage_kind`, if that is not named like the scheme."""
    dagster_table: Callable[[str], str] = str
    """Converts the table name that its Dagster integration reports to the engine's own."""


def _snowflake_account(host: str) -> str:
    parts = host.removesuffix(".snowflakecomputing.com").removesuffix(".privatelink").split(".")
    if "-" in parts[0]:
        return parts[0].replace("_", "-")
    return ".".join(parts + ["us-west-1", "aws"][len(parts) - 1 :])


def _redshift_cluster(host: str) -> str:
    return re.sub(r"^([^.]+)\.[^.]+\.([^.]+)\.redshift\.amazonaws\.com", r"\1.\2", host)


def _duckdb_table(name: str) -> str:
    """dagster-duckdb starts a table's name with the database's path. DuckDB and dbt use the file's stem."""
    return re.sub(r"\A(?:.*/)?([^./]++)[^/]*\.([^./]+\.[^./]+)\Z", r"\1.\2", name)


_SCHEMES = {
    "abfss": Scheme(synonyms=("abfs",), is_object_store=True),
    "arn": Scheme(dagster_kind="athena"),
    "awsathena": Scheme(fold=str.lower, dagster_kind="athena"),
    "bigquery": Scheme(quotes="`", is_global=True),
    "dagster": Scheme(host=None),
    "dbfs": Scheme(is_object_store=True),
    "duckdb": Scheme(host=None, fold=str.lower, dagster_table=_duckdb_table),
    "ducklake": Scheme(host=None, fold=str.lower, dialect="duckdb"),
    "fabric-warehouse": Scheme(fold=str.lower),
    "file": Scheme(dagster_kind="iceberg"),
    "gs": Scheme(synonyms=("gcs",), is_object_store=True),
    "hdfs": Scheme(port=8020, is_object_store=True),
    "hive": Scheme(port=9083, fold=str.lower, dagster_kind="databricks"),
    "http": Scheme(port=80, dagster_kind="iceberg"),
    "https": Scheme(port=443, dagster_kind="iceberg"),
    "kafka": Scheme(port=9092, is_stream=True),
    "mssql": Scheme(synonyms=("sqlserver",), port=1433, fold=str.lower, dagster_kind="sqlserver"),
    "mysql": Scheme(port=3306, quotes="`"),
    "oracle": Scheme(port=1521, fold=str.upper),
    "postgres": Scheme(
        synonyms=("postgresql",), port=5432, fold=str.lower, quotes_keep_case=True, dagster_kind="postgres"
    ),
    "pubsub": Scheme(is_stream=True),
    "pulsar": Scheme(is_stream=True),
    "redshift": Scheme(port=5439, host=_redshift_cluster, fold=str.lower),
    "s3": Scheme(synonyms=("s3a", "s3n"), is_object_store=True),
    "snowflake": Scheme(host=_snowflake_account, fold=str.upper, quotes_keep_case=True),
    "spark": Scheme(fold=str.lower, dagster_kind="databricks"),
    "sql": Scheme(fold=str.lower),
    "sqlite": Scheme(host=None),
    "trino": Scheme(fold=str.lower),
    "unity-catalog": Scheme(fold=str.lower, dagster_kind="databricks"),
    "unitycatalog": Scheme(
        synonyms=("databricks",), port=443, fold=str.lower, dialect="databricks", dagster_kind="databricks"
    ),
    "wasbs": Scheme(synonyms=("wasb",), is_object_store=True),
}
_SYNONYMS = {synonym: name for name, scheme in _SCHEMES.items() for synonym in scheme.synonyms}
_NO_RULES = Scheme()


def rules_for(scheme: str) -> Scheme:
    return _SCHEMES.get(scheme, _NO_RULES)


@lru_cache(maxsize=4096)
def stored_form(asset: AssetId) -> AssetId:
    """Return the identity as it is stored: as it arrived, without credentials."""
    text = asset.namespace + asset.name
    if not asset.namespace or not asset.name or not re.fullmatch("[^\x00\ud800-\udfff]+", text):
        raise InputError(f"An asset needs a namespace and a name in plain text, not {str(asset)[:200]!r}.")
    if len(text.encode()) > MAX_NAME_BYTES:
        raise InputError(f"The asset {str(asset)[:80]}… is past the limit of {MAX_NAME_BYTES:,} bytes.")
    namespace = asset.namespace
    match = _CREDENTIALS.match(namespace)
    # In Azure's namespaces the part before the @ is the container.
    if match and (":" in match[3] or not match[2].startswith(("abfs", "wasb"))):
        namespace = match[1] + namespace[match.end() :]
    if "://" in namespace:
        namespace = re.sub(r"[?;][^=/]*=.*", "", namespace)
    name = _PASSWORD_IN_NAME.sub("://", asset.name) if "@" in asset.name else asset.name
    return asset if (namespace, name) == (asset.namespace, asset.name) else AssetId(namespace, name)


@lru_cache(maxsize=4096)
def match_key(asset: AssetId) -> str:
    """Return a key that is equal for all spellings that these rules make the same asset."""
    scheme, namespace = _namespace(asset.namespace)
    rules, name = rules_for(scheme), asset.name
    if rules.is_object_store:
        # Some producers put the first folders in the namespace.
        host, _, folder = namespace.removeprefix(f"{scheme}://").partition("/")
        namespace = f"{scheme}://{host}" if folder else namespace
        name = f"{folder}/{name.strip('/')}".strip("/")
    elif scheme == "file":
        name = name.rstrip("/")
    elif namespace.startswith("arn:aws:glue:"):
        name = name.removeprefix("table/").replace("/", ".").lower()
    elif rules.fold:
        name = rules.fold(re.sub(r'["`\[\]]', "", name))
    elif rules.quotes:
        name = name.replace(rules.quotes, "")
    return f"{namespace}#{name}"


def from_uri(uri: str) -> AssetId | None:
    """Name a file's path or URL as OpenLineage's clients do. A glob pattern is named by its base directory."""
    match = re.fullmatch(r"(?s)(?:([A-Za-z][\w+.-]+):(?://([^/?]*))?)?(/.*)?", uri)
    if not match or not uri:
        return None
    scheme, host, path = (match[1] or "file").lower(), match[2], match[3] or ""
    scheme = _SYNONYMS.get(scheme, scheme)
    path = re.sub(r"\?[^/]*=.*", "", path, flags=re.DOTALL)  # A signed URL's query is a credential.
    if pattern := re.search(r"[*?\[]", path):
        path = path[: pattern.start()].rpartition("/")[0]
    path = path.rstrip("/") if scheme in ("file", "dbfs", "hdfs") else path.strip("/")
    return AssetId(f"{scheme}://{host}" if host else scheme, path or "/")


def is_path_or_topic(asset: AssetId) -> bool:
    """Whether the name means little without its bucket or broker."""
    rules = rules_for(_namespace(asset.namespace)[0])
    return rules.is_object_store or rules.is_stream


def engine_case(namespace: str, name: str) -> str:
    """Return a name as its engine stores it when it is not quoted."""
    fold = rules_for(_namespace(namespace)[0]).fold
    return fold(name) if fold else name


def sql_dialect(namespace: str) -> str:
    """Return the likely name of the SQL dialect that is used in a namespace."""
    scheme = namespace.partition("://")[0]
    return rules_for(scheme).dialect or scheme


def has_storage_kind(namespace: str, kind: str) -> bool:
    """Whether a table in this namespace could have the given `dagster/storage_kind`."""
    scheme = namespace.removeprefix("jdbc:").partition(":")[0].lower()
    return kind.lower() in (scheme, rules_for(_SYNONYMS.get(scheme, scheme)).dagster_kind)


def _namespace(spelled: str) -> tuple[str, str]:
    """Return a namespace's scheme and its standard form."""
    scheme, separator, rest = spelled.removeprefix("jdbc:").partition("://")
    if not separator:
        bare = spelled.rstrip(":/")
        return bare, f"arn:{bare}" if bare.startswith("aws:glue:") else bare
    scheme = _SYNONYMS.get(scheme.lower(), scheme.lower())
    rules = rules_for(scheme)
    if scheme == "file" and not rest.strip("/"):
        return scheme, scheme
    if rules.host is None:
        return scheme, f"{scheme}://{rest}"
    host, slash, path = rest.rstrip("/").partition("/")
    host = rules.host(host.lower()).removesuffix(f":{rules.port}")
    return scheme, f"{scheme}://{host}{slash}{path}"
