"""Edits that people make to the graph: manual edges, aliases, and an asset's owner and description."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dataq_platform.catalog.asset import Asset, StoredAsset, normalize_owner
from dataq_platform.catalog.browse import facet_values
from dataq_platform.catalog.groups import allow_alias, remove_alias
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.lookup import find, find_identity, identity_of, load_asset, load_assets, spellings
from dataq_platform.catalog.naming import from_uri, match_key, stored_form
from dataq_platform.catalog.registry import set_by_admin
from dataq_platform.config.project import Config
from dataq_platform.config.secrets import redact
from dataq_platform.core.reconcile import reconcile
from dataq_platform.errors import ConflictError, InputError, NotFoundError, same_name
from dataq_platform.incidents.merging import follow_regrouping
from dataq_platform.lineage.edge import Edge, EdgeReport, column_key
from dataq_platform.lineage.store import edge_rows_between
from dataq_platform.lineage.walk import require_column
from dataq_platform.project import Project
from dataq_platform.state.database import StateDb

MANUAL = "manual:user"
EXTERNAL = "external"
"""The namespace of a new name that was typed without one."""
TABLES = ("", "")
"""The columns of a link between the tables themselves."""


class _Link(NamedTuple):
    columns: tuple[str, str]
    note: str | None


@dataclass(frozen=True, slots=True)
class ResolvedName:
    """The asset that a name typed by a user refers to."""

    asset: AssetId
    stored: StoredAsset | None = None
    """None when the name is new."""
    external: bool = True
    hint: str = ""


def link(
    project: Project, upstream: str, downstream: str, columns: tuple[str, str] | None, note: str | None
) -> tuple[ResolvedName, ResolvedName]:
    """Add a manual edge, and return its two ends. One end may be a new name, which becomes an external asset."""
    with project.database.write() as db:
        ends = _resolve(db, upstream), _resolve(db, downstream)
        if ends[0].external and ends[1].external:
            hints = "".join(f" {end.hint}" for end in ends if end.hint)
            raise NotFoundError(
                f"One end of a link must be an asset that a source describes, and neither is.{hints}"
            )
        for end, column in zip(ends, columns or (), strict=False):
            if not column.strip():
                raise InputError("--columns needs two column names.")
            if end.stored:
                require_column(db, load_assets(db, [end.stored.group_id])[end.stored.group_id], column)
        first, second = (end.stored.group_id if end.stored else None for end in ends)
        if first == second and (not columns or column_key(columns[0]) == column_key(columns[1])):
            raise InputError(f"Both ends are {ends[0].asset.name}. An asset is not linked to itself.")
        # Each link has its own scope, so that removing one keeps the table edge that the others imply.
        existing = _links(db, first, second, columns or TABLES)
        note = note or next((old.note for old in existing.values() if old.note), None)
        edge = Edge(ends[0].asset, ends[1].asset, columns, note)
        scope = hashlib.sha256(repr((edge.upstream, edge.downstream, columns)).encode()).hexdigest()[:32]
        reconcile(db, [*(EdgeReport(MANUAL, old) for old in existing), EdgeReport(MANUAL, scope, (edge,))])
        return ends


def unlink(
    project: Project, upstream: str, downstream: str, columns: tuple[str, str] | None
) -> list[tuple[str, str]]:
    """Remove one manual link, or with None all between two assets. Return the columns of each that went."""
    with project.database.write() as db:
        first, second = (find(db, name, whole=True).group_id for name in (upstream, downstream))
        if links := _links(db, first, second, columns):
            reconcile(db, [EdgeReport(MANUAL, scope) for scope in links])
            return [link.columns for link in links.values()]
        rows = edge_rows_between(db, first, second)
        origins = ", ".join(sorted({row.origin for row in rows} - {MANUAL}))
        hint = (
            f" Their edge comes from {origins}, and goes when that no longer reports it." if origins else ""
        )
        if jobs := sorted({row.scope for row in rows if row.origin.startswith("openlineage:")}):
            hint += f" If its job no longer runs: dataq lineage retire {shlex.quote(jobs[0])}"
        raise NotFoundError(f'There is no such manual link from "{upstream}" to "{downstream}".{hint}')


def manual_links(db: StateDb, upstream: int, downstream: int) -> list[tuple[str, str]]:
    """Return the columns of each manual link between two alias groups."""
    return [link.columns for link in _links(db, upstream, downstream, None).values()]


def alias(project: Project, a: str, b: str) -> tuple[ResolvedName, ResolvedName]:
    """Record that two names are one asset."""
    return alias_all(project, [(a, b)])[0]


def alias_all(project: Project, pairs: Sequence[tuple[str, str]]) -> list[tuple[ResolvedName, ResolvedName]]:
    """Join the two names of each pair. If one pair is refused, none is joined."""
    with project.database.write() as db:
        resolved = [(_resolve(db, a), _resolve(db, b)) for a, b in pairs]
        for ends in resolved:
            for end in ends:
                if not end.stored and (
                    end.asset.namespace == EXTERNAL or not any(other.stored for other in ends)
                ):
                    raise NotFoundError(end.hint)
            if ends[0].stored and ends[1].stored:
                allow_alias(db, ends[0].stored.id, ends[1].stored.id)
            if ends[0].asset == ends[1].asset:
                raise InputError(f"Both names mean {ends[0].asset}. Write each as NAMESPACE#NAME.")
        aliases = tuple((a.asset, b.asset) for a, b in resolved)
        reconcile(db, [EdgeReport(MANUAL, aliases=aliases, complete=False)])
        return resolved


def unalias(project: Project, a: str, b: str) -> None:
    """Split two names that an alias joined."""
    with project.database.write() as db:
        first, second = find(db, a, whole=True), find(db, b, whole=True)
        if first.group_id != second.group_id:
            raise NotFoundError(f'"{a}" and "{b}" are not joined.')
        names = spellings(db, first.group_id)
        if match_key(identity_of(db, first.id)) == match_key(identity_of(db, second.id)):
            listed = "".join(f"\n  {name}" for name in names[:10])
            raise ConflictError(
                f'"{a}" and "{b}" are one name by rule, not by an alias. The asset\'s names are:{listed}'
            )
        remove_alias(db, first.id, second.id)
        if identity_of(db, first.id) in spellings(db, load_asset(db, second.id).id):
            listed = "".join(f"\n  {name}" for name in names[:10])
            raise ConflictError(
                f'"{a}" and "{b}" are joined through another name. Unalias that first:{listed}'
            )
        follow_regrouping(db)


def override_asset(
    project: Project,
    asset_id: int,
    *,
    owner: str | None,
    description: str | None,
    seen: Mapping[str, str] | None = None,
) -> Asset:
    """Override what sources report. None leaves a field as it is, and an empty text removes the override.

    `seen` has the `fingerprint` of each field as the person saw it. A change made since then is not overwritten.
    """
    with project.database.write() as db:
        lock_stored(db, [load_asset(db, asset_id).id])
        asset = load_asset(db, asset_id)
        for field, new in (("owner", owner), ("description", description)):
            present = getattr(asset, field)
            if seen and new is not None and fingerprint(present) not in (seen[field], fingerprint(new)):
                raise ConflictError(
                    f'While you were editing, the {field} was changed to "{(present or "")[:200]}". '
                    "Nothing is saved. To replace that, save yours again."
                )
        if owner:  # Alerts are routed by the exact name. Retyping the present owner corrects its case.
            others = set(known_owners(db, project.config)) - {asset.owner}
            owner = normalize_owner(owner)
            owner = owner if owner == asset.owner else same_name(owner, others) or owner
        set_by_admin(db, asset.id, owner=owner, description=description)
        return load_asset(db, asset_id)


def fingerprint(text: str | None) -> str:
    """Return a short digest of a text, which is the same after a browser has changed its line ends."""
    return hashlib.sha256("\n".join((text or "").strip().splitlines()).encode()).hexdigest()[:16]


def known_owners(db: StateDb, config: Config) -> list[str]:
    """Return the owners that assets have, and those that channels serve."""
    routed = (normalize_owner(owner) for channel in config.channels.values() for owner in channel.owners)
    return sorted({*facet_values(db)["owner"], *routed})


def _resolve(db: StateDb, text: str) -> ResolvedName:
    try:
        stored = find(db, text, whole=True)
    except NotFoundError as error:
        namespace, _, name = text.partition("#")
        asset = AssetId(namespace, name) if name else (from_uri(text) if "://" in text else None)
        asset = stored_form(asset or AssetId(EXTERNAL, text.strip()))
        if (known := find_identity(db, asset)) is None:
            return ResolvedName(asset, hint=redact(str(error)))
        stored = known
    return ResolvedName(
        identity_of(db, stored.id), stored, load_assets(db, [stored.group_id])[stored.group_id].external
    )


def _links(
    db: StateDb, upstream: int | None, downstream: int | None, columns: tuple[str, str] | None
) -> dict[str, _Link]:
    """Return the manual links between these columns, or all, by their scope."""
    # A column link's own row comes after the table edge that it implies.
    manual = {row.scope: row for row in edge_rows_between(db, upstream, downstream) if row.origin == MANUAL}
    wanted = columns and [column_key(name) for name in columns]
    return {
        scope: _Link((row.upstream_column, row.downstream_column), row.note)
        for scope, row in manual.items()
        if wanted in (None, [column_key(row.upstream_column), column_key(row.downstream_column)])
    }
