"""Making an anchor. What could be mistaken for the span is noted now, while it can still be told apart."""

from dataclasses import replace

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.elsewhere import Files, copies_elsewhere, resemblances_elsewhere
from lsp_server.anchors.pattern import Candidate, Pattern
from lsp_server.anchors.resemblance import resemblances
from lsp_server.anchors.search import copies_at_home, resemblances_at_home
from lsp_server.anchors.source import Source, mark_of, mark_of_start
from lsp_server.workspace.masks import MASK

_CONTEXT_SIZES = (4, 8, 16)
_TOLD_APART = 0.8
_RESEMBLES = 0.45
_MOST_LOOKALIKES = 6
# Without a survey, a copy elsewhere must bring about half of its surroundings along.
_UNKNOWN_CROWD = 1.1


def capture(
    files: Files, source: Source, start_line: int, end_line: int, *, shown: str | None, survey: bool
) -> Anchor:
    start, end = source.range_of(start_line, end_line)
    symbol = source.symbol_around(start, end)
    name = symbol.name if symbol else ""
    anchor = Anchor(source.path, start_line, end_line, source.excerpt(start_line, end_line), name)
    if symbol and (start, end) == source.range_of(symbol.header_line, symbol.last_line):
        anchor = replace(anchor, covers="symbol")
    elif symbol and (start, end) == source.range_of(symbol.first_line, symbol.last_line):
        anchor = replace(anchor, covers="decorated symbol")
    visible = source.lines if shown is None else shown.split("\n")[: len(source.lines)]
    secret_lines = [
        n for n, (real, seen) in enumerate(zip(source.lines, visible, strict=True), 1) if real != seen
    ]
    masked = tuple(number - start_line for number in secret_lines if start_line <= number <= end_line)
    anchor = replace(anchor, text="\n".join(visible[start_line - 1 : end_line]), masked=masked)

    def mark_at(source: Source, position: int) -> str:
        key, seen = source.keys[position], visible[source.line_numbers[position] - 1].strip()
        return mark_of(key) if seen == key else mark_of_start(seen.partition(MASK)[0])

    for size in _CONTEXT_SIZES:
        before, after = source.marks_before(start, size, mark_at), source.marks_after(end, size, mark_at)
        pattern = Pattern(anchor := replace(anchor, before=tuple(before), after=tuple(after)))
        if start == end:
            return anchor
        twins = [twin for twin in copies_at_home(pattern, source) if twin.start != start]
        if all(twin.context <= _TOLD_APART for twin in twins):
            break

    itself = pattern.measure(source, start, end)
    copies = pattern.copies(source)
    rivals, lookalikes = list(twins), list(copies)
    if survey:
        rivals += [other for other in resemblances_at_home(pattern, source) if not other.overlaps(itself)]
        lookalikes += resemblances(pattern, source)
        lookalikes += copies_elsewhere(pattern, files) + resemblances_elsewhere(pattern, files)
    places, crowd = _likeliest([other for other in lookalikes if not other.overlaps(itself)], anchor)
    if twins or len(copies) > 1:
        anchor = replace(anchor, file_digest=source.digest(secret_lines), undigested=tuple(secret_lines))
    return replace(
        anchor,
        twins=len(twins),
        ordinal=sum(twin.start < start for twin in twins),
        rival=round(max((other.fit for other in rivals if other.similarity >= _RESEMBLES), default=0), 2),
        lookalikes=places,
        crowd=crowd if survey else max(crowd, _UNKNOWN_CROWD),
    )


def _likeliest(lookalikes: list[Candidate], anchor: Anchor) -> tuple[tuple[tuple[str, str], ...], float]:
    """The places worth remembering, and the likeness of the best that is left over."""
    own = (anchor.file_path, anchor.symbol)
    places: dict[tuple[str, str], None] = {}
    for other in sorted(lookalikes, key=lambda other: (-other.likeness, other.place)):
        is_namesake = anchor.covers != "lines" and other.symbol == anchor.symbol
        if other.similarity < _RESEMBLES and not is_namesake:
            continue
        place = (other.source.path, other.symbol)
        if place == own or place in places:
            continue
        if len(places) == _MOST_LOOKALIKES:
            return tuple(places), round(other.likeness, 2)
        places[place] = None
    return tuple(places), 0
