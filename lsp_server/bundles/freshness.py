"""Whether a bundle's items still match the workspace. Needs the bundle alone, not the collection."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Literal

from pydantic import Field

from lsp_server.bundles.payloads import QuotedItem
from lsp_server.bundles.quoting import code_digest
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.syntax import Range
from lsp_server.workspace.masks import gaps_in
from lsp_server.workspace.text import split_lines
from lsp_server.workspace.wording import one_line

# Bounds the search for moved code when only its digest is known.
_MOST_HASHED_CHARACTERS = 50_000_000
_MOST_LABEL_CHARACTERS = 60


class Freshness(Contract):
    evidence_id: str
    label: str = Field(description="The start of the pin's reason, or else its title.")
    place: str
    status: Literal["fresh", "moved", "changed", "missing", "stored"]
    detail: str = ""

    @property
    def is_stale(self) -> bool:
        return self.status in ("changed", "missing")


def freshness_of(items: list[QuotedItem], read_text: Callable[[str], str], masker: Masker) -> list[Freshness]:
    """Masked values are not compared, since the bundle knows nothing of them."""

    @cache
    def lines_of(path: str) -> list[str] | ClaimantError:
        try:
            return split_lines(read_text(path))
        except ClaimantError as error:
            return error

    @cache
    def masked_lines_of(path: str) -> list[str]:
        return split_lines(masker.whole(read_text(path), path))

    def judged(item: QuotedItem) -> Freshness:
        named = {"evidence_id": item.evidence_id, "label": _label(item), "place": item.place}
        if item.is_stored_text:
            return Freshness(**named, status="stored", detail=f"It was {item.status} when it was assembled.")
        if isinstance(lines := lines_of(item.file_path), ClaimantError):
            return Freshness(**named, status="missing", detail=lines.message)
        found = _line_now(item, lines, partial(masked_lines_of, item.file_path))
        if found is None:
            return Freshness(**named, status="changed", detail="The file no longer has this code.")
        if found != item.start_line:
            return Freshness(**named, status="moved", detail=f"The same code is now at line {found}.")
        return Freshness(**named, status="fresh")

    return [judged(item) for item in items]


def _label(item: QuotedItem) -> str:
    label = one_line(item.justification.strip().partition("\n")[0] or item.title) or "A pin"
    if len(label) <= _MOST_LABEL_CHARACTERS:
        return label.removesuffix(".") or label
    return label[:_MOST_LABEL_CHARACTERS].rsplit(" ", 1)[0] + "…"


def _line_now(item: QuotedItem, lines: list[str], masked_lines: Callable[[], list[str]]) -> int | None:
    """The nearest line at which the item's code starts."""
    count = max(item.end_line - item.start_line + 1, 1)
    firsts = sorted(range(len(lines) - count + 1), key=lambda first: abs(first + 1 - item.start_line))
    if item.code is not None:
        pattern = _pieces_by_line(item.code, item.masked_ranges)
        fits = (
            all(gaps_in(pieces, lines[first + at]) is not None for at, pieces in enumerate(pattern[:count]))
            for first in firsts
        )
        return next((first + 1 for first, is_there in zip(firsts, fits, strict=True) if is_there), None)
    # Only the digest is known, so today's code is masked as that was.
    allowance = _MOST_HASHED_CHARACTERS
    masked = masked_lines() if item.masked_ranges else lines
    for first in firsts:
        code = "\n".join(masked[first : first + count])
        starred = _starred("\n".join(lines[first : first + count]), item.masked_ranges)
        if item.code_digest in map(code_digest, {code, starred}):
            return first + 1
        if (allowance := allowance - len(code)) < 0:
            break
    return None


def _pieces_by_line(code: str, masks: list[Range]) -> list[list[str]]:
    """For each line, what stands between its masks."""
    lines, position = [[""]], 0
    for start, end in [*masks, (len(code), len(code))]:
        first, *others = code[position:start].split("\n")
        lines[-1][-1] += first
        lines += [[line] for line in others]
        for number, stars in enumerate(code[start:end].split("\n")):
            lines += [[""]] * bool(number)
            lines[-1] = [*lines[-1], *[""] * bool(stars)]
        position = end
    return lines


def _starred(code: str, masks: list[Range]) -> str:
    """Bundles of the first release have one `*` for each hidden character."""
    pieces, position = [], 0
    for start, end in masks:
        pieces += [code[position:start], re.sub(".", "*", code[start:end])]
        position = end
    return "".join([*pieces, code[position:]])
