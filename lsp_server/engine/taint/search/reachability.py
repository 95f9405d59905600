"""Finds all that input reaches: the functions worth summarising, the places of storage, and the sinks.

It starts from the functions in which input can start, and adds those that mention something which turns out
to give input. That decides only which summaries are asked for. It changes none of them.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.program import OutOfTime, Program
from lsp_server.engine.resolve.symbols import Unit, Variable
from lsp_server.engine.taint.domain.results import Context, Exports, Key, Store
from lsp_server.engine.taint.domain.slots import WILDCARDS, Storage, overlaps
from lsp_server.engine.taint.domain.status import Mark, Status, is_as_harmful
from lsp_server.engine.taint.domain.taint import is_argument, is_transient
from lsp_server.engine.taint.search import outlines, segments
from lsp_server.engine.taint.search.mention_index import MentionIndex
from lsp_server.engine.taint.search.mentions import Field, Inside
from lsp_server.engine.taint.search.outlines import Outline, Read, runs_with
from lsp_server.engine.taint.search.segments import VAGUE, Filter, Segment, can_harm, then
from lsp_server.workspace.roles import is_test_file

MAX_DOUBTS = 3
"""Data that is stored on so many assumptions counts only for those who read it there themselves."""
_ANYONE = Context(caller="anyone")
_Owner = tuple[Unit, bool]


class Stored(Struct, eq=False):
    """Input in one state, in a place of storage."""

    place: Storage
    status: Status
    doubts: int
    """The assumptions on its way here, up to `MAX_DOUBTS`. For vague data, one is as many as that."""
    links: "list[Link]"
    is_subsumed: bool = False

    @property
    def is_doubted(self) -> bool:
        return self.doubts == MAX_DOUBTS


class Link(NamedTuple):
    """A segment that input takes, and the state in which the input comes to its end."""

    start: Stored | None
    segment: Segment
    status: Status


@dataclass
class Reach:
    to_sinks: list[Link] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    gaps: dict[Unit, tuple[GapKind, str]] = field(default_factory=dict)
    outlines: dict[Key, Outline] = field(default_factory=dict)
    is_out_of_time: bool = False

    def call_counts(self) -> tuple[int, int]:
        """The calls in the functions that were summarised, and how many of them were resolved."""
        best: dict[Unit, tuple[int, int]] = {}
        for (unit, _), outline in self.outlines.items():
            if outline.calls and (counts := (outline.calls, -outline.unresolved_calls)) > best.get(
                unit, (0, 0)
            ):
                best[unit] = counts
        return sum([calls for calls, _ in best.values()]), sum(map(sum, best.values()))


class Search:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.mentions = MentionIndex(program)
        self.outline_of = Answers(program, outlines.outline)
        self.segments_from = Answers(program, outlines.segments_from)

    def run(self, only: Filter | None = None) -> Reach:
        self.mentions.refresh()
        return _Run(self, only).run(self.mentions.notable())

    def run_from(self, units: Iterable[Unit]) -> Reach:
        """From these functions, whether or not input can start in them."""
        self.mentions.refresh()
        return _Run(self, None).run(units)


class _Run:
    def __init__(self, search: Search, only: Filter | None) -> None:
        self._search, self._program, self._only = search, search.program, only
        self._reach = Reach()
        self._roots: set[Unit] = set()
        self._pending_roots: deque[Unit] = deque()
        self._pending_input: deque[Stored] = deque()
        self._stored: dict[Storage, list[Stored]] = defaultdict(list)
        self._arrivals: dict[tuple[Storage, Status, bool], list[Stored]] = {}
        """What a store gives rise to: the input in that place, and in the same field of related classes."""
        self._followed: dict[_Owner, list[Stored]] = defaultdict(list)
        self._readers: dict[_Owner, dict[Read, list[Key]]] = defaultdict(dict)
        self._asked_about: set[Hashable] = set()
        self._giving_input: dict[Hashable, set[str]] = defaultdict(set)
        """Functions, classes and variables, each with the methods that give it, or "" if any use may."""
        self._waiting: dict[Hashable, list[tuple[Unit, Exports]]] = defaultdict(list)
        """The exports that give input if this function or class does, or a place of this owner holds some."""

    def run(self, roots: Iterable[Unit]) -> Reach:
        reporter, done = self._program.reporter, 0
        self._ask_for(roots)
        try:
            while self._pending_roots or self._pending_input:
                if not self._pending_roots:
                    self._follow(self._pending_input.popleft())
                    continue
                if done % 32 == 0:
                    reporter.progress("Following data", done, len(self._roots))
                self._visit(Key(self._pending_roots.popleft(), _ANYONE))
                done += 1
        except OutOfTime:
            self._reach.is_out_of_time = True
        finally:
            reporter.progress("Following data", len(self._roots), len(self._roots))
        return self._reach

    def _ask_for(self, units: Iterable[Unit], cause: Unit | None = None) -> None:
        new = sorted(unit for unit in set(units) - self._roots if cause is None or runs_with(unit, cause))
        self._roots.update(new)
        self._pending_roots += new

    def _visit(self, root: Key) -> None:
        reach, known, outline_of = self._reach, self._reach.outlines, self._search.outline_of
        pending = [root]
        while pending:
            if (key := pending.pop()) in known:
                continue
            outline = known[key] = outline_of(key)
            pending += outline.callees
            if outline.from_sources:
                found = outline.from_sources
                for segment in segments.from_sources(self._program, key, self._only) if self._only else found:
                    self._arrive(Link(None, segment, segment.status), _doubts(segment))
            for read in outline.reads:
                self._add_reader(key, read)
            for exports in outline.exports:
                self._add_exports(key.unit, exports)
            reach.patterns += outline.patterns
            if outline.gap:
                reach.gaps[key.unit] = min(outline.gap, reach.gaps.get(key.unit, outline.gap))

    def _arrive(self, link: Link, doubts: int) -> None:
        end, status = link.segment.end, link.status
        if type(end) is not Store:
            self._reach.to_sinks.append(link)
            return
        if status.marks & Mark.WIDENED and not is_transient(end.place):
            status = status.changed(marks=Mark.WHOLE_OBJECT, unmarks=Mark.WIDENED)
        is_vague = status.marks & VAGUE or (status.marks & Mark.WIDENED and is_argument(end.place))
        is_doubted = doubts >= MAX_DOUBTS or (is_vague and (doubts or not end.is_initial))
        arrival = end.place, status, MAX_DOUBTS if is_doubted else doubts
        if (states := self._arrivals.get(arrival)) is None:
            states = self._arrivals[arrival] = self._states(*arrival)
        for stored in states:
            stored.links.append(link)

    def _states(self, place: Storage, status: Status, doubts: int) -> list[Stored]:
        found = []
        for owner in outlines.relatives(self._program, place.owner) if place.of_instances else (place.owner,):
            new = Stored(Storage(owner, place.of_instances, place.path), status, doubts, [])
            others = self._stored[new.place]
            if other := next((other for other in others if _subsumes(other, new)), None):
                found += [other] if _subsumes(new, other) else []
                continue
            for other in others:
                other.is_subsumed = _subsumes(new, other)
            others[:] = [*[other for other in others if not other.is_subsumed], new]
            found.append(new)
            self._pending_input.append(new)
        return found

    def _follow(self, stored: Stored) -> None:
        place = stored.place
        owner = place.owner, place.of_instances
        if stored.is_subsumed:
            return
        if start := segments.entered(place):
            self._continue(stored, start.callee, (place, False))
            return
        self._followed[owner].append(stored)
        for read, keys in self._readers[owner].items():
            if overlaps(place, read[0], is_deep=read[1]):
                for key in keys:
                    self._continue(stored, key, read)
        for unit, exports in self._waiting.get(owner, ()) if _is_followed_out(stored) else ():
            if any(_holds(*read, place) for read in exports.places):
                self._gives_input(unit, exports, not stored.status.marks & Mark.LOCAL)
        if _is_worth_following(stored):
            self._ask_for(self._possible_readers(place), place.owner)

    def _add_reader(self, key: Key, read: Read) -> None:
        place, is_deep = read
        owner = place.owner, place.of_instances
        self._readers[owner].setdefault(read, []).append(key)
        for stored in self._followed.get(owner, ()):
            if not stored.is_subsumed and overlaps(stored.place, place, is_deep=is_deep):
                self._continue(stored, key, read)

    def _continue(self, stored: Stored, key: Key, read: Read) -> None:
        program, before = self._program, stored.status
        if self._only:
            onward = segments.from_storage(program, key, *read, self._only)
        else:
            onward = self._search.segments_from((key, read))
        if is_whole := _is_whole(read[0], stored.place):
            before = before.changed(marks=Mark.WHOLE_OBJECT)
        for segment in onward:
            is_weak = stored.is_doubted or (is_whole and segment.doubted)
            if is_weak and not _is_read_directly(stored.place, key, segment):
                continue
            status = then(before, segment.status, program.library)
            doubted = stored.is_doubted or segment.doubted
            if stored.is_doubted and type(segment.end) is Store and not is_transient(segment.end.place):
                continue
            if status and can_harm(status, segment.end, doubted):
                self._arrive(Link(stored, segment, status), stored.doubts + _doubts(segment))

    def _possible_readers(self, place: Storage) -> set[Unit]:
        of, owner = self._search.mentions.of, place.owner
        name = place.path[0] if place.path else None
        if is_argument(place):
            return {owner}
        if is_transient(place):
            return set()
        if not place.of_instances:
            # The variables of a function are read by the closures in it.
            closures = of(Inside(owner)) if owner.name else set()
            if not isinstance(name, str):
                return set()
            variable, keys = Variable(owner, name), place.path[1:]
            fields = [Field(variable, key) for key in keys if isinstance(key, str)]
            if not keys or len(fields) < len(keys):
                return closures | of(variable)
            return closures.union(of(Field(variable)), *map(of, fields))
        methods = of(Inside(owner))
        return of(owner) | (methods if name is None or name in WILDCARDS else methods & of(name))

    def _add_exports(self, unit: Unit, exports: Exports) -> None:
        if exports.passes_input_on:
            # A wrapper that reads input: whatever it decorates may receive it.
            for decorator in outlines.enclosing_functions(self._program, unit):
                self._ask_for(self._search.mentions.of(decorator), decorator)
        owners = dict.fromkeys([(place.owner, place.of_instances) for place, _ in exports.places])
        held = [
            stored
            for owner in owners
            for stored in self._followed.get(owner, ())
            if _is_followed_out(stored) and any(_holds(*read, stored.place) for read in exports.places)
        ]
        if exports.input == "remote" or any(not stored.status.marks & Mark.LOCAL for stored in held):
            self._gives_input(unit, exports, True)
            return
        if exports.input or held:
            self._gives_input(unit, exports, False)
        for condition in (*exports.code, *owners):
            self._waiting[condition].append((unit, exports))
        for method in sorted({name for code in exports.code for name in self._giving_input.get(code, ())}):
            self._gives_input(unit, exports, True, method)

    def _gives_input(self, unit: Unit, exports: Exports, is_remote: bool, method: str = "") -> None:
        """Whatever holds a function or an instance that gives remote input gives it too.

        With `method`, it does so only to code that calls this method of what it holds.
        """
        of, pending = self._search.mentions.of, [(unit, exports, method)]
        for unit, exports, method in pending:
            variable = exports.variable and Variable(unit, exports.variable)
            for mention, own in ((variable, ""),) if variable else outlines.mentions_of(self._program, unit):
                if (asked := (mention, method, is_test_file(unit.path))) not in self._asked_about:
                    self._asked_about.add(asked)
                    self._ask_for(of(mention) & of(method) if method else of(mention), unit)
                if is_remote and (needed := method or own) not in self._giving_input[mention]:
                    self._giving_input[mention].add(needed)
                    pending += [(*holder, needed) for holder in self._waiting.get(mention, ())]


def _subsumes(one: Stored, other: Stored) -> bool:
    """What is safer than something else in the same place adds no claim, and would crowd out what does."""
    return one.doubts <= other.doubts and is_as_harmful(one.status, other.status)


def _holds(read: Storage, is_assumed: bool, place: Storage) -> bool:
    is_same_owner = (read.owner, read.of_instances) == (place.owner, place.of_instances)
    return (
        is_same_owner and overlaps(place, read, is_deep=True) and not (is_assumed and _is_whole(read, place))
    )


def _is_whole(read: Storage, place: Storage) -> bool:
    """Whether only one of the two names a field: the other is the whole object, or any of its fields."""
    if is_transient(place):
        return False
    pairs = zip(place.path, read.path, strict=False)
    is_any = any(stored in WILDCARDS and type(key) is str for stored, key in pairs)
    return is_any or str in map(type, place.path[len(read.path) :])


def _is_worth_following(stored: Stored) -> bool:
    marks = stored.status.marks
    return not (stored.is_doubted and is_transient(stored.place)) and bool(
        marks & Mark.IN_MARKUP or not marks & Mark.STORED
    )


def _is_followed_out(stored: Stored) -> bool:
    """Whether it counts in the callers of a function that reads it. Doubted data would reach most of them."""
    return not stored.is_doubted and _is_worth_following(stored)


def _is_read_directly(place: Storage, reader: Key, segment: Segment) -> bool:
    if is_transient(place):
        return place.owner == reader.unit and not is_argument(place)
    return not segment.steps or segment.steps[0].unit == reader.unit


def _doubts(segment: Segment) -> int:
    return len({step.doubt for step in segment.steps if step.doubt}) if segment.doubted else 0
