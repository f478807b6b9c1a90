"""Sensors and schedules whose last tick failed."""

from typing import Any

import dagster as dg

from dataq_platform.catalog.identity import AssetId
from dataq_platform.defs.internals import failed_ticks
from dataq_platform.defs.sync.failures import describe_error
from dataq_platform.incidents.system import system_result
from dataq_platform.project import Project
from dataq_platform.results.result import Result
from dataq_platform.sources.dagster.tick_cursor import TickCursor, read_tick_cursor, save_tick_cursor

_ONE_BY_ONE = 20
_READ_AGAIN = 5000
"""A tick has its id from its start, so a look goes back this many for those that have failed since."""


class TickWatch:
    """One look. There may be thousands of schedules, so it reads only those that failed lately or were failing."""

    def __init__(self, instance: dg.DagsterInstance, project: Project) -> None:
        self._project = project
        last = read_tick_cursor(project) or TickCursor(0, [])
        self._newest, failed = failed_ticks(instance, last.newest - _READ_AGAIN)
        if self._newest < last.newest:  # It is another instance now.
            self._newest, failed = failed_ticks(instance, 0)
        states = (
            instance.all_instigator_state() if failed is None else _states(instance, {*failed, *last.failing})
        )
        self.results: list[Result] = []
        self.failing: list[tuple[str, str]] = []
        for state in states:
            kind, name = state.instigator_type.value.lower(), state.instigator_name
            ids_of_state = state.instigator_origin_id, state.selector_id
            ticks = instance.get_ticks(*ids_of_state, limit=2)
            tick = next((tick for tick in ticks if tick.status.value != "STARTED"), None)
            # One that is stopped stays in view, since it counts as failing once it is started again.
            if tick and tick.is_failure:
                self.failing.append(ids_of_state)
            if tick:
                error = tick.error if tick.is_failure and state.is_running else None
                self.results.append(
                    system_result(
                        AssetId(f"dagster://{project.config.project}", f"{kind}s/{name}"),
                        f"dataq:{kind}",
                        f"The {kind} {name} failed: {describe_error(error)}" if error else None,
                        id=f"{tick.tick_id}@{tick.timestamp}:{bool(error)}",
                    )
                )

    def save(self) -> None:
        """Call this once the results are recorded."""
        save_tick_cursor(self._project, TickCursor(self._newest, self.failing))


def _states(instance: dg.DagsterInstance, ids: set[tuple[str, str]]) -> list[Any]:
    if len(ids) > _ONE_BY_ONE:
        selectors = {selector for _, selector in ids}
        return [state for state in instance.all_instigator_state() if state.selector_id in selectors]
    return [state for each in sorted(ids) if (state := instance.get_instigator_state(*each))]
