"""The parts that a report is laid out in, whatever its markup. Every `str` in them is plain text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: str


@dataclass(frozen=True)
class Link:
    """To a heading of the report itself."""

    text: str
    anchor: str


Text = str | Code | Strong | Badge | Link | Sequence["Text"]


@dataclass(frozen=True)
class Heading:
    level: int
    text: Text
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Text
    style: Literal["", "lead", "muted", "caution"] = ""


@dataclass(frozen=True)
class Quote:
    """A person's own words, with their line breaks."""

    text: str


@dataclass(frozen=True)
class Listing:
    code: str
    start_line: int | None = None
    """None for text that is to be copied, and so has no line numbers."""
    language: str = ""
    marks: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    """The columns to highlight, by line number."""


@dataclass(frozen=True)
class Items:
    items: Sequence[Sequence["Block"]]
    is_numbered: bool = False


@dataclass(frozen=True)
class Facts:
    rows: Sequence[tuple[str, Sequence["Block"]]]


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Text]]
    style: Literal["", "counts", "overview", "routes", "reasons"] = ""


@dataclass(frozen=True)
class Contents:
    links: Sequence[Link]


@dataclass(frozen=True)
class Box:
    """Blocks that belong together."""

    kind: Literal["header", "section", "article"]
    blocks: Sequence["Block"]
    style: str = ""


Block = Heading | Paragraph | Quote | Listing | Items | Facts | Table | Contents | Box


def paragraphs(*texts: Text) -> list[Block]:
    """Leaves out those that are empty."""
    return [Paragraph(text) for text in texts if text]


def bullets(texts: Iterable[Text]) -> list[Block]:
    items = [paragraphs(text) for text in texts if text]
    return [Items(items)] if items else []


def facts(*rows: tuple[str, Sequence[Block]]) -> Facts:
    """Leaves out the rows that are empty."""
    return Facts([row for row in rows if row[1]])


def joined(parts: Sequence[Text], most: int = 0) -> list[Text]:
    """Such as `a, b and c`, or beyond `most` of them `a, b and 7 more`."""
    if 0 < most < len(parts) - 1:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    last = len(parts) - 1
    return [["" if not turn else " and " if turn == last else ", ", part] for turn, part in enumerate(parts)]


def with_code(text: str) -> list[Text]:
    """A message of ours or of a tool's, which puts code between backticks."""
    parts = text.split("`")
    if len(parts) % 2 == 0 or not all(parts[1::2]):
        return [text]
    return [Code(part) if turn % 2 else part for turn, part in enumerate(parts) if part]
