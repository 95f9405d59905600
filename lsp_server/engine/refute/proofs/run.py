"""Works out what is certain about each value of one function, on every path through it."""

import re
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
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

_MAX_VISITS = 16
_WIDEN_AFTER = 3
_FLAG = re.compile(
    r"debug|verbose|dev|test|trace|enable|disable|dry|platform|prod|flag|^is_|^use_|^allow", re.IGNORECASE
)
_HARMLESS = (Op.CONSTANT, Op.BIND, Op.JUMP, Op.MAY_RAISE, Op.UNDEFINED, Op.BRANCH, Op.HAS_NEXT)


class State(NamedTuple):
    boxes: dict[int, Contents]
    narrowed: dict[int, Known]
    phis: list[Known | None]
    """None for a variable that has no value yet."""


class FunctionRun(Frame):
    def __init__(self, prover: ProgramFacts, unit: Unit, body: ir.Function, parameters: list[Known]) -> None:
        super().__init__(prover, unit, body, parameters)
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
        self._arrivals: dict[int, State] = {0: State({}, {}, [])}
        self._widen = False
        self._walk()

    def _walk(self) -> None:
        """In full passes until one changes nothing, since a block reads values from all that dominate it."""
        for passes in range(_MAX_VISITS):
            self._widen = passes >= _WIDEN_AFTER
            before = (dict(self.values), dict(self._arrivals))
            for number in range(len(self.body.blocks)):
                if number in self._arrivals:
                    self._visit(number)
            if before == (self.values, self._arrivals):
                return
        self.obstacle = "a loop does not settle"

    def _visit(self, number: int) -> None:
        block, arrival = self.body.blocks[number], self._arrivals[number]
        self.boxes, self.narrowed = dict(arrival.boxes), dict(arrival.narrowed)
        for index, value in zip(block.phis, arrival.phis, strict=True):
            self._define(index, value)
        for index in block.body:
            instruction = self.body.instructions[index]
            operands = [self.read(one) for one in instruction.args]
            self.seen[index] = [self.opened(operand) for operand in operands]
            if instruction.op >= Op.JUMP:
                self._leave(number, instruction, operands)
            elif instruction.op is Op.UNDEFINED:
                self._define(index, None)
            elif (value := steps.step(self, index, instruction, operands)) is None:
                return
            else:
                self._define(index, value)

    def _define(self, index: int, value: Known | None) -> None:
        self.narrowed.pop(index, None)
        is_setting = index in self._flags or self.body.kind in ("module", "class")
        self.values[index] = infirm(value) if value and is_setting else value

    def _leave(self, number: int, instruction: ir.Instruction, operands: list[Known]) -> None:
        successors = self.body.blocks[number].successors
        if instruction.op is not Op.BRANCH:
            self.let_escape(operands)
            for position, successor in enumerate(successors):
                # A statement may change a container before it raises.
                is_handler = instruction.op is Op.RAISE or position == 1
                self._go(number, successor, {} if is_handler else self.boxes, self.narrowed)
            return
        condition = operands[0]
        for truth, successor in zip((True, False), successors, strict=True):
            # `python -O` leaves assertions out.
            if instruction.name == "assert":
                self._go(number, successor, self.boxes, self.narrowed)
            elif not (isinstance(condition, Exact) and condition.is_firm and bool(condition.value) != truth):
                # Other code can assign a module's variable after it was tested.
                is_shared = self.body.kind in ("module", "class")
                tested = {} if is_shared else guards.narrowed_by(self, instruction.args[0], truth)
                self._go(number, successor, self.boxes, self.narrowed | tested)

    def _go(
        self, number: int, successor: int, boxes: dict[int, Contents], narrowed: dict[int, Known]
    ) -> None:
        block = self.body.blocks[successor]
        sources = [self.body.instructions[phi].args[block.predecessors.index(number)] for phi in block.phis]
        phis = [narrowed.get(source) or self.values.get(source) for source in sources]
        boxes = dict(boxes)
        for position, value in enumerate(phis):
            if isinstance(value, Box):
                # Two names for one container are not followed.
                boxes.pop(value.address, None)
                phis[position] = ESCAPED
        known = self._arrivals.get(successor)
        if known is None:
            self._arrivals[successor] = State(boxes, dict(narrowed), phis)
            return
        widen = self._widen
        self._arrivals[successor] = State(
            {
                address: both
                for address, contents in known.boxes.items()
                if address in boxes
                and isinstance(both := either(contents, boxes[address], widen=widen), Contents)
            },
            {
                index: either(value, narrowed[index], widen=widen)
                for index, value in known.narrowed.items()
                if index in narrowed
            },
            [
                either(old, new, widen=widen) if old and new else old or new
                for old, new in zip(known.phis, phis, strict=True)
            ],
        )

    def _loses_an_assignment(self) -> bool:
        """A handler sees variables as they are between statements, so not `x` in `x, (y, z) = a; x = b`."""
        code, blocks = self.body.instructions, self.body.blocks
        if not any(one.op is Op.MAY_RAISE for one in code):
            return False
        names = [one.name for one in code if one.op is Op.BIND] + [one.name for one in self.body.parameters]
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
                    and names.count(one.name) > 1
                    and any(other.op not in _HARMLESS for other in later)
                ):
                    is_seen = later[-1].op is Op.MAY_RAISE and not any(
                        o.op is Op.BIND and o.name == one.name for o in later
                    )
                    if not is_seen:
                        return True
        return False
