"""Conditional constant propagation over one function, and the facts that it yields."""

from collections.abc import Container, Mapping
from typing import Any

from lsp_server.contracts.grades import Basis
from lsp_server.engine.checks.folding import FOLDED, VARIES, fold
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import Code, code_of
from lsp_server.engine.resolve.exits import stops
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Const, Unit

_SHOWN = 80


class Propagation:
    """`values` has an entry for each instruction that can run, and for no other."""

    def __init__(self, code: Code, given: Mapping[int, Any], stopping: Container[int]) -> None:
        """`given` overrides what instructions yield, and nothing runs after those in `stopping`."""
        self.values: dict[int, Any] = {}
        self._code, self._given, self._stopping = code, given, stopping
        self._edges: set[tuple[int, int]] = set()
        self._changed = True
        while self._changed:
            self._changed = False
            for number, block in enumerate(code.body.blocks):
                if number == 0 or any((source, number) in self._edges for source in block.predecessors):
                    self._run(number)

    def _run(self, number: int) -> None:
        block, instructions = self._code.body.blocks[number], self._code.instructions
        for phi in block.phis:
            for source, arg in zip(block.predecessors, instructions[phi].args, strict=True):
                if (source, number) in self._edges:
                    self._meet(phi, self._given.get(phi, self.values.get(arg, VARIES)))
        for index in block.body:
            self._meet(index, self._given[index] if index in self._given else self._evaluate(index))
            if index in self._stopping:
                return
        last, successors = instructions[block.body[-1]], block.successors
        # An assertion can be switched off.
        if last.op is Op.BRANCH and not last.name and (test := self.values[last.args[0]]) is not VARIES:
            successors = (successors[0 if test else 1],)
        for successor in successors:
            self._changed |= successor <= number and (number, successor) not in self._edges
            self._edges.add((number, successor))

    def _meet(self, index: int, value: Any) -> None:
        known = self.values.setdefault(index, value)
        if known is not value and known is not VARIES and (value is VARIES or repr(known) != repr(value)):
            self.values[index], self._changed = VARIES, True

    def _evaluate(self, index: int) -> Any:
        instruction = self._code.instructions[index]
        op = instruction.op
        if op is Op.CONSTANT:
            return instruction.value
        if any(instruction.labels):
            return VARIES
        operands = [self.values[arg] for arg in instruction.args[op is Op.CALL :]]
        if any(operand is VARIES for operand in operands):
            return VARIES
        if op in FOLDED:
            return fold(op, instruction.name, operands)
        if op is Op.BUILD and (instruction.name == "tuple" or self._is_only_searched(index)):
            return tuple(operands)
        if op is Op.CALL and len(operands) == 1 and isinstance(operands[0], str | bytes | tuple):
            return len(operands[0]) if self._code.library_name(index) == "len" else VARIES
        return VARIES

    def _is_only_searched(self, index: int) -> bool:
        """As the list in `x in [1, 2]` is, which nothing can change."""
        built, following = self._code.instructions[index : index + 2]
        is_searched = (
            following.op is Op.COMPARE and following.name.endswith("in") and following.args[1] == index
        )
        return built.name != "dict" and is_searched


@remembered()
def constant_facts(program: Program, unit: Unit) -> tuple[Observation, ...]:
    """The assignments, results and conditions whose value is worked out, not written out."""
    code = code_of(program, unit)
    if code is None:
        return ()
    shared = {
        index: meaning.value
        for index, instruction in enumerate(code.instructions)
        if instruction.op in (Op.GLOBAL, Op.IMPORT, Op.ATTRIBUTE)
        and isinstance(meaning := code.meaning(index), Const)
    }
    stopping = {index for index in range(len(code.instructions)) if stops(code, index)}
    values = Propagation(code, shared, stopping).values
    local = Propagation(code, {}, stopping).values if shared else values
    facts = []
    for index, instruction in enumerate(code.instructions):
        if instruction.op not in (Op.BIND, Op.RETURN, Op.BRANCH) or index not in values:
            continue
        arg = instruction.args[0]
        is_written_out = code.instructions[arg].op in (Op.CONSTANT, Op.BUILD, Op.IMPORT) and arg >= index - 1
        if values[arg] is VARIES or is_written_out:
            continue
        shown = repr(values[arg]) if len(repr(values[arg])) <= _SHOWN else repr(values[arg])[:_SHOWN] + "…"
        message = {
            Op.BIND: f"`{instruction.name}` is always {shown} here",
            Op.RETURN: f"This always returns {shown}",
            Op.BRANCH: f"This condition is always {'true' if values[arg] else 'false'}",
        }[instruction.op]
        path = (Note(unit, index, message),)
        if local[arg] is VARIES:
            assumption = "nothing outside the workspace assigns the module variables that it is made from"
            facts.append(
                Observation(Basis.INFERRED, message, path, (assumption,), (f"whether {assumption}",))
            )
        else:
            facts.append(
                Observation(Basis.PROVEN, message, path, ("it is made from this function's own literals",))
            )
    return tuple(facts)
