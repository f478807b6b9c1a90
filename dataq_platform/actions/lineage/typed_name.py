"""Resolving a name that a person typed."""

from dataq_platform.catalog.asset import Stored
from dataq_platform.catalog.lookup import find, find_identity
from dataq_platform.catalog.naming import from_uri
from dataq_platform.errors import NotFoundError
from dataq_platform.state.database import Connection


def find_typed(db: Connection, text: str) -> Stored:
    """Find an asset by name, else by its URL, such as `s3://bucket/key`."""
    try:
        return find(db, text)
    except NotFoundError:
        asset = from_uri(text) if "://" in text and "#" not in text else None
        if asset and (stored := find_identity(db, asset)):
            return stored
        raise
