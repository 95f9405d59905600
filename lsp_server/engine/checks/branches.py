"""Whether code is for production, by the names around it and the branches that lead to it."""

from collections.abc import Collection, Iterator
from functools import cached_property

from lsp_server.engine import ir
from lsp_server.engine.checks.values import Value, members
from lsp_server.engine.checks.vocabulary import Naming, has_one_of
from lsp_server.engine.ir import Op
from lsp_server.engine.models.setting_rows import deployment_words
from lsp_server.engine.resolve.code import Code
from lsp_server.redaction.names import words_of

Edge = tuple[int, int]
"""From one block to another."""

_TRUTHS = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False}
_AGREES = {"==": True, "is": True, "in": True, "!=": False, "is not": False, "not in": False}


def reachable(body: ir.Function, start: int = 0, closed: Collection[Edge] = ()) -> set[int]:
    """The blocks that can be reached from one, which is among them."""
    found, pending = {start}, [start]
    while pending:
        block = pending.pop()
        for successor in body.blocks[block].successors:
            if successor not in found and (block, successor) not in closed:
                found.add(successor)
                pending.append(successor)
    return found


def is_development_name(name: str) -> bool:
    """Of a class, a function, a variable or a key, such as `TestConfig`."""
    words = deployment_words()
    return has_one_of(name, words.development + words.ambiguous) and not has_one_of(name, words.production)


def is_development_file(path: str) -> bool:
    """`settings/local.py` is one, and `storage/local.py` is not."""
    words, (*folders, name) = deployment_words(), path.removesuffix(".py").split("/")
    parent = "".join(folders[-1:])
    if has_one_of(name, words.production):
        return False
    if has_one_of(name, words.development) or words_of(parent).strip("_") in words.development:
        return True
    return has_one_of(name, words.ambiguous) and has_one_of(f"{parent}/{name}", words.settings)


class Branches:
    """Of one function."""

    def __init__(self, code: Code) -> None:
        self._code, self._naming = code, Naming(code)

    def is_for_development(self, index: int) -> bool:
        return self._is_in_development_scope or self._code.block_of[index] not in self._in_production

    def switch(self, index: int) -> str:
        """What must be assumed if an option has to be set one way for this instruction to run. Else empty."""
        block = self._code.block_of[index]
        names = (name for name, blocks in self._without_a_side if block not in blocks)
        return next((f"the option `{name}` chooses this in production" for name in names), "")

    def leads_to(self, earlier: int, later: int) -> bool:
        first, second = self._code.block_of[earlier], self._code.block_of[later]
        return earlier < later if first == second else second in reachable(self._code.body, first)

    @cached_property
    def _is_in_development_scope(self) -> bool:
        unit = self._code.unit
        return is_development_file(unit.path) or any(map(is_development_name, unit.name.split(".")))

    @cached_property
    def _in_production(self) -> set[int]:
        sides = ((self._development_side(condition), edges) for condition, edges in self._branches())
        closed = {edges[not side] for side, edges in sides if side is not None}
        return reachable(self._code.body, closed=closed)

    @cached_property
    def _without_a_side(self) -> list[tuple[str, set[int]]]:
        """For each side of each test of an option, the blocks that are reached without it."""
        return [
            (name, reachable(self._code.body, closed=[edge]))
            for condition, edges in self._branches()
            if (name := self._option(condition))
            for edge in edges
        ]

    def _branches(self) -> Iterator[tuple[int, list[Edge]]]:
        """Each condition, with the edges for true and for false."""
        for number, block in enumerate(self._code.body.blocks):
            last = self._code.instructions[block.body[-1]]
            if last.op is Op.BRANCH:
                yield last.args[0], [(number, successor) for successor in block.successors]

    def _option(self, condition: int) -> str:
        one = self._code.instructions[condition]
        tested = (condition, *(one.args if one.op in (Op.COMPARE, Op.UNARY) else ()))
        names = (name for index in tested for name in self._naming.of(index))
        return next((name for name in names if has_one_of(name, deployment_words().switches)), "")

    def _development_side(self, condition: int) -> bool | None:
        """The outcome that the condition has only in development."""
        one = self._code.instructions[condition]
        for name in self._naming.of(condition):
            if (side := _side_of_word(name)) is not None:
                return side
        if one.op is Op.UNARY and one.name == "not":
            return _flipped(self._development_side(one.args[0]), keep=False)
        if one.op is Op.METHOD and one.name in ("lower", "strip"):
            return self._development_side(one.args[0])
        if one.op is not Op.COMPARE or one.name not in _AGREES:
            return None
        for literal, other in (one.args[::-1], one.args):
            values = members(Value(self._code, literal))
            # A variable that holds a literal is what is tested, and not what it is tested for.
            if values and all(each.is_constant for each in values) and not self._naming.of(literal):
                sides = {self._side_of_match(str(each.instruction.value), other) for each in values}
                return _flipped(sides.pop(), keep=_AGREES[one.name]) if len(sides) == 1 else None
        return None

    def _side_of_match(self, literal: str, tested: int) -> bool | None:
        if (truth := _TRUTHS.get(literal.lower())) is not None:
            return _flipped(self._development_side(tested), keep=truth)
        return _side_of_word(literal)


def _side_of_word(name: str) -> bool | None:
    return (
        True
        if is_development_name(name)
        else False
        if has_one_of(name, deployment_words().production)
        else None
    )


def _flipped(side: bool | None, *, keep: bool) -> bool | None:
    return None if side is None else side == keep
