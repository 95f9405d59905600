"""The string that a sink is given, read as each of the texts that the program's own values make of it."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from lsp_server.edits.quick_fixes.site import SinkCall, Unsupported
from lsp_server.edits.quick_fixes.strings import Hole, Part, called, parts_of, written
from lsp_server.edits.quick_fixes.values import (
    CASE_AND_SPACE_METHODS,
    INPUT,
    MOST_TEXTS,
    NUMBER,
    UNKNOWN,
    Type,
    Value,
    Values,
)
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.codebase import Symbol
from lsp_server.edits.refactoring.source import Source, last_name
from lsp_server.edits.refactoring.uses import find_uses

_Plan = TypeVar("_Plan")
_Assignment = ast.Assign | ast.AnnAssign

_PURE_CALLS = CASE_AND_SPACE_METHODS | {"get", "str", "int", "float", "len", "basename", "join"}


class Reading(NamedTuple):
    """One text that the string may be, with `INPUT` for each hole that holds input."""

    text: str
    origins: list[int]
    """For each character, the index of the template's item that gives it."""


class Splice(NamedTuple):
    """Replaces a template's items from `start` up to `end`."""

    start: int
    end: int
    parts: Sequence[Part]


class Template:
    def __init__(self, site: SinkCall, argument: ast.expr) -> None:
        self._site = site
        self.assignment = _sole_assignment(site, argument) if isinstance(argument, ast.Name) else None
        self.expression = (self.assignment and self.assignment.value) or argument
        self.items: list[Part] = []
        """Single characters and holes."""
        for part in parts_of(self.expression):
            self.items += [part] if isinstance(part, Hole) else list(part)
        self.holes = [item for item in self.items if isinstance(item, Hole)]
        values = Values(site)
        self.values = {hole: value for hole in self.holes if (value := values.of(hole.value))}
        """Of the holes whose values are known."""
        has_effects = not all(is_pure(hole) for hole in self.holes)
        # A rewrite may evaluate the holes in another order.
        if (has_effects and len(self.holes) > 1) or {INPUT, NUMBER, UNKNOWN} & set(self.items):
            raise Unsupported

    def input_at(self, index: int) -> tuple[Hole, Value]:
        hole = self.items[index]
        assert isinstance(hole, Hole)
        return hole, self.values[hole]

    def agreed(self, plan: Callable[[Reading], _Plan]) -> _Plan:
        """What `plan` makes of the string, if that is the same whichever values the program gives it."""
        first, *others = map(plan, self._readings())
        if any(other != first for other in others):
            raise Unsupported
        return first

    def _readings(self) -> Iterator[Reading]:
        choices = [self._texts(item) for item in self.items]
        if not 0 < prod(map(len, choices)) <= MOST_TEXTS:
            raise Unsupported
        for texts in product(*choices):
            yield Reading("".join(texts), [at for at, text in enumerate(texts) for _ in text])

    def _texts(self, item: Part) -> list[str]:
        if isinstance(item, str):
            return [item]
        if (value := self.values.get(item)) is None:
            return [UNKNOWN]
        if value.has_input:
            return [INPUT]
        return sorted({text.replace(NUMBER, number) for text in value.texts for number in ("1", "-1")})

    def extent(self, reading: Reading, start: int, end: int) -> tuple[int, int]:
        """The items that give a stretch of a reading, and nothing besides."""
        origins = [-1, *reading.origins, -1]
        if origins[start] == origins[start + 1] or origins[end] == origins[end + 1]:
            raise Unsupported
        return reading.origins[start], reading.origins[end - 1] + 1

    def as_text(self, hole: Hole) -> ast.expr:
        """Its value as the text that it adds to the string. A sum raises for what is not text, as before."""
        value = self.values[hole]
        if value.is_text:
            return hole.value
        if hole.joining == "+":
            return ast.BinOp(ast.Constant(""), ast.Add(), hole.value)
        function = hole.joining if Type.ANY in value.types else "str"
        self._site.require_builtins(function)
        return called(function, hole.value)

    def spliced(self, splices: Iterable[Splice]) -> str:
        items = list(self.items)
        for start, end, parts in sorted(splices, key=lambda splice: splice[:2], reverse=True):
            items[start:end] = parts
        return self.code(items)

    def code(self, parts: Iterable[Part]) -> str:
        return written([self._plainest(part) if isinstance(part, Hole) else part for part in parts])

    def _plainest(self, hole: Hole) -> Hole:
        """`str` and `format` agree on text, numbers and None, which therefore need no `!s`."""
        is_plain = hole in self.values and Type.ANY not in self.values[hole].types
        return hole._replace(joining="format") if is_plain and hole.joining == "str" else hole

    def statements_between(self) -> list[ast.stmt]:
        """From the one after the assignment to the one that holds the call."""
        site = self._site
        return _statements_after(site.source, self.assignment, site.call) if self.assignment else []


def is_pure(hole: Hole) -> bool:
    return not any(
        isinstance(node, ast.Await | ast.NamedExpr | ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Call) and last_name(node) not in _PURE_CALLS)
        for node in ast.walk(hole.value)
    )


def _sole_assignment(site: SinkCall, read: ast.Name) -> _Assignment:
    """The assignment that this read always sees, and that no other read does."""
    source = site.source
    scope = source.index.scope[read]
    uses = find_uses(site.codebase, Symbol(source, scope, read.id), Change())
    is_private = all(one.source is source and source.index.scope[one.node] is scope for one in uses.code)
    if scope.is_class or uses.imports or not is_private or source.owner(read, read.id) is not scope:
        raise Unsupported
    assignments = []
    for target in scope.bindings.get(read.id, ()):
        match assignment := source.index.parent[target]:
            case ast.Assign(targets=[_]) | ast.AnnAssign(value=ast.expr()):
                assignments.append(assignment)
            case _:
                raise Unsupported
    seen = {use.node: _last_before(source, assignments, use.node) for use in uses.code if use.is_read}
    if list(seen.values()).count(seen[read]) != 1:
        raise Unsupported
    return seen[read]


def _last_before(source: Source, assignments: Sequence[_Assignment], read: ast.AST) -> _Assignment:
    """The one that comes earlier in a block around the read, if no other can run in between."""
    for assignment in assignments:
        between = _statements_after(source, assignment, read)
        if between and not any(
            one in between for other in assignments for one in (other, *source.ancestors(other))
        ):
            return assignment
    raise Unsupported


def _statements_after(source: Source, statement: ast.stmt, node: ast.AST) -> list[ast.stmt]:
    """Up to and with the one that holds the node. Empty if none of the block's later statements does."""
    block, holders = source.block_of(statement), set(source.ancestors(node))
    later = block[block.index(statement) + 1 :]
    return next((later[: at + 1] for at, one in enumerate(later) if one in holders), [])
