"""Rewrites source that the grammar rejects, keeping every offset.

tree-sitter's own recovery can lose the definitions after an error, or put statements in the wrong
function. So broken statements are found by their indentation and cut out, and the rest is parsed again.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<string>'''(?>[^'\\]|\\.|'(?!''))*+'''|\"\"\"(?>[^"\\]|\\.|"(?!""))*+\"\"\"
          |'(?>[^'\\\n]|\\.)*+'|"(?>[^"\\\n]|\\.)*+")
      |(?P<comment>\#[^\n]*)|(?P<joint>\\\n)|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<newline>\n)""",
    re.DOTALL | re.VERBOSE,
)
_DEFINITION = re.compile(rb"[ \t]*(?:async[ \t]+)?(def|class)[ \t]+(\w+)")
_TYPE_PARAMETERS = re.compile(rb"^[ \t]*(?:async[ \t]+)?(?:def|class|type)[ \t]+\w+[ \t]*\[", re.MULTILINE)
_LAZY = re.compile(rb"\blazy([ \t]+)(import|from)\b")
_LATER_CLAUSE = re.compile(rb"(?:else|elif|except|finally)\b")
_TARGET = re.compile(rb"^[ \t]*(\w+)[ \t]*(?::[^=\n]*|[-+*/|&%])?=(?!=)", re.MULTILINE)
_DEEPEST = 20


class Damage(NamedTuple):
    end: int
    error: int
    names: list[tuple[int, int]]
    """The spans of the names that it seems to assign."""
    what: str


class _Line(NamedTuple):
    """A logical line: `start` is its first character, after `indent` blanks."""

    start: int
    end: int
    indent: int


def smooth(source: bytes) -> bytes:
    """Hides the valid Python that the grammar rejects, and all comments.

    That is `lazy import`, defaults of type parameters, and dedented lines inside brackets.
    """
    result = bytearray(_LAZY.sub(rb"\2\1    ", source))
    type_parameters = {found.end() - 1 for found in _TYPE_PARAMETERS.finditer(source)}
    opened: list[tuple[int, list[int]]] = []
    for token in _TOKEN.finditer(source):
        start, end = token.span()
        if token.lastgroup in ("comment", "joint"):
            result[start:end] = b" " * (end - start)
        elif token.lastgroup == "open":
            opened.append((start, []))
        elif token.lastgroup == "close" and opened:
            bracket, newlines = opened.pop()
            for newline in newlines:
                result[newline] = ord(" ")
            if bracket in type_parameters:
                result[bracket:end] = b" " * (end - bracket)
        elif token.lastgroup == "newline" and opened:
            if definition := _DEFINITION.match(source, end):
                # They were never closed. They must neither swallow the definition nor end its class.
                for newline in (newline for _, newlines in opened for newline in newlines):
                    if _is_dedented(source, newline + 1, _indent(definition[0])):
                        result[newline] = ord(" ")
                opened.clear()
            else:
                opened[-1][1].append(start)
    return bytes(result)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _is_dedented(source: bytes, start: int, indent: int) -> bool:
    line = source[start : source.index(b"\n", start)].partition(b"#")[0].rstrip()
    return bool(line) and _indent(line) < indent and not line.endswith(b":")


def excise(source: bytes, first_error: Callable[[bytes], int | None]) -> tuple[bytes, dict[int, Damage]]:
    """Replaces each broken function, and each broken statement outside functions, with `0`."""
    result = bytearray(source)
    damage: dict[int, Damage] = {}

    def error_in(lines: list[_Line]) -> int | None:
        start = lines[0].start - lines[0].indent
        opening = b"if 1:\n" if lines[0].indent else b""
        error = first_error(opening + result[start : lines[-1].end] + b"\n")
        return (
            None if error is None else max(lines[0].start, min(start + error - len(opening), lines[-1].end))
        )

    def mend(lines: list[_Line], depth: int) -> None:
        for statement in _statements(source, lines):
            error = error_in(statement)
            if error is None:
                continue
            head = next((line for line in statement if source[line.start] != ord("@")), statement[0])
            defined = _DEFINITION.match(source, head.start)
            is_function = defined is not None and defined[1] == b"def"
            if not is_function and depth < _DEEPEST:
                for suite in _suites(statement):
                    mend(suite, depth + 1)
                if error_in(statement) is None:
                    continue
            start, end = statement[0].start, statement[-1].end
            for inner in [offset for offset in damage if offset >= start]:
                del damage[inner]
            if defined:
                names = [defined.span(2)]
                what = "a function" if is_function else "a class"
            else:
                targets = _TARGET.finditer(source, start - statement[0].indent, end)
                names, what = [target.span(1) for target in targets], "a statement"
            damage[start] = Damage(end, error, names, what)
            result[start:end] = b"0".ljust(end - start)

    mend(_logical_lines(source), 0)
    return bytes(result), damage


def _logical_lines(smoothed: bytes) -> list[_Line]:
    lines = []
    start = 0
    ends = [token.start() for token in _TOKEN.finditer(smoothed) if token.lastgroup == "newline"]
    for end in [*ends, len(smoothed)]:
        line = smoothed[start:end]
        if code := line.lstrip():
            indent = len(line) - len(code)
            lines.append(_Line(start + indent, end, indent - line.rfind(b"\f", 0, indent) - 1))
        start = end + 1
    return lines


def _statements(source: bytes, lines: list[_Line]) -> list[list[_Line]]:
    statements: list[list[_Line]] = []
    for line in lines:
        current = statements[-1] if statements else None
        if current and (
            line.indent > current[0].indent
            or _LATER_CLAUSE.match(source, line.start)
            or (line.indent == current[-1].indent and source[current[-1].start] == ord("@"))
        ):
            current.append(line)
        else:
            statements.append([line])
    return statements


def _suites(statement: list[_Line]) -> list[list[_Line]]:
    suites: list[list[_Line]] = [[]]
    for line in statement:
        if line.indent > statement[0].indent:
            suites[-1].append(line)
        else:
            suites.append([])
    return [suite for suite in suites if suite]
