"""Runs a function's instructions to a fixed point, following only the branches that can be taken."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.forward import ForwardAnalysis
from lsp_server.engine.taint.dispatch import instructions
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.checks import Check, all_checks
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import MAX_NARROWED, State
from lsp_server.engine.taint.domain.results import Need, Outputs
from lsp_server.engine.taint.domain.taint import renamed, stepped
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NONE,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Value,
    join,
    may_be,
    narrowed,
    only_constant,
    widened,
    with_taints,
)
from lsp_server.engine.taint.library import entries
from lsp_server.engine.taint.python import collectors, establishing

MAX_ROUNDS = 12
"""After so many, each variable of a loop is taken to hold the data of all."""
_ROUNDS_AFTER_WIDENING = 3
_MIXED = Assumption.LIMIT.that("any variable of this loop may get the data of any other")


class Edge(Struct, gc=False):
    state: State
    values: list[Value]
    """For the phis of the block that it leads to; at an exit, the one that is returned."""
    phis: tuple[int, ...] = ()


class Interpreter(ForwardAnalysis[Edge]):
    def __init__(self, frame: Frame) -> None:
        super().__init__(frame.body)
        self._frame = frame
        self._outputs: dict[int, Outputs] = {}
        self._exits: dict[int, Edge] = {}
        self._checks_of_every_round: dict[int, dict[int | None, list[Check]]] = {}
        """A loop that checks each element has checked the whole, if it leaves at the first bad one (under
        None) or if the list to which it adds the bad ones is empty."""
        self._additions = collectors.additions(frame)

    def outputs(self) -> Outputs:
        """Those of each block's last visit."""
        outputs = Outputs()
        for number in sorted(self._outputs):
            outputs.add(self._outputs[number])
        return outputs

    def exit(self) -> Edge | None:
        end = None
        for number in sorted(self._exits):
            end = self.join(end, self._exits[number]) if end else self._exits[number]
        return end

    def join(self, first: Edge, second: Edge) -> Edge:
        state = first.state if first.state is second.state else self._frame.merged(first.state, second.state)
        if not first.values:
            return Edge(state, first.values)
        joined = map(join, first.values, second.values)
        return Edge(state, list(map(self._frame.bounded, joined, first.phis)), first.phis)

    def widen(self, head: int, before: Edge, after: Edge, repeats: int) -> Edge | None:
        joined = self.join(before, after)
        joined.values = list(map(_widened, before.values, joined.values))
        lifted = _of_every_element(after.state)
        is_stable = joined.state is before.state and joined.values == before.values
        if lifted != self._checks_of_every_round.get(head, {}):
            self._checks_of_every_round[head], is_stable = lifted, False
        if is_stable or repeats >= MAX_ROUNDS + _ROUNDS_AFTER_WIDENING:
            return None
        if repeats >= MAX_ROUNDS:
            self._mix(before.state, joined)
        return joined

    def _mix(self, before: State, edge: Edge) -> None:
        """Gives each variable of the loop, and each object that is still changing, the data of all."""
        frame = self._frame
        frame.gap = "a loop does not reach a fixed point, so its variables are not told apart"
        frame.state = edge.state = edge.state.copy()
        now = edge.state.objects
        changing = tuple([Ref(address) for address in now if now[address] is not before.objects.get(address)])
        taints = renamed(frame.all_taints([*edge.values, Value(changing)]), None)
        data = Value((ANYTHING,), stepped(taints, frame.step("in this loop", _MIXED)))
        edge.values = [join(value, data) for value in edge.values]
        for ref in changing:
            obj = frame.deref(ref)
            frame.put(ref, replace(obj, fields={key: join(old, data) for key, old in obj.fields.items()}))

    def skip(self, block: int) -> None:
        self._outputs.pop(block, None)
        self._exits.pop(block, None)

    def transfer(self, block: int, state: Edge) -> Iterable[tuple[int, Edge]]:
        frame, own = self._frame, self.body.blocks[block]
        frame.state = state.state.copy()
        frame.outputs = self._outputs[block] = Outputs()
        if self._exits:
            self._exits.pop(block, None)
        for index, value in zip(own.phis, state.values, strict=True) if own.phis else ():
            frame.values[index] = value
        if not instructions.run(frame, own.body[:-1]):
            return ()
        if self._additions and (
            filled := [self._additions[one] for one in own.body if one in self._additions]
        ):
            frame.state.if_empty = frame.state.if_empty | dict.fromkeys(filled)
        frame.index, frame.allocated = own.body[-1], 0
        return self._leave(block, self.body.instructions[own.body[-1]])

    def _leave(self, number: int, instruction: ir.Instruction) -> list[tuple[int, Edge]]:
        frame, successors, op = self._frame, self.body.blocks[number].successors, instruction.op
        if not instruction.args and op is not Op.RETURN:
            return [self._edge(number, successor) for successor in successors]
        operand = frame.read(instruction.args[0]) if instruction.args else NONE
        operand = operand if operand.atoms else UNKNOWN
        frame.operands = [operand]
        if op is Op.RETURN:
            value = entries.on_return(frame, operand)
            if value.taints:
                value = with_taints(value, stepped(value.taints, frame.step("returned here")))
            if instruction.args and (besides := frame.state.if_empty.get(instruction.args[0])):
                value = Value(value.atoms, value.taints, value.if_true, (*value.if_false, *besides.values()))
            self._exits[number] = Edge(frame.state, [self._with_checks(value)], (-1,))
            return []
        if op is not Op.BRANCH:
            if not instruction.name:
                frame.may_raise(frame.derived(frame.deep_taints(operand), "raised here"))
            return [self._edge(number, successor) for successor in successors]
        if operand.taints:
            frame.need(operand, Need.LITERAL)
        start, edges = frame.state, []
        for truth, successor in zip((True, False), successors, strict=True):
            if may_be(operand, truth):
                frame.state = start.copy()
                self._assume(number, instruction.args[0], operand, truth)
                edges.append(self._edge(number, successor))
        return edges

    def _assume(self, number: int, index: int, condition: Value, truth: bool) -> None:
        frame = self._frame
        frame.establish(condition.if_true if truth else condition.if_false)
        if not truth and condition.taints:
            frame.establish(establishing.emptiness(frame, condition.taints, frame.library.everything))
        known = {index: narrowed(condition, truth)} if len(frame.users[index]) > 1 else {}
        test = frame.body.instructions[index]
        if (
            test.op is Op.COMPARE
            and test.name in ("is", "is not")
            and only_constant(frame.values[test.args[1]]) == NULL
        ):
            tested = frame.read(test.args[0])
            others = tuple(atom for atom in tested.atoms if atom != NULL)
            is_none = truth == (test.name == "is")
            known[test.args[0]] = (
                NONE
                if is_none
                else Value(others or UNKNOWN.atoms, tested.taints, tested.if_true, tested.if_false)
            )
        elif test.op is Op.HAS_NEXT and not truth:
            for made, checks in self._checks_of_every_round.get(number, {}).items():
                if made is None:
                    frame.establish(checks)
                elif (besides := frame.state.if_empty.get(made, {})) is not None:
                    frame.state.if_empty = frame.state.if_empty | {made: all_checks(besides, checks)}
        if frame.state.if_empty:
            empty = collectors.tested_for_emptiness(frame.body.instructions, index, truth)
            besides = None if empty is None else frame.state.if_empty.get(empty)
            frame.establish(list(besides.values()) if besides else ())
        if known:
            known = frame.state.narrowed | known
            frame.state.narrowed = (
                known if len(known) <= MAX_NARROWED else dict(list(known.items())[-MAX_NARROWED:])
            )

    def _edge(self, number: int, successor: int) -> tuple[int, Edge]:
        frame, values = self._frame, []
        if phis := self.body.blocks[successor].phis:
            for phi, operand in zip(phis, self.phi_operands(number, successor), strict=True):
                value = frame.read(operand)
                values.append(
                    with_taints(value, renamed(value.taints, phi))
                    if value.taints
                    else self._with_checks(value)
                )
        return successor, Edge(frame.state, values, phis)

    def _with_checks(self, value: Value) -> Value:
        """A flag that is set, or returned, behind a guard stands for that guard."""
        checks = self._frame.state.checks
        if not checks or value is NOTHING:
            return value
        if_true, if_false = (
            tuple((all_checks(checks, own) if own else checks).values())
            for own in (value.if_true, value.if_false)
        )
        return Value(value.atoms, value.taints, if_true, if_false)


def _widened(old: Value, new: Value) -> Value:
    atoms = old.atoms if new.atoms is old.atoms else widened(new.atoms)
    return new if atoms is new.atoms else Value(atoms, new.taints, new.if_true, new.if_false)


def _of_every_element(state: State) -> dict[int | None, list[Check]]:
    held: dict[int | None, Iterable[Check]] = {None: state.checks.values()}
    held |= {made: besides.values() for made, besides in state.if_empty.items() if besides}
    return {
        made: lifted for made, checks in held.items() if (lifted := establishing.of_every_element(checks))
    }
