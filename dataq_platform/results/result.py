"""One evaluation of one check."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

import orjson

from dataq_platform.catalog.identity import AssetId
from dataq_platform.results.status import Status
from dataq_platform.times import iso


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    id: str
    """Unique in its suite. Recording the same id again changes nothing."""
    at: datetime
    asset: AssetId
    check: str
    status: Status
    suite: str = "api"
    run_id: str | None = None
    kind: str | None = None
    metric: float | None = None
    observed: float | str | None = None
    failing_rows: int | None = None
    total_rows: int | None = None
    partition: str | None = None
    message: str | None = None
    """One sentence. It reaches alerts, so it holds aggregates and never a row's values."""
    columns: tuple[str, ...] = ()
    """The columns that the check reads; empty when it is about the whole table or they are unknown."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON that explains the result: `thresholds`, `expected`, `dimension`, `snapshot` and the like."""

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "at": iso(self.at),
            "suite": self.suite,
            "run_id": self.run_id,
            "asset": self.asset.to_json(),
            "check": self.check,
            "kind": self.kind,
            "status": self.status.value,
            "metric": self.metric,
            "observed": self.observed,
            "failing_rows": self.failing_rows,
            "total_rows": self.total_rows,
            "partition": self.partition,
            "message": self.message,
            "dimension": self.details.get("dimension"),
            "expected": self.details.get("expected"),
        }

    def to_saved(self) -> dict[str, Any]:
        """Return JSON that `from_saved` reads back whole."""
        saved = {f.name: getattr(self, f.name) for f in fields(self)}
        plain: dict[str, Any] = orjson.loads(
            orjson.dumps(saved | {"details": dict(self.details)}, default=str)
        )
        return plain

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "Result":
        typed = {
            "at": datetime.fromisoformat(saved["at"]),
            "asset": AssetId(**saved["asset"]),
            "status": Status(saved["status"]),
            "columns": tuple(saved["columns"]),
        }
        return cls(**{f.name: saved[f.name] for f in fields(cls) if f.name in saved} | typed)
