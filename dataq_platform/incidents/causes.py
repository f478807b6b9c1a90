"""Which incident explains which."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from dataq_platform.config.checks import model_of
from dataq_platform.incidents.incident import Incident, Onset
from dataq_platform.incidents.system import ERRORS, MATERIALIZATION
from dataq_platform.incidents.upstream import Upstream, lead_order
from dataq_platform.lineage.edge import column_key
from dataq_platform.results.standing import SCHEMA

_ONE_LOAD = timedelta(minutes=5)
_WINDOW_WITHOUT_A_PASS = timedelta(hours=6)
"""For a check that has never passed, nothing shows when its fault began, so the window is shorter."""
WINDOW = timedelta(hours=26)
"""Two failures further apart than this are two faults. It is a daily run's interval, with some slack."""


def began_together(a: Onset, b: Onset) -> bool:
    """Whether two failures may be one fault: they are close in time, and neither check passed while the other
    failed.
    """
    if a.run_id and a.run_id == b.run_id:
        return True
    first, second = sorted((a, b), key=lambda onset: onset.at)
    gap = second.at - first.at
    if a.partition and b.partition and len(a.partition) == len(b.partition):  # Keys of one kind.
        return a.partition == b.partition and gap <= WINDOW
    if second.passed_at is None:
        return gap <= _WINDOW_WITHOUT_A_PASS
    if second.passed_at > first.at or (second.passed_run and second.passed_run == first.run_id):
        return False
    return gap <= WINDOW


def one_load(a: Onset, b: Onset) -> bool:
    """Whether two failures on one asset were found in the same data."""
    if a.partition and b.partition and a.partition != b.partition:
        return False
    if a.run_id and b.run_id:
        return a.run_id == b.run_id
    return abs(a.at - b.at) <= _ONE_LOAD and began_together(a, b)


def explains(cause: Incident, effect: Incident, upstream: Upstream) -> bool:
    """Whether `cause`, which is upstream of `effect` or on its asset, can explain it."""
    same_asset, cannot_run = cause.group_id == effect.group_id, effect.check.startswith(ERRORS)
    # A check that cannot run breaks no data. It can only explain why the asset's other checks cannot run.
    # It also explains what dbt then skipped in the same run.
    skipped = effect.check == MATERIALIZATION and effect.began.run_id == cause.onsets[-1].run_id is not None
    if cause.id == effect.id or (
        cause.check.startswith(ERRORS) and not (skipped or (same_asset and cannot_run))
    ):
        return False
    if (
        same_asset and cannot_run and cause.check == SCHEMA
    ):  # The effect opens three runs later, so times are not compared.
        return cause.is_failing and cause.opened_at <= effect.opened_at
    # Lost or repeated rows also change counts, which come from no column.
    is_about_rows = not cause.columns or model_of(cause.kind).counts_repeats
    by_column = bool(effect.columns) and not (is_about_rows or same_asset)
    if same_asset and lead_order(cause) >= lead_order(effect):
        return False
    if by_column and not upstream.feeds(cause, effect):
        return False
    cause_columns, effect_columns = (
        {column_key(column) for column in incident.columns} for incident in (cause, effect)
    )
    unconnected = (
        cause_columns
        and effect_columns
        and not cause_columns & effect_columns
        and (not by_column or upstream.is_untraced(cause, effect))
    )
    # With no column lineage, a column is taken to come from its namesake. Repeated rows harm every column.
    if unconnected and by_column and effect_columns <= upstream.columns(cause.group_id):
        return False
    # An old fault that reaches one more partition must not hide a new one in another column.
    onsets = [onset for onset in cause.onsets if not (unconnected and onset.only_adds_partition)]
    return any((one_load if same_asset else began_together)(onset, effect.began) for onset in onsets)


def choose_causes(
    effects: Iterable[Incident], candidates: Sequence[Incident], upstream: Upstream
) -> dict[int, int | None]:
    """Return each candidate's root cause. Those of `effects` are worked out again; the others keep theirs."""
    causes = {incident.id: incident.caused_by for incident in candidates}
    # The youngest first, so that in a cycle the oldest is left as the root.
    for effect in sorted(effects, key=lambda incident: (incident.opened_at, incident.id), reverse=True):
        for cause in upstream.candidates_for(effect):
            if explains(cause, effect, upstream):
                if root_of(cause.id, causes) == effect.id:
                    if cause.group_id != effect.group_id:
                        continue
                    causes[cause.id] = None  # A sibling that has become the worse one takes the lead.
                earlier, causes[effect.id] = causes[effect.id], None
                if root_of(cause.id, causes) != effect.id:
                    causes[effect.id] = cause.id
                    break
                causes[effect.id] = earlier
    for incident in sorted(causes):  # In place, so that later ones find their root in a step or two.
        causes[incident] = (cause_id := causes[incident]) and root_of(cause_id, causes)
    return causes


def root_of(incident: int, causes: Mapping[int, int | None]) -> int:
    seen = {incident}
    while (cause := causes.get(incident)) and cause not in seen:
        seen.add(incident := cause)
    return incident
