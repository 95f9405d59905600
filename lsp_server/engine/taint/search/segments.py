"""Segments: the stretches of a path from a source or from storage, down through calls, to a sink or a store.

A summary has already carried data back out of each call to its own caller, so calls and returns are matched.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.results import CalleeInput, Context, Flow, Hit, Key, Store
from lsp_server.engine.taint.domain.slots import ENTERED, Parameter, Storage
from lsp_server.engine.taint.domain.status import Mark, Status, covers, is_as_harmful
from lsp_server.engine.taint.domain.taint import (
    PASSED,
    READ,
    RECEIVED,
    Source,
    Step,
    Taint,
    extended,
    is_transient,
)
from lsp_server.engine.taint.summaries.solver import solution

VAGUE = Mark.LOCAL | Mark.WHOLE_OBJECT
_UNCHANGED = Status()
then = lru_cache(maxsize=1 << 16)(Status.then)


class Segment(Struct, frozen=True, gc=False):
    source: Source | None
    """None where it starts at a slot."""
    status: Status
    steps: tuple[Step, ...]
    doubted: bool
    calls: int
    """How many calls it descends through."""
    end: Hit | Store


class Filter:
    """Leaves some flows out of a search."""

    def __init__(self, keeps: Callable[[Key, Flow], bool]) -> None:
        self.keeps = keeps
        self.below: dict[CalleeInput, list[Segment] | None] = {}


class _Best:
    """For each source and end, the segments that no other is as harmful as, on grounds as good."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._kept: dict[tuple[Source | None, Hit | Store], list[Segment]] = defaultdict(list)

    def segments(self) -> list[Segment]:
        return [segment for rivals in self._kept.values() for segment in rivals]

    def add(self, taint: Taint, continuations: Iterable[Segment], calls: int = 0) -> None:
        source = taint.origin if type(taint.origin) is Source else None
        first = taint.status if source else then(_UNCHANGED, taint.status, self._library)
        for rest in continuations:
            status, end = first and then(first, rest.status, self._library), rest.end
            if status is None or (type(end) is Hit and (status.safe | status.encoded) & end.bit):
                continue
            doubted, length = taint.doubted or rest.doubted, len(taint.trace) + len(rest.steps)
            rivals, dominates = self._kept[source, end], is_as_harmful if source else covers
            if any(
                (one.doubted, len(one.steps)) <= (doubted, length)
                if one.status == status
                else one.doubted <= doubted and dominates(one.status, status)
                for one in rivals
            ):
                continue
            rivals[:] = [one for one in rivals if doubted > one.doubted or not dominates(status, one.status)]
            steps = extended(taint.trace, rest.steps)
            rivals.append(Segment(source, status, steps, doubted, calls + rest.calls, end))


def from_sources(program: Program, key: Key, only: Filter | None = None) -> tuple[Segment, ...]:
    flows = solution(program, key).from_sources
    segments = _continued(program, key, flows, only)
    return tuple(
        replace(one, steps=tuple([step for step in _expanded(program, one.steps) if step.note != READ]))
        for one in segments
        if can_harm(program.library, one.status, one.end, one.doubted)
    )


def from_storage(
    program: Program, key: Key, place: Storage, is_deep: bool, only: Filter | None = None
) -> tuple[Segment, ...]:
    if start := entered(place):
        segments = _in_callee(program, start, only) or []
    else:
        segments = _continued(program, key, solution(program, key).from_slots.get((place, is_deep), ()), only)
    return tuple(replace(one, steps=_from_the_read(_expanded(program, one.steps))) for one in segments)


def entered(place: Storage) -> CalleeInput | None:
    """The recursive call that this place stands for, if it does."""
    start = place.path[1] if place.path[:1] == (ENTERED,) else None
    return start if isinstance(start, CalleeInput) else None


def can_harm(library: Library, status: Status, end: Hit | Store, doubted: bool) -> bool:
    """Whether data in this state counts there."""
    marks = status.marks
    if isinstance(end, Hit):
        # A stored value counts only where escaping is switched off, or where it has been put into markup.
        is_inert = marks & Mark.STORED and not (end.is_unescaped or marks & Mark.IN_MARKUP)
        is_inert = is_inert or (marks & Mark.IN_FILE and not end.bit & _parsing(library))
        return not ((status.safe | status.encoded) & end.bit or is_inert)
    if is_transient(end.place):
        return True
    # Stored values are everywhere, and so is whatever vague data may have touched.
    is_vague = marks & VAGUE and (doubted or (end.place.of_instances and not end.is_initial))
    # Most settings come from the environment, which is the operator's.
    is_configured = marks & Mark.LOCAL and not end.place.owner.path
    return not (marks & Mark.STORED or is_vague or is_configured)


def _parsing(library: Library) -> int:
    """The templates whose sinks read a file when they are given its path."""
    return library.kinds["xxe"].bit | library.kinds["unsafe_deserialization"].bit


def _continued(program: Program, key: Key, flows: Iterable[Flow], only: Filter | None) -> list[Segment]:
    best, in_cycle = _Best(program.library), solution(program, key).recursive_callees
    for flow in flows:
        taint, target = flow
        if only and not only.keeps(key, flow):
            continue
        if not isinstance(target, CalleeInput):
            best.add(taint, [_ending_at(target)])
        elif target.callee in in_cycle or (rest := _in_callee(program, target, only)) is None:
            # Each member of a cycle would list the ends of all, so the search goes round it instead.
            best.add(taint, [_ending_at(Store(Storage(target.callee.unit, False, (ENTERED, target)), True))])
        else:
            best.add(taint, rest, calls=1)
    return best.segments()


def _ending_at(end: Hit | Store) -> Segment:
    return Segment(None, _UNCHANGED, (), False, 0, end)


def _in_callee(program: Program, start: CalleeInput, only: Filter | None) -> list[Segment] | None:
    """None only for one that is in a cycle with it."""
    if only is None:
        return _below(program, start)
    if start not in only.below:
        only.below[start] = None
        only.below[start] = _continued(program, start.callee, _flows_from(program, start), only)
    return only.below[start]


@remembered()
def _below(program: Program, start: CalleeInput) -> list[Segment] | None:
    return _continued(program, start.callee, _flows_from(program, start), None)


def _flows_from(program: Program, start: CalleeInput) -> Iterable[Flow]:
    callee, slot = solution(program, start.callee), start.slot
    if start.extent != "below":
        return callee.from_slots.get((slot, start.extent == "deep"), ())
    return [
        flow
        for (origin, _), flows in callee.from_slots.items()
        if isinstance(origin, Parameter) and origin.at(origin.path[: len(slot.path)]) == slot
        for flow in flows
    ]


def _expanded(program: Program, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """With the steps inside each callee in place of the reference to them."""
    found: list[Step] = []
    for step in steps:
        if step.context is None:
            found.append(step)
        else:
            assert isinstance(step.context, Context)
            found += _trace(program, step.unit, step.context, step.index)
    return extended(tuple(found), ())


@remembered(on_cycle=())
def _trace(program: Program, unit: Unit, context: Context, number: int) -> tuple[Step, ...]:
    return _expanded(program, solution(program, Key(unit, context)).traces[number])


def _from_the_read(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The data comes out of storage where it is read, however far the object that holds it was handed on."""
    start = 0
    for position, step in enumerate(steps):
        if step.note == READ:
            start = position
        elif step.doubt or not step.note.startswith((PASSED, RECEIVED)):
            break
    return (*steps[start : start + 1], *[step for step in steps[start + 1 :] if step.note != READ])
