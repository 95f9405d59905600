"""Finds all that input reaches: from each source, through the places of storage, to the sinks."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from msgspec import Struct

from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.program import OutOfTime, Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.results import Context, Hit, Key
from lsp_server.engine.taint.domain.slots import ANY_KEY, WILDCARDS, Storage, overlaps
from lsp_server.engine.taint.search import moves, outlines, segments
from lsp_server.engine.taint.search.demand import Demand
from lsp_server.engine.taint.search.mention_index import MentionIndex
from lsp_server.engine.taint.search.moves import Held, Move
from lsp_server.engine.taint.search.outlines import Outline, Read
from lsp_server.engine.taint.search.segments import Filter, Segment
from lsp_server.engine.taint.search.trusted_sources import declaration_for

_ANYONE = Context(caller="anyone")


class Stored(Struct, eq=False):
    """A node of the search."""

    held: Held
    links: "list[Link]"
    is_subsumed: bool = False


Link = tuple[Stored | None, Move]
"""From a node, or from a source."""


class _Onward(Struct, gc=False):
    """The segments from one read, and the moves along them. Most are as they were in the last search."""

    segments: tuple[Segment, ...]
    moves: dict[Held, list[Move]]


class _Reader(Struct, gc=False):
    key: Key
    read: Read
    onward: _Onward | None = None


@dataclass
class Reach:
    to_sinks: list[Link] = field(default_factory=list)
    protected: set[Hit] = field(default_factory=set)
    """The sinks that stored input reaches after it was sanitized."""
    patterns: list[Pattern] = field(default_factory=list)
    gaps: dict[Unit, tuple[GapKind, str]] = field(default_factory=dict)
    outlines: dict[Key, Outline] = field(default_factory=dict)
    is_out_of_time: bool = False

    @cached_property
    def renderers(self) -> dict[str, set[Unit]]:
        """For each page, the functions and pages that render it."""
        found: dict[str, set[Unit]] = {}
        for (unit, _), outline in self.outlines.items():
            for callee, _ in outline.callees:
                if not callee.name and callee.path != unit.path:
                    found.setdefault(callee.path, set()).add(unit)
        return found

    def call_counts(self) -> tuple[int, int]:
        """The calls in the functions that were summarised, and how many of them were resolved."""
        best: dict[Unit, tuple[int, int]] = {}
        for (unit, _), outline in self.outlines.items():
            if outline.calls:
                best[unit] = max((outline.calls, -outline.unresolved_calls), best.get(unit, (0, 0)))
        return sum([calls for calls, _ in best.values()]), sum(map(sum, best.values()))


class Search:
    def __init__(self, program: Program, texts: Texts) -> None:
        self.program, self._texts = program, texts
        self.mentions = MentionIndex(program)
        self.outline_of = Answers(program, outlines.outline)
        self.segments_from = Answers(program, outlines.segments_from)
        self.onward: dict[tuple[Key, Read], _Onward] = {}
        """Of the last search of the whole program."""

    def start(self, segment: Segment) -> Move:
        """A trusted source is followed too, since its claims are only set aside."""
        is_trusted = declaration_for(self.program, self._texts, segment.steps[0]) is not None
        return moves.from_source(segment, is_trusted=is_trusted)

    def run(self, only: Filter | None = None) -> Reach:
        self.mentions.refresh()
        reach = (run := _Run(self, only)).run(self.mentions.notable())
        self.onward = self.onward if only else run.onward
        return reach


class _Run:
    def __init__(self, search: Search, only: Filter | None) -> None:
        self._search, self._program, self._only = search, search.program, only
        self._reach, self._demand = Reach(), Demand(search.program, search.mentions)
        self.onward: dict[tuple[Key, Read], _Onward] = {}
        self._pending: deque[Stored] = deque()
        self._stored: dict[Storage, list[Stored]] = defaultdict(list)
        self._arrivals: dict[Held, list[Stored]] = {}
        """What a store gives rise to: the input in that place, and in the same field of related classes."""
        self._followed: dict[Storage, list[Stored]] = defaultdict(list)
        """By the owner."""
        self._readers: dict[Storage, dict[Hashable, dict[Read, list[_Reader]]]] = defaultdict(dict)
        """By the owner, and then by the first step of the path."""

    def run(self, roots: Iterable[Unit]) -> Reach:
        reporter, demand, done = self._program.reporter, self._demand, 0
        demand.ask_for(roots)
        try:
            while demand.pending or self._pending:
                if not demand.pending:
                    self._follow(self._pending.popleft())
                    continue
                if done % 32 == 0:
                    reporter.progress("Following data", done, len(demand.roots))
                self._visit(Key(demand.pending.popleft(), _ANYONE))
                done += 1
        except OutOfTime:
            self._reach.is_out_of_time = True
        finally:
            reporter.progress("Following data", len(demand.roots), len(demand.roots))
        return self._reach

    def _visit(self, root: Key) -> None:
        reach, known, outline_of = self._reach, self._reach.outlines, self._search.outline_of
        pending = [root]
        while pending:
            if (key := pending.pop()) in known:
                continue
            outline = known[key] = outline_of(key)
            pending += outline.callees
            if found := outline.from_sources:
                found = segments.from_sources(self._program, key, self._only) if self._only else found
                self._make(None, map(self._search.start, found))
            for read in outline.reads:
                self._add_reader(_Reader(key, read))
            for exports in outline.exports:
                self._demand.add_exports(key.unit, exports)
            reach.patterns += outline.patterns
            if outline.gap:
                reach.gaps[key.unit] = min(outline.gap, reach.gaps.get(key.unit, outline.gap))

    def _make(self, start: Stored | None, found: Iterable[Move]) -> None:
        for move in found:
            if move.is_harmless and type(hit := move.segment.end) is Hit:
                self._reach.protected.add(hit)
                continue
            if move.held is None:
                self._reach.to_sinks.append((start, move))
                continue
            if (nodes := self._arrivals.get(move.held)) is None:
                nodes = self._arrivals[move.held] = self._nodes_for(move.held)
            for stored in nodes:
                stored.links.append((start, move))

    def _nodes_for(self, held: Held) -> list[Stored]:
        found, place = [], held.place
        for owner in outlines.relatives(self._program, place.owner) if place.of_instances else (place.owner,):
            if owner != held.place.owner:
                held = Held(Storage(owner, True, place.path), held.status, held.doubts)
            others = self._stored[held.place]
            if other := next((other for other in others if other.held.subsumes(held)), None):
                found += [other] if held.subsumes(other.held) else []
                continue
            for other in others:
                other.is_subsumed = held.subsumes(other.held)
            found.append(new := Stored(held, []))
            others[:] = [*[other for other in others if not other.is_subsumed], new]
            self._pending.append(new)
        return found

    def _follow(self, stored: Stored) -> None:
        place = stored.held.place
        if stored.is_subsumed:
            return
        if start := segments.entered(place):
            self._continue(stored, _Reader(start.callee, (place, False)))
            return
        self._followed[owner := place.at(())].append(stored)
        by_step, step = self._readers[owner], _first_step(place)
        near = by_step.values() if step is ANY_KEY else (by_step.get(step, {}), by_step.get(ANY_KEY, {}))
        for (read, is_deep), readers in chain.from_iterable(map(dict.items, near)):
            for reader in readers if overlaps(place, read, is_deep=is_deep) else ():
                self._continue(stored, reader)
        self._demand.add_input(stored.held)

    def _add_reader(self, reader: _Reader) -> None:
        place, is_deep = reader.read
        by_step = self._readers[owner := place.at(())]
        by_step.setdefault(_first_step(place), {}).setdefault(reader.read, []).append(reader)
        for stored in self._followed.get(owner, ()):
            if not stored.is_subsumed and overlaps(stored.held.place, place, is_deep=is_deep):
                self._continue(stored, reader)

    def _continue(self, stored: Stored, reader: _Reader) -> None:
        onward = reader.onward = reader.onward or self._onward_from(reader.key, reader.read)
        if (found := onward.moves.get(held := stored.held)) is None:
            found = onward.moves[held] = moves.from_storage(
                held, reader.key.unit, reader.read[0], onward.segments, self._program.library
            )
        self._make(stored, found)

    def _onward_from(self, key: Key, read: Read) -> _Onward:
        if self._only:
            return _Onward(segments.from_storage(self._program, key, *read, self._only), {})
        found, last = self._search.segments_from((key, read)), self._search.onward.get((key, read))
        self.onward[key, read] = last if last and last.segments is found else _Onward(found, {})
        return self.onward[key, read]


def _first_step(place: Storage) -> Hashable:
    return place.path[0] if place.path and place.path[0] not in WILDCARDS else ANY_KEY
