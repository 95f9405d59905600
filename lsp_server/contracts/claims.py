"""A claim, and the evidence behind it."""

from enum import StrEnum

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.contracts.spans import Span


class Location(Contract):
    """Lines count from 1 and include the last. Columns count code points from 0."""

    file_path: str = Field(description="Relative to the workspace, with `/`.")
    start_line: int = Field(ge=0)
    end_line: int = Field(ge=0)
    start_col: int = Field(default=0, ge=0)
    end_col: int = Field(default=0, ge=0)

    @property
    def span(self) -> Span:
        return Span(self.file_path, self.start_line, self.start_col, self.end_line, self.end_col)


class ProofObligation(Contract):
    """What must be true for a claim to hold."""

    assumptions: list[str] = []
    broken_if: list[str] = []
    unknowns: list[str] = []


class Advice(Contract):
    advice: str
    matched_policy_id: str | None
    evidence_ref: str


class Claim(Contract):
    """One statement about one place in the code."""

    id: str
    type: str
    severity: Severity
    confidence: float = Field(ge=0, le=1)
    confidence_basis: Basis
    proof_obligation: ProofObligation
    suppressed: bool = False
    suppression_reason: str | None = None
    location: Location
    message: str
    cwe: int | None = None
    claimants: list[str]
    claimed_basis: Basis | None = Field(default=None, description="What a claimant other than us declared.")
    advice: Advice | None = None
    new: bool | None = Field(
        default=None, description="Whether a change introduced it, where two were compared."
    )
    routes: list[str] = Field(
        default=[],
        description="The routes that reach it, the widest first, as `METHOD PATH` for each method. "
        "The handler, in round brackets, stands for a path that cannot be worked out.",
    )
    exposure: Exposure | None = Field(
        default=None, description="The widest of its routes'. Null without one."
    )


class EvidenceKind(StrEnum):
    CODE_SNIPPET = "code_snippet"
    DATA_FLOW_PATH = "data_flow_path"
    CALL_PATH = "call_path"
    DIFF = "diff"
    TEST_RESULT = "test_result"


class Provenance(Contract):
    engine: str
    template: str | None = None
    snapshot_id: str | None = None
    timestamp: float = 0.0


class Evidence(Contract):
    """A span behind a claim. The steps of a path are listed in order, from its source to its sink."""

    id: str
    kind: EvidenceKind
    location: Location
    content: str = ""
    provenance: Provenance
    claim_ids: list[str]
    note: str = Field(default="", description="What happens at this step.")
    path_index: int | None = Field(default=None, description="Which of the claim's paths this step is on.")


class CauseKind(StrEnum):
    """In the order that breaks a tie."""

    SOURCE = "source"
    SHARED_STATE = "shared_state"
    STRING_BUILDER = "string_builder"
    SOURCES = "sources"


class ClaimGroup(Contract):
    """Standing claims with one cause, which lies on every path of each."""

    id: str
    kind: CauseKind
    location: Location = Field(
        description="Of the cause. For several sources, where their paths meet, or else the first."
    )
    message: str = Field(description="The cause, in a few words.")
    claim_ids: list[str] = Field(description="Worst first. A claim is in one group at most.")
