"""What claimants other than our engine say, before it is judged."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Location
from lsp_server.contracts.grades import Basis, Severity


class Refutable(StrEnum):
    """What a proof about the input must cover to refute a claim."""

    NEVER = "never"
    AT_SINK = "at_sink"
    """A sink that the engine knows, so that the proof and the claim are about the same value."""
    AS_BUILT = "as_built"
    """The claim is about the very string that is built at its place."""


class Sighting(Contract):
    """How a span's lines looked when it was reported, as checksums, so that it can be found again."""

    file_digest: str
    lines: tuple[int, ...]
    indents: tuple[int, int]
    """Of the first and the last line."""
    before: tuple[int, ...]
    after: tuple[int, ...]
    twins: int
    """How many places in the file had these lines."""
    twin_index: int


class OutsideStep(Contract):
    location: Location
    note: str = ""
    sighting: Sighting | None = None


class OutsideClaim(Contract):
    claimant: str
    kind: Literal["tool", "model", "person"]
    type: str
    location: Location
    message: str
    severity: Severity = Severity.MEDIUM
    cwe: int | None = None
    claimed_basis: Basis | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    quote: str = ""
    """The code that a model means."""
    sighting: Sighting | None = None
    paths: list[list[OutsideStep]] = []
    refutable: Refutable = Refutable.AT_SINK
    doubt: str = ""
    """Why the location may be wrong. A doubted claim is never refuted."""
    outdated: str = ""
    """Why the code that it was about is known to be gone."""
    is_unread: bool = False
    """Whether its file is here and cannot be read as text, so that it stands where it was reported."""
    silenced: str = ""
    """How its own tool was told to keep quiet about it."""
    id: str | None = None
    """The id that a stored claim was given."""


class Submission(Contract):
    """All that one tool run, one imported file or one agent said."""

    format_version: Literal[1] = 1
    name: str
    claims: list[OutsideClaim] = []
    failure: str | None = None
    """Why it did not run, or not to its end."""
    tools: list[str] = []
    """Those that a report speaks for, even where they found nothing."""
    notes: list[str] = []
    """What it left out."""
