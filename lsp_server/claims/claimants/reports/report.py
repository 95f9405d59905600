"""A report in no particular format, before it has met the code."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import msgspec

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.workspace.positions import ColumnUnit

MAX_FINDINGS = 100_000
MAX_PATHS = 20
MAX_STEPS = 200
MAX_TEXT = 2_000

_Shape = TypeVar("_Shape")


class Region(NamedTuple):
    """Lines count from 1, and 0 means the whole file. Columns count from 0, in the report's unit."""

    path: str
    start_line: int = 0
    start_col: int | None = None
    end_line: int = 0
    end_col: int | None = None
    offsets: tuple[int, int] | None = None
    """The characters of the file, where no lines are given."""
    snippet: str = ""
    context: tuple[int, str] | None = None
    """The first line and the text of a larger excerpt."""


@dataclass(frozen=True)
class ToolFinding:
    claimant: str
    message: str
    region: Region | None
    columns: ColumnUnit
    severity: Severity | None = None
    cwes: tuple[int, ...] = ()
    type: str | None = None
    """Where the report speaks in our claim types."""
    basis: Basis | None = None
    paths: tuple[tuple[tuple[Region, str], ...], ...] = ()
    silenced: str = ""
    outdated: str = ""
    is_a_models: bool = False
    run: int = 0
    """Which of the report's runs gave it. Each may have had a checkout of its own."""


@dataclass
class ToolReport:
    entries: list[ToolFinding] = field(default_factory=list)
    failure: str | None = None
    unread: list[tuple[str, str]] = field(default_factory=list)
    """What the tool could not read, or we could not: a path, which may be empty, and the cause."""
    texts: dict[str, str] = field(default_factory=dict)
    """The files that the report carries, as the tool saw them."""
    tools: list[str] = field(default_factory=list)
    revision: str | None = None
    snapshot_id: str | None = None


def shaped(document: Any, shape: type[_Shape], name: str, format_name: str) -> _Shape:
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise ClaimantError(f"{name} is not valid {format_name}: {error}.", "Produce it again.") from error


def check_count(findings: int, name: str) -> None:
    if findings > MAX_FINDINGS:
        raise ClaimantError(
            f"{name} holds {findings:,} findings, and the limit is {MAX_FINDINGS:,}.",
            "Run the tool with fewer rules or on fewer files.",
            code=ErrorCode.LIMIT,
        )


def clipped(text: str, limit: int = MAX_TEXT) -> str:
    text = text.strip()
    return text if len(text) <= limit else text[: limit - 1] + "…"
