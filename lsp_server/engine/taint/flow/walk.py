"""Walks a function's blocks until its loops settle, following only the branches that can be taken."""

from msgspec import Struct

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.taint.flow import entries, guards, instructions
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import State
from lsp_server.engine.taint.flow.results import Outputs
from lsp_server.engine.taint.flow.taint import Check, all_checks, identified, renamed, stepped
from lsp_server.engine.taint.flow.values import (
    NONE,
    NOTHING,
    NULL,
    UNKNOWN,
    Value,
    join,
    may_be,
    narrowed,
    only_constant,
    widened,
    with_taints,
)

MAX_ROUNDS = 24


class OutOfSteps(Exception):
    pass


class Arrival(Struct, gc=False):
    state: State
    values: list[Value]
    """For the block's phis; at an exit, the one that is returned."""


class Walk:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._blocks = frame.body.blocks
        self._start = frame.state
        self._leaving: dict[int, dict[int, Arrival]] = {}
        self._entered: dict[int, Arrival] = {}
        """At the head of each loop, what has arrived in all rounds so far."""
        self._outputs: dict[int, Outputs] = {}
        self._exits: dict[int, Arrival] = {}
        self._has_loops = False
        """Only then can a block's outputs be withdrawn, and need a record of their own."""
        self.steps = 0

    def run(self) -> None:
        closing: dict[int, list[int]] = {}
        for number, block in enumerate(self._blocks):
            if block.predecessors and (last := max(block.predecessors)) >= number:
                closing.setdefault(last, []).insert(0, number)
        heads = {head for group in closing.values() for head in group}
        rounds: dict[int, int] = {}
        number, self._has_loops = 0, bool(heads)
        while number < len(self._blocks):
            arrival = self._arrival(number)
            if arrival and number in heads:
                self._entered[number] = arrival
            self._visit(number, arrival)
            if number not in closing:
                number += 1
                continue
            unsettled = (
                head
                for head in closing[number]
                if self._has_grown(head) or (head not in rounds and self._checks_of_every_round(head))
            )
            again = next(unsettled, None)
            if again is None:
                number += 1
                continue
            rounds[again] = rounds.get(again, 0) + 1
            if rounds[again] > MAX_ROUNDS:
                raise OutOfSteps
            number = again

    def outputs(self) -> Outputs:
        """Those of each block's last visit."""
        outputs = Outputs()
        for number in sorted(self._outputs):
            outputs.add(self._outputs[number])
        return outputs

    def exit(self) -> Arrival | None:
        return self._joined([self._exits[number] for number in sorted(self._exits)])

    def _arrival(self, number: int) -> Arrival | None:
        if number == 0:
            return Arrival(self._start, [])
        arrivals = []
        for source in self._blocks[number].predecessors:
            if (leaving := self._leaving.get(source)) and number in leaving:
                arrivals.append(leaving[number])
        earlier = self._entered.get(number)
        if earlier is None and len(arrivals) == 1:
            return arrivals[0]
        arrival = self._joined([earlier, *arrivals] if earlier and arrivals else arrivals)
        if earlier is None or arrival is None:
            return arrival
        values = []
        for old, new in zip(earlier.values, arrival.values, strict=True):
            atoms = old.atoms if new.atoms is old.atoms else widened(new.atoms)
            values.append(new if atoms is new.atoms else Value(atoms, new.taints, new.if_true, new.if_false))
        return Arrival(arrival.state, values)

    def _joined(self, arrivals: list[Arrival]) -> Arrival | None:
        if len(arrivals) < 2:
            return arrivals[0] if arrivals else None
        state, values = arrivals[0].state, arrivals[0].values
        for other in arrivals[1:]:
            state = self._frame.merged(state, other.state)
            values = list(map(join, values, other.values))
        return Arrival(state, values)

    def _has_grown(self, head: int) -> bool:
        before, now = self._entered.get(head), self._arrival(head)
        return now is not None and (
            before is None or now.state is not before.state or now.values != before.values
        )

    def _visit(self, number: int, arrival: Arrival | None) -> None:
        if self._has_loops:
            for record in (self._leaving, self._outputs, self._exits):
                record.pop(number, None)
        if arrival is None:
            return
        frame, block = self._frame, self._blocks[number]
        self.steps += len(block.body) + len(arrival.state.things)
        if self.steps > frame.budget.steps:
            raise OutOfSteps
        frame.state = arrival.state.copy()
        if self._has_loops or not number:
            frame.outputs = self._outputs[number] = Outputs()
        values, code, effects = frame.values, frame.body.instructions, instructions.EFFECTS
        if block.phis:
            for index, value in zip(block.phis, arrival.values, strict=True):
                values[index] = value
        for index in block.body:
            instruction, state = code[index], frame.state
            frame.index, frame.allocated = index, 0
            operands = frame.operands = []
            for one in instruction.args:  # As `Frame.read`, whose call would cost more than its work.
                value = state.narrowed.get(one) or values[one]
                if value.taints and state.checks:
                    value = frame.current(value)
                operands.append(value if value.atoms else UNKNOWN)
            if instruction.op >= Op.JUMP:
                self._leave(number, instruction, operands)
            elif (result := effects[instruction.op](frame, instruction, operands)) is None:
                return
            else:
                values[index] = (
                    with_taints(result, identified(result.taints, index)) if result.taints else result
                )

    def _leave(self, number: int, instruction: ir.Instruction, operands: list[Value]) -> None:
        frame, successors = self._frame, self._blocks[number].successors
        if instruction.op is Op.RETURN:
            value = entries.on_return(frame, operands[0] if operands else NONE)
            value = (
                with_taints(value, stepped(value.taints, frame.step("returned here")))
                if value.taints
                else value
            )
            self._exits[number] = Arrival(frame.state, [self._with_checks(value)])
        elif instruction.op is Op.BRANCH:
            start = frame.state
            for truth, successor in zip((True, False), successors, strict=True):
                if may_be(operands[0], truth):
                    frame.state = start.copy()
                    self._assume(number, instruction.args[0], operands[0], truth)
                    self._go(number, successor)
        else:
            if instruction.op is Op.RAISE and operands and not instruction.name:
                frame.may_raise(frame.derived(frame.deep_taints(operands[0]), "raised here"))
            for successor in successors:
                self._go(number, successor)

    def _assume(self, number: int, index: int, condition: Value, truth: bool) -> None:
        frame = self._frame
        frame.establish(condition.if_true if truth else condition.if_false)
        if not truth and condition.taints:
            frame.establish(guards.emptiness(frame, condition.taints, frame.library.everything))
        known = {index: narrowed(condition, truth)}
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
            frame.establish(self._checks_of_every_round(number))
        frame.state.narrowed = frame.state.narrowed | known

    def _checks_of_every_round(self, head: int) -> list[Check]:
        """A loop that checks each element, and leaves at the first bad one, has checked the whole."""
        rounds = [
            arrival
            for source in self._blocks[head].predecessors
            if source >= head and (arrival := self._leaving.get(source, {}).get(head))
        ]
        joined = self._joined(rounds) if all(arrival.state.checks for arrival in rounds) else None
        return guards.of_every_element(joined.state.checks.values()) if joined else []

    def _go(self, number: int, successor: int) -> None:
        frame, block = self._frame, self._blocks[successor]
        values = []
        if block.phis:
            position = block.predecessors.index(number)
            for phi in block.phis:
                value = frame.read(frame.body.instructions[phi].args[position])
                values.append(
                    with_taints(value, renamed(value.taints, phi))
                    if value.taints
                    else self._with_checks(value)
                )
        self._leaving.setdefault(number, {})[successor] = Arrival(frame.state, values)

    def _with_checks(self, value: Value) -> Value:
        """A flag that is set, or returned, behind a guard stands for that guard."""
        checks = self._frame.state.checks
        if not checks or value is NOTHING:
            return value
        if_true, if_false = (
            tuple(all_checks(checks, own).values()) for own in (value.if_true, value.if_false)
        )
        return Value(value.atoms, value.taints, if_true, if_false)
