"""What one load of a source did."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from dataq_platform.config.secrets import redact
from dataq_platform.state.bulk import storable

SOURCE_CHECK = "dataq:source"
"""The check that fails while a source cannot be loaded."""
MAX_PROBLEMS = 100


@dataclass(slots=True)
class LoadReport:
    origin: str
    read: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were read, such as `events`."""
    added: int = 0
    removed: int = 0
    """Counts of table edges."""
    results: int = 0
    """How many check results were new."""
    problem_count: int = 0
    problems: list[str] = field(default_factory=list)
    """The first `MAX_PROBLEMS` things that were skipped or did not parse, each with its location."""
    notes: list[str] = field(default_factory=list)

    def complain(self, problems: Iterable[str]) -> None:
        for problem in problems:
            self.problem_count += 1
            if len(self.problems) < MAX_PROBLEMS:
                self.problems.append(storable(redact(problem))[:1000])

    def add(self, other: "LoadReport") -> None:
        self.read.update(other.read)
        self.count_changes((other.added, other.removed))
        self.results += other.results
        self.complain(other.problems)
        self.problem_count += other.problem_count - len(other.problems)

    def count_changes(self, changes: tuple[int, int]) -> None:
        self.added += changes[0]
        self.removed += changes[1]

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"read": dict(self.read)}
