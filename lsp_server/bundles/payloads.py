"""The payloads of Claimant's own sections. All text in them is masked."""

from operator import not_
from typing import TypeVar

from pydantic import ConfigDict, Field, ValidationError

from lsp_server.bundles.document import Bundle
from lsp_server.bundles.material import Choice, Lines, PinStatus, Scope
from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.feedback import FeedbackType
from lsp_server.contracts.grades import Basis, Exposure, Severity

MASKED_FLOW = "********"
"""Stands for the slug of a flow whose title holds a secret."""


class Payload(Contract):
    # A later release may add fields to a payload, and this one must still read its bundles.
    model_config = ConfigDict(extra="ignore")


class QuotedItem(Lines, Payload):
    evidence_id: str
    title: str
    evidence_type: str
    relevance: str
    justification: str
    context_note: str
    tags: list[str]
    status: PinStatus
    language: str
    code: str | None
    code_digest: str
    masked_ranges: list[tuple[int, int]]
    relations: dict[str, list[str]]
    claim_ids: list[str]
    reason: str = ""
    tokens: int = 0
    shortened: bool = Field(default=False, exclude_if=not_)
    """Whether the prompt leaves out some of its lines. `code` has them all."""

    @property
    def is_stored_text(self) -> bool:
        return self.status in ("lost", "ambiguous")


class LeftOut(Payload):
    evidence_id: str
    reason: str


class EvidencePayload(Payload):
    items: list[QuotedItem] = []
    left_out: list[LeftOut] = []


class QuotedStep(Lines, Payload):
    start_col: int
    end_col: int
    note: str
    code: str | None
    """The step's first lines."""


class QuotedVerdict(Payload):
    type: FeedbackType
    reason: str
    reviewer: str
    timestamp: str


class QuotedType(Payload):
    title: str
    impact: str


class QuotedClaim(Payload):
    id: str
    type: str
    severity: Severity
    confidence_basis: Basis
    cwe: int | None
    claimants: list[str]
    message: str
    location: QuotedStep
    paths: list[list[QuotedStep]]
    assumptions: list[str]
    unknowns: list[str]
    advice: str | None
    advice_ref: str | None
    exposure: Exposure | None = Field(default=None, exclude_if=not_)
    grounds: list[QuotedStep] = Field(default=[], exclude_if=not_)
    paths_elsewhere: int = Field(default=0, exclude_if=not_)
    """How many more paths it has. In a flow's bundle they start outside the evidence."""
    suppression_reason: str | None = Field(default=None, exclude_if=not_)
    verdict: QuotedVerdict | None = Field(default=None, exclude_if=not_)


class QuotedGroup(Payload):
    id: str
    kind: str
    message: str
    location: QuotedStep
    claim_ids: list[str]
    """Those that are in the bundle."""


class QuotedRoute(Lines, Payload):
    """At its handler's `def` line."""

    methods: list[str]
    path: str | None
    handler: str
    exposure: Exposure
    guards: list[str]
    public: str | None
    claim_ids: list[str]
    """Those that are in the bundle."""


class ClaimsPayload(Payload):
    claims: list[QuotedClaim] = []
    set_aside: list[QuotedClaim] = Field(default=[], exclude_if=not_)
    """Suppressed claims, which are no findings: a flow's pinned ones, or all of a workspace's."""
    types: dict[str, QuotedType] = Field(default={}, exclude_if=not_)
    """The types of these claims and of the counted sinks, as far as a template describes them."""
    groups: list[QuotedGroup] = Field(default=[], exclude_if=not_)
    elsewhere: int = 0
    """How many standing claims touch none of the evidence, and so are not in the bundle."""
    routes: list[QuotedRoute] = Field(default=[], exclude_if=not_)
    withheld: dict[Severity, int] = Field(default={}, exclude_if=not_)
    """Those claims by severity, in a workspace's bundle. They are in files that may not be quoted."""
    routes_elsewhere: int = Field(default=0, exclude_if=not_)


class TaskPayload(Payload):
    title: str = ""
    request: str = ""
    flow: str | None = None
    tags: list[str] = []
    choice: Choice = Choice()


class WorkspacePayload(Payload):
    project: str = Field(default="", exclude_if=not_)
    scope: Scope = Field(default="flow", exclude_if=lambda scope: scope == "flow")
    claimant_version: str = ""
    commit: str | None = None
    modified_files: list[str] = []
    snapshot_id: str = ""
    coverage: float | None = Field(default=None, ge=0, le=1)
    not_covered: list[str] = []
    sinks: dict[str, int] = Field(default={}, exclude_if=not_)
    """How many sinks of the whole workspace have each status."""
    sinks_by_type: dict[str, dict[str, int]] = Field(default={}, exclude_if=not_)
    suppressed: dict[str, int] = Field(default={}, exclude_if=not_)
    """How many claims of the whole workspace are rejected, baselined, refuted or ignored."""
    files: int = Field(default=0, exclude_if=not_)
    """How many were analysed."""
    tools: list[str] = Field(default=[], exclude_if=not_)
    """The other programs whose findings were judged."""
    evidence_mode: str = "full"
    masking: list[str] = []
    masked: int = 0


_Payload = TypeVar("_Payload", bound=Payload)


def read_payload(bundle: Bundle, section_type: str, model: type[_Payload]) -> _Payload:
    """A section that is absent reads as an empty one."""
    try:
        return model.model_validate(bundle.payload(section_type) or {})
    except ValidationError as error:
        field, problem = field_problems(error)[0]
        raise ClaimantError(
            f"The bundle's {section_type} section is not as Claimant writes it: {field}: {problem}.",
            "Assemble the flow again.",
        ) from None
