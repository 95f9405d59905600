"""What is remembered about a span, and where it turns out to be."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Self

from lsp_server.contracts.errors import ClaimantError

Covers = Literal["lines", "symbol", "decorated symbol", "file"]


class Status(StrEnum):
    FRESH = "fresh"
    MOVED = "moved"
    CHANGED = "changed"
    AMBIGUOUS = "ambiguous"
    LOST = "lost"

    @property
    def is_intact(self) -> bool:
        return self in (Status.FRESH, Status.MOVED)


class Place(NamedTuple):
    """Lines count from 1 and include the last."""

    file_path: str
    start_line: int
    end_line: int

    def __str__(self) -> str:
        return f"{self.file_path}:{self.start_line}-{self.end_line}"

    def contains(self, other: "Place") -> bool:
        is_inside = self.start_line <= other.start_line and other.end_line <= self.end_line
        return is_inside and self.file_path == other.file_path

    def overlaps(self, other: "Place") -> bool:
        shares_lines = self.start_line <= other.end_line and other.start_line <= self.end_line
        return shares_lines and self.file_path == other.file_path


@dataclass(frozen=True)
class Anchor:
    """Only the place and the text are needed. Each further field makes finding it surer."""

    file_path: str
    start_line: int
    end_line: int
    text: str
    symbol: str | None = None
    """What enclosed the span: empty at the top level, None if nobody looked."""
    covers: Covers = "lines"
    """A span that was a whole symbol or file grows and shrinks with it."""
    before: tuple[str, ...] = ()
    """Marks of the lines above, nearest first. A line with a secret is marked by what comes before that."""
    after: tuple[str, ...] = ()
    masked: tuple[int, ...] = ()
    """The lines of `text`, from 0, in which a mask stands for any text."""
    twins: int = 0
    """How many other copies the same symbol held."""
    ordinal: int = 0
    """How many of those came before the span."""
    rival: float = 0.0
    """The best fit that anything else in the same symbol had. A match must do better."""
    lookalikes: tuple[tuple[str, str], ...] = ()
    """The file and symbol of other code that already resembled the span, and so is not it."""
    crowd: float = 0.0
    """The likeness of the best look-alike for which `lookalikes` had no room."""
    file_digest: str = ""
    """Where its file had other copies of it: shows that nothing at all has changed."""
    undigested: tuple[int, ...] = ()
    """The lines that `file_digest` leaves out, because they hold secrets."""
    ignored: bool = False
    """Whether the user has let its text be stored although git ignores the file."""
    digest: str = ""
    """Where there is no text: all that can tell the span."""

    @property
    def place(self) -> Place:
        return Place(self.file_path, self.start_line, self.end_line)

    def to_json(self) -> dict[str, Any]:
        defaults = asdict(Anchor("", 0, 0, ""))
        required = ("file_path", "start_line", "end_line", "text")
        return {
            name: [list(part) if isinstance(part, tuple) else part for part in value]
            if isinstance(value, tuple)
            else value
            for name, value in asdict(self).items()
            if name in required or value != defaults[name]
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        import msgspec

        try:
            return msgspec.convert(fields, cls)
        except msgspec.ValidationError as error:
            raise ClaimantError(
                f"The anchor is not valid: {error}.", "Restore the file from version control."
            ) from error


@dataclass(frozen=True)
class Placement:
    """An ambiguous or lost span has no place."""

    status: Status
    file_path: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    text: str = ""
    """The lines as they are now, unmasked."""
    reason: str = ""
    candidates: tuple[Place, ...] = ()
    """Where an ambiguous span might be."""

    @property
    def place(self) -> Place | None:
        if self.file_path is None or self.start_line is None or self.end_line is None:
            return None
        return Place(self.file_path, self.start_line, self.end_line)


def digest_of(text: str) -> str:
    """What `sha256sum` gives for these lines with a `\\n` after each."""
    return "sha256:" + hashlib.sha256(f"{text}\n".encode("utf-8", "replace")).hexdigest()
