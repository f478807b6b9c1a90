"""What the incremental planner keeps between runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Partial:
    """Answers about a set of immutable files. Files and measures are named by digests."""

    files: frozenset[str]
    answers: Mapping[str, Any]
