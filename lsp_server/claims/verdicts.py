"""Storing a person's verdict or an agent's proposal, on a claim or a patch."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from lsp_server.claims.arbitration.decisions import verdict_on
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.claimants.identity import CLAIM_ID, short_digest
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.known_secrets import STORED_MASKED, KnownSecrets, files_with_secrets
from lsp_server.claims.store import VERDICTS, ClaimStore, parsed, proposals_folder, write_model, writing
from lsp_server.contracts.base import Result
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import FeedbackEvent, FeedbackType, Verdict
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.workspace import Workspace


class FeedbackResult(Result):
    summary: str
    event: FeedbackEvent
    recorded_as: Literal["verdict", "proposal"]
    file_path: str | None = Field(description="The verdict's file in the store.")


def decide_on_claim(
    store: ClaimStore, judgement: Judgement, claim: Claim, said: FeedbackEvent, masker: Masker
) -> FeedbackResult:
    event = masked_event(said, masker, store.workspace)
    name = _write_verdict(store, judgement, claim, event, masker)
    return _decided(said, event, name, _consequence(judgement, claim, event.feedback_type))


def decide_on_patch(workspace: Workspace, said: FeedbackEvent, masker: Masker) -> FeedbackResult:
    event, name = masked_event(said, masker, workspace), _file_name(said)
    with writing(workspace):
        _append(workspace.stored(f"{VERDICTS}/{name}"), event)
    return _decided(said, event, name)


def _decided(said: FeedbackEvent, stored: FeedbackEvent, name: str, consequence: str = "") -> FeedbackResult:
    summary = f"{said.feedback_type.past_tense} {said.target_type} {said.target_id}.{consequence}"
    if (stored.reason, stored.correction) != (said.reason, said.correction):
        summary += f" {STORED_MASKED}"
    return FeedbackResult(
        summary=summary, event=stored, recorded_as="verdict", file_path=f"{VERDICTS}/{name}"
    )


def propose(workspace: Workspace, said: FeedbackEvent, masker: Masker) -> FeedbackResult:
    event = masked_event(said, masker, workspace)
    if event.target_type == "claim" and not CLAIM_ID.fullmatch(event.target_id):
        fix = "Use a claim's `id`: `c_` and 16 hex digits."
        raise ClaimantError(f"{event.target_id!r} is not a claim id.", fix, field="target.id")
    with writing(workspace):
        _append(proposals_folder(workspace) / _file_name(event), event)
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


def _write_verdict(
    store: ClaimStore, judgement: Judgement, claim: Claim, event: FeedbackEvent, masker: Masker
) -> str:
    entrant, workspace = judgement.entrant(claim.id), store.workspace
    if entrant.superseded_by:
        winner = entrant.superseded_by.candidate.claim.id
        fix = f"Give the verdict on {winner}, which speaks for both."
        raise ClaimantError(
            f"{claim.id} is superseded by {winner}.", fix, code=ErrorCode.CONFLICT, field="id"
        )
    folder, name = workspace.stored(VERDICTS), _file_name(event)
    with writing(workspace):
        occupant = _existing(workspace.stored(f"{VERDICTS}/{name}"))
        earlier = _earlier_verdicts(judgement, claim, store.verdicts().items)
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


def masker_of(known: KnownSecrets, judgement: Judgement, claim: Claim) -> Masker:
    """One that knows the secrets of the files on this claim's paths."""
    masker = known.masker_for_storing()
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
