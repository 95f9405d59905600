"""The values that a proved text is made of, for the refutation to name."""

from collections.abc import Iterable, Iterator
from functools import partial

from lsp_server.engine.facts import SafeValue
from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs.calls import Calls
from lsp_server.engine.refute.proofs.domain import (
    Contents,
    Hole,
    Integer,
    Known,
    Made,
    Mapping,
    OwnPath,
    Sequence,
    Symbol,
    Text,
    Unknown,
    any_element,
    options_of,
)
from lsp_server.engine.refute.proofs.run import FunctionRun
from lsp_server.engine.resolve.program import Program, places_of, span_in

_HOLES = {
    Hole.DIGITS: "an integer",
    Hole.INTEGER: "an integer",
    Hole.DIGIT_STRING: "a string of digits",
    Hole.WORD: "a word of letters, digits, `_` and `-`",
    Hole.HTML_ESCAPED: "text that is escaped for HTML",
    Hole.TRANSLATION: "the translation of a literal",
}

Operand = tuple[int, int]
"""An instruction, and a position among its operands."""


class Parts:
    def __init__(self, program: Program, run: FunctionRun, calls: Calls) -> None:
        self._run, self._code, self._calls = run, run.body.instructions, calls
        self._span_of = partial(span_in, places_of(program, run.unit.path), run.unit)
        self._names = {one.args[0]: one.name for one in reversed(self._code) if one.op is Op.BIND}
        self._names |= {index: one.name for index, one in enumerate(run.body.parameters)}

    def of(self, operands: Iterable[Operand]) -> list[SafeValue]:
        """The variables and calls in these operands, or the operands themselves if they hold none."""
        reached = [operand for operand in operands if operand[0] in self._run.seen]
        visited: set[int] = set()
        leaves = [leaf for operand in reached for leaf in self._leaves(operand, visited)]
        return [self._described(operand) for operand in leaves or reached]

    def _leaves(self, operand: Operand, visited: set[int]) -> Iterator[Operand]:
        # A long chain of `+` is too deep to recurse on.
        pending = [operand]
        while pending:
            user, position = pending.pop()
            index = self._code[user].args[position]
            one = self._code[index]
            if index in visited:
                continue
            visited.add(index)
            value = self._run.seen[user][position]
            is_written_out = one.op is Op.BUILD and index not in self._names
            if (self._calls.builds_text(index) or is_written_out) and self._has_known_parts(index):
                pending += [(index, each) for each in reversed(range(len(one.args)))]
            elif (one.op is not Op.CONSTANT or index in self._names) and not isinstance(value, Symbol):
                yield user, position

    def _has_known_parts(self, index: int) -> bool:
        """Not where a test, or a format such as `%d`, is what made the whole safe."""
        operands = self._run.seen.get(index, [])
        held = [part for one in operands if isinstance(one, Sequence) for part in one.items]
        held += [part for one in operands if isinstance(one, Mapping) for _, part in one.entries]
        return bool(operands) and not any(isinstance(one, Unknown) for one in (*operands, *held))

    def _described(self, operand: Operand) -> SafeValue:
        user, position = operand
        index, value = self._code[user].args[position], self._run.seen[user][position]
        merged = self._code[index].args if self._code[index].op is Op.PHI else ()
        name = next(filter(None, map(self._names.get, (index, *merged))), "")
        if not name and self._code[index].op is Op.CONSTANT:
            return SafeValue(self._span_of(index), "", "a literal")
        literals = tuple(option.value for option in options_of(value))
        return SafeValue(self._span_of(index), name, _description(value), literals)


def _description(value: Known) -> str:
    match value:
        case Integer():
            return "an integer"
        case Text(patterns):
            kinds = dict.fromkeys(text for kind, text in _HOLES.items() if kind in "".join(patterns))
            is_whole = all(len(pattern) == 1 for pattern in patterns)
            return " or ".join(kinds) if kinds and is_whole else " and ".join(["made of literals", *kinds])
        case Unknown():
            return "made a plain string again before anything can output it"
        case Made():
            return value.value
        case OwnPath(_, form):
            return f"the {'text' if form == 'content' else 'path'} of the workspace's own {value.normalised}"
        case Mapping("Request", entries):
            return f"a request whose address is {_description(entries[0][1])}"
    if isinstance(value, Contents):
        element = any_element(value)
        return (
            "made of literals"
            if element is None or options_of(element)
            else "made of fixed and checked parts"
        )
    return "a constant" if len(options_of(value)) == 1 else "one of a fixed set of constants"
