"""Works out what is certain about each value of one function, on every path through it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.forward import ForwardAnalysis
from lsp_server.engine.ir.generators import keeps_a_generator
from lsp_server.engine.refute.proofs import guards, steps
from lsp_server.engine.refute.proofs.domain import (
    ESCAPED,
    Box,
    Contents,
    Exact,
    Known,
    either,
    infirm,
)
from lsp_server.engine.refute.proofs.frame import Frame, ProgramFacts
from lsp_server.engine.resolve.symbols import Unit

_MAX_REPEATS = 16
_WIDEN_AFTER = 2
_FLAG = re.compile(
    r"debug|verbose|dev|test|trace|enable|disable|dry|platform|prod|flag|^is_|^use_|^allow", re.IGNORECASE
)
_HARMLESS = (Op.CONSTANT, Op.BIND, Op.JUMP, Op.MAY_RAISE, Op.UNDEFINED, Op.BRANCH, Op.HAS_NEXT)


class State(NamedTuple):
    boxes: dict[int, Contents]
    narrowed: dict[int, Known]
    phis: list[Known | None]
    """None for a variable that has no value yet."""


class FunctionRun(Frame, ForwardAnalysis[State]):
    def __init__(self, prover: ProgramFacts, unit: Unit, body: ir.Function, parameters: list[Known]) -> None:
        Frame.__init__(self, prover, unit, body, parameters)
        ForwardAnalysis.__init__(self, body)
        self.obstacle = ""
        if self._loses_an_assignment():
            self.obstacle = "an assignment inside a statement that can raise"
        elif keeps_a_generator(body):
            self.obstacle = "a generator that may run later"
        code = body.instructions
        self._flags = {
            one.args[0]
            for one in code
            if one.op is Op.BIND and (_FLAG.search(one.name) or code[one.args[0]].value in (True, False))
        }
        self._handled = {
            held
            for one in code
            if one.op is not Op.BIND and (one.op, one.name) != (Op.BINARY, "+")
            for held in one.args
        }
        self.run(State({}, {}, []))

    def transfer(self, block: int, state: State) -> list[tuple[int, State]]:
        own = self.body.blocks[block]
        self.boxes, self.narrowed = dict(state.boxes), self.live(state.narrowed, block)
        for index, value in zip(own.phis, state.phis, strict=True):
            self._define(index, value)
        for index in own.body:
            instruction = self.body.instructions[index]
            operands = [self.read(one) for one in instruction.args]
            self.seen[index] = [self.opened(operand) for operand in operands]
            if instruction.op >= Op.JUMP:
                return list(self._leave(block, instruction, operands))
            if instruction.op is Op.UNDEFINED:
                self._define(index, None)
            elif (value := steps.step(self, index, instruction, operands)) is None:
                break
            else:
                self._define(index, value)
        return []

    def join(self, first: State, second: State, *, widen: bool = False) -> State:
        return State(
            {
                address: both
                for address, contents in first.boxes.items()
                if address in second.boxes
                and isinstance(both := either(contents, second.boxes[address], widen=widen), Contents)
            },
            {
                index: either(value, second.narrowed[index], widen=widen)
                for index, value in first.narrowed.items()
                if index in second.narrowed
            },
            [
                either(old, new, widen=widen) if old and new else old or new
                for old, new in zip(first.phis, second.phis, strict=True)
            ],
        )

    def widen(self, head: int, before: State, after: State, repeats: int) -> State | None:
        joined = self.join(before, after, widen=repeats >= _WIDEN_AFTER)
        if joined == before:
            return None
        if repeats >= _MAX_REPEATS:
            self.obstacle = "a loop does not settle"
            return None
        return joined

    def _define(self, index: int, value: Known | None) -> None:
        self.narrowed.pop(index, None)
        is_setting = index in self._flags or self.body.kind in ("module", "class")
        self.values[index] = infirm(value) if value and is_setting else value

    def _leave(
        self, number: int, instruction: ir.Instruction, operands: list[Known]
    ) -> Iterator[tuple[int, State]]:
        successors = self.body.blocks[number].successors
        if instruction.op is not Op.BRANCH:
            self.let_escape(operands)
            for position, successor in enumerate(successors):
                # A statement may change a container before it raises.
                is_handler = instruction.op is Op.RAISE or position == 1
                boxes = self._unchangeable_boxes() if is_handler else self.boxes
                yield self._edge(number, successor, boxes, self.narrowed)
            return
        condition = operands[0]
        for truth, successor in zip((True, False), successors, strict=True):
            # `python -O` leaves assertions out.
            if instruction.name == "assert":
                yield self._edge(number, successor, self.boxes, self.narrowed)
            elif not (isinstance(condition, Exact) and condition.is_firm and bool(condition.value) != truth):
                # Other code can assign a module's variable after it was tested.
                is_shared = self.body.kind in ("module", "class")
                tested = {} if is_shared else guards.narrowed_by(self, instruction.args[0], truth)
                yield self._edge(number, successor, self.boxes, self.narrowed | tested)

    def _unchangeable_boxes(self) -> dict[int, Contents]:
        """Those that the function only names, and copies with `+`."""
        return {address: held for address, held in self.boxes.items() if address not in self._handled}

    def _edge(
        self, number: int, successor: int, boxes: dict[int, Contents], narrowed: dict[int, Known]
    ) -> tuple[int, State]:
        phis = [narrowed.get(one) or self.values.get(one) for one in self.phi_operands(number, successor)]
        boxes = dict(boxes)
        for position, value in enumerate(phis):
            if isinstance(value, Box):
                # Two names for one container are not followed.
                boxes.pop(value.address, None)
                phis[position] = ESCAPED
        return successor, State(boxes, narrowed, phis)

    def _loses_an_assignment(self) -> bool:
        """A handler sees variables as they are between statements, so not `x` in `x, (y, z) = a; x = b`."""
        code, blocks = self.body.instructions, self.body.blocks
        if not any(one.op is Op.MAY_RAISE for one in code):
            return False
        names = Counter([one.name for one in code if one.op is Op.BIND])
        names.update(one.name for one in self.body.parameters)
        protected = {
            number
            for block in blocks
            if code[block.body[-1]].op is Op.MAY_RAISE
            for number in block.successors[:1]
        }
        for number in sorted(protected):
            body = [code[index] for index in blocks[number].body]
            for position, one in enumerate(body):
                later = body[position + 1 :]
                if (
                    one.op is Op.BIND
                    and names[one.name] > 1
                    and any(other.op not in _HARMLESS for other in later)
                ):
                    is_seen = later[-1].op is Op.MAY_RAISE and not any(
                        o.op is Op.BIND and o.name == one.name for o in later
                    )
                    if not is_seen:
                        return True
        return False
