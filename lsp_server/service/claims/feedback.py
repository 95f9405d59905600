"""Accepting, rejecting, modifying and deferring a claim or a patch."""

import contextlib
import json
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from lsp_server.arbitration.decisions import verdict_on
from lsp_server.arbitration.following import Key
from lsp_server.claimants.identity import CLAIM_ID, short_digest
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.feedback import FeedbackEvent, FeedbackType, TargetType, Verdict
from lsp_server.contracts.grades import Severity
from lsp_server.redaction.masker import Masker
from lsp_server.service.claims.inputs import proposals_folder
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.known_secrets import STORED_MASKED, files_with_secrets, masker_for_storing
from lsp_server.service.claims.lookup import find_claim
from lsp_server.service.claims.people import user_id
from lsp_server.service.claims.replay import recorded_envelope
from lsp_server.service.claims.shelf import VERDICTS, Shelf, parsed, write_model, writing
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Request, Result
from lsp_server.service.operation import FrontEnd
from lsp_server.service.runs.recording import Run
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace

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


class FeedbackResult(Result):
    summary: str
    event: FeedbackEvent
    recorded_as: Literal["verdict", "proposal"]
    file_path: str | None = Field(description="The verdict's file in the store.")


def accept(context: Context, request: FeedbackRequest) -> FeedbackResult:
    return record_feedback(context, FeedbackType.ACCEPT, request)


def reject(context: Context, request: FeedbackRequest) -> FeedbackResult:
    return record_feedback(context, FeedbackType.REJECT, request)


def defer(context: Context, request: FeedbackRequest) -> FeedbackResult:
    return record_feedback(context, FeedbackType.DEFER, request)


def modify(context: Context, request: ModifyRequest) -> FeedbackResult:
    if request.severity:
        correction = (request.correction or {}) | {"severity": request.severity.value}
        request = request.model_copy(update={"correction": correction})
    return record_feedback(context, FeedbackType.MODIFY, request)


def record(context: Context, request: ProposalRequest) -> FeedbackResult:
    feedback = FeedbackRequest(
        id=request.target.id,
        target_type=request.target.type,
        why=request.reason,
        request_id=request.request_id,
        correction=request.correction,
    )
    try:
        return record_feedback(context, request.feedback_type, feedback)
    except InputNeeded as error:
        raise ClaimantError(
            f"To {request.feedback_type} needs a reason.", "Give one.", field="reason"
        ) from error


def record_feedback(
    context: Context, feedback_type: FeedbackType, request: FeedbackRequest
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
        user_id=user_id(context.workspace) if context.is_person else f"agent:{context.caller}",
    )
    workspace, said = context.workspace, event
    if not context.is_person:
        return _propose(context, masked_event(event, masker_for_storing(context), workspace))
    done = f"{feedback_type.past_tense} {request.target_type} {request.id}."
    if request.target_type == "patch":
        event, name = masked_event(event, masker_for_storing(context), workspace), _file_name(event)
        with writing(workspace):
            _append(context.workspace.stored(f"{VERDICTS}/{name}"), event)
    else:
        judgement, claim = find_claim(context, request.id)
        masker = masker_of(context, judgement, claim)
        event = masked_event(event, masker, workspace)
        if context.caller is FrontEnd.LSP and event.request_id is None:
            event = event.model_copy(update={"request_id": _record_run_on_save(context, judgement)})
        name = _give_verdict(context, judgement, claim, event, masker)
        done += _consequence(judgement, claim, feedback_type)
    if (event.reason, event.correction) != (said.reason, said.correction):
        done += f" {STORED_MASKED}"
    return FeedbackResult(summary=done, event=event, recorded_as="verdict", file_path=f"{VERDICTS}/{name}")


def _record_run_on_save(context: Context, judgement: Judgement) -> str | None:
    """The editor's runs are stored only once something refers to them."""
    run = Run(context, "check", {"mode": judgement.inputs.options.mode.value, "on_save": True})
    envelope = recorded_envelope(context, run, judgement, {})
    return run.request_id if envelope.replay_ref else None


def _propose(context: Context, event: FeedbackEvent) -> FeedbackResult:
    if event.target_type == "claim" and not CLAIM_ID.fullmatch(event.target_id):
        fix = "Use a claim's `id`: `c_` and 16 hex digits."
        raise ClaimantError(f"{event.target_id!r} is not a claim id.", fix, field="target.id")
    with writing(context.workspace):
        _append(proposals_folder(context.workspace) / _file_name(event), event)
    summary = "Recorded as a proposal. It changes nothing until a person gives the verdict."
    return FeedbackResult(summary=summary, event=event, recorded_as="proposal", file_path=None)


def _file_name(event: FeedbackEvent) -> str:
    return (
        f"{event.target_id}.json"
        if event.target_type == "claim"
        else f"patch_{short_digest(event.target_id)}.json"
    )


def _existing(file: Path) -> Verdict | None:
    """A file that cannot be read raises, so that it is never written over."""
    return parsed(read_bytes(file), Verdict, str(file)) if file.exists() else None


def _append(file: Path, event: FeedbackEvent) -> None:
    earlier = _existing(file)
    write_model(file, Verdict(events=[*(earlier.events if earlier else ()), event]))


def _give_verdict(
    context: Context, judgement: Judgement, claim: Claim, event: FeedbackEvent, masker: Masker
) -> str:
    entrant, workspace = judgement.entrant(claim.id), context.workspace
    if entrant.superseded_by:
        winner = entrant.superseded_by.candidate.claim.id
        fix = f"Give the verdict on {winner}, which speaks for both."
        raise ClaimantError(
            f"{claim.id} is superseded by {winner}.", fix, code=ErrorCode.CONFLICT, field="id"
        )
    folder, name = workspace.stored(VERDICTS), _file_name(event)
    with writing(workspace):
        occupant = _existing(workspace.stored(f"{VERDICTS}/{name}"))
        earlier = _earlier_verdicts(
            judgement, claim, context.residence.kept(Shelf).folder(folder, Verdict, VERDICTS).items
        )
        if occupant and name not in earlier:
            # It has followed its code to a twin, which leaves its file name to this claim.
            write_model(folder / f"{claim.id}.{short_digest(occupant.events[0].event_id)}.json", occupant)
        history = {past.event_id: past for verdict in earlier.values() for past in verdict.events}
        events = [*sorted(history.values(), key=lambda past: past.timestamp), event]
        verdict = verdict_on(
            entrant,
            judgement.ruling.schemes[0],
            masked_history(events, claim, masker, workspace),
            kept_severity=entrant.verdict.severity if entrant.verdict else None,
        )
        write_model(folder / name, verdict)
        for absorbed in earlier.keys() - {name}:
            # One that is left behind is older than the new file, and so does not count.
            with contextlib.suppress(OSError):
                (folder / absorbed).unlink()
    return name


def _earlier_verdicts(
    judgement: Judgement, claim: Claim, stored: Mapping[str, Verdict]
) -> dict[str, Verdict]:
    entrant = judgement.entrant(claim.id)
    holders = {
        each.verdict.events[0].event_id: each.key for each in judgement.ruling.entrants if each.verdict
    }

    keys = {(scheme.version, scheme.key(entrant)) for scheme in judgement.ruling.schemes}

    def is_its_own(verdict: Verdict) -> bool:
        if holder := holders.get(verdict.events[0].event_id):
            return holder == entrant.key
        return verdict.subject is not None and (verdict.format_version, Key.marked(verdict.subject)) in keys

    return {name: verdict for name, verdict in stored.items() if is_its_own(verdict)}


def masker_of(context: Context, judgement: Judgement, claim: Claim) -> Masker:
    """One that knows the secrets of the files on this claim's paths."""
    masker = masker_for_storing(context)
    paths = {
        claim.location.file_path,
        *(step.span.file_path for path in judgement.paths(claim.id) for step in path),
    }
    for path in paths:
        if source := judgement.sources(path):
            for neighbour in judgement.claims_by_file.get(path, ()):
                masker.learn_claim(neighbour, source.text)
            masker.learn(source.text, 1, 1, path)
    return masker


def masked_history(
    events: list[FeedbackEvent], claim: Claim, masker: Masker, workspace: Workspace
) -> list[FeedbackEvent]:
    """An earlier id may derive from a secret, and an earlier reason may quote one."""
    renamed = {"target_id": claim.id}
    return [masked_event(each, masker, workspace).model_copy(update=renamed) for each in events]


def masked_event(event: FeedbackEvent, masker: Masker, workspace: Workspace) -> FeedbackEvent:
    masker.learn_about(f"{event.reason} {event.correction}", files_with_secrets(workspace))
    return event.model_copy(
        update={"reason": masker.prose(event.reason), "correction": masker.value(event.correction)}
    )


def _consequence(judgement: Judgement, claim: Claim, feedback_type: FeedbackType) -> str:
    entrant = judgement.entrant(claim.id)
    if feedback_type is FeedbackType.REJECT and not entrant.void:
        return " It is set aside until the code on its paths changes."
    if claim.suppression_reason and not claim.suppression_reason.startswith("Rejected"):
        return f" It stays suppressed ({claim.suppression_reason})."
    return " It stands again." if claim.suppressed else " It still stands."
