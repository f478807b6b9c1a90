"""When each of many things next needs a look, so that a sensor's tick reads only those that are due."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb

Key = tuple[str, ...]


class Due(NamedTuple):
    key: Key
    version: int


@dataclass(frozen=True)
class Agenda:
    """The things of one topic. Each is due at once when it is added."""

    topic: str

    def add(self, db: StateDb, keys: Iterable[Key]) -> None:
        db.execute(
            """INSERT INTO agenda (topic, key) SELECT %s, key FROM json_populate_recordset(NULL::agenda, %s::json)
               ON CONFLICT (topic, key) DO UPDATE SET (due_at, version) = (excluded.due_at, agenda.version + 1)""",
            [self.topic, as_json([{"key": key} for key in sorted(set(keys))])],
        )

    def follow(self, db: StateDb, settings: str, everything: Callable[[], Iterable[Key]]) -> None:
        """Add everything, if the settings that decide what is due differ from those of the last call."""
        name, digest = f"agenda:{self.topic}", hashlib.sha256(settings.encode(errors="replace")).hexdigest()
        if read_bookmark(db, name) != digest:
            self.add(db, everything())
            write_bookmark(db, name, digest)

    def due(self, db: StateDb, at: datetime) -> list[Due]:
        query = "SELECT key, version FROM agenda WHERE topic = %s AND due_at <= %s ORDER BY key"
        return [Due(tuple(row.key), row.version) for row in db.execute(query, [self.topic, at])]

    def postpone(self, db: StateDb, until: Mapping[Due, datetime | None]) -> None:
        """With None, a thing waits until it is added again. One that was added since it was read stays due."""
        if until:
            db.execute(
                """UPDATE agenda a SET due_at = new.due_at FROM json_populate_recordset(NULL::agenda, %s::json) new
                   WHERE (a.topic, a.key, a.version) = (%s, new.key, new.version)""",
                [as_json([due._asdict() | {"due_at": at} for due, at in until.items()]), self.topic],
            )
