"""A quick pass forwards that finds which values may be None where, without regard to paths."""

from collections.abc import Callable
from typing import NamedTuple

from lsp_server.engine.checks.none_uses import dereferenced
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.code import Code


class _Test(NamedTuple):
    value: int
    side: int
    """Which successor None takes."""
    is_exact: bool
    """Whether nothing but None takes it."""


class MaybeNone:
    def __init__(self, code: Code, wanted: set[int], is_origin: Callable[[int], object]) -> None:
        """Follows the values in `wanted`. `is_origin` says whether an instruction itself can yield None."""
        self._code, self._blocks, self._instructions = code, code.body.blocks, code.instructions
        self._relevant = code.through_phis(wanted)
        self._origins = {index for index in sorted(self._relevant) if is_origin(index)}
        self.on_edge: dict[tuple[int, int], frozenset[int]] = {}
        self._on_entry: dict[int, frozenset[int]] = {}
        if self._origins or not self._relevant.isdisjoint(code.compared_with_none):
            self._spread([self._test(block.body[-1]) for block in self._blocks])

    def __bool__(self) -> bool:
        return bool(self._on_entry)

    def at(self, use: int, value: int) -> bool:
        if not self or (number := self._code.block_of[use]) not in self._on_entry:
            return False
        if value not in self._origins and value not in self._on_entry[number]:
            return False
        body = self._blocks[number].body
        return value in self._after(set(self._on_entry[number]), body[: body.index(use)])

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

    def _spread(self, tests: list[_Test | None]) -> None:
        changed = True
        while changed:
            changed = False
            for number, block in enumerate(self._blocks):
                maybe = self._arriving(number)
                if maybe is None or self._on_entry.get(number) == frozenset(maybe):
                    continue
                self._on_entry[number] = frozenset(maybe)
                leaving, test = frozenset(self._after(maybe, block.body)), tests[number]
                for side, successor in enumerate(block.successors):
                    edge = leaving
                    if test and side != test.side:
                        edge -= {test.value}
                    elif test and test.is_exact:
                        edge |= {test.value}
                    self.on_edge[number, successor] = edge
                    changed |= successor <= number

    def _arriving(self, number: int) -> set[int] | None:
        """None where nothing leads to the block."""
        block = self._blocks[number]
        maybe: set[int] | None = None if number else set()
        for position, source in enumerate(block.predecessors):
            if (values := self.on_edge.get((source, number))) is not None:
                maybe = (maybe or set()) | values.difference(block.phis)
                maybe.update(phi for phi in block.phis if self._instructions[phi].args[position] in values)
        return maybe

    def _after(self, maybe: set[int], body: tuple[int, ...]) -> set[int]:
        for index in body:
            if maybe:
                maybe.discard(index)
                if not maybe.isdisjoint(self._instructions[index].args):
                    maybe.difference_update(dereferenced(self._code, index))
            if index in self._origins:
                maybe.add(index)
        return maybe
