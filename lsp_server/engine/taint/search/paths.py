"""Joins the flows inside functions into whole paths: from each source, the best one to each sink."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.engine.taint.flow.results import Context, Hit, Slot, Solution, budget_of
from lsp_server.engine.taint.flow.taint import Home, Mark, Shared, Source, Status, Step, Taint, extended

_TRUST_ORDER = ("remote", "local", "stored")


class Path(NamedTuple):
    source: Source
    steps: tuple[Step, ...]
    hit: Hit
    status: Status
    calls: int
    """How many calls it descends through."""


@dataclass
class Paths:
    found: list[Path] = field(default_factory=list)
    shared: set[Shared] = field(default_factory=set)
    """The lasting places that input reaches."""
    too_deep: set[Unit] = field(default_factory=set)
    """The functions that a path was not followed into."""
    relatives: dict[Unit, tuple[Unit, ...]] = field(default_factory=dict)
    """The classes that were taken to share their instances' fields."""

    def still_holds(self, program: Program) -> bool:
        """Given that no flow has changed."""
        return all(_relatives(program, unit) == related for unit, related in self.relatives.items())


_Onward = dict[Hashable, list[tuple[Taint, Hit | Slot | Home]]]


def find_paths(program: Program, solutions: Mapping[tuple[Unit, Context], Solution]) -> Paths:
    onward: _Onward = defaultdict(list)
    for (unit, context), solution in solutions.items():
        for flow in solution.outputs.flows:
            origin = flow[0].origin
            onward[Slot(unit, context, origin) if isinstance(origin, int) else origin].append(flow)
    onward = _without_dead_ends(onward)
    sources = [origin for origin in onward if isinstance(origin, Source)]
    sources.sort(
        key=lambda source: (_TRUST_ORDER.index(source.trust), source.unit, source.index, source.name)
    )
    paths = Paths()
    visits: Counter[Hashable] = Counter()
    for source in sources:
        _follow(program, source, onward, visits, paths)
    return paths


def _follow(
    program: Program, source: Source, onward: _Onward, visits: Counter[Hashable], paths: Paths
) -> None:
    """Shortest first, among the paths that assume least."""
    budget, deepest = budget_of(program), program.options.max_depth
    queue: list[tuple[bool, int, int, Hashable, tuple[Step, ...], int]] = [(False, 0, 0, source, (), 0)]
    seen: set[Hashable] = set()
    pushed = 0
    while queue:
        doubted, _, _, place, before, calls = heapq.heappop(queue)
        if place in seen or visits[place] >= budget.sources:
            continue
        seen.add(place)
        visits[place] += 1
        for taint, target in onward.get(place, ()):
            steps = extended(before, taint.trace)
            if isinstance(target, Hit):
                paths.found.append(Path(source, steps, target, taint.status, calls))
                continue
            if isinstance(target, Slot) and deepest is not None and calls >= deepest:
                paths.too_deep.add(target.unit)
                continue
            is_doubted = doubted or taint.doubted
            is_local = taint.status.marks & Mark.LOCAL
            if isinstance(target, Home) and (
                (is_local and target.of_instances) or (is_doubted and budget.is_thrifty)
            ):
                continue
            following = (
                [target] if isinstance(target, Slot) else _places(program, target, taint.status, paths)
            )
            for one in following:
                pushed += 1
                heapq.heappush(
                    queue, (is_doubted, len(steps), pushed, one, steps, calls + isinstance(one, Slot))
                )
                if isinstance(one, Shared):
                    paths.shared.add(one)


def _places(program: Program, home: Home, status: Status, paths: Paths) -> list[Shared]:
    # Every read of a lasting place is an assumed step, so how certain the store was tells no two apart.
    status = replace(status, marks=status.marks | Mark.DOUBTED)
    if not home.of_instances:
        return [Shared(home, status)]
    related = paths.relatives[home.owner] = _relatives(program, home.owner)
    return [Shared(Home(unit, True, home.path), status) for unit in related]


def _relatives(program: Program, unit: Unit) -> tuple[Unit, ...]:
    """What one class's method stores, those of its ancestors and descendants may read."""
    above = [atom.unit for atom in classes.lineage(program, unit) if isinstance(atom, Class)]
    return (*above, *classes.descendants(program, unit))


def _without_dead_ends(onward: _Onward) -> _Onward:
    """Most calls that input is passed to lead to no sink."""
    callers: dict[Hashable, list[Hashable]] = defaultdict(list)
    useful: list[Hashable] = []
    for place, flows in onward.items():
        for _, target in flows:
            (callers[target] if isinstance(target, Slot) else useful).append(place)
    live = set(useful)
    while useful:
        more = set(callers.pop(useful.pop(), ())) - live
        live |= more
        useful += more
    return {
        place: [flow for flow in flows if not isinstance(flow[1], Slot) or flow[1] in live]
        for place, flows in onward.items()
        if place in live
    }
