"""Finding the places in a file that resemble a span without being copies of it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from lsp_server.anchors.pattern import Candidate, Pattern, overlap
from lsp_server.anchors.source import EDGE, Source

_TOKEN = re.compile(r"\w+|[^\w\s]")
_MOST_GUESSES = 8
_LONG_SPAN = 100
_TOO_COMMON = 12
_MOST_TOKENS = 1200
_LONGEST_KEY = 400
_EDGE_BONUS = 0.15
_SHORTEST_TELLING_KEY = 10


def resemblances(pattern: Pattern, source: Source, within: tuple[int, int] | None = None) -> list[Candidate]:
    """The best first, none overlapping another. Copies are among them."""
    if pattern.is_symbol:
        return _apart(_similar_symbols(pattern, source), key="likeness")
    if not source.keys:
        return []
    low, high = within or (0, len(source.keys))
    copies = [copy for copy in pattern.copies(source) if low <= copy.start and copy.end <= high]
    ranges = set()
    for guess in _guesses(pattern, source, (low, high), {copy.start for copy in copies}):
        bounds = within or _bounds(pattern, source, guess)
        ranges.add(_Edges(pattern, source, *bounds).settle(guess))
    others = [pattern.measure(source, *found) for found in sorted(ranges) if found[0] < found[1]]
    others = [other for other in others if not _is_neighbour(pattern, other)]
    others = [other for other in _apart(others, key="fit") if not any(map(other.overlaps, copies))]
    return sorted([*copies, *others], key=lambda candidate: -candidate.fit)


def has_closed_gap(pattern: Pattern, source: Source) -> bool:
    """Whether the lines that stood above and below the span now touch, so that it has left that place."""
    before = pattern.anchor.before[:1]
    gaps = [position + 1 for mark in before for position in _marked(pattern, source, mark, edge=-1)]
    return any(min(pattern.sides(source, gap, gap)) >= 0.75 for gap in gaps)


def _similar_symbols(pattern: Pattern, source: Source) -> list[Candidate]:
    size, name = len(pattern.keys), (pattern.anchor.symbol or "").rpartition(".")[2]
    found = []
    for symbol in source.symbols:
        start, end = pattern.range_of(source, symbol)
        if start < end and (size / 4 <= end - start <= size * 4 or symbol.name.rpartition(".")[2] == name):
            found.append(pattern.measure(source, start, end))
    return found


def _apart(candidates: Iterable[Candidate], key: str) -> list[Candidate]:
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda other: (not other.is_copy, -getattr(other, key)))[:64]:
        if not any(map(candidate.overlaps, kept)):
            kept.append(candidate)
    return kept


def _is_neighbour(pattern: Pattern, candidate: Candidate) -> bool:
    """Whether these are mostly lines that stood beside the span, and have closed the gap that it left."""
    around, own = {*pattern.anchor.before, *pattern.anchor.after}, set(pattern.keys)
    source, positions = candidate.source, range(candidate.start, candidate.end)
    theirs = sum(pattern.mark_at(source, p) in around and source.keys[p] not in own for p in positions)
    return theirs * 2 >= len(positions)


def _bounds(pattern: Pattern, source: Source, guess: int) -> tuple[int, int]:
    """A span that lay within one symbol is looked for within one."""
    size = len(pattern.keys)
    middle = max(min(guess + size // 2, len(source.keys) - 1), 0)
    for symbol in source.symbols_around(middle, middle + 1) if pattern.anchor.symbol else ():
        low, high = source.range_of(symbol.first_line, symbol.last_line)
        if 4 * (high - low) >= 3 * size:
            return low, high
    return 0, len(source.keys)


def _guesses(pattern: Pattern, source: Source, within: tuple[int, int], known: set[int]) -> list[int]:
    """Where the span would start, by the vote of its lines and of its neighbours."""
    from rapidfuzz import fuzz, process

    low, high = within
    votes: defaultdict[int, float] = defaultdict(float)

    def vote(positions: Iterable[int], offset: int, weight: float) -> None:
        inside = [position for position in positions if low - 1 <= position <= high]
        for position in inside if len(inside) <= _TOO_COMMON else ():
            votes[position - offset] += weight / len(inside)

    for offset, key in enumerate(pattern.keys):
        vote(source.positions.get(key, ())[: _TOO_COMMON * 20], offset, min(len(key), 40))
    region = [key[:_LONGEST_KEY] for key in source.keys[low:high]]
    for offset, key in sorted(enumerate(pattern.keys), key=lambda pair: -len(pair[1]))[:3]:
        similar = process.extract(key[:_LONGEST_KEY], region, scorer=fuzz.ratio, limit=6, score_cutoff=55)
        for _, score, index in similar:
            vote([low + index], offset, score / 5)
    for distance, mark in enumerate(pattern.anchor.before[:2]):
        vote(_marked(pattern, source, mark, edge=-1), -1 - distance, 20)
    for distance, mark in enumerate(pattern.anchor.after[:2]):
        vote(_marked(pattern, source, mark, edge=len(source.keys)), len(pattern.keys) + distance, 20)
    guesses: list[int] = []
    # Settling a long span is slow, and a few lines in common say nothing about one.
    if is_long := len(pattern.keys) > _LONG_SPAN:
        votes = defaultdict(
            float, {start: weight for start, weight in votes.items() if weight >= len(pattern.keys)}
        )
    for start in sorted(votes, key=lambda start: (-votes[start], start)):
        # Guesses that are close together settle on the same range.
        if all(abs(start - other) > min(len(pattern.keys) // 3, 3) for other in (*known, *guesses)):
            guesses.append(start)
        if len(guesses) == (2 if is_long else _MOST_GUESSES):
            break
    return guesses


def _marked(pattern: Pattern, source: Source, mark: str, edge: int) -> list[int]:
    return [edge] if mark == EDGE else pattern.marked(source, mark)


class _Edges:
    """Moves the ends of a guess to where the text and its neighbours match best."""

    def __init__(self, pattern: Pattern, source: Source, low: int, high: int) -> None:
        self._keys, self._low, self._high, self._size = source.keys, low, high, len(pattern.keys)
        self._tokens: dict[int, list[str]] = {}
        self._wanted = _TOKEN.findall(pattern.anchor.text)
        self._by_line = len(self._wanted) > _MOST_TOKENS
        if self._by_line:
            self._wanted = pattern.keys
        self._start_bonus: defaultdict[int, float] = defaultdict(float)
        self._end_bonus: defaultdict[int, float] = defaultdict(float)
        for key, bonuses, past in (
            (pattern.keys[0], self._start_bonus, 0),
            (pattern.keys[-1], self._end_bonus, 1),
        ):
            positions = [position for position in source.positions.get(key, ()) if low <= position < high]
            is_telling = len(positions) == 1 and len(key) >= _SHORTEST_TELLING_KEY
            for position in positions:
                bonuses[position + past] += _EDGE_BONUS * (3 if is_telling else 1)
        # A neighbour counts for more beside the span's own first or last line than by itself.
        for mark in pattern.anchor.before[:1]:
            for position in _marked(pattern, source, mark, edge=-1):
                self._start_bonus[position + 1] = 2 * self._start_bonus[position + 1] + _EDGE_BONUS
        for mark in pattern.anchor.after[:1]:
            for position in _marked(pattern, source, mark, edge=len(source.keys)):
                self._end_bonus[position] = 2 * self._end_bonus[position] + _EDGE_BONUS

    def settle(self, guess: int) -> tuple[int, int]:
        start = max(min(guess, self._high - 1), self._low)
        end = min(max(guess + self._size, start + 1), self._high)
        for _ in range(2):
            was = (start, end)
            ends = self._near(end, self._end_bonus, start + 1, self._high)
            end = max(ends, key=lambda other: self._score(start, other), default=end)
            starts = self._near(start, self._start_bonus, self._low, end - 1)
            start = max(starts, key=lambda other: self._score(other, end), default=start)
            if (start, end) == was:
                break
        return start, end

    def _near(self, position: int, bonuses: dict[int, float], lowest: int, highest: int) -> list[int]:
        slack, reach = min(self._size + 2, 12), 2 * self._size + 30
        promising = sorted((abs(other - position), other) for other in bonuses)[:8]
        near = {*range(position - slack, position + slack + 1), *(p for gap, p in promising if gap <= reach)}
        return sorted((p for p in near if lowest <= p <= highest), key=lambda p: (abs(p - position), p))

    def _score(self, start: int, end: int) -> float:
        if self._by_line:
            found = self._keys[start:end]
        else:
            found = list(chain.from_iterable(map(self._tokens_at, range(start, end))))
        return overlap(self._wanted, found) + self._start_bonus.get(start, 0) + self._end_bonus.get(end, 0)

    def _tokens_at(self, position: int) -> list[str]:
        if position not in self._tokens:
            self._tokens[position] = _TOKEN.findall(self._keys[position])[:_MOST_TOKENS]
        return self._tokens[position]
