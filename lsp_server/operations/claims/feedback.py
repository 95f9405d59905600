"""`feedback accept`, `reject`, `modify`, `defer`, `withdraw` and `export`, and an agent's proposal."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from lsp_server.claims.causes.naming import GROUP_ID
from lsp_server.claims.export import ExportResult, export_feedback
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.selection import select
from lsp_server.claims.verdicts import FeedbackResult, decide_on_claims, decide_on_patches, propose
from lsp_server.claims.withdrawing import WithdrawResult, withdraw_verdicts
from lsp_server.contracts.base import Contract
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.claims import Claim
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
_MOST_IDS = 10_000
_Name = Annotated[str, Field(min_length=1, max_length=200)]
_Names = Annotated[
    list[_Name],
    Field(min_length=1, max_length=_MOST_IDS),
    BeforeValidator(
        lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=_Name | list[_Name]
    ),
]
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

    Each claim gets a verdict of its own, and a group's id stands for its standing claims. If one id is
    unknown, nothing is recorded.

    A rejection lapses when the code on the claim's paths changes, or a new source reaches the sink.
    """

    id: Annotated[_Names, Cli.POSITIONAL] = Field(description="The ids of claims and groups, or of patches.")
    why: _Reason = ""
    target_type: TargetType = Field(default="claim", description="What the ids name.")


class ModifyRequest(FeedbackRequest):
    severity: Severity | None = Field(default=None, description="The severity that the claim should have.")


class WithdrawRequest(Request):
    """Removes the verdict's file, so that the claim is unjudged and a reviewed sink is open again."""

    id: Annotated[_Names, Cli.POSITIONAL] = Field(description="The ids of claims and groups, or of patches.")
    target_type: TargetType = Field(default="claim", description="What the ids name.")


class Target(Contract):
    type: TargetType = "claim"
    id: _Names = Field(description="One id, or several. A group's id stands for its standing claims.")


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


def withdraw(session: Session, request: WithdrawRequest, reporter: Reporter) -> WithdrawResult:
    return withdraw_verdicts(session.checker, list(dict.fromkeys(request.id)), request.target_type, reporter)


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
    names, is_person = list(dict.fromkeys(request.id)), session.caller.is_person
    is_single = len(names) == 1 and not GROUP_ID.fullmatch(names[0])
    if feedback_type in (FeedbackType.REJECT, FeedbackType.MODIFY) and not request.why.strip():
        plural = "patches" if request.target_type == "patch" else "claims"
        what = f"this {request.target_type}" if is_single else f"these {plural}"
        question = f"Why should {what} be {feedback_type.past_tense.lower()}?"
        raise InputNeeded(question, "Give the reason with --why.", field="why")
    # Each target gets a copy with its own ids.
    said = FeedbackEvent(
        event_id="",
        request_id=request.request_id,
        feedback_type=feedback_type,
        target_type=request.target_type,
        target_id="",
        reason=request.why.strip(),
        correction=request.correction,
        timestamp=timestamp(),
        user_id=user_id(session.workspace) if is_person else f"agent:{session.caller}",
    )
    # An agent may propose a verdict on a claim of another snapshot, which would not be found in this one.
    if request.target_type == "patch" or (is_single and not is_person):
        store = decide_on_patches if is_person else propose
        return store(session.claim_store, names, said, session.secrets.masker_for_storing())
    try:
        selection = select(session.checker, names, reporter)
        result = _record_on_claims(session, list(selection.claims.values()), said, reporter)
    except ClaimantError as error:
        error.message += "" if is_single else " Nothing was recorded."
        raise
    return result.model_copy(update={"summary": f"{result.summary} {selection.note}".strip()})


def _record_on_claims(
    session: Session, claims: list[tuple[Judgement, Claim]], said: FeedbackEvent, reporter: Reporter
) -> FeedbackResult:
    if not session.caller.is_person:
        masker = session.secrets.masker_for_storing()
        return propose(session.claim_store, [claim.id for _, claim in claims], said, masker)
    if session.caller is FrontEnd.LSP and said.request_id is None:
        said = said.model_copy(update={"request_id": _logged(session, claims[0][0], reporter)})
    return decide_on_claims(session.claim_store, session.secrets, claims, said)


def _logged(session: Session, judgement: Judgement, reporter: Reporter) -> str | None:
    """The editor's runs are stored only once something refers to them."""
    spec = {"mode": judgement.inputs.options.mode.value, "on_save": True}
    run = Run(session.history, "check", spec, reporter)
    return run.request_id if record_check(run, judgement, session.secrets.masking(), {}).replay_ref else None
