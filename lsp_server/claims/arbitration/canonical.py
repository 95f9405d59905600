"""Python's statements in a form that no formatter changes."""

import keyword
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_server.claims.arbitration.statements import Outline, Statement
from lsp_server.claims.arbitration.tokens import Token, tokens_of
from lsp_server.workspace.text import line_starts

_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_COMPOUND = frozenset(
    {"if", "elif", "else", "while", "for", "try", "except", "finally", "with", "def", "class", "async"}
)
_KEYWORDS = frozenset(keyword.kwlist) - {"None", "True", "False"}
_LEVELS = (
    *(",", "yield := as for", "lambda", "if else", "or", "and", "not", "in is < > <= >= == !="),
    *("|", "^", "&", "<< >>", "+ -", "* / // % @", "~", "**", "await"),
)
_PRECEDENCE = {word: level for level, words in enumerate(_LEVELS, 1) for word in words.split()}
_TUPLE, _LOOSEST_OPERATOR, _ATOM = _PRECEDENCE[","], _PRECEDENCE["or"], len(_LEVELS) + 2
_CHAINING = (_PRECEDENCE["<"], _PRECEDENCE["**"])
_LAYOUT = re.compile(r"[\s(),;]+")


class CanonicalOutline(NamedTuple):
    outline: Outline
    starts: list[tuple[int, int]]
    """The line and column of each statement, since a line can hold several."""


def canonical_outline(text: str) -> CanonicalOutline:
    lines = line_starts(text)
    result = CanonicalOutline(Outline([], {}), [])
    statements = result.outline.statements
    open_blocks: list[tuple[int, int]] = []
    for line in _logical_lines(tokens_of(text)):
        indent = len(text[lines[bisect_right(lines, line[0][1]) - 1] : line[0][1]].expandtabs())
        while open_blocks and open_blocks[-1][0] >= indent:
            open_blocks.pop()
        parent = open_blocks[-1][1] if open_blocks else None
        is_case = parent is not None and statements[parent].tokens[0] == "match"
        for tokens in _statements(line, is_compound=line[0][0] in _COMPOUND or is_case):
            first, last = (bisect_right(lines, token[1]) for token in (tokens[0], tokens[-1]))
            words = _without_layout([word for word, _ in tokens])
            statements.append(Statement(first, last, words, parent))
            result.starts.append((first, tokens[0][1] - lines[first - 1]))
            if words[-1] == ":":
                parent = len(statements) - 1
                open_blocks.append((indent, parent))
    return result


def outward_form(text: str, *, is_python: bool) -> str:
    """Enough to name a piece of code by, which may be cut from anywhere: it keeps no brackets at all."""
    if not is_python:
        return _LAYOUT.sub("", text).replace("'", '"')
    words = (word for word, _ in tokens_of(f"({text}\n)"))
    return " ".join(word for word in words if not _LAYOUT.fullmatch(word))


def _logical_lines(tokens: list[Token]) -> Iterator[list[Token]]:
    start = 0
    for end, (word, _) in enumerate([*tokens, ("\n", 0)]):
        if word == "\n":
            yield from [tokens[start:end]] * (start < end)
            start = end + 1


def _statements(line: list[Token], *, is_compound: bool) -> Iterator[list[Token]]:
    """A formatter gives a line of its own to what follows a `;` or a header's `:`."""
    start = depth = lambdas = 0
    for at, (word, _) in enumerate(line):
        depth += (word in _OPENERS) - (word in _CLOSERS)
        if depth:
            continue
        lambdas += word == "lambda"
        if word == ":" and lambdas:
            lambdas -= 1
        elif word == ";" or (word == ":" and is_compound):
            yield from filter(None, [line[start : at + (word == ":")]])
            start, is_compound = at + 1, False
    yield from filter(None, [line[start:]])


@dataclass
class _Group:
    start: int
    is_applied: bool
    """Whether it holds arguments or an index."""
    left: int = 0
    """The precedence of what stands before it."""
    loosest: int = _ATOM
    commas: int = 0
    words: set[str] = field(default_factory=set)
    awaits_in: bool = False
    last: int = 0
    """The precedence of its latest token."""


def _without_layout(words: list[str]) -> tuple[str, ...]:
    """Without the round brackets and the trailing commas that change nothing."""
    dropped: set[int] = set()
    groups = [_Group(-1, is_applied=False)]
    is_match = words[0] in ("match", "case") and words[-1] == ":"
    for at, word in enumerate(words):
        group, before = groups[-1], words[at - 1] if at else ""
        if word in _OPENERS:
            is_operand = (
                before in _CLOSERS or before[:1] == '"' or (before.isidentifier() and before not in _KEYWORDS)
            )
            groups.append(_Group(at, is_operand and not (is_match and at == 1), left=group.last))
        elif word in _CLOSERS and len(groups) > 1:
            dropped.update(_idle(words, groups.pop(), at, groups[-1]))
            # What the brackets held is now part of what is around them.
            if group.start in dropped:
                groups[-1].loosest = min(groups[-1].loosest, group.loosest)
            groups[-1].last = 0
        else:
            group.last = _binding(word, group)
            group.awaits_in = word == "for" or (group.awaits_in and word != "in")
            group.loosest = min(group.loosest, _PRECEDENCE.get(word, _ATOM))
            group.commas += word == ","
            group.words.add(word)
            if (
                word == ","
                and len(groups) == 1
                and group.commas > 1
                and words[at + 1 : at + 2] in ([], ["="], [":"], ["in"])
            ):
                dropped.add(at)
    kept = tuple(word for at, word in enumerate(words) if at not in dropped)
    # A formatter indents a docstring anew.
    return ('"',) if len(kept) == 1 and kept[0][0] == '"' else kept


def _binding(word: str, group: _Group) -> int:
    """How tightly a word holds the operand beside it."""
    if word in (".", "(", "["):
        return _ATOM - 1
    level = _PRECEDENCE.get(word, 0)
    return level if level >= _LOOSEST_OPERATOR and not (word == "in" and group.awaits_in) else 0


def _idle(words: list[str], group: _Group, end: int, outer: _Group) -> Iterator[int]:
    """The positions, of a group's brackets and its last comma, that say nothing."""
    start = group.start
    before, after = words[start - 1] if start else "", words[end + 1] if end + 1 < len(words) else ""
    is_list = before in ("import", "with", "del")
    makes_a_tuple = group.commas == 1 and words[start] == ("[" if group.is_applied else "(") and not is_list
    if words[end - 1] == "," and not makes_a_tuple:
        yield end - 1
    if words[start] != "(":
        return
    if group.is_applied or end == start + 1:
        is_idle = end == start + 1 and words[0] == "class" and after == ":"
    elif "for" in group.words:
        is_idle = (before, after) == ("(", ")")
    elif group.commas and "lambda" not in group.words:
        is_operand = before == "else" or after == "if" or "lambda" in outer.words
        stands_alone = before == "for" or (outer.start < 0 and not is_operand)
        is_idle = (
            stands_alone
            and not (group.left or _binding(after, outer))
            and {before, after}.isdisjoint((",", "assert"))
        )
    else:
        right = _binding(after, outer)
        is_idle = group.loosest > group.left and group.loosest >= right + (right in _CHAINING)
    yield from (start, end) if is_idle else ()
