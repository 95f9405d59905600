"""Selectors: `file`, `file::a,b`, `file::a`, `file:a-b` or `file::Class.method`, then any `#tags`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lsp_server.anchors.source import Source
from lsp_server.contracts.errors import ClaimantError, ErrorCode

MAX_SELECTOR_LENGTH = 4096

_RANGE = re.compile(r"([0-9]{1,9})(?:\s*[,:-]\s*([0-9]{1,9})?)?")
_EDITOR_RANGE = re.compile(r"(.+):([0-9]{1,9})(?:[-,]([0-9]{1,9}))?", re.DOTALL)
_FORMS = "Write FILE, FILE::FIRST,LAST, FILE::FIRST, FILE:FIRST-LAST or FILE::Class.method."


class Selector(NamedTuple):
    path: str
    start_line: int | None = None
    end_line: int | None = None
    """None means the file's last line."""
    symbol: str | None = None
    tags: tuple[str, ...] = ()

    @property
    def is_whole_file(self) -> bool:
        return self.start_line is None and self.symbol is None


def parse_selector(text: str, is_file: Callable[[str], bool]) -> Selector:
    """`is_file` settles it where a path itself holds `#` or `:`."""
    if not text.strip() or len(text) > MAX_SELECTOR_LENGTH:
        raise ClaimantError("The source is empty or too long.", _FORMS, field="source")
    cuts = [len(text), *reversed([found.start() for found in re.finditer("#", text)])]
    readings = []
    for cut in cuts:
        place, tags = text[:cut].rstrip() if cut < len(text) else text, re.findall(r"[^#,\s]+", text[cut:])
        for selector in (Selector(place), _with_lines(place)):
            readings.append(selector._replace(tags=tuple(tags)))
    meant = (reading for reading in readings if "#" not in (reading.symbol or "") and is_file(reading.path))
    return next(meant, readings[-1])


def selected_lines(selector: Selector, source: Source) -> tuple[int, int]:
    if selector.symbol is not None:
        return _lines_of_symbol(selector.symbol, source)
    last = len(source.lines)
    start = 1 if selector.start_line is None else selector.start_line
    end = last if selector.end_line is None else selector.end_line
    if not last:
        raise ClaimantError(f"{source.path} is empty.", "Pin a file that has text.", field="source")
    if not 1 <= start <= end <= last:
        backwards = selector.end_line is not None and end < start
        raise ClaimantError(
            f"The span {start} to {end} runs backwards."
            if backwards
            else f"{source.path} has lines 1 to {last}.",
            "Give the first line, then the last." if backwards else "Choose a span within them.",
            field="source",
        )
    return start, end


def _with_lines(place: str) -> Selector:
    path, colons, part = place.partition("::")
    if colons and (lines := _RANGE.fullmatch(part.strip())):
        return Selector(path, int(lines[1]), int(lines[2]) if lines[2] else None)
    if colons:
        return Selector(path, symbol=part.strip().replace("::", "."))
    if lines := _EDITOR_RANGE.fullmatch(place):
        return Selector(lines[1], int(lines[2]), int(lines[3] or lines[2]))
    return Selector(place)


def _lines_of_symbol(name: str, source: Source) -> tuple[int, int]:
    if not re.match(r"[^\W\d]|[$~]", name):
        raise ClaimantError(f"{name[:40]!r} is neither lines nor a name.", _FORMS, field="source")
    found = source.named(name) or [symbol for symbol in source.symbols if symbol.name.endswith(f".{name}")]
    if len(found) == 1:
        return found[0].first_line, found[0].last_line
    if found:
        places = ", ".join(f"{s.name} (::{s.first_line},{s.last_line})" for s in found[:10])
        cause = f"{source.path} defines {name} {len(found)} times: {places}."
        raise ClaimantError(cause, "Choose one by its full name or its lines.", field="source")
    import difflib

    near = difflib.get_close_matches(name, {symbol.name for symbol in source.symbols}, n=3, cutoff=0.4)
    fix = f"Did you mean {' or '.join(near)}?" if near else "Give its lines instead."
    raise ClaimantError(f"{source.path} defines no {name}.", fix, code=ErrorCode.NOT_FOUND, field="source")
