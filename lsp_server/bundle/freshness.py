"""Whether a bundle's items still match the workspace. Needs the bundle alone, not the collection."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import Literal

from lsp_server.bundle.payloads import Item
from lsp_server.bundle.quoting import code_digest
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.redaction.masker import blank_out
from lsp_server.workspace.text import split_lines

# Bounds the search for moved code when only its digest is known.
_MOST_HASHED_CHARACTERS = 50_000_000


class Freshness(Contract):
    evidence_id: str
    place: str
    status: Literal["fresh", "moved", "changed", "missing", "stored"]
    detail: str = ""

    @property
    def is_stale(self) -> bool:
        return self.status in ("changed", "missing")


def freshness_of(items: list[Item], read_text: Callable[[str], str]) -> list[Freshness]:
    """Masked values are not compared, since the bundle knows only their length."""

    @cache
    def lines_of(path: str) -> list[str] | ClaimantError:
        try:
            return split_lines(read_text(path))
        except ClaimantError as error:
            return error

    def judged(item: Item) -> Freshness:
        named = {"evidence_id": item.evidence_id, "place": item.place}
        if item.is_stored_text:
            return Freshness(**named, status="stored", detail=f"It was {item.status} when it was assembled.")
        if isinstance(lines := lines_of(item.file_path), ClaimantError):
            return Freshness(**named, status="missing", detail=lines.message)
        found = _line_now(item, lines)
        if found is None:
            return Freshness(**named, status="changed", detail="The file no longer has this code.")
        if found != item.start_line:
            return Freshness(**named, status="moved", detail=f"The same code is now at line {found}.")
        return Freshness(**named, status="fresh")

    return [judged(item) for item in items]


def _line_now(item: Item, lines: list[str]) -> int | None:
    """The nearest line at which the item's code starts."""
    count = max(item.end_line - item.start_line + 1, 1)
    ends = [0, *accumulate(len(line) + 1 for line in lines)]
    allowance = _MOST_HASHED_CHARACTERS
    for first in sorted(range(len(lines) - count + 1), key=lambda first: abs(first + 1 - item.start_line)):
        length = ends[first + count] - ends[first] - 1
        if item.code is not None and length != len(item.code):
            continue
        code = blank_out("\n".join(lines[first : first + count]), item.masked_ranges)
        if code_digest(code) == item.code_digest:
            return first + 1
        if (allowance := allowance - length) < 0:
            break
    return None
