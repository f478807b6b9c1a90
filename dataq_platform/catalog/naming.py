"""Which spellings are one asset by rule: known forms of a namespace, and the engine's case folding."""

import re

from dataq_platform.catalog.identity import AssetId
from dataq_platform.errors import InputError

MAX_NAME_BYTES = 2000

_SCHEMES = {
    "s3a": "s3",
    "s3n": "s3",
    "abfs": "abfss",
    "wasb": "wasbs",
    "gcs": "gs",
    "postgresql": "postgres",
    "databricks": "unitycatalog",
    "sqlserver": "mssql",
}
_OBJECT_STORES = {"s3", "gs", "abfss", "wasbs", "hdfs", "dbfs"}
_STREAMS = {"kafka", "pubsub", "pulsar"}
_FOLDS_UP = {"snowflake", "oracle"}
_FOLDS_DOWN = {"postgres", "redshift", "unitycatalog", "unity-catalog", "duckdb", "ducklake", "trino", "hive"}
_FOLDS_DOWN |= {"spark", "mssql", "awsathena", "fabric-warehouse", "sql"}
_PORTS = {"postgres": 5432, "redshift": 5439, "mysql": 3306, "mssql": 1433, "oracle": 1521, "https": 443}
_PORTS |= {"http": 80, "hdfs": 8020, "hive": 9083, "kafka": 9092, "unitycatalog": 443}
_CREDENTIALS = re.compile(r"^((?:jdbc:)?([\w+.-]+)://)([^/]*)@")
_PASSWORD_IN_NAME = re.compile(r"://[^\s/:@]*:[^\s/]+@")
_REDSHIFT_HOST = re.compile(r"^([^.]+)\.[^.]+\.([^.]+)\.redshift\.amazonaws\.com")


def stored_form(asset: AssetId) -> AssetId:
    """Return the identity as it is kept: as it arrived, less any credential."""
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


def match_key(asset: AssetId) -> str:
    """Return a text that is equal for spellings which a rule joins."""
    scheme, namespace = _namespace(asset.namespace)
    name = asset.name
    if scheme in _OBJECT_STORES:
        # Some producers put the first folders in the namespace.
        host, _, folder = namespace.removeprefix(f"{scheme}://").partition("/")
        namespace = f"{scheme}://{host}" if folder else namespace
        name = f"{folder}/{name.strip('/')}".strip("/")
    elif scheme == "file":
        name = name.rstrip("/")
    elif namespace.startswith("arn:aws:glue:"):
        name = name.removeprefix("table/").replace("/", ".").lower()
    elif scheme in _FOLDS_UP | _FOLDS_DOWN:
        name = engine_case(asset.namespace, re.sub(r'["`\[\]]', "", name))
    elif scheme in ("bigquery", "mysql"):
        name = name.replace("`", "")
    return f"{namespace}#{name}"


def from_uri(uri: str) -> AssetId | None:
    """Name a file's path or URL as OpenLineage's clients do. A pattern is its literal base directory."""
    found = re.fullmatch(r"(?s)(?:([A-Za-z][\w+.-]+):(?://([^/?]*))?)?(/.*)?", uri)
    if not found or not uri:
        return None
    scheme, host, path = (found[1] or "file").lower(), found[2], found[3] or ""
    scheme = _SCHEMES.get(scheme, scheme)
    path = re.sub(r"\?[^/]*=.*", "", path, flags=re.DOTALL)  # A signed URL's query is a credential.
    if pattern := re.search(r"[*?\[]", path):
        path = path[: pattern.start()].rpartition("/")[0]
    path = path.rstrip("/") if scheme in ("file", "dbfs", "hdfs") else path.strip("/")
    return AssetId(f"{scheme}://{host}" if host else scheme, path or "/")


def is_path_or_topic(asset: AssetId) -> bool:
    """Say whether the name means little without its bucket or broker."""
    return _namespace(asset.namespace)[0] in _OBJECT_STORES | _STREAMS


def engine_case(namespace: str, name: str) -> str:
    """Return a name as its engine stores it when it is not quoted."""
    scheme, _ = _namespace(namespace)
    return name.upper() if scheme in _FOLDS_UP else name.lower() if scheme in _FOLDS_DOWN else name


def _namespace(spelled: str) -> tuple[str, str]:
    scheme, separator, rest = spelled.removeprefix("jdbc:").partition("://")
    if not separator:
        plain = spelled.rstrip(":/")
        return plain, f"arn:{plain}" if plain.startswith("aws:glue:") else plain
    scheme = _SCHEMES.get(scheme.lower(), scheme.lower())
    if scheme == "file" and not rest.strip("/"):
        return scheme, scheme
    if scheme in ("duckdb", "ducklake", "dagster", "sqlite"):
        return scheme, f"{scheme}://{rest}"
    host, slash, path = rest.rstrip("/").partition("/")
    host = host.lower()
    if scheme == "snowflake":
        host = _snowflake_account(host)
    elif scheme == "redshift":
        host = _REDSHIFT_HOST.sub(r"\1.\2", host)
    return scheme, f"{scheme}://{host.removesuffix(f':{_PORTS.get(scheme)}')}{slash}{path}"


def _snowflake_account(host: str) -> str:
    parts = host.removesuffix(".snowflakecomputing.com").removesuffix(".privatelink").split(".")
    if "-" in parts[0]:
        return parts[0].replace("_", "-")
    return ".".join(parts + ["us-west-1", "aws"][len(parts) - 1 :])
