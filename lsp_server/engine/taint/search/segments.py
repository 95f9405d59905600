"""Segments: the stretches of a path from a source or from storage, down through calls, to a sink or a store.

A summary has already carried data back out of each call to its own caller, so calls and returns are matched.
"""

import heapq
from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.results import CalleeInput, Context, Flow, Hit, Key, Solution, Store
from lsp_server.engine.taint.domain.slots import Parameter, Storage
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import (
    PASSED,
    READ,
    RECEIVED,
    Source,
    Step,
    extended,
    is_transient,
)
from lsp_server.engine.taint.summaries.solver import solution

FlowFilter = Callable[[Key, Flow], bool]
"""Says whether a flow of that function may be followed."""
VAGUE = Mark.LOCAL | Mark.WHOLE_OBJECT
_UNCHANGED = Status()


class Segment(Struct, frozen=True, gc=False):
    source: Source | None
    """None where it starts at a slot."""
    status: Status
    steps: tuple[Step, ...]
    doubted: bool
    calls: int
    """How many calls it descends through."""
    end: Hit | Store


def from_sources(program: Program, key: Key, keeps: FlowFilter | None = None) -> tuple[Segment, ...]:
    flows = _solution(program, key).from_sources
    segments = _continued(program, key, flows, keeps)
    return tuple(
        _with_steps(one, tuple([step for step in _expanded(program, one.steps) if step.note != READ]))
        for one in segments
        if can_harm(one.status, one.end, one.doubted)
    )


def from_storage(
    program: Program, key: Key, place: Storage, is_deep: bool, keeps: FlowFilter | None = None
) -> tuple[Segment, ...]:
    segments = _continued(program, key, _solution(program, key).from_slots.get((place, is_deep), ()), keeps)
    return tuple(_with_steps(one, _from_the_read(_expanded(program, one.steps))) for one in segments)


def can_harm(status: Status, end: Hit | Store, doubted: bool) -> bool:
    """Whether data in this state counts there."""
    marks = status.marks
    if isinstance(end, Hit):
        # A stored value counts only where escaping is switched off, or where it has been put into markup.
        is_inert = marks & Mark.STORED and not (end.is_unescaped or marks & Mark.IN_MARKUP)
        return not ((status.safe | status.encoded) & end.bit or is_inert)
    if is_transient(end.place):
        return True
    # Stored values are everywhere, and so is whatever vague data may have touched.
    is_vague = marks & VAGUE and (doubted or (end.place.of_instances and not end.is_initial))
    return not (marks & Mark.STORED or is_vague)


def _solution(program: Program, key: Key) -> Solution:
    found = solution(program, key)
    assert found is not None
    return found


def _continued(program: Program, key: Key, flows: Iterable[Flow], keeps: FlowFilter | None) -> list[Segment]:
    """The best for each origin, end and status."""
    best: dict[Hashable, Segment] = {}
    for flow in flows:
        taint, target = flow
        if keeps and not keeps(key, flow):
            continue
        source = taint.origin if type(taint.origin) is Source else None
        first = _UNCHANGED.then(taint.status, program.library) if source is None else taint.status
        assert first is not None
        if not isinstance(target, CalleeInput):
            _keep_better(best, Segment(source, first, taint.trace, taint.doubted, 0, target))
            continue
        for rest in _descend(program, target, keeps) if keeps else _below(program, target):
            if (status := first.then(rest.status, program.library)) and _may_harm(status, rest.end):
                steps, doubted = extended(taint.trace, rest.steps), taint.doubted or rest.doubted
                _keep_better(best, Segment(source, status, steps, doubted, rest.calls + 1, rest.end))
    return list(best.values())


def _keep_better(best: dict[Hashable, Segment], segment: Segment) -> None:
    rival = best.setdefault(key := (segment.source, segment.end, segment.status), segment)
    if (segment.doubted, len(segment.steps)) < (rival.doubted, len(rival.steps)):
        best[key] = segment


def _may_harm(status: Status, end: Hit | Store) -> bool:
    return not (isinstance(end, Hit) and (status.safe | status.encoded) & end.bit)


@remembered(on_cycle=())
def _below(program: Program, start: CalleeInput) -> tuple[Segment, ...]:
    return _descend(program, start, None)


def _descend(program: Program, start: CalleeInput, keeps: FlowFilter | None) -> tuple[Segment, ...]:
    """Shortest first, among those that assume least."""
    library: Library = program.library
    queue: list[tuple[bool, int, int, CalleeInput, Status, tuple[Step, ...], int]] = [
        (False, 0, 0, start, _UNCHANGED, (), 0)
    ]
    seen: set[tuple[CalleeInput, Status]] = set()
    best: dict[Hashable, Segment] = {}
    pushed = 0
    while queue:
        doubted, _, _, entered, before, steps, calls = heapq.heappop(queue)
        if (entered, before) in seen:
            continue
        seen.add((entered, before))
        for flow in _flows_from(_solution(program, entered.callee), entered):
            taint, target = flow
            status = before.then(taint.status, library)
            if status is None or (keeps and not keeps(entered.callee, flow)):
                continue
            longer, is_doubted = extended(steps, taint.trace), doubted or taint.doubted
            if isinstance(target, CalleeInput):
                pushed += 1
                heapq.heappush(queue, (is_doubted, len(longer), pushed, target, status, longer, calls + 1))
            elif _may_harm(status, target):
                _keep_better(best, Segment(None, status, longer, is_doubted, calls, target))
    return tuple(best.values())


def _flows_from(callee: Solution, entered: CalleeInput) -> Iterable[Flow]:
    slot = entered.slot
    if entered.extent != "below":
        return callee.from_slots.get((slot, entered.extent == "deep"), ())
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
    return _expanded(program, _solution(program, Key(unit, context)).traces[number])


def _from_the_read(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The data comes out of storage where it is read, however far the object that holds it was handed on."""
    start = 0
    for position, step in enumerate(steps):
        if step.note == READ:
            start = position
        elif step.doubt or not step.note.startswith((PASSED, RECEIVED)):
            break
    return (*steps[start : start + 1], *[step for step in steps[start + 1 :] if step.note != READ])


def _with_steps(segment: Segment, steps: tuple[Step, ...]) -> Segment:
    return Segment(segment.source, segment.status, steps, segment.doubted, segment.calls, segment.end)
