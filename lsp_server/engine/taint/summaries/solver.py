"""Solves one function for one context. Each answer depends on the code alone, not on who asks or when."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.contracts.errors import Cancelled
from lsp_server.engine import ir
from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, function, signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.dispatch import calls
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import WORK_PER_INSTRUCTION, Frame, OverBudget
from lsp_server.engine.taint.domain.heap import HOLDS_DATA, Definition, HeapObject, InitialValue
from lsp_server.engine.taint.domain.results import (
    Context,
    Exports,
    Flow,
    Key,
    Need,
    Outputs,
    Solution,
    Summary,
)
from lsp_server.engine.taint.domain.slots import Slot
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Source
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Value
from lsp_server.engine.taint.library import members
from lsp_server.engine.taint.python import attributes, generators
from lsp_server.engine.taint.storage import forms
from lsp_server.engine.taint.summaries import deferred_calls, initial_values, invocation, roots
from lsp_server.engine.taint.summaries.call_site import CallSite
from lsp_server.engine.taint.summaries.exporting import SummaryExporter
from lsp_server.engine.taint.summaries.interpreter import Edge, Interpreter

_EXACT_ROUNDS = 1
MAX_ROUNDS = 5
"""Of the functions that call each other in a cycle."""

_BOTTOM: Final = Summary(UNKNOWN)
"""Where the rounds start: a call that returns no data, and has no effect."""
_IN_MY_CYCLE: Final = "in the cycle of the function that asks"
_IN_A_CYCLE: Final = "in a cycle"
_NO_BODY = ir.Function("", "module", None, [], [ir.Instruction(Op.UNKNOWN)], [])


class Round(Struct, frozen=True, gc=False, cache_hash=True):
    """Of the iteration over a strongly connected component."""

    component: tuple[Unit, ...]
    """In postorder, so that only the calls that close a cycle go to a later one."""
    number: int

    @property
    def previous(self) -> "Round":
        return Round(self.component, self.number - 1)

    def seen_by(self, caller: Unit, callee: Unit) -> "Round":
        """The round whose summary of the callee the caller uses in this one."""
        order = self.component
        return self if order.index(callee) < order.index(caller) else self.previous


def solution(program: Program, key: Key) -> Solution:
    """For the search, which no function is in a cycle with."""
    found = _final_solution(program, key)
    assert found is not None
    return found


def _final_solution(program: Program, key: Key) -> Solution | None:
    """None only for a caller that is in a cycle with it."""
    first = _first_solution(program, key)
    if first is None or not first.recursive_callees:
        return first
    return _iterated(program, key, Round(_component(program, key), MAX_ROUNDS))


@remembered(persistent=True)
def _first_solution(program: Program, key: Key) -> Solution | None:
    """Final, unless the function turns out to be in a cycle."""
    return _solve(program, key, None)


@remembered(on_cycle=_IN_MY_CYCLE, persistent=True)
def _summary(program: Program, key: Key) -> Summary | str | None:
    """A query of its own, so that an edit which leaves it as it is solves no caller again."""
    first = _first_solution(program, key)
    return _IN_A_CYCLE if first is None else first.summary


@remembered(persistent=True)
def _final_summary(program: Program, key: Key) -> Summary | None:
    final = _final_solution(program, key)
    return final.summary if final else None


@remembered(on_cycle=())
def _component(program: Program, key: Key) -> tuple[Unit, ...]:
    members = [key]
    seen = set(members)
    callees: dict[Unit, set[Unit]] = defaultdict(set)
    for member in members:
        first = _first_solution(program, member)
        found = first.recursive_callees if first else ()
        callees[member.unit].update(callee.unit for callee in found)
        members += [callee for callee in found if callee not in seen]
        seen.update(found)
    return _postorder(callees)


def _postorder(callees: dict[Unit, set[Unit]]) -> tuple[Unit, ...]:
    order: list[Unit] = []
    unseen = set(callees)

    def visit(units: Iterable[Unit]) -> None:
        for unit in sorted(units):
            if unit in unseen:
                unseen.remove(unit)
                visit(callees[unit])
                order.append(unit)

    visit(callees)
    return tuple(order)


@remembered(persistent=True)
def _iterated(program: Program, key: Key, round_: Round) -> Solution | None:
    if round_.number == 0:
        return _solve(program, key, round_)
    before = _iterated(program, key, round_.previous)
    if before and before.gap:
        # It has reached a limit already, so it is widened in the last round and not solved in each.
        return _solve(program, key, round_, is_coarse=True) if round_.number == MAX_ROUNDS else before
    if before and not any(
        _has_changed(program, callee, round_.seen_by(key.unit, callee.unit))
        or _is_widened(program, key.unit, callee, round_)
        for callee in before.recursive_callees
    ):
        return before
    return _solve(program, key, round_)


def _is_widened(program: Program, caller: Unit, callee: Key, round_: Round) -> bool:
    """In the last round, so is a call that closes a cycle in which a summary is still changing."""
    if round_.number != MAX_ROUNDS:
        return False
    seen = round_.seen_by(caller, callee.unit)
    return seen is not round_ and not _is_settled(program, callee, seen)


@remembered(on_cycle=False)
def _is_settled(program: Program, key: Key, round_: Round) -> bool:
    members, seen = [key], {key}
    for member in members:
        now = _iterated(program, member, round_)
        if (now and now.gap) or _has_changed(program, member, round_):
            return False
        members += [callee for callee in (now.recursive_callees if now else ()) if callee not in seen]
        seen.update(now.recursive_callees if now else ())
    return True


def _has_changed(program: Program, key: Key, round_: Round) -> bool:
    now = _iterated(program, key, round_)
    before = _iterated(program, key, round_.previous) if round_.number else Solution(_BOTTOM)
    return now is not before and (now and now.summary) != (before and before.summary)


@remembered(persistent=True)
def _initial_value(program: Program, definition: Definition) -> InitialValue | None:
    if (body := function(program, definition.owner)) is None:
        return InitialValue(NOTHING)
    frame = _Frame(program, definition.owner, body, Context(caller="framework"), None)
    frame.follows_calls = definition.follows_calls
    try:
        return initial_values.evaluate(frame, definition.key)
    except Cancelled:
        raise
    except OverBudget:
        return InitialValue(Value(UNKNOWN.atoms, HOLDS_DATA))
    except Exception:
        # Solving the body itself meets the same fault, and reports it.
        if program.strict:
            raise
        return InitialValue(Value(UNKNOWN.atoms, HOLDS_DATA))


class _Frame(Frame):
    def __init__(
        self, program: Program, unit: Unit, body: ir.Function, context: Context, round_: Round | None
    ) -> None:
        super().__init__(program, unit, body, context)
        self.round = round_
        self.recursive_callees: dict[Key, None] = {}
        self.follows_calls = True

    def call(self, callee: Value, arguments: Arguments, doubt: str = "") -> Value | None:
        return calls.call(self, callee, arguments, doubt)

    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        return calls.call_method(self, receiver, name, arguments)

    def invoke(
        self, unit: Unit, arguments: Arguments, closure: HeapObject | None = None, doubt: str = ""
    ) -> Value | None:
        if not self.follows_calls:
            return Value(UNKNOWN.atoms, HOLDS_DATA)
        return invocation.invoke(self, unit, arguments, closure, doubt)

    def call_any_of(self, owner: Unit, methods: Sequence[Unit], arguments: Arguments, doubt: str) -> None:
        deferred_calls.call(self, owner, methods, arguments, doubt)

    def call_as_framework(self, unit: Unit) -> Value | None:
        head = signature(self.program, unit)
        if head is None or not self.follows_calls:
            return UNKNOWN
        return invocation.apply(
            CallSite(self, unit, head, [UNKNOWN] * len(head.parameters), None), "framework"
        )

    def load(self, base: Value, name: str) -> Value:
        return attributes.load(self, base, name)

    def load_from_library(self, name: str, owner: Value | None) -> Value:
        return members.load(self, name, owner)

    def initial_value(self, definition: Definition) -> InitialValue | None:
        found = _initial_value(self.program, definition)
        self.gap = self.gap or (found.gap if found else "")
        return found

    def is_in_cycle_with(self, callee: Unit) -> bool:
        return callee == self.unit or bool(self.round and callee in self.round.component)

    def summary_of(self, callee: Key) -> Summary | None:
        if self.round and callee.unit in self.round.component:
            return self._provisional(callee, self.round)
        summary = _summary(self.program, callee)
        if not isinstance(summary, str):
            return summary
        if summary == _IN_A_CYCLE:
            return _final_summary(self.program, callee)
        if self.round:
            return None
        self.recursive_callees[callee] = None
        return _BOTTOM

    def _provisional(self, callee: Key, round_: Round) -> Summary | None:
        self.recursive_callees[callee] = None
        seen = round_.seen_by(self.unit, callee.unit)
        if seen.number < 0:
            return _BOTTOM
        if _is_widened(self.program, self.unit, callee, round_):
            self.widened_callees.add(callee)
            self.gap = (
                "its recursion reaches no fixed point, so those calls may return all that they are given"
            )
        known = _iterated(self.program, callee, seen)
        self.provisional_traces[callee] = known.traces if known else ()
        return known.summary if known else None


def _solve(program: Program, key: Key, round_: Round | None, is_coarse: bool = False) -> Solution:
    program.checkpoint()
    unit, context = key
    if (body := function(program, unit)) is None:
        return Solution(Summary(UNKNOWN))
    is_call = context.caller == "anyone" and body.kind not in ("module", "class")
    program.solved += not is_call
    frame = _Frame(program, unit, _NO_BODY if is_call else body, context, round_)
    if is_call:
        frame.work_left += WORK_PER_INSTRUCTION * len(body.instructions)
    frame.rounds_are_coarse = bool(round_ and round_.number >= _EXACT_ROUNDS)
    if is_coarse:
        frame.is_coarse = True
        frame.gap = "it handles too many objects, so those that its calls make or change are not told apart"
    interpreter = Interpreter(frame)
    failure: tuple[GapKind, str]
    try:
        if is_call:
            return _packed(frame, frame.outputs, _BOTTOM, exports=roots.call_by_anyone(frame, body))
        interpreter.run(Edge(frame.state, []))
        return _concluded(frame, interpreter)
    except OverBudget:
        return _solve(program, key, round_, True)
    except RecursionError:
        failure = ("budget", "its calls nest too deeply")
    except Cancelled:
        raise
    except Exception as error:
        # One function must not take the rest of the analysis down with it.
        if program.strict:
            raise
        failure = ("internal", f"{type(error).__name__}: {error}")
    return replace(_packed(frame, interpreter.outputs(), None), gap=failure)


def _concluded(frame: _Frame, interpreter: Interpreter) -> Solution:
    end = interpreter.exit()
    frame.state = end.state.copy() if end else frame.state
    frame.outputs, frame.index = interpreter.outputs(), len(frame.body.instructions) - 1
    frame.allocated, frame.operands = -(1 << 20), ()
    value = generators.create(frame) if frame.body.is_generator else end.values[0] if end else None
    roots.store_variables(frame)
    if frame.body.kind == "class" and frame.body.bases:
        forms.run_view(frame)
    frame.store_again()
    exports = roots.exports_of_variables(frame) if frame.context.caller == "anyone" else ()
    frame.outputs.flows += [
        (one, target)
        for taint, target in frame.outputs.flows
        for one in frame.merge_nodes.parameters_in(taint)
    ]
    if frame.is_recursive or frame.recursive_callees:
        # Recursion would ask for ever deeper parts of its arguments, in every combination.
        frame.needs = {
            slot: need for slot, need in frame.needs.items() if need & Need.ALWAYS and not slot.path
        }
    exporter = SummaryExporter(frame)
    summary = exporter.summary(value, frame.outputs.flows, frame.outputs.passes_input_on)
    return replace(_packed(frame, frame.outputs, summary, exports), traces=tuple(exporter.traces))


def _packed(
    frame: _Frame, outputs: Outputs, summary: Summary | None, exports: tuple[Exports, ...] = ()
) -> Solution:
    from_sources: list[Flow] = []
    from_slots: dict[tuple[Slot, bool], list[Flow]] = defaultdict(list)
    for flow in _best_flows((*outputs.flows, *frame.merge_nodes.flows())):
        origin = flow[0].origin
        if isinstance(origin, Source):
            from_sources.append(flow)
        else:
            from_slots[origin, bool(flow[0].status.marks & Mark.DEEP)].append(flow)
    return Solution(
        summary,
        from_sources=tuple(from_sources),
        from_slots=dict(from_slots),
        patterns=tuple(outputs.patterns),
        callees=tuple(dict.fromkeys(outputs.callees)),
        recursive_callees=tuple(frame.recursive_callees),
        exports=exports,
        calls=len(outputs.calls),
        unresolved_calls=sum(not is_resolved for is_resolved in outputs.calls.values()),
        gap=("budget", frame.gap) if frame.gap else None,
    )


def _best_flows(flows: Iterable[Flow]) -> Iterable[Flow]:
    """For each origin, status and target, the first of those that assume least."""
    best: dict[Hashable, Flow] = {}
    for flow in flows:
        taint, target = flow
        if (
            best.setdefault(key := (taint.origin, taint.status, target), flow)[0].doubted
            and not taint.doubted
        ):
            best[key] = flow
    return best.values()
