"""Building the evidence cards that are due."""

import logging
from contextlib import suppress
from dataclasses import fields

from dataq_platform.alerts.notices import awaited_cards
from dataq_platform.config.suites import ChecksFile
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.evidence.card import FromData, build_card, save_card
from dataq_platform.incidents.evidence.trend import Followed
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.linking import link_causes
from dataq_platform.incidents.store import load_incidents, select_incidents, with_cards_due
from dataq_platform.project import Project
from dataq_platform.results.history import load_result
from dataq_platform.results.result import Result
from dataq_platform.state.database import BusyError
from dataq_platform.state.heartbeat import BRIEF_SILENCE

_SAVING_SECONDS = 2


def explain_incidents(project: Project) -> None:
    """Link causes, then build cards: first those that an alert is waiting for."""
    link_causes(project.database)
    build_awaited_cards(project)
    build_other_cards(project)


def explain_one(project: Project, incident_id: int) -> None:
    """Bring one incident's card up to date, and that of its root."""
    link_causes(project.database)
    with project.database.connection() as db:
        found = load_incidents(db, [incident_id] if 0 < incident_id < 2**63 else [])
    for incident in found.values():
        for each in filter(None, (incident.caused_by, incident.id)):
            build_card_of(project, each, wait=False)


def build_awaited_cards(project: Project, *, wait: bool = True) -> None:
    """Build the cards that alerts wait for. With `wait`, also wait for those that another process is building."""
    with project.database.connection() as db:
        due = awaited_cards(db)
    for incident_id in due:
        build_card_of(project, incident_id, wait=wait)


def build_other_cards(project: Project) -> None:
    """Build every card that is due, unless another process is doing that."""
    with project.database.connection() as db:
        due = with_cards_due(db)
    if due:
        with project.database.lock("cards", wait=False, silence=BRIEF_SILENCE) as has_lock:
            while has_lock and sum(build_card_of(project, incident_id, wait=False) for incident_id in due):
                with project.database.connection() as db:
                    due = with_cards_due(db)


def build_card_of(project: Project, incident_id: int, *, wait: bool = True) -> bool:
    """Build an incident's card if it is due, and return whether this did."""
    seconds = project.config.alerts.group_wait.total_seconds() * wait
    with project.database.locked_connection(f"card:{incident_id}", wait=seconds, silence=BRIEF_SILENCE) as db:
        due = select_incidents(db, "i.id = %s AND i.evidence_due", [incident_id]) if db else []
        # One that is being changed stays due, and holds up no other.
        with suppress(BusyError):
            for incident in due:
                _explain(project, incident)
                return True
    return False


def _explain(project: Project, incident: Incident) -> None:
    with project.database.connection() as db:
        result = load_result(db, *incident.result_key)
    assert result, "an incident commits with its result"
    card = incident.evidence
    try:
        data = _from_data(project, incident, result)
        followed = _followed(project, result)
        with project.database.connection() as db:
            card = build_card(db, incident, result, data, followed)
        card |= (project.config.suite(result.suite) or ChecksFile()).guidance(result.check)
    except UnavailableError:
        raise
    except Exception as error:  # One card's boundary: its alert, and every other card, must still go out.
        logging.getLogger("dataq").warning(
            "Incident %s has no new card: %s", incident.id, type(error).__name__
        )
    project.database.commit(lambda db: save_card(db, incident, card), _SAVING_SECONDS)


def _followed(project: Project, result: Result) -> Followed | None:
    if not result.signal:
        return None
    # Imported late: it loads the check engine.
    from dataq_platform.response.monitor_history import history_behind

    found = history_behind(project, result)
    return found[0].follow(found[1]) if found else None


def _from_data(project: Project, incident: Incident, result: Result) -> FromData:
    last = incident.evidence
    # If so, only its lineage or its cause has changed.
    if last and tuple(last["result"]) == incident.result_key and last.get("query") == result.query:
        data = FromData(**{part.name: last[part.name] for part in fields(FromData)})
        data.unavailable = {part: why for part, why in data.unavailable.items() if hasattr(data, part)}
        return data
    if not (result.definition or result.snapshot or result.signal):
        why = "DataQ did not run this check on the data itself"
        data = FromData(unavailable=dict.fromkeys(("profile_diff", "segments", "first_bad_snapshot"), why))
        if result.query and result.query_from_artifacts:
            from dataq_platform.response.evidence.inspect_data import inspect_test

            inspect_test(project, result, data)
        return data
    # Imported late: results from other tools need no DuckDB.
    from dataq_platform.response.evidence.inspect_data import inspect_data

    return inspect_data(project, incident, result)
