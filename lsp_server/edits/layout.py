"""Moving whole lines of code."""

import ast
import re
from collections.abc import Iterable, Sequence

from lsp_server.edits.change import Replacement, replaced
from lsp_server.edits.checks import walk
from lsp_server.edits.source import Source, first_line


def indent_of(source: Source, statement: ast.stmt) -> str:
    line = source.line(first_line(statement))
    return line[: len(line) - len(line.lstrip(" \t"))]


def has_own_lines(source: Source, first: ast.stmt, last: ast.stmt) -> bool:
    """False after `if x:` or beside a `;`."""
    before = source.text[source.line_start(first.lineno) : source.start(first)]
    after = source.text[source.end(last) : source.line_start(last_line(last) + 1)]
    return not before.strip() and bool(re.fullmatch(r"\s*(?:#.*)?\s*", after))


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
) -> str:
    """The lines that hold the statements, at another indentation. Lines within strings stay as they are."""
    old = indent_of(source, statements[0])
    within_strings: set[int] = set()
    for node in walk(statements):
        if isinstance(node, ast.Constant | ast.JoinedStr) and (node.end_lineno or 0) > node.lineno:
            text = source.text[source.start(node) : source.end(node)]
            if '"""' in text or "'''" in text or "\\\n" in text:
                within_strings.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    every = list(replacements)
    for number in lines:
        line, start = source.line(number), source.line_start(number)
        is_replaced = any(one.start < start < one.end for one in every)
        if number not in within_strings and not is_replaced and line.strip() and line.startswith(old):
            every.append(Replacement(start, start + len(old), indent))
    text = replaced(source.text, every, source.line_start(lines.start), source.line_start(lines.stop))
    return text if text.endswith("\n") else f"{text}\n"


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
