"""Finding a reported span again, exactly or not at all."""

import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import accumulate, islice, takewhile

from lsp_server.contracts.spans import Span
from lsp_server.contracts.submissions import Sighting
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.text import squeezed

_CONTEXT_LINES = 3
_MAX_QUOTE_MATCHES = 1000
_BLANK = zlib.crc32(b"")


def sight(span: Span, source: SourceFile) -> Sighting:
    index, first, last = _index_of(source), span.start_line - 1, span.end_line - 1
    lines = tuple(index.checksums[first : last + 1])
    places = index.places_of(lines)
    return Sighting(
        file_digest=source.digest,
        lines=lines,
        indents=(indent_of(source.lines[first]), indent_of(source.lines[last])),
        before=index.context(first, -1),
        after=index.context(last, 1),
        twins=len(places),
        twin_index=bisect_right(places, first) - 1,
    )


def follow(span: Span, sighting: Sighting, source: SourceFile) -> Span | None:
    """Where the span is now. None if its lines have changed, or cannot be told from a twin's."""
    if sighting.file_digest == source.digest:
        return span
    first = _place_now(sighting, _index_of(source))
    if first is None:
        return None
    last = first + len(sighting.lines) - 1
    start_col = span.start_col + indent_of(source.lines[first]) - sighting.indents[0]
    end_col = span.end_col + indent_of(source.lines[last]) - sighting.indents[1]
    return Span(span.file_path, first + 1, max(start_col, 0), last + 1, max(end_col, 0))


def _place_now(sighting: Sighting, index: "_Index") -> int | None:
    places = index.places_of(sighting.lines)
    if len(places) == sighting.twins == 1:
        return places[0]

    def agreement(place: int) -> int:
        before, after = index.context(place, -1), index.context(place + len(sighting.lines) - 1, 1)
        return _common_start(before, sighting.before) + _common_start(after, sighting.after)

    whole = len(sighting.before) + len(sighting.after)
    in_order = places[sighting.twin_index] if len(places) == sighting.twins else None
    if in_order is not None and agreement(in_order) == whole:
        return in_order
    scores = {place: agreement(place) for place in places}
    best_score = max(scores.values(), default=0)
    best = [place for place, score in scores.items() if score == best_score]
    if in_order in best:
        return in_order
    # With a twin gone, the one that is left may be the other, so nothing less than all the context will do.
    needed = whole if len(places) < sighting.twins else 1
    return best[0] if len(best) == 1 and best_score >= needed else None


def _common_start(ours: tuple[int, ...], theirs: tuple[int, ...]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False)))


def find_quote(quote: str, file_path: str, source: SourceFile) -> list[Span]:
    """The places that hold the quote, whatever its layout."""
    wanted, index = squeezed(quote), _index_of(source)
    text, starts = index.without_space
    spans: list[Span] = []
    at = text.find(wanted) if wanted else -1
    while at >= 0 and len(spans) < _MAX_QUOTE_MATCHES:
        ends = []
        for offset in (at, at + len(wanted) - 1):
            line = bisect_right(starts, offset) - 1
            character = next(islice(re.finditer(r"\S", source.lines[line]), offset - starts[line], None))
            ends.append((line + 1, character.start()))
        spans.append(Span(file_path, *ends[0], ends[1][0], ends[1][1] + 1))
        at = text.find(wanted, at + len(wanted))
    return spans


def text_at(span: Span, source: SourceFile) -> str:
    lines = source.lines[max(span.start_line - 1, 0) : span.end_line]
    if lines:
        lines[-1] = lines[-1][: span.end_col]
        lines[0] = lines[0][span.start_col :]
    return "\n".join(lines)


def fitted(span: Span, source: SourceFile) -> Span | None:
    """The span within the text, as whole lines if it has no columns. None if it starts past the end."""
    if not 1 <= span.start_line <= len(source.lines):
        return None
    end_line = min(max(span.end_line, span.start_line), len(source.lines))
    first, last = source.lines[span.start_line - 1], source.lines[end_line - 1]
    start_col = min(max(span.start_col, indent_of(first)), len(first))
    is_open = not span.end_col or (end_line == span.start_line and span.end_col <= start_col)
    end_col = len(last.rstrip()) if is_open or span.end_line > end_line else min(span.end_col, len(last))
    if end_line == span.start_line:
        end_col = max(start_col, end_col)
    return Span(span.file_path, span.start_line, start_col, end_line, end_col)


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Index:
    def __init__(self, source: SourceFile) -> None:
        self._lines = source.lines
        self._places: dict[tuple[int, ...], list[int]] = {}

    @cached_property
    def checksums(self) -> list[int]:
        return [zlib.crc32(line.strip().encode("utf-8", "replace")) for line in self._lines]

    @cached_property
    def without_space(self) -> tuple[str, list[int]]:
        """The text without white space, and the offset in it at which each line starts."""
        pieces = [squeezed(line) for line in self._lines]
        return "".join(pieces), [0, *accumulate(map(len, pieces))]

    @cached_property
    def _lines_by_checksum(self) -> dict[int, list[int]]:
        found = defaultdict(list)
        for number, checksum in enumerate(self.checksums):
            found[checksum].append(number)
        return found

    def places_of(self, lines: tuple[int, ...]) -> list[int]:
        if lines not in self._places:
            starts = self._lines_by_checksum.get(lines[0], [])
            self._places[lines] = [
                at for at in starts if tuple(self.checksums[at : at + len(lines)]) == lines
            ]
        return self._places[lines]

    def context(self, line: int, direction: int) -> tuple[int, ...]:
        numbers = range(line + direction, len(self._lines) if direction > 0 else -1, direction)
        written = (self.checksums[number] for number in numbers if self.checksums[number] != _BLANK)
        return tuple(islice(written, _CONTEXT_LINES))


_index_of = lru_cache(maxsize=16)(_Index)
