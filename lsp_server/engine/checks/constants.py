"""Conditional constant propagation over one function, and the facts that it yields."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from lsp_server.contracts.grades import Basis
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import FOLDED, VARIES, fold
from lsp_server.engine.ir.forward import ForwardAnalysis
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import Code, code_of
from lsp_server.engine.resolve.exits import stops
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Const, Unit

_SHOWN = 80
_METHODS = frozenset(
    ("lower", "upper", "strip", "lstrip", "rstrip", "startswith", "endswith", "find", "count")
)
"""Others, as in `"text".encode()` and `" ".join(...)`, are ways to write a literal, and no news."""


class Propagation(ForwardAnalysis[list[Any]]):
    """`values` has an entry for each instruction that can run, and for no other."""

    def __init__(self, code: Code, given: Mapping[int, Any], stopping: Container[int]) -> None:
        """`given` overrides what instructions yield, and nothing runs after those in `stopping`."""
        super().__init__(code.body)
        self.values: dict[int, Any] = {}
        self._code, self._given, self._stopping = code, given, stopping
        self.run([])

    def transfer(self, block: int, state: list[Any]) -> list[tuple[int, list[Any]]]:
        own, values, given = self.body.blocks[block], self.values, self._given
        for phi, value in zip(own.phis, state, strict=True):
            values[phi] = given.get(phi, value)
        for index in own.body:
            values[index] = given[index] if index in given else self._evaluate(index)
            if index in self._stopping:
                return []
        last, successors = self.body.instructions[own.body[-1]], own.successors
        # An assertion can be switched off.
        if last.op is Op.BRANCH and not last.name and (test := values[last.args[0]]) is not VARIES:
            successors = (successors[0 if test else 1],)
        return [
            (successor, [values.get(arg, VARIES) for arg in self.phi_operands(block, successor)])
            for successor in successors
        ]

    def join(self, first: list[Any], second: list[Any]) -> list[Any]:
        # Their texts tell 1 from 1.0 and True, also inside a tuple.
        return [
            one if one is other or (one == other and repr(one) == repr(other)) else VARIES
            for one, other in zip(first, second, strict=True)
        ]

    def _evaluate(self, index: int) -> Any:
        instruction = self._code.instructions[index]
        op = instruction.op
        if op is Op.CONSTANT:
            return instruction.value
        if any(instruction.labels) or (op is Op.METHOD and instruction.name not in _METHODS):
            return VARIES
        operands = [self.values[arg] for arg in instruction.args[op is Op.CALL :]]
        if any(operand is VARIES for operand in operands):
            return VARIES
        if op in FOLDED:
            return fold(op, instruction.name, operands)
        if op is Op.BUILD and (instruction.name == "tuple" or self._is_only_searched(index)):
            return tuple(operands)
        if op is Op.CALL and len(operands) == 1 and self._code.library_name(index) == "len":
            return fold(op, "len", operands)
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


def report(reporting: Reporting, observations: list[Observation]) -> Iterator[Finding]:
    for span, (best, *_) in reporting.by_place(observations).items():
        yield reporting.of_observation("constant_propagation", best, span)
