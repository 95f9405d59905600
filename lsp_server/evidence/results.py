"""What the evidence operations answer with."""

from pydantic import Field

from lsp_server.anchors.anchor import Status
from lsp_server.contracts.base import Contract, Result, Undo
from lsp_server.evidence.item import Problem
from lsp_server.evidence.vocabulary import EvidenceType, Relevance, State


class AnchorView(Contract):
    """Where a pin is now. An ambiguous or lost pin has no place."""

    status: Status
    file_path: str | None
    start_line: int | None
    end_line: int | None
    reason: str


class ItemView(Contract):
    evidence_id: str
    uid: str
    name: str
    label: str = Field(description="The first line of its justification, or else its heading.")
    title: str = Field(description="Its heading. One that no person wrote follows the code.")
    place: str = Field(description="As of now. An ambiguous or lost pin gives only its last file.")
    file: str = Field(description="The evidence file, relative to the store.")
    path: str = Field(description="The evidence file, absolute.")
    evidence_type: EvidenceType
    relevance: Relevance
    state: State
    justification: str
    tags: list[str]
    context_note: str
    flow: str | None
    claim_id: str | None
    added: str | None
    last_used: str | None
    source_uri: str
    span: str = Field(description="As recorded. `anchor` has the lines as of now.")
    content_digest: str
    relates_to: list[str]
    depends_on: list[str]
    supports: list[str]
    contradicts: list[str]
    supersedes: list[str]
    score: float
    tokens: int | None = Field(default=None, description="What it costs in the prompt, where asked for.")
    left_out: str | None = Field(
        default=None, description="Why the prompt would lack it, where tokens were asked for."
    )
    anchor: AnchorView


class ProblemView(Contract):
    path: str
    line: int
    message: str
    fix: str

    @classmethod
    def of(cls, problem: Problem) -> "ProblemView":
        return cls(path=problem.path, line=problem.line, message=problem.message, fix=problem.fix)


class Change(Result):
    message: str
    evidence: list[ItemView] = Field(description="The items as they are now, the one asked about first.")
    warnings: list[str] = []


class UndoableChange(Change):
    undo: Undo | None = Field(description="Null if there is nothing to take back.")
