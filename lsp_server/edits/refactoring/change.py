"""What an operation would do, and what it could not be sure of."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError


class Refusal(ClaimantError):
    """The edit cannot be made so that the code means what it did."""


class Caveat(NamedTuple):
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.text}"


class Replacement(NamedTuple):
    """Offsets count code points."""

    start: int
    end: int
    text: str


@dataclass
class Change:
    replacements: dict[str, set[Replacement]] = field(default_factory=dict)
    breaking: list[Caveat] = field(default_factory=list)
    """Uses that the edit cannot update. A person must decide on these."""
    unknowns: list[Caveat] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)

    def replace(self, path: str, start: int, end: int, text: str) -> None:
        self.replacements.setdefault(path, set()).add(Replacement(start, end, text))

    def insert(self, path: str, offset: int, text: str) -> None:
        self.replace(path, offset, offset, text)


def replaced(text: str, replacements: Iterable[Replacement], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, with replacements that lie within it."""
    pieces = []
    for replacement in sorted(replacements):
        if replacement.start < start:
            line = text.count("\n", 0, replacement.start) + 1
            raise Refusal(f"Two changes overlap on line {line}.", "Split that statement first.")
        pieces += [text[start : replacement.start], replacement.text]
        start = replacement.end
    return "".join([*pieces, text[start:end]])


def moved(start: int, end: int, replacements: Iterable[Replacement]) -> tuple[int, int] | None:
    """Where a stretch of text is afterwards. None if one replacement takes it all, and its line end."""
    new_start, new_end = start, end
    for one in replacements:
        growth = len(one.text) - (one.end - one.start)
        if one.start <= start and end < one.end:
            return None
        if one.end <= start:
            new_start += growth
        elif one.start < start:
            new_start -= start - one.start
        if one.end <= end:
            new_end += growth
        elif one.start <= end:
            new_end += one.start + len(one.text.removesuffix("\n")) - end - (not one.text)
    return new_start, new_end
