"""Python text as logical lines. The same on every interpreter, and never stopped by a syntax error."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from lsp_server.workspace.snapshot import SourceFile

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
      | (?P<string>\"\"\"(?>[^"\\]++|\\.|"(?!""))*+(?:\"\"\")? | '''(?>[^'\\]++|\\.|'(?!''))*+(?:''')?
                   | "(?>[^"\\\n]++|\\.)*+"? | '(?>[^'\\\n]++|\\.)*+'?)
      | (?P<joined>\\\n) | (?P<newline>\n) | \w+ | [-+*/%&|^<>!=:]= | \S""",
    re.VERBOSE | re.DOTALL,
)


class Statement(NamedTuple):
    first_line: int
    last_line: int
    tokens: tuple[str, ...]
    """Without what a formatter changes: layout, comments, the choice of quotes and trailing commas."""
    parent: int | None
    """The index of the statement whose block this one is in."""


@dataclass(frozen=True)
class Outline:
    statements: list[Statement]
    comments: dict[int, str]
    """By line."""

    def index_at(self, line: int) -> int | None:
        index = bisect_right(self.statements, line, key=lambda statement: statement.first_line) - 1
        return index if index >= 0 and line <= self.statements[index].last_line else None

    @cached_property
    def may_bind(self) -> dict[str, list[int]]:
        """By name, the statements that may define or import it."""
        found: dict[str, list[int]] = {}
        for index, (_, _, tokens, _) in enumerate(self.statements):
            if tokens[0] in ("import", "from"):
                names = tokens
            else:
                names = tokens[1:3] if tokens[0] in ("async", "class", "def") else tokens[:1]
            for name in set(names):
                found.setdefault(name, []).append(index)
        return found


@lru_cache(maxsize=256)
def outline_of(source: SourceFile) -> Outline:
    statements: list[Statement] = []
    comments: dict[int, str] = {}
    open_blocks: list[tuple[int, int]] = []
    tokens: list[str] = []
    line = first_line = 1
    depth = 0

    def end_statement() -> None:
        written = source.lines[first_line - 1].expandtabs()
        indent = len(written) - len(written.lstrip())
        while open_blocks and open_blocks[-1][0] >= indent:
            open_blocks.pop()
        statements.append(
            Statement(first_line, line, tuple(tokens), open_blocks[-1][1] if open_blocks else None)
        )
        open_blocks.append((indent, len(statements) - 1))
        tokens.clear()

    for found in _TOKEN.finditer(source.text):
        kind, token = found.lastgroup, found[0]
        if kind == "comment":
            comments[line] = token
        elif kind in ("newline", "joined"):
            if kind == "newline" and tokens and not depth:
                end_statement()
            line += 1
        else:
            first_line = first_line if tokens else line
            if kind == "string":
                line += token.count("\n")
                token = '"' + token.strip(token[0]) + '"'
            elif token in "([{":
                depth += 1
            elif token in ")]}":
                depth = max(depth - 1, 0)
                if tokens and tokens[-1] == ",":
                    tokens.pop()
            tokens.append(token)
    if tokens:
        end_statement()
    return Outline(statements, comments)
