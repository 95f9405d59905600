"""One Python file: its tree, its scopes, and the exact place of each node."""

import ast
import re
import sys
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lsp_server.edits.refactoring.change import Caveat, Refusal
from lsp_server.edits.refactoring.scopes import Function, Index, NameScope
from lsp_server.workspace.positions import to_code_points
from lsp_server.workspace.text import line_starts

_BETWEEN_TOKENS = re.compile(r"(?:\s|\\\n|#[^\n]*)*")


class Unparsed(Refusal):
    pass


def parse(path: str, text: str, mode: str = "exec") -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, path, mode)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise Unparsed(
            f"Python {version} cannot parse {path}: {error}.",
            "Correct it, or run Claimant on a Python that is as new as the code.",
        ) from error


def word(name: str) -> re.Pattern[str]:
    # The literal comes first so that the search can skip ahead to it.
    return re.compile(rf"{re.escape(name)}(?<!\w.{{{len(name)}}})(?!\w)")


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.tree: ast.Module = parse(path, text)
        self.index = Index(self.tree)
        self._starts = [*line_starts(text), len(text)]

    def line_start(self, line: int) -> int:
        return self._starts[min(line, len(self._starts)) - 1]

    def line_at(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._starts) - 1)

    def line(self, number: int) -> str:
        return self.text[self.line_start(number) : self.line_start(number + 1)]

    def start(self, node: Any) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, utf8_column: int) -> int:
        return self.line_start(line) + to_code_points(self.line(line), utf8_column, "utf-8")

    def span(self, node: Any) -> tuple[int, int]:
        """For a node that is to be replaced or copied. Python 3.11 misplaces some within f-strings."""
        start, end = self.start(node), self.end(node)
        holder = next(
            (outer for outer in self.ancestors(node) if isinstance(outer, ast.FormattedValue)), None
        )
        if holder and isinstance(node, ast.expr):
            if not self._reads_as(self.text[start:end], node):
                raise self.refusal(
                    node, "its place in this f-string is not certain", "Move it to a variable."
                )
            if re.match(r"[\s)]*=(?!=)", self.text[self.end(holder.value) :][:80]):
                raise self.refusal(node, "this f-string prints its own code", "Write it without the `=`.")
        return start, end

    def _reads_as(self, text: str, node: ast.expr) -> bool:
        try:
            return ast.dump(parse(self.path, f"({text})", "eval").body) == ast.dump(node)
        except Unparsed:
            return False

    def code(self, node: ast.AST) -> str:
        return self.text[slice(*self.span(node))]

    def name_start(self, node: ast.AST, name: str) -> int:
        """Where a node spells the variable or attribute that it reads, binds or declares."""
        start, end = self.span(node)
        if isinstance(node, ast.ExceptHandler) and node.type:
            start = self.end(node.type)
        if isinstance(
            node, Function | ast.ClassDef | ast.ExceptHandler | ast.Global | ast.Nonlocal | ast.arg
        ):
            found = word(name).search(self.text, start, end)
        else:
            found = [None, *word(name).finditer(self.text, start, end)][-1]
        if found is None:
            raise self.refusal(node, f"`{name}` is spelled with other characters", "Spell it one way.")
        return found.start()

    def next_token(self, offset: int, passing: str = "") -> int:
        """Past white space, comments, and any of the characters in `passing`."""
        while True:
            between = _BETWEEN_TOKENS.match(self.text, offset)
            offset = between.end() if between else offset
            if offset >= len(self.text) or self.text[offset] not in passing:
                return offset
            offset += 1

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self.index.parent.get(node):
            yield (node := parent)

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def block_of(self, statement: ast.stmt) -> list[ast.stmt]:
        fields = ast.iter_fields(self.index.parent[statement])
        return next(value for _, value in fields if isinstance(value, list) and statement in value)

    def owner(self, node: ast.AST, name: str) -> NameScope:
        scope = self.index.scope[node]
        owner = scope.owner(name)
        if owner.is_class and isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            # A class body reads the global until it has bound the name itself, as in `f = staticmethod(f)`.
            here = self.statement_of(node)
            statements = map(self.statement_of, owner.bindings[name])
            if all(one is here or self.start(one) > self.start(here) for one in statements):
                return scope.module
        return owner

    def is_elif(self, statement: ast.stmt) -> bool:
        return isinstance(statement, ast.If) and self.text.startswith("elif", self.start(statement))

    def is_for_type_checkers(self, node: ast.AST) -> bool:
        """Whether a node is under `if TYPE_CHECKING:`."""
        for outer in self.ancestors(node):
            if isinstance(outer, ast.If) and node in outer.body and last_name(outer.test) == "TYPE_CHECKING":
                return True
            node = outer
        return False

    def symbol_at(self, offset: int) -> str:
        """The innermost function or class there, dotted from the top of the file."""
        line = self.line_at(offset)
        return ".".join(name for first, last, name in self._definitions if first <= line <= last)

    @cached_property
    def _definitions(self) -> list[tuple[int, int, str]]:
        nodes = (node for node in self.index.inner if isinstance(node, Function | ast.ClassDef))
        return sorted((first_line(node), node.end_lineno or node.lineno, node.name) for node in nodes)

    def caveat(self, node: Any, text: str) -> Caveat:
        return Caveat(self.path, node.lineno, text)

    def refusal(self, node: Any, reason: str, fix: str) -> Refusal:
        return Refusal(f"{self.caveat(node, reason)}.", fix)


def class_around(source: Source, node: ast.AST) -> NameScope | None:
    return next((scope for scope in source.index.scope[node].outward() if scope.is_class), None)


def stores(source: Source, scope: NameScope, name: str) -> list[ast.Attribute]:
    """Each `self.name = ...` in a class."""
    return [
        node
        for node in source.index.attributes.get(name, ())
        if isinstance(node.ctx, ast.Store)
        and dotted(node.value) in ("self", "cls")
        and class_around(source, node) is scope
    ]


def first_line(statement: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(statement, "decorator_list", [])
    return decorators[0].lineno if decorators else statement.lineno


def dotted(node: ast.AST) -> str:
    """`a.b.c` as text. Empty for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """The name that a decorator or a callee ends in."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_docstring(statement: ast.AST) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
