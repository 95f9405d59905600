"""What every analysis answers with, and what every failure answers with."""

from typing import Any, Self

from pydantic import Field, PrivateAttr

from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.claims import Claim, ClaimGroup, Evidence
from lsp_server.contracts.errors import ClaimantError, ErrorCode


class Conclusion(Contract):
    reasoning_summary: str
    coverage: float = Field(ge=0, le=1)
    counterevidence: list[str] = []
    recommendation: str = ""
    unknowns: list[str] = Field(default=[], description="What was not analysed, and why.")


class Escalation(Contract):
    required: bool = False
    reason: str = ""
    decision_needed: str = ""
    options: list[str] = []
    resume_token: str | None = None


class ResultEnvelope(Contract):
    request_id: str
    summary: str
    claims: list[Claim] = []
    groups: list[ClaimGroup] = Field(default=[], description="The claims that share a cause, worst first.")
    evidences: list[Evidence] = []
    conclusion: Conclusion | None = None
    metrics: dict[str, Any] = {}
    escalation: Escalation | None = None
    replay_ref: str | None = None
    legacy_result: dict[str, Any] | None = None


class SuggestedFix(Contract):
    field: str
    suggestion: str


class StructuredError(Contract):
    error_code: ErrorCode
    message: str
    hint_schema: dict[str, Any] = {}
    suggested_fixes: list[SuggestedFix] = []

    @classmethod
    def of(cls, error: ClaimantError) -> Self:
        return cls(
            error_code=error.code,
            message=error.message,
            hint_schema=dict(error.hint_schema or {}),
            suggested_fixes=[SuggestedFix(field=field, suggestion=text) for field, text in error.fixes],
        )


class EnvelopeResult(ResultEnvelope, Result):
    """An envelope as an operation gives it, with an exit status that is no part of its JSON."""

    _status: int = PrivateAttr(default=0)

    @classmethod
    def of(cls, envelope: ResultEnvelope, status: int) -> Self:
        result = cls.model_construct(**dict(envelope))
        result._status = status
        return result

    def exit_status(self) -> int:
        return self._status
