"""A claim as its claimant made it, with what arbitration needs to know about it."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.contracts.submissions import Refutable
from lsp_server.engine.api import Access, Subject

PRIOR_CONFIDENCE = {Basis.PROVEN: 0.93, Basis.INFERRED: 0.79, Basis.HEURISTIC: 0.1, Basis.UNKNOWN: 0.05}
"""The shares of true claims that docs/figures.md gives. That for `unknown` is only set below them."""


class Origin(IntEnum):
    """In the order that breaks a tie."""

    ENGINE = 0
    PERSON = 1
    TOOL = 2
    MODEL = 3


class EarlierCode(NamedTuple):
    """Lines of the commit that a change is compared with."""

    span: Span
    diff: str
    note: str


@dataclass(frozen=True, eq=False, slots=True)
class Candidate:
    claim: Claim
    origin: Origin
    subject: Subject
    paths: tuple[tuple[PathStep, ...], ...] = ()
    sink: str = ""
    refutable: Refutable = Refutable.NEVER
    counterevidence: tuple[str, ...] = ()
    void: str | None = None
    """The suppression reason of a claim that cannot compete, because of what it is or where."""
    is_placed: bool = True
    """Whether its location is known to be a place in the code as it is now."""
    reported: Subject | None = None
    """All that a tool marked or said, where `subject` is less. It may hold a secret."""
    access: Access = field(default_factory=Access)
    grounds: tuple[PathStep, ...] = ()
    """Other places that support it. No id or stored decision depends on them."""
    earlier_code: tuple[EarlierCode, ...] = ()
    """Grounds that are not in the code as it is now."""

    @property
    def claimant(self) -> str:
        return self.claim.claimants[0]


def location_of(span: Span) -> Location:
    return Location(
        file_path=span.file_path,
        start_line=span.start_line,
        end_line=span.end_line,
        start_col=span.start_col,
        end_col=span.end_col,
    )
