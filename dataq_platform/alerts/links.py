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
    web: str | None
    dagster: str

    def incident(self, incident_id: int, dagster_key: str | None) -> str:
        """Return the incident's page, or with no web app its asset's checks in Dagster."""
        if self.web:
            return f"{self.web}/incidents/{incident_id}"
        key = quote(dagster_key or "dataq/incidents")
        return f"{self.dagster}/assets/{key}" + ("?view=checks" if dagster_key else "")

    def run(self, run_id: str) -> str:
        return f"{self.dagster}/runs/{quote(run_id, safe='')}"


def load_links(db: Connection, config: Config) -> Links:
    served = read_bookmark(db, SERVED_AT) or {}
    web = config.web.url or served.get("web")
    dagster = config.dagster.url or served.get("dagster") or DEFAULT_DAGSTER
    return Links(web and web.rstrip("/"), dagster.rstrip("/"))
