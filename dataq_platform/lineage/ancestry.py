"""What lies upstream of many assets at once. Each edge is read and followed once, however many assets ask."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from dataq_platform.lineage.walk import Direction, Link, read_links
from dataq_platform.state.database import StateDb

Column = tuple[int, str]
"""An asset's group, and a `column_key` or `ALL`."""
Node = TypeVar("Node", bound=Hashable)


def neighbours(db: StateDb, starts: Iterable[int], direction: Direction) -> dict[int, list[int]]:
    """Return the next assets in one direction, for the starts and every asset that they reach."""
    found: dict[int, list[int]] = {}
    frontier = set(starts)
    while frontier:
        found.update((group, []) for group in frontier)
        for near, far, _ in read_links(db, list(frontier), direction, by_column=False):
            found[near].append(far)
        frontier = {far for near in frontier for far in found[near] if far not in found}
    return found


def column_sources(
    db: StateDb, starts: Iterable[Column], among: Collection[int]
) -> dict[Column, list[Column]]:
    """Return the columns that a fault in each may come from, for the starts and all that they reach `among` assets."""
    links: dict[int, list[tuple[int, Link]]] = {}
    found: dict[Column, list[Column]] = {}
    frontier = set(starts)
    while frontier:
        if unread := {group for group, _ in frontier if group not in links}:
            links.update((group, []) for group in unread)
            for near, far, link in read_links(db, list(unread), "upstream", by_column=True):
                if far in among and (near != far or link.pairs):
                    links[near].append((far, link))
        for group, name in frontier:
            found[group, name] = [(far, each) for far, link in links[group] for each in link.as_cause({name})]
        frontier = {source for column in frontier for source in found[column] if source not in found}
    return found


def inherited(sources: Mapping[Node, Sequence[Node]], marks: Callable[[Node], int]) -> dict[Node, int]:
    """Return, for each node, the bits that `marks` gives to any node upstream of it."""
    order, own = _sources_first(sources), {node: marks(node) for node in sources}
    above = dict.fromkeys(sources, 0)
    changed = True
    while changed:  # Without a cycle, the first round finds everything.
        changed = False
        for node in order:
            bits = 0
            for source in sources[node]:
                bits |= above[source] | own[source]
            changed |= bits != above[node]
            above[node] = bits
    return above


def _sources_first(sources: Mapping[Node, Sequence[Node]]) -> list[Node]:
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(node, False) for node in sources]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack += ((source, False) for source in sources[node])
    return order
