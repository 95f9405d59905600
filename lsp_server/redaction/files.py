"""The secrets of one version of one file, and its text without them."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from lsp_server.redaction.credentials import find_credentials, merged
from lsp_server.redaction.names import WORD_WITH_DIGITS, looks_secret
from lsp_server.redaction.scanner import find_tokens
from lsp_server.redaction.syntax import Range, Syntax
from lsp_server.workspace.masks import MASK
from lsp_server.workspace.text import line_starts

_PIECE_OF_LINE = re.compile(r"\S(?:.*\S)?")
_NAME = re.compile(r"[A-Za-z]*(?:[_.][A-Za-z]*)+")
_COLOUR = re.compile(r"#[\da-fA-F]{6}")
_PASSWORD = re.compile(r"[A-Za-z][ _-]?\d|\d[A-Za-z]")
_MOST_REPEATS_SOUGHT = 200
SHORTEST_DISTINCTIVE = 6


class Masked(NamedTuple):
    text: str
    ranges: list[Range]
    """Where the masks are in `text`, in order."""


def hidden(text: str, ranges: Iterable[Range]) -> Masked:
    """`ranges` are in order and apart. Each line of one becomes a mask, so that lines keep their numbers."""
    pieces: list[str] = []
    masks: list[Range] = []
    position = length = 0
    for start, end in ranges:
        is_one_line = text.find("\n", start, end) < 0
        for first, last in (
            [(start, end)] if is_one_line else map(re.Match.span, _PIECE_OF_LINE.finditer(text, start, end))
        ):
            pieces += [text[position:first], MASK]
            length += first - position + len(MASK)
            masks.append((length - len(MASK), length))
            position = last
    return Masked("".join([*pieces, text[position:]]), masks)


def without_credentials(text: str) -> str:
    """For text that goes into an id, or that nothing else is known about."""
    return hidden(text, find_credentials(text, Syntax.TEXT)).text


def is_distinctive(value: str) -> bool:
    """Whether it can be masked wherever it occurs, with no fear of hitting ordinary words or numbers."""
    if len(value) < SHORTEST_DISTINCTIVE or MASK in value or _COLOUR.fullmatch(value):
        return False
    if value.isdigit():
        return len(value) >= 8
    is_long = len(value) >= 20 and not _NAME.fullmatch(value)
    return is_long or looks_secret(value) or bool(_PASSWORD.search(WORD_WITH_DIGITS.sub("", value)))


def within(ranges: Sequence[Range], start: int, end: int) -> list[Range]:
    """Those that overlap, of ranges that are in order and apart."""
    near = ranges[max(0, bisect_left(ranges, (start,)) - 1) : bisect_left(ranges, (end,))]
    return [(first, last) for first, last in near if last > start]


def cut_to(ranges: Sequence[Range], start: int, end: int) -> list[Range]:
    """Their parts between these offsets, counted from `start`."""
    return [(max(first, start) - start, min(last, end) - start) for first, last in within(ranges, start, end)]


def occurrences(text: str, value: str) -> list[Range]:
    found, at = [], text.find(value)
    while at >= 0:
        found.append((at, at + len(value)))
        at = text.find(value, at + len(value))
    return found


def whole_values(text: str, values: Iterable[str], path: str) -> list[Range]:
    """Where these stand. One that is a plain word counts only where it is all of a value."""
    return [
        span
        for value in values
        for span in occurrences(text, value)
        if is_distinctive(value) or _is_whole_value(text, span, path)
    ]


def _is_whole_value(text: str, span: Range, path: str) -> bool:
    before, after = text[max(span[0] - 1, 0) : span[0]], text[span[1] : span[1] + 1]
    if before == after and before in ("'", '"', "`"):
        return True
    is_last = after in ("", "\n", "<") or text[span[1] : span[1] + 80].lstrip(" ")[:1] in ("#", "\n")
    return Syntax.of(path) is not Syntax.CODE and before in ("", " ", "\t", "\n", "=", ":", ">") and is_last


class File:
    """Searched at most once by each means."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text, self.syntax = text, syntax

    @cached_property
    def credentials(self) -> list[Range]:
        """What the text gives away by itself, and each repeat of that."""
        found = find_credentials(self.text, self.syntax)
        values = list(filter(is_distinctive, dict.fromkeys(self.text[first:last] for first, last in found)))
        repeats = (span for value in values[:_MOST_REPEATS_SOUGHT] for span in occurrences(self.text, value))
        return merged([*found, *repeats])

    @cached_property
    def tokens(self) -> list[Range]:
        return merged(find_tokens(self.text))

    @cached_property
    def starts(self) -> list[int]:
        return line_starts(self.text)

    def credentials_between(self, start: int, end: int) -> list[Range]:
        return within(self.credentials, start, end)

    def offset(self, line: int, column: int = 0) -> int:
        return self.starts[max(line, 1) - 1] + column if line <= len(self.starts) else len(self.text)

    def span(self, start_line: int, end_line: int) -> Range:
        start, end = self.offset(start_line), self.offset(end_line + 1)
        return start, end - self.text.endswith("\n", start, end)


def file_of(text: str, path: str) -> File:
    return _file(text, Syntax.of(path))


_file = lru_cache(maxsize=256)(File)
