"""One version of one file, prepared for searching."""

import hashlib
import re
import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from lsp_server.anchors.outline import NamedPart, outline
from lsp_server.workspace.text import split_lines

EDGE = "edge"
"""The mark of what lies beyond a file's first or last line."""

MarkAt = Callable[["Source", int], str]

_WORD = re.compile(r"\w+")


def mark_of(key: str) -> str:
    return f"{zlib.crc32(key.encode('utf-8', 'replace')) & 0xFFFF:04x}"


def mark_of_start(start: str) -> str:
    """The mark of any line that starts like this. That of a whole line would confirm a guess at the rest."""
    return f"{mark_of(start)}/{len(start)}"


def hash_of(key: str) -> bytes:
    return array("q", [hash(key)]).tobytes()


def words_of(key: str) -> list[str]:
    return _WORD.findall(key)


class Source:
    """Searches work on keys: the lines that are not blank, without indentation.

    A position counts keys from 0, and a range of positions excludes its end.
    """

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self._names_around: dict[tuple[int, int], str] = {}

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def line_numbers(self) -> list[int]:
        return [number for number, line in enumerate(self.lines, 1) if line and not line.isspace()]

    @cached_property
    def keys(self) -> list[str]:
        return [key for key in map(str.strip, self.lines) if key]

    @cached_property
    def key_hashes(self) -> bytes:
        """Each key's `hash_of`, joined. Small enough to keep for every file of a workspace, unlike a set."""
        return array("q", set(map(hash, map(str.strip, self.text.split("\n"))))).tobytes()

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        return _positions_of(self.keys)

    @cached_property
    def marks(self) -> list[str]:
        return [mark_of(key) for key in self.keys]

    @cached_property
    def marked(self) -> dict[str, list[int]]:
        return _positions_of(self.marks)

    @cached_property
    def words(self) -> list[list[str]]:
        return [words_of(key) for key in self.keys]

    @cached_property
    def symbols(self) -> list[NamedPart]:
        return outline(self.path, self.lines)

    def digest(self, without_lines: Collection[int] = ()) -> str:
        left_out = set(without_lines)
        kept = (line for number, line in enumerate(self.text.split("\n"), 1) if number not in left_out)
        return hashlib.sha256("\n".join(kept).encode("utf-8", "replace")).hexdigest()[:6]

    @property
    def is_indexed(self) -> bool:
        return "lines" in self.__dict__

    def drop_indexes(self) -> None:
        """They take many times the text's memory, and are made again when they are needed."""
        for name in ("lines", "line_numbers", "keys", "positions", "marks", "marked", "words"):
            self.__dict__.pop(name, None)

    def range_of(self, start_line: int, end_line: int) -> tuple[int, int]:
        return bisect_left(self.line_numbers, start_line), bisect_left(self.line_numbers, end_line + 1)

    def marks_before(self, start: int, count: int, mark_at: MarkAt) -> list[str]:
        positions = reversed(range(max(start - count, 0), start))
        return [*(mark_at(self, position) for position in positions), EDGE][:count]

    def marks_after(self, end: int, count: int, mark_at: MarkAt) -> list[str]:
        positions = range(end, min(end + count, len(self.keys)))
        return [*(mark_at(self, position) for position in positions), EDGE][:count]

    def symbols_around(self, start: int, end: int) -> Iterator[NamedPart]:
        """The innermost first."""
        if start < end:
            first, last = self.line_numbers[start], self.line_numbers[end - 1]
            earlier = self.symbols[: bisect_right(self.symbols, first, key=lambda symbol: symbol.first_line)]
            yield from (symbol for symbol in reversed(earlier) if last <= symbol.last_line)

    def symbol_around(self, start: int, end: int) -> NamedPart | None:
        return next(self.symbols_around(start, end), None)

    def name_around(self, start_line: int, end_line: int) -> str:
        """Empty at the top level. Remembered, so that a listing rebuilds no index that was dropped."""
        if (lines := (start_line, end_line)) not in self._names_around:
            symbol = self.symbol_around(*self.range_of(*lines))
            self._names_around[lines] = symbol.name if symbol else ""
        return self._names_around[lines]

    def named(self, name: str) -> list[NamedPart]:
        return [symbol for symbol in self.symbols if symbol.name == name]

    def excerpt(self, start_line: int, end_line: int) -> str:
        return "\n".join(self.lines[start_line - 1 : end_line])


def _positions_of(values: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, value in enumerate(values):
        positions.setdefault(value, []).append(position)
    return positions
