"""Where an alert's links lead."""

from dataclasses import dataclass
from urllib.parse import quote

from dataq_platform.config.project import Config
from dataq_platform.state.bookmarks import read_bookmark
from dataq_platform.state.database import Connection

DEFAULT_DAGSTER = "http://127.0.0.1:3000"
SERVED_AT = "served_at"
"""The bookmark in which `dataq up` leaves its addresses."""


@dataclass(frozen=True)
class Links:
    dagster: str

    def incident(self, dagster_key: str | None) -> str:
        """Return the page of the asset's checks, or if Dagster does not know it, that of all incidents."""
        key = quote(dagster_key or "dataq/incidents")
        return f"{self.dagster}/assets/{key}" + ("?view=checks" if dagster_key else "")

    def run(self, run_id: str) -> str:
        return f"{self.dagster}/runs/{quote(run_id, safe='')}"


def load_links(db: Connection, config: Config) -> Links:
    served = read_bookmark(db, SERVED_AT) or {}
    dagster = config.dagster.url or served.get("dagster") or DEFAULT_DAGSTER
    return Links(dagster.rstrip("/"))
