"""Adding to and removing from comma-separated lists, in the layout that they have."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.edits.refactoring.change import Replacement
from lsp_server.edits.refactoring.scopes import Function, defaults_of, parameters_of
from lsp_server.edits.refactoring.source import Source


class ListItem(NamedTuple):
    start: int
    end: int
    after: int
    """Past its comma, if it has one."""


class CommaList:
    def __init__(self, source: Source, start: int, nodes: Iterable[ast.AST], stop: int | None = None) -> None:
        """From `start` to `stop`, or to the bracket that closes it. No comma within `nodes` counts."""
        self._source, self.start = source, start
        self.items: list[ListItem] = []
        ends = dict(map(source.span, nodes))
        depth, first, last = 0, None, start
        while (offset := source.next_token(last)) < (stop or len(source.text)):
            character = "" if offset in ends else source.text[offset]
            if character == ")" and not depth:
                break
            if character == "," and not depth and first is not None:
                self.items.append(ListItem(first, last, offset + 1))
                first = None
            elif first is None:
                first = offset
            depth += (character == "(") - (character == ")")
            last = ends.get(offset, offset + 1)
        if first is not None:
            self.items.append(ListItem(first, last, last))
        self.end = offset

    def position(self, node: ast.AST) -> int:
        start = self._source.start(node)
        return next(number for number, item in enumerate(self.items) if item.start <= start < item.end)

    def text(self, number: int) -> str:
        return self._source.text[self.items[number].start : self.items[number].end] if number >= 0 else ""

    def without(self, first: int, last: int | None = None) -> Replacement:
        source, last = self._source, first if last is None else last
        start, (_, end, after) = self.items[first].start, self.items[last]
        line_start, line_end = (
            source.line_start(source.line_at(start)),
            source.line_start(source.line_at(after) + 1),
        )
        rest = source.text[after:line_end]
        if self._starts_line(first) and not rest.strip() and source.text[line_start - 2] != "\\":
            return Replacement(line_start, line_end, "")
        is_last = last == len(self.items) - 1
        if (
            first
            and (is_last or not rest.strip())
            and "#" not in source.text[self.items[first - 1].end : start]
        ):
            return Replacement(self.items[first - 1].end, end, "")
        return Replacement(start, after + len(rest) - len(rest.lstrip(" \t")), "")

    def adding(self, number: int, texts: list[str]) -> list[Replacement]:
        """So that the first of `texts` becomes item `number`."""
        if not self.items:
            return [Replacement(self.start, self.start, ", ".join(texts))]
        source, model = self._source, min(number, len(self.items) - 1)
        start, end, after = self.items[model]
        indent = source.text[source.line_start(source.line_at(start)) : start]
        is_tall = all(map(self._starts_line, range(1, len(self.items)))) and self._starts_line(model)
        if number < len(self.items):
            separator = f",\n{indent}" if is_tall else ", "
            return [Replacement(start, start, "".join(text + separator for text in texts))]
        line_end = source.line_start(source.line_at(after) + 1)
        if not is_tall or self.end < line_end:
            return [Replacement(end, end, "".join(f", {text}" for text in texts))]
        lines = "".join(f"{indent}{text},\n" for text in texts)
        comma = [Replacement(end, end, ",")] if after == end else []
        return [*comma, Replacement(line_end, line_end, lines)]

    def _starts_line(self, number: int) -> bool:
        source, start = self._source, self.items[number].start
        return not source.text[source.line_start(source.line_at(start)) : start].strip()


def parameter_list(source: Source, function: Function) -> CommaList:
    offset = source.name_start(function, function.name) + len(function.name)
    for type_parameter in getattr(function, "type_params", ()):
        offset = source.end(type_parameter)
    nodes = [*parameters_of(function.args), *defaults_of(function.args).values()]
    return CommaList(source, source.next_token(offset, ",])") + 1, nodes)


def argument_list(source: Source, call: ast.Call) -> CommaList:
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    return CommaList(source, source.next_token(source.span(call.func)[1], ")") + 1, nodes)


def import_list(source: Source, statement: ast.ImportFrom) -> CommaList:
    return CommaList(source, source.start(statement.names[0]), statement.names, source.end(statement))
