"""Moving whole lines of code."""

import ast
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lsp_server.edits.refactoring.change import Replacement, replaced
from lsp_server.edits.refactoring.checks import walk
from lsp_server.edits.refactoring.source import Source, first_line


class AddedLine(NamedTuple):
    before: int
    indented_as: int
    text: str


class Reshaping(NamedTuple):
    deeper: dict[int, str]
    """More indentation, by line."""
    added: list[AddedLine]


def indent_of(source: Source, statement: ast.stmt) -> str:
    line = source.line(first_line(statement))
    return line[: len(line) - len(line.lstrip(" \t"))]


def step_of(source: Source) -> str:
    """One level of indentation, as the file writes it."""
    blocks = (getattr(one, "body", [one]) for one in source.tree.body)
    return next(filter(None, (indent_of(source, block[0]) for block in blocks)), "    ")


def starts_line(source: Source, statement: ast.stmt) -> bool:
    start = source.line_start(statement.lineno)
    return (
        not source.text[start : source.start(statement)].strip() and source.text[start - 2 : start] != "\\\n"
    )


def has_own_lines(source: Source, first: ast.stmt, last: ast.stmt) -> bool:
    """False after `if x:` or beside a `;`."""
    after = source.text[source.end(last) : source.line_start(last_line(last) + 1)]
    return starts_line(source, first) and bool(re.fullmatch(r"\s*(?:#.*)?\s*", after))


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def line_above_comments(source: Source, statement: ast.stmt) -> int:
    """Where a statement starts, with the comments that stand directly above it."""
    block = source.block_of(statement)
    number = block.index(statement)
    # The first two lines of a file may name its interpreter and its encoding.
    floor = last_line(block[number - 1]) if number else getattr(source.index.parent[statement], "lineno", 2)
    line = first_line(statement)
    while line - 1 > floor and source.line(line - 1).lstrip().startswith("#"):
        line -= 1
    return line


def reindented(
    source: Source,
    statements: Sequence[ast.stmt],
    lines: range,
    indent: str,
    replacements: Iterable[Replacement] = (),
    shape: Reshaping | None = None,
) -> str:
    """The lines that hold the statements, at another indentation. Lines within strings stay as they are."""
    old = indent_of(source, statements[0])
    within_strings: set[int] = set()
    for node in walk(statements):
        if isinstance(node, ast.Constant | ast.JoinedStr) and (node.end_lineno or 0) > node.lineno:
            text = source.text[source.start(node) : source.end(node)]
            if '"""' in text or "'''" in text or "\\\n" in text:
                within_strings.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    every, (deeper, added) = list(replacements), shape or ({}, [])
    inserted: dict[int, str] = {}
    for before, model, addition in sorted(added, key=lambda one: -one.indented_as):
        own = source.line(model).removeprefix(old)
        margin = indent + deeper.get(model, "") + own[: len(own) - len(own.lstrip(" \t"))]
        inserted[before] = f"{inserted.get(before, '')}{margin}{addition}\n"
    for number in lines:
        line, start = source.line(number), source.line_start(number)
        is_replaced = any(one.start < start < one.end for one in every)
        if number not in within_strings and not is_replaced and line.strip() and line.startswith(old):
            margin = inserted.pop(number, "") + indent + deeper.get(number, "")
            every.append(Replacement(start, start + len(old), margin))
        elif number in inserted:
            every.append(Replacement(start, start, inserted.pop(number)))
    text = replaced(source.text, every, source.line_start(lines.start), source.line_start(lines.stop))
    return (text if text.endswith("\n") else f"{text}\n") + inserted.get(lines.stop, "")


def removal(source: Source, statement: ast.stmt, start_line: int) -> Replacement:
    """Takes a statement out with its lines, and leaves the block valid and evenly spaced."""
    block = source.block_of(statement)
    if not has_own_lines(source, statement, statement):
        return Replacement(source.start(statement), source.end(statement), "pass")
    start, end = start_line, last_line(statement) + 1
    if len(block) == 1 and block is not source.tree.body:
        return Replacement(
            source.line_start(start), source.line_start(end), f"{indent_of(source, statement)}pass\n"
        )
    above, below = start, end
    while above > 1 and not source.line(above - 1).strip():
        above -= 1
    while source.line(below).isspace():
        below += 1
    if not source.line(below) or (start > 1 and below - end > start - above):
        return Replacement(
            source.line_start(above), source.line_start(end if source.line(below) else below), ""
        )
    return Replacement(source.line_start(start), source.line_start(below), "")
