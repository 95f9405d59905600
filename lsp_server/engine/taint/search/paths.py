"""Joins segments into whole paths: from each source, the best one to each sink."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from lsp_server.engine.taint.domain.results import Hit, Store
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import Source, Step, extended
from lsp_server.engine.taint.search.reachability import Link, Reach, Stored
from lsp_server.engine.taint.search.segments import Segment

MOST_SOURCES = 20
MOST_SHARED_SOURCES = 3
"""Whose paths through one place are shown, without and with an assumption. More would reach no other sink."""
_DETOUR = 1000
"""Counts as so many steps: a way through a subsumed state, which is needed only if it leads to what subsumes it."""
_TRUST_ORDER = ("remote", "local", "stored")
_SHARED = "it is read after another part of the program has stored it"


class Path(NamedTuple):
    source: Source
    steps: tuple[Step, ...]
    hit: Hit
    status: Status
    calls: int
    """How many calls it descends through."""


class _Route(Struct, gc=False, eq=False):
    """A path so far, as its last segment and the route before that."""

    doubts: int
    length: int
    source: int
    """Its position in `source_order`."""
    segment: Segment
    before: "_Route | None"

    def __lt__(self, other: "_Route") -> bool:
        """Breaks ties by the path itself, so that the order in which paths were found decides nothing."""
        if self.segment is other.segment and self.before and other.before:
            return self.before < other.before
        return step_order(self.steps()) < step_order(other.steps())

    def segments(self) -> list[Segment]:
        return [*self.before.segments(), self.segment] if self.before else [self.segment]

    def steps(self) -> tuple[Step, ...]:
        if self.before is None:
            return self.segment.steps
        earlier, steps, end = self.before.steps(), self.segment.steps, self.before.segment.end
        if isinstance(end, Store) and end.is_initial:
            return extended(earlier, steps)
        if steps and not steps[0].doubt:
            return extended(earlier, (replace(steps[0], doubt=_SHARED), *steps[1:]))
        return extended((*earlier[:-1], replace(earlier[-1], doubt=earlier[-1].doubt or _SHARED)), steps)


def find_paths(reach: Reach) -> list[Path]:
    paths = []
    from_storage: dict[Hit, list[Link]] = defaultdict(list)
    for link in reach.to_sinks:
        segment = link.segment
        assert type(segment.end) is Hit
        if link.start and not link.start.is_subsumed:
            from_storage[segment.end].append(link)
        elif segment.source:
            paths.append(Path(segment.source, segment.steps, segment.end, link.status, segment.calls))
    routes = _routes({link.start for links in from_storage.values() for link in links if link.start})
    for hit, links in from_storage.items():
        paths += _paths_to(hit, links, routes)
    return paths


def source_order(source: Source) -> tuple[object, ...]:
    return _TRUST_ORDER.index(source.trust), source.unit, source.index, source.name


def step_order(steps: tuple[Step, ...]) -> tuple[object, ...]:
    return tuple([(step.unit, step.index, step.note, step.doubt) for step in steps])


def _routes(ends: set[Stored]) -> dict[Stored, list[_Route]]:
    """The best routes to these: shortest first among those that assume least, and one for each source."""
    useful = list(ends)
    seen = set(ends)
    onward: dict[Stored, list[tuple[Segment, int, Stored]]] = defaultdict(list)
    starts: list[tuple[Segment, int, Stored]] = []
    for stored in useful:
        for start, segment, _ in stored.links:
            doubts = segment.doubted + (not segment.end.is_initial)  # type: ignore[union-attr]
            (onward[start] if start else starts).append((segment, doubts, stored))
            if start and start not in seen:
                seen.add(start)
                useful.append(start)
    sources = sorted({segment.source for segment, _, _ in starts if segment.source}, key=source_order)
    position: dict[Source | None, int] = {source: number for number, source in enumerate(sources)}
    queue = [
        (
            *(rank := (doubts, len(segment.steps), position[segment.source])),
            id(stored),
            _Route(*rank, segment, None),
            stored,
        )
        for segment, doubts, stored in starts
    ]
    heapq.heapify(queue)
    found: dict[Stored, list[_Route]] = {stored: [] for stored in useful}
    while queue:
        doubts, length, source, _, route, stored = heapq.heappop(queue)
        if not _has_room(found[stored], doubts, source):
            continue
        found[stored].append(route)
        for segment, more, following in onward.get(stored, ()):
            if _has_room(found[following], doubts + more, source):
                rank = (
                    doubts + more,
                    length + len(segment.steps) + (_DETOUR if stored.is_subsumed else 1),
                    source,
                )
                heapq.heappush(queue, (*rank, id(following), _Route(*rank, segment, route), following))
    return found


def _has_room(routes: list[_Route], doubts: int, source: int) -> bool:
    if len(routes) >= (MOST_SHARED_SOURCES if doubts else MOST_SOURCES):
        return False
    return source not in [route.source for route in routes]


def _paths_to(hit: Hit, links: list[Link], routes: dict[Stored, list[_Route]]) -> Iterator[Path]:
    ranked = []
    for start, segment, status in links:
        is_weak = bool(status.blocked & hit.bit or status.marks & (Mark.LOCAL | Mark.IMPRECISE))
        doubted, length = segment.doubted, len(segment.steps)
        ranked += [
            (is_weak, one.doubts + doubted, one.length + length, one.source, segment, one, status)
            for one in routes[start]  # type: ignore[index]
        ]
    best: dict[int, list[tuple[_Route, Status]]] = {}
    ranks: dict[int, tuple[bool, int, int]] = {}
    ranked.sort(key=itemgetter(0, 1, 2, 3))
    for is_weak, doubts, length, source, segment, before, status in ranked:
        if source not in ranks and len(ranks) >= (MOST_SHARED_SOURCES if doubts else MOST_SOURCES):
            break
        if ranks.setdefault(source, rank := (is_weak, doubts, length)) == rank:
            best.setdefault(source, []).append((_Route(doubts, length, source, segment, before), status))
    for equals in best.values():
        route, status = (
            min(equals, key=lambda one: (step_order(one[0].steps()), astuple(one[1])))
            if len(equals) > 1
            else equals[0]
        )
        segments = route.segments()
        assert segments[0].source
        yield Path(segments[0].source, route.steps(), hit, status, sum(one.calls for one in segments))
