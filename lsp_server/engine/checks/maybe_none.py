"""A quick pass forwards that finds which values may be None where, without regard to paths."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_server.engine.checks.none_uses import dereferenced
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.forward import ForwardAnalysis
from lsp_server.engine.resolve.code import Code


class _Test(NamedTuple):
    value: int
    side: int
    """Which successor None takes."""
    is_exact: bool
    """Whether nothing but None takes it."""


_Values = dict[int, None]
_FEW_VALUES = 8
_MOST_VALUES = 32


class MaybeNone(ForwardAnalysis[_Values]):
    def __init__(self, code: Code, wanted: set[int], is_origin: Callable[[int], object]) -> None:
        """Follows the values in `wanted`. `is_origin` says whether an instruction itself can yield None."""
        self._code, self._blocks, self._instructions = code, code.body.blocks, code.instructions
        self._relevant = code.through_phis(wanted)
        self._origins = {index for index in sorted(self._relevant) if is_origin(index)}
        self.on_edge: dict[tuple[int, int], _Values] = {}
        self.anywhere: set[int] = set()
        """Where too many values may be None at once, they count as such everywhere, so states stay small."""
        self._at_use: set[tuple[int, int]] = set()
        if self._origins or not self._relevant.isdisjoint(code.compared_with_none):
            super().__init__(code.body)
            self.run({})

    def __bool__(self) -> bool:
        return bool(self._at_use or self.anywhere)

    def at(self, use: int, value: int) -> bool:
        """Whether an operand of this instruction may be None."""
        return (use, value) in self._at_use or value in self.anywhere

    def transfer(self, block: int, state: _Values) -> Iterator[tuple[int, _Values]]:
        own = self._blocks[block]
        maybe = dict(state) if len(state) <= _FEW_VALUES else self.live(state, block)
        for index in own.body if maybe or not self._origins.isdisjoint(own.body) else ():
            if maybe:
                maybe.pop(index, None)
                if used := [(index, arg) for arg in self._instructions[index].args if arg in maybe]:
                    self._at_use.update(used)
                    for value in dereferenced(self._code, index):
                        maybe.pop(value, None)
            if index in self._origins:
                maybe[index] = None
        if len(maybe) > _MOST_VALUES and len(maybe := self.live(maybe, block)) > _MOST_VALUES:
            self.anywhere.update(maybe)
            maybe = {}
        test = self._test(own.body[-1])
        for side, successor in enumerate(own.successors):
            edge = maybe
            if test and side != test.side:
                edge = {value: None for value in maybe if value != test.value}
            elif test and test.is_exact:
                edge = maybe | {test.value: None}
            self.on_edge[block, successor] = edge
            yield successor, self._through_phis(edge, block, successor)

    def join(self, first: _Values, second: _Values) -> _Values:
        return first | second

    def _through_phis(self, edge: _Values, source: int, target: int) -> _Values:
        phis = self._blocks[target].phis
        if not (phis and (edge or self.anywhere)):
            return edge
        maybe = dict(edge)
        for phi, operand in zip(phis, self.phi_operands(source, target), strict=True):
            if operand in edge or operand in self.anywhere:
                maybe[phi] = None
            else:
                maybe.pop(phi, None)
        return maybe

    def _test(self, branch: int) -> _Test | None:
        if self._instructions[branch].op is not Op.BRANCH:
            return None
        value = self._instructions[branch].args[0]
        test = self._instructions[value]
        if value in self._relevant:
            return _Test(value, 1, False)
        if self._code.is_comparison_with_none(test) and test.args[0] in self._relevant:
            return _Test(test.args[0], int(test.name in ("is not", "!=")), True)
        return None
