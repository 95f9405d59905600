"""Positions that put items in a wanted order, and change as few files as they can.

An item's position is its id, until its file has an `order`. No file lists other items, so two branches that
move different items merge without a conflict.
"""

from collections.abc import Iterator, Sequence, Set
from decimal import Decimal

from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.item import RANK_STEP, Item

_MOST_DECIMALS = 6


def wanted_order(
    collection: Collection, moved: Sequence[Item], neighbour: Item, *, is_after: bool
) -> list[str]:
    """Every uid, with those of `moved` beside `neighbour`."""
    block = dict.fromkeys(item.uid for item in moved)
    uids = [item.uid for item in collection.in_order if item.uid not in block]
    at = uids.index(neighbour.uid) + is_after
    return [*uids[:at], *block, *uids[at:]]


def new_positions(collection: Collection, order: Sequence[Item], moved: Sequence[Item]) -> dict[str, Decimal]:
    """By uid. What a moved item depends on may need one too, since that item no longer holds it in place."""
    uids = {item.uid for item in moved}
    affected = set(dependencies_first(uids, collection.dependency_uids))
    return {
        item.uid: position
        for run, positions in _runs(order, uids)
        if any(item.uid in affected for item in run)
        for item, position in zip(run, positions, strict=True)
    }


def _runs(order: Sequence[Item], moved: Set[str]) -> Iterator[tuple[list[Item], list[Decimal]]]:
    """From the end: each run of items whose positions do not fit the order, with positions that do."""
    # Below the next id, so that a new item still comes last.
    highest = max(max(item.position, Decimal(item.rank)) for item in order)
    upper, run = (highest // RANK_STEP + 1) * RANK_STEP, list[Item]()
    for item in reversed(order):
        positions = None if item.uid in moved else _between(item.position, upper, run)
        if positions is None:
            run.insert(0, item)
        else:
            yield run, positions
            upper, run = item.position, []
    yield run, _between(upper - RANK_STEP * (len(run) + 1), upper, run) or []


def _between(lower: Decimal, upper: Decimal, run: Sequence[Item]) -> list[Decimal] | None:
    """The items' own ids if those fit, else evenly spread with the fewest decimals. None without room."""
    step = (upper - lower) / (len(run) + 1)
    spread = [lower + step * turn for turn in range(1, len(run) + 1)]
    rounded = ([round(exact, decimals) for exact in spread] for decimals in range(_MOST_DECIMALS + 1))
    for positions in ([Decimal(item.rank) for item in run], *rounded):
        if all(one < other for one, other in zip([lower, *positions], [*positions, upper], strict=True)):
            return positions
    return None
