"""An anchor prepared for searching, and the measures of how well a place matches it."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from lsp_server.anchors.anchor import Anchor, Place
from lsp_server.anchors.outline import NamedPart, indentation
from lsp_server.anchors.source import Source, hash_of, mark_of, mark_of_start, words_of
from lsp_server.workspace.masks import MASKS, gaps_in

# Longer spans are compared line by line, since comparing words takes quadratic time.
_MOST_WORDS = 4000
_MOST_COPIES = 1000
_DISPLACED_CREDIT = 0.6
_DISPLACEMENT = 3
_LENGTH = re.compile(r"[0-9]{1,7}")


@dataclass(frozen=True)
class Candidate:
    source: Source
    start: int
    end: int
    similarity: float
    """Of the text, from 0 to 1. Only a copy has 1."""
    context: float
    """How much of the surroundings is the same, from 0 to 1."""

    @property
    def is_copy(self) -> bool:
        return self.similarity == 1

    @property
    def fit(self) -> float:
        """Ranks places within one symbol, where the surroundings say as much as the text."""
        return (self.similarity + self.context) / 2

    @property
    def likeness(self) -> float:
        """Ranks places elsewhere: code that moves leaves its surroundings behind."""
        return self.similarity + self.context / 4

    @cached_property
    def symbol(self) -> str:
        around = self.source.symbol_around(self.start, self.end)
        return around.name if around else ""

    @property
    def place(self) -> Place:
        numbers = self.source.line_numbers
        return Place(self.source.path, numbers[self.start], numbers[self.end - 1])

    def overlaps(self, other: "Candidate") -> bool:
        return self.source is other.source and self.start < other.end and other.start < self.end


class Pattern:
    def __init__(self, anchor: Anchor) -> None:
        self.anchor = anchor
        self.lines = anchor.text.split("\n")
        self.offsets = [offset for offset, line in enumerate(self.lines) if line.strip()]
        self.keys = [self.lines[offset].strip() for offset in self.offsets]
        masked = set(anchor.masked)
        self._masked = {index for index, offset in enumerate(self.offsets) if offset in masked}
        self._pieces = {index: MASKS.split(self.keys[index]) for index in self._masked}
        starts = (mark.partition("/") for mark in (*anchor.before, *anchor.after))
        lengths = {f"{mark}/{length}": int(length) for mark, _, length in starts if _LENGTH.fullmatch(length)}
        self._starts = dict(sorted(lengths.items(), key=lambda pair: -pair[1]))
        """The marks that are of a line's start only, each with the length of that. The longest come first."""
        self._whole = {*anchor.before, *anchor.after} if self._starts else set()
        self.is_symbol = anchor.covers.endswith("symbol") and bool(anchor.symbol)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.anchor.text)

    @cached_property
    def is_distinctive(self) -> bool:
        """Whether the same text is unlikely to be written twice by chance."""
        return len(set(self.words)) >= 4 and sum(map(len, self.words)) >= 24

    @cached_property
    def key_hashes(self) -> frozenset[bytes]:
        return frozenset(hash_of(key) for index, key in enumerate(self.keys) if index not in self._masked)

    @cached_property
    def key_weights(self) -> dict[bytes, int]:
        return {hash_of(key): min(len(key), 60) for key in self.keys if hash_of(key) in self.key_hashes}

    def copies(self, source: Source) -> list[Candidate]:
        """Where the same lines stand, whatever their indentation. Of very many, the nearest."""
        size = len(self.keys)
        plain = [(index, key) for index, key in enumerate(self.keys) if index not in self._masked]
        if plain:
            index, key = min(plain, key=lambda pair: len(source.positions.get(pair[1], ())))
            starts = [position - index for position in source.positions.get(key, ()) if position >= index]
        else:
            starts = [start for start, key in enumerate(source.keys) if self._fits(0, key)]
        if len(starts) > _MOST_COPIES:
            middle = bisect_left(starts, source.range_of(self.anchor.start_line, 0)[0])
            starts = starts[max(middle - _MOST_COPIES // 2, 0) :][:_MOST_COPIES]
        return [
            Candidate(source, start, start + size, 1, self.context(source, start, start + size))
            for start in starts
            if self._is_copy(source.keys[start : start + size])
        ]

    def measure(self, source: Source, start: int, end: int) -> Candidate:
        keys = source.keys[start:end]
        if self._is_copy(keys):
            similarity = 1.0
        elif 0 < len(self.words) <= _MOST_WORDS:
            similarity = min(overlap(self.words, list(chain.from_iterable(source.words[start:end]))), 0.99)
        else:
            similarity = min(overlap(self.keys, keys), 0.99)
        return Candidate(source, start, end, similarity, self.context(source, start, end))

    def range_of(self, source: Source, symbol: NamedPart) -> tuple[int, int]:
        decorated = self.anchor.covers == "decorated symbol"
        return source.range_of(symbol.first_line if decorated else symbol.header_line, symbol.last_line)

    def context(self, source: Source, start: int, end: int) -> float:
        return sum(self.sides(source, start, end)) / 2

    def sides(self, source: Source, start: int, end: int) -> tuple[float, float]:
        """How much of what was above the span is above this range, and the same for below."""
        before, after = self.anchor.before, self.anchor.after
        above = _agreement(before, source.marks_before(start, len(before) + _DISPLACEMENT, self.mark_at))
        below = _agreement(after, source.marks_after(end, len(after) + _DISPLACEMENT, self.mark_at))
        return above, below

    def mark_at(self, source: Source, position: int) -> str:
        """The mark of a line, in the form in which the anchor would have it."""
        key = source.keys[position]
        whole = mark_of(key)
        if not self._starts or whole in self._whole:
            return whole
        starts = self._starts.items()
        return next((mark for mark, length in starts if mark_of_start(key[:length]) == mark), whole)

    def marked(self, source: Source, mark: str) -> list[int]:
        """The positions of the lines that bear this mark."""
        if (length := self._starts.get(mark)) is None:
            return source.marked.get(mark, [])
        return [at for at, key in enumerate(source.keys) if length and mark_of_start(key[:length]) == mark]

    def has_layout_of(self, copy: Candidate) -> bool:
        """Whether blank lines and nesting are as they were: in some languages they carry meaning."""
        numbers = copy.source.line_numbers[copy.start : copy.end]
        if [number - numbers[0] for number in numbers] != [
            offset - self.offsets[0] for offset in self.offsets
        ]:
            return False
        now = [copy.source.lines[number - 1] for number in numbers]
        then = [self.lines[offset] for offset in self.offsets]
        return now == then or _nesting(now) == _nesting(then)

    def has_margins_of(self, text: str) -> bool:
        """Whether a copy is also indented as remembered. Editors trim line ends, so those do not count."""
        return text == self.anchor.text or _margins(text.split("\n")) == _margins(self.lines)

    def _is_copy(self, keys: list[str]) -> bool:
        if not self._masked or len(keys) != len(self.keys):
            return keys == self.keys
        return all(
            self._fits(index, theirs) if index in self._masked else mine == theirs
            for index, (mine, theirs) in enumerate(zip(self.keys, keys, strict=True))
        )

    def _fits(self, index: int, key: str) -> bool:
        return gaps_in(self._pieces[index], key) is not None or _fits_stars(self.keys[index], key)


def overlap(old: Sequence[Hashable], new: Sequence[Hashable]) -> float:
    """From 0 to 1. What was added costs less than what was lost, since code mostly grows."""
    from rapidfuzz.distance import LCSseq

    size = 0.75 * len(old) + 0.25 * len(new)
    return LCSseq.similarity(old, new) / size if size else 0


def _agreement(remembered: Sequence[str], found: list[str]) -> float:
    credit = total = 0.0
    for distance, mark in enumerate(remembered):
        weight = 1 / (2 + distance)
        total += weight
        if distance < len(found) and found[distance] == mark:
            credit += weight
        elif mark in found:
            credit += weight * _DISPLACED_CREDIT
    return credit / total if total else 0


def _nesting(lines: list[str]) -> list[int]:
    depths = [indentation(line) for line in lines]
    levels = {depth: level for level, depth in enumerate(sorted(set(depths)))}
    return [levels[depth] for depth in depths]


def _margins(lines: list[str]) -> list[str]:
    return [line.rstrip().removesuffix(line.strip()) for line in lines]


def _fits_stars(masked: str, text: str) -> bool:
    """Files of the first release have one `*` for each hidden character."""
    return len(masked) == len(text) and all(a in (b, "*") for a, b in zip(masked, text, strict=True))
