"""`feedback accept`, `reject`, `modify`, `defer` and `export`, and an agent's proposal."""

import json
import secrets
from typing import Annotated, Any

from pydantic import Field, field_validator

from lsp_server.claims.export import ExportResult, export_feedback
from lsp_server.claims.verdicts import FeedbackResult, decide_on_claim, decide_on_patch, masker_of, propose
from lsp_server.contracts.base import Contract
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.feedback import FeedbackEvent, FeedbackType, TargetType
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.progress import Reporter
from lsp_server.history.checks import record_check
from lsp_server.history.recording import Run
from lsp_server.operations.request import Cli, Request
from lsp_server.session import Session
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.user import user_id

_MAX_CORRECTION = 100_000
_Name = Annotated[str, Field(min_length=1, max_length=200)]
_Reason = Annotated[str, Field(max_length=10_000, description="The reason, for whoever meets it next.")]


class _Feedback(Request):
    request_id: _Name | None = Field(default=None, description="The run that showed it.")
    correction: dict[str, Any] | None = Field(default=None, description="What it should have said.")

    @field_validator("correction")
    @classmethod
    def _can_be_stored(cls, correction: dict[str, Any] | None) -> dict[str, Any] | None:
        try:
            text = json.dumps(correction)
            parse_json(f"[[[{text}]]]".encode(), "it")
        except (ClaimantError, TypeError, RecursionError) as error:
            raise ValueError("it must be plain JSON, not deeply nested") from error
        if len(text) > _MAX_CORRECTION:
            raise ValueError(f"it is longer than {_MAX_CORRECTION:,} characters")
        if (correction or {}).get("severity", Severity.LOW) not in list(Severity):
            raise ValueError(f"its severity must be one of {', '.join(Severity)}")
        return correction


class FeedbackRequest(_Feedback):
    """The verdict is kept in ctx/verdicts/ and follows the code. Commit it.

    A rejection lapses when the code on the claim's paths changes, or a new source reaches the sink.
    """

    id: Annotated[_Name, Cli.POSITIONAL] = Field(description="The claim's or the patch's id.")
    why: _Reason = ""
    target_type: TargetType = Field(default="claim", description="What the id names.")


class ModifyRequest(FeedbackRequest):
    severity: Severity | None = Field(default=None, description="The severity that the claim should have.")


class Target(Contract):
    type: TargetType = "claim"
    id: _Name


class ProposalRequest(_Feedback):
    feedback_type: FeedbackType
    target: Target
    reason: _Reason = ""


class ExportRequest(Request):
    """One event a line, oldest first. Secrets in reasons are masked.

    User ids are hashed with a key that stays on this machine, so that a list of addresses cannot undo it.
    """


def accept(session: Session, request: FeedbackRequest, reporter: Reporter) -> FeedbackResult:
    return _record(session, FeedbackType.ACCEPT, request, reporter)


def reject(session: Session, request: FeedbackRequest, reporter: Reporter) -> FeedbackResult:
    return _record(session, FeedbackType.REJECT, request, reporter)


def defer(session: Session, request: FeedbackRequest, reporter: Reporter) -> FeedbackResult:
    return _record(session, FeedbackType.DEFER, request, reporter)


def modify(session: Session, request: ModifyRequest, reporter: Reporter) -> FeedbackResult:
    if request.severity:
        correction = (request.correction or {}) | {"severity": request.severity.value}
        request = request.model_copy(update={"correction": correction})
    return _record(session, FeedbackType.MODIFY, request, reporter)


def record(session: Session, request: ProposalRequest, reporter: Reporter) -> FeedbackResult:
    feedback = FeedbackRequest(
        id=request.target.id,
        target_type=request.target.type,
        why=request.reason,
        request_id=request.request_id,
        correction=request.correction,
    )
    try:
        return _record(session, request.feedback_type, feedback, reporter)
    except InputNeeded as error:
        raise ClaimantError(
            f"To {request.feedback_type} needs a reason.", "Give one.", field="reason"
        ) from error


def export(session: Session, request: ExportRequest, reporter: Reporter) -> ExportResult:
    return export_feedback(session.claim_store, session.secrets.masker_for_showing())


def _record(
    session: Session, feedback_type: FeedbackType, request: FeedbackRequest, reporter: Reporter
) -> FeedbackResult:
    """A person's is a verdict. An agent's is a proposal, which suppresses nothing."""
    if feedback_type in (FeedbackType.REJECT, FeedbackType.MODIFY) and not request.why.strip():
        question = f"Why should this {request.target_type} be {feedback_type.past_tense.lower()}?"
        raise InputNeeded(question, "Give the reason with --why.", field="why")
    event = FeedbackEvent(
        event_id=f"fb_{secrets.token_hex(8)}",
        request_id=request.request_id,
        feedback_type=feedback_type,
        target_type=request.target_type,
        target_id=request.id,
        reason=request.why.strip(),
        correction=request.correction,
        timestamp=timestamp(),
        user_id=user_id(session.workspace) if session.caller.is_person else f"agent:{session.caller}",
    )
    if not session.caller.is_person:
        return propose(session.workspace, event, session.secrets.masker_for_storing())
    if request.target_type == "patch":
        return decide_on_patch(session.workspace, event, session.secrets.masker_for_storing())
    judgement, claim = session.checker.find(request.id, reporter)
    if session.caller is FrontEnd.LSP and event.request_id is None:
        # The editor's runs are stored only once something refers to them.
        run = Run(
            session.history, "check", {"mode": judgement.inputs.options.mode.value, "on_save": True}, reporter
        )
        if record_check(run, judgement, session.secrets.masking(), {}).replay_ref:
            event = event.model_copy(update={"request_id": run.request_id})
    return decide_on_claim(
        session.claim_store, judgement, claim, event, masker_of(session.secrets, judgement, claim)
    )
