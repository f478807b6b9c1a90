"""`record()`: the one way that results are stored and incidents change."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dataq_platform.access.rules import Need, User, allows, require
from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.catalog.naming import match_key
from dataq_platform.catalog.registry import register
from dataq_platform.config.project import Config
from dataq_platform.config.secrets import redact
from dataq_platform.errors import ConflictError, ForbiddenError
from dataq_platform.incidents.changes import rebuild_cards
from dataq_platform.incidents.ledger import Ledger
from dataq_platform.incidents.lifecycle import supersedes
from dataq_platform.incidents.merging import follow_regrouping
from dataq_platform.incidents.store import suites_of_unresolved
from dataq_platform.incidents.system import after_errors, system_result
from dataq_platform.project import Project
from dataq_platform.results.health import refresh_health
from dataq_platform.results.history import only_new, reused_id, store_results
from dataq_platform.results.incoming import refuse_future
from dataq_platform.results.result import Result
from dataq_platform.results.standing import Verdict, load_standings, save_standings
from dataq_platform.results.suites import suites_of_checks
from dataq_platform.state.bulk import shortened, storable, store_what_fits
from dataq_platform.state.database import StateDb
from dataq_platform.telemetry.traces import span

SET_ASIDE = "dataq:set_aside"
_KEYS = ("id", "suite", "check", "partition", "run_id", "kind")
_LIMITS = {"metric": 1e308, "failing_rows": 2**63, "total_rows": 2**63}


def record(db: StateDb, config: Config, results: Sequence[Result], *, alert: bool = True) -> list[Result]:
    """Store results and move their incidents, inside `Database.write()`. Return those that were new.

    A result that cannot be stored is set aside, and never keeps the others out.
    """
    if not results:
        return []
    fresh: list[Result] = []

    def store(some: Sequence[Result]) -> None:
        fresh.extend(_record(db, config, some, alert))

    with span("record", results=len(results)) as facts:
        problems = []
        for result, _ in store_what_fits(db, results, store):
            for _, why in store_what_fits(db, [_shorter(result)], store):
                what = f"{result.id[:80]} of {result.check[:80]} on {result.asset.name[:80]}"
                # The reason may hold the present time, which must not make the same result a new problem.
                problems.append(f"The result {what} was set aside: {why.partition('; it is now')[0]}")
        set_aside(db, config, problems, alert=alert)
        facts["new"] = len(fresh)
    return fresh


def record_now(project: Project, results: Sequence[Result]) -> list[Result]:
    """`record()` in a transaction of its own."""
    return project.database.commit(lambda db: record(db, project.config, results))


def _record(db: StateDb, config: Config, results: Sequence[Result], alert: bool) -> list[Result]:
    lock_assets(db, (result.asset for result in results))
    fresh = [_safe(result) for result in only_new(db, results)]
    if not fresh:
        return []
    for extreme in (min, max):
        refuse_future(extreme(result.at for result in fresh))
    suites = {result.suite: suite for result in fresh if (suite := config.suite(result.suite))}
    owners = {name: suite.owner for name, suite in suites.items()}
    targets = dict.fromkeys((result.asset, result.suite) for result in fresh)
    stored = register(db, (Description(asset, suite_owner=owners.get(suite)) for asset, suite in targets))
    follow_regrouping(db)
    store_results(db, fresh, stored)

    assets = [stored[result.asset] for result in fresh]
    wanted = {(asset.group_id, r.check, r.partition or "") for asset, r in zip(assets, fresh, strict=True)}
    standings = load_standings(db, wanted)
    ledger = Ledger(db, standings.keys())
    resolved_by_hand = {name for name, suite in suites.items() if not suite.auto_resolve}
    error_incidents, changed_assets = [], set()
    for asset, result in zip(assets, fresh, strict=True):
        standing = standings[asset.group_id, result.check]
        verdict = standing.verdicts.get(result.partition or "")
        current = supersedes(Verdict(result.status, result.at), verdict)
        if result.change == "new" and verdict and verdict.status.is_failure:
            result = replace(result, change=None)  # It was found before.
        ledger.apply(
            result, asset, standing, current=current, auto_resolve=result.suite not in resolved_by_hand
        )
        streak = standing.error_streak
        standing.note(asset.id, result, current=current)
        new_verdict = current and verdict and verdict.status is not result.status
        if new_verdict or bool(streak) != bool(standing.error_streak):
            changed_assets.add(asset.group_id)
        if derived := after_errors(result, streak, standing.error_streak):
            error_incidents.append(derived)
    save_standings(db, standings)
    ledger.save(alert=alert)
    if changed_assets:  # A card lists the asset's other checks.
        rebuild_cards(db, changed_assets)
    refresh_health(db, {asset.group_id for asset in stored.values()})
    record(db, config, error_incidents, alert=alert)
    return fresh


def _safe(result: Result) -> Result:
    """Return the result without secrets, and without the characters and numbers that Postgres cannot hold."""
    changes: dict[str, Any] = {}
    for name in (*_KEYS, "message", "query"):
        if text := getattr(result, name):
            safe = storable(text if name in _KEYS else redact(text))
            changes |= {name: safe} if safe != text else {}
    for name, limit in _LIMITS.items():
        if (number := getattr(result, name)) is not None and not abs(number) < limit:
            changes[name] = None
    if (columns := tuple(map(storable, result.columns))) != result.columns:
        changes["columns"] = columns
    return replace(result, **changes) if changes else result


def _shorter(result: Result) -> Result:
    """Return the result with names that fit in an index."""
    names: dict[str, Any] = {name: shortened(text, 500) for name in _KEYS if (text := getattr(result, name))}
    return replace(result, **names)


def set_aside(db: StateDb, config: Config, problems: Sequence[str], *, alert: bool = True) -> None:
    """Open an incident for what could not be stored. Each problem names its item, and is recorded once."""
    if problems:
        asset = AssetId(f"dataq://{config.project}", "set_aside")
        register(db, [Description(asset, kind="job")])
        results = [system_result(asset, SET_ASIDE, text, id=text) for text in map(storable, problems)]
        _record(db, config, results, alert)


def post_results(project: Project, user: User, results: Sequence[Result]) -> int:
    """Record the results that a user sent, all or none, and return how many were new."""

    def post(db: StateDb) -> int:
        lock_assets(db, (result.asset for result in results))
        require_own(db, user, results)
        if problem := reused_id(db, results):
            raise ConflictError(f"{problem} Nothing was recorded.")
        return len(record(db, project.config, results))

    return project.database.commit(post)


def require_own(db: StateDb, user: User, results: Sequence[Result]) -> None:
    """Require that the user may edit the results' suites, and every suite that already has one of these
    checks.

    A check is identified by its asset and name, so a result could otherwise resolve another suite's incident.
    """
    for suite in sorted({result.suite for result in results}):
        require(user, Need.EDIT, suite)
    if results and not allows(user, Need.ADMIN):
        checks = list({(match_key(result.asset), result.check) for result in results})
        suites = suites_of_checks(db, checks) | suites_of_unresolved(db, checks)
        if not all(allows(user, Need.EDIT, suite) for suite in suites):
            raise ForbiddenError(
                "One of these checks has the asset and name of a check that you may not edit. Give yours "
                "another name. Nothing was recorded."
            )


def add_results(project: Project, results: Sequence[Result]) -> tuple[int, str | None]:
    """Return how many were new, and a message if one was skipped because another check has used its id."""
    recorded = len(record_now(project, results))
    with project.database.connection() as db:
        return recorded, reused_id(db, results) if recorded < len(results) else None
