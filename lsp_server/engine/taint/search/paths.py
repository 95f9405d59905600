"""Joins segments into whole paths: from each source, the best one to each sink."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from lsp_server.engine.facts import MOST_SHARED_SOURCES, MOST_SOURCES
from lsp_server.engine.taint.domain.assumptions import Assumption, kind_of_doubt
from lsp_server.engine.taint.domain.results import Hit, Store
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import Source, Step, extended
from lsp_server.engine.taint.search.moves import Move
from lsp_server.engine.taint.search.reachability import Reach, Stored
from lsp_server.engine.taint.search.segments import Segment

_DETOUR = 1000
"""The steps that a subsumed node counts as. It is needed only where it leads to what subsumes it."""
_TRUST_ORDER = ("remote", "local", "stored")
_UNCHECKED_WRITE = Assumption.UNWRITTEN_VALUE.that("an attacker can store this without the usual checks")
SHARED = Assumption.SHARED_STATE.that("it is read after another part of the program has stored it")


class Path(NamedTuple):
    source: Source
    steps: tuple[Step, ...]
    hit: Hit
    status: Status
    calls: int
    """How many calls it descends through."""


class _Prefix(Struct, gc=False, eq=False):
    """A path so far, as its last segment and the prefix before that."""

    doubts: int
    length: int
    source: int
    """Its position in `source_order`."""
    segment: Segment
    before: "_Prefix | None"

    def __lt__(self, other: "_Prefix") -> bool:
        """Breaks ties by the path itself, so that the order in which paths were found decides nothing."""
        if self.segment.steps != other.segment.steps:
            return self.segment.steps < other.segment.steps
        return self.before < other.before if self.before and other.before else bool(other.before)

    def segments(self) -> list[Segment]:
        return [*self.before.segments(), self.segment] if self.before else [self.segment]

    def steps(self) -> tuple[Step, ...]:
        if self.before is None:
            return self.segment.steps
        earlier, steps, end = self.before.steps(), self.segment.steps, self.before.segment.end
        if isinstance(end, Store) and end.is_initial:
            return extended(earlier, steps)
        if steps and not steps[0].doubt:
            return extended(earlier, (replace(steps[0], doubt=SHARED), *steps[1:]))
        return extended((*earlier[:-1], replace(earlier[-1], doubt=earlier[-1].doubt or SHARED)), steps)


def find_paths(reach: Reach) -> list[Path]:
    paths = []
    from_storage: dict[Hit, list[tuple[Stored, Move]]] = defaultdict(list)
    for start, move in reach.to_sinks:
        segment = move.segment
        assert type(segment.end) is Hit
        if start and not start.is_subsumed:
            from_storage[segment.end].append((start, move))
        elif segment.source:
            paths.append(Path(segment.source, segment.steps, segment.end, move.status, segment.calls))
    prefixes = _prefixes({start for links in from_storage.values() for start, _ in links})
    for hit, links in from_storage.items():
        paths += _paths_to(hit, links, prefixes)
    checked = reach.protected | {path.hit for path in paths if _is_validated_and_stored(path)}
    return [
        _after_checks(path) if path.source.trust == "stored" and path.hit in checked else path
        for path in paths
    ]


def _is_validated_and_stored(path: Path) -> bool:
    kinds = {kind_of_doubt(step.doubt) for step in path.steps if step.doubt}
    return kinds == {Assumption.VALIDATOR, Assumption.SHARED_STATE}


def _after_checks(path: Path) -> Path:
    """A stored value is likely to come from the writes that were found, and those check it."""
    return path._replace(steps=(replace(path.steps[0], doubt=_UNCHECKED_WRITE), *path.steps[1:]))


def source_order(source: Source) -> tuple[object, ...]:
    return _TRUST_ORDER.index(source.trust), source.unit, source.index, source.name


def _prefixes(ends: set[Stored]) -> dict[Stored, list[_Prefix]]:
    """The best prefixes to these: shortest first among those that assume least, and one for each source."""
    useful = list(ends)
    seen = set(ends)
    onward: dict[Stored, list[tuple[Segment, int, Stored]]] = defaultdict(list)
    starts: list[tuple[Segment, int, Stored]] = []
    for stored in useful:
        for start, move in stored.links:
            segment = move.segment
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
            _Prefix(*rank, segment, None),
            stored,
        )
        for segment, doubts, stored in starts
    ]
    heapq.heapify(queue)
    found: dict[Stored, list[_Prefix]] = {stored: [] for stored in useful}
    while queue:
        doubts, length, source, _, prefix, stored = heapq.heappop(queue)
        if not _has_room(found[stored], doubts, source):
            continue
        found[stored].append(prefix)
        for segment, more, following in onward.get(stored, ()):
            if _has_room(found[following], doubts + more, source):
                rank = (
                    doubts + more,
                    length + len(segment.steps) + (_DETOUR if stored.is_subsumed else 1),
                    source,
                )
                heapq.heappush(queue, (*rank, id(following), _Prefix(*rank, segment, prefix), following))
    return found


def _has_room(prefixes: list[_Prefix], doubts: int, source: int) -> bool:
    if len(prefixes) >= (MOST_SHARED_SOURCES if doubts else MOST_SOURCES):
        return False
    return source not in [prefix.source for prefix in prefixes]


def _paths_to(
    hit: Hit, links: list[tuple[Stored, Move]], prefixes: dict[Stored, list[_Prefix]]
) -> Iterator[Path]:
    ranked = []
    for start, move in links:
        segment, status = move.segment, move.status
        weakness = _weakness(status, hit)
        doubted, length = segment.doubted, len(segment.steps)
        ranked += [
            (weakness, one.doubts + doubted, one.length + length, one.source, segment, one, status)
            for one in prefixes[start]
        ]
    best: dict[int, list[tuple[_Prefix, Status]]] = {}
    ranks: dict[int, tuple[int, int, int]] = {}
    ranked.sort(key=itemgetter(0, 1, 2, 3))
    for weakness, doubts, length, source, segment, before, status in ranked:
        if source not in ranks and len(ranks) >= (MOST_SHARED_SOURCES if doubts else MOST_SOURCES):
            break
        if ranks.setdefault(source, rank := (weakness, doubts, length)) == rank:
            best.setdefault(source, []).append((_Prefix(doubts, length, source, segment, before), status))
    for equals in best.values():
        prefix, status = min(equals, key=lambda one: (one[0].steps(), astuple(one[1])) if equals[1:] else ())
        segments = prefix.segments()
        assert segments[0].source
        yield Path(segments[0].source, prefix.steps(), hit, status, sum(one.calls for one in segments))


def _weakness(status: Status, hit: Hit) -> int:
    """0 for data that can give the strongest claim."""
    if status.marks & Mark.TRUSTED:
        return 4
    if status.blocked & hit.bit or status.marks & (Mark.LOCAL | Mark.WHOLE_OBJECT | Mark.UNLIKELY):
        return 3
    return 2 if status.marks & Mark.SETTING else int(bool(status.marks & Mark.WIDENED))
