"""Removing what no source will ever take back: a retired job's edges, and an asset that was a typing mistake."""

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.lookup import find, load_asset, spellings
from dataq_platform.core.edit_lineage import MANUAL
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.retire import delete_assets, retire_checks
from dataq_platform.errors import ConflictError, InputError, NotFoundError, did_you_mean
from dataq_platform.incidents.store import assets_with_incidents
from dataq_platform.incidents.system import JOB
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.lineage.store import close_job, known_jobs, scope_lock, scopes_touching
from dataq_platform.project import Project
from dataq_platform.results.standing import checked_groups, live_checks
from dataq_platform.state.locks import lock_names


def retire_job(project: Project, name: str) -> int:
    """Remove an OpenLineage job's edges and end its failure. Return how many table edges went."""
    with project.database.write() as db:
        failing = [check for check in live_checks(db, ["system"]) if check.name.startswith(JOB)]
        known = known_jobs(db)
        jobs = {job for _, job in known} | {check.name.removeprefix(JOB) for check in failing}
        matches = sorted(jobs & {name} or {job for job in jobs if job.partition("#")[2] == name})
        if not matches:
            names = [job.partition("#")[2] or job for job in jobs]
            raise NotFoundError(f'There is no OpenLineage job "{name}".{did_you_mean(name, names)}')
        if len(matches) > 1:
            raise InputError(f'Several jobs are named "{name}". Give one of: {", ".join(matches[:10])}.')
        scopes = [scope for scope in known if scope[1] == matches[0]]
        lock_names(db, (scope_lock(*scope) for scope in scopes))
        for scope in scopes:
            close_job(db, *scope)
        retire_checks(db, [check for check in failing if check.name == JOB + matches[0]])
        return reconcile(db, [EdgeReport(*scope) for scope in scopes]).removed


def forget_asset(project: Project, name: str) -> AssetId:
    """Delete an external asset with its manual edges."""
    with project.database.write() as db:
        stored = find(db, name, whole=True)
        lock_stored(db, [stored.id])
        asset, scopes = load_asset(db, stored.group_id), scopes_touching(db, stored.id)
        origins = sorted({origin for origin, _ in scopes} - {MANUAL})
        reasons = {
            "a source describes it": not asset.external,
            f"it has edges from {', '.join(origins)}": origins,
            "an alias joins it to another name": len(spellings(db, stored.group_id)) > 1,
            "it has checks or incidents": checked_groups(db, [stored.group_id])
            or assets_with_incidents(db, [stored.id]),
        }
        if reason := next((reason for reason, holds in reasons.items() if holds), None):
            raise ConflictError(f"{asset.name} cannot be forgotten: {reason}.")
        reconcile(db, [EdgeReport(*scope) for scope in scopes])
        delete_assets(db, [stored.id])
        return asset.identity
