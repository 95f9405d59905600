"""Storing a person's verdict or an agent's proposal, on claims or patches: on all of them, or on none."""

import contextlib
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from lsp_server.claims.arbitration.decisions import verdict_on
from lsp_server.claims.claimants.identity import CLAIM_ID, short_digest
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.known_secrets import STORED_MASKED, KnownSecrets, files_with_secrets
from lsp_server.claims.naming import named
from lsp_server.claims.store import VERDICTS, ClaimStore, proposals_folder
from lsp_server.claims.summary import fate
from lsp_server.claims.transaction import all_or_nothing
from lsp_server.claims.verdict_files import VerdictFiles, existing_verdict, file_name
from lsp_server.contracts.base import Result, Undo
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import SINK_REVIEW, FeedbackEvent, FeedbackType, Verdict
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.workspace import Workspace


class FeedbackResult(Result):
    summary: str
    event: FeedbackEvent = Field(description="The first of `events`.")
    events: list[FeedbackEvent] = Field(description="One for each claim or patch.")
    recorded_as: Literal["verdict", "proposal"]
    file_path: str | None = Field(description="The first of `file_paths`.")
    file_paths: list[str] = Field(description="The verdicts' files in the store.")
    undo: Undo | None = None


def decide_on_claims(
    store: ClaimStore, known: KnownSecrets, claims: Sequence[tuple[Judgement, Claim]], said: FeedbackEvent
) -> FeedbackResult:
    """Each claim gets a verdict of its own, which says what `said` does."""
    for judgement, claim in claims:
        _refuse_superseded(judgement, claim)
    workspace, masker = store.workspace, masker_of(known, claims)
    events = _for_each([claim.id for _, claim in claims], masked_event(said, masker, workspace))
    with all_or_nothing(store) as changes:
        files = VerdictFiles(store, changes)
        for (judgement, claim), event in zip(claims, events, strict=True):
            _write(files, judgement, claim, event, masker)
    are_sinks = all(claim.claimants == [SINK_REVIEW] for _, claim in claims)
    summary = (_about_sinks if are_sinks else _about_claims)(claims, said.feedback_type)
    return _decided(said, events, summary, changes.undo)


def _about_claims(claims: Sequence[tuple[Judgement, Claim]], feedback_type: FeedbackType) -> str:
    judgement, first = claims[0]
    what = f"{len(claims):,} claims" if claims[1:] else named(first, judgement.inputs.options)
    return f"{feedback_type.past_tense} {what}.{_consequence(claims, feedback_type)}"


def _about_sinks(sinks: Sequence[tuple[Judgement, Claim]], feedback_type: FeedbackType) -> str:
    judgement, first = sinks[0]
    one = f"the sink for {named(first, judgement.inputs.options)}"
    what, each = (f"{len(sinks):,} sinks", "Each") if sinks[1:] else (one, "It")
    if feedback_type is FeedbackType.REJECT:
        return f"Marked {what} as reviewed. {each} opens again when the code on its trail changes."
    return f"{feedback_type.past_tense} {what}. {each} does not count as reviewed."


def decide_on_patches(
    store: ClaimStore, patch_ids: Sequence[str], said: FeedbackEvent, masker: Masker
) -> FeedbackResult:
    workspace = store.workspace
    events = _for_each(patch_ids, masked_event(said, masker, workspace))
    undo = _append(store, {workspace.stored(f"{VERDICTS}/{_file_name(each)}"): each for each in events})
    what = f"{len(events):,} patches" if events[1:] else f"patch {patch_ids[0]}"
    return _decided(said, events, f"{said.feedback_type.past_tense} {what}.", undo)


def _decided(
    said: FeedbackEvent, events: list[FeedbackEvent], summary: str, undo: Undo | None
) -> FeedbackResult:
    first, files = events[0], [f"{VERDICTS}/{_file_name(event)}" for event in events]
    if (first.reason, first.correction) != (said.reason, said.correction):
        summary += f" {STORED_MASKED}"
    return FeedbackResult(
        summary=summary,
        event=first,
        events=events,
        recorded_as="verdict",
        file_path=files[0],
        file_paths=files,
        undo=undo,
    )


def propose(
    store: ClaimStore, target_ids: Sequence[str], said: FeedbackEvent, masker: Masker
) -> FeedbackResult:
    workspace = store.workspace
    for name in target_ids if said.target_type == "claim" else ():
        if not CLAIM_ID.fullmatch(name):
            fix = "Use a claim's `id`: `c_` and 16 hex digits."
            raise ClaimantError(f"{name!r} is not a claim id.", fix, field="target.id")
    events = _for_each(target_ids, masked_event(said, masker, workspace))
    _append(store, {proposals_folder(workspace) / _file_name(each): each for each in events})
    what = f"{len(events):,} proposals. They change" if events[1:] else "a proposal. It changes"
    return FeedbackResult(
        summary=f"Recorded as {what} nothing until a person gives the verdict.",
        event=events[0],
        events=events,
        recorded_as="proposal",
        file_path=None,
        file_paths=[],
    )


def _for_each(target_ids: Sequence[str], event: FeedbackEvent) -> list[FeedbackEvent]:
    own = ({"event_id": f"fb_{secrets.token_hex(8)}", "target_id": name} for name in target_ids)
    return [event.model_copy(update=ids) for ids in own]


def _file_name(event: FeedbackEvent) -> str:
    return file_name(event.target_type, event.target_id)


def _append(store: ClaimStore, events: Mapping[Path, FeedbackEvent]) -> Undo | None:
    with all_or_nothing(store) as changes:
        for file, event in events.items():
            earlier = existing_verdict(file)
            changes.write(file, Verdict(events=[*(earlier.events if earlier else ()), event]))
    return changes.undo


def _refuse_superseded(judgement: Judgement, claim: Claim) -> None:
    if judgement.entrant(claim.id).superseded_by:
        winner, options = judgement.rivals(claim.id)[0], judgement.inputs.options
        raise ClaimantError(
            f"{named(claim, options)}, from {claim.claimants[0]}, is superseded by {named(winner, options)}.",
            f"Give the verdict on that claim, {winner.id}, which speaks for both.",
            code=ErrorCode.CONFLICT,
            field="id",
            editor_fix="Give the verdict on that claim, which speaks for both.",
        )


def _write(
    files: VerdictFiles, judgement: Judgement, claim: Claim, event: FeedbackEvent, masker: Masker
) -> None:
    entrant, name = judgement.entrant(claim.id), _file_name(event)
    occupant, earlier = files.read(name), files.own(judgement, claim)
    if occupant and name not in earlier:
        # It has followed its code to a twin, or is about the sink alone, and leaves its file name.
        files.put(f"{claim.id}.{short_digest(occupant.events[0].event_id)}.json", occupant)
    history = {past.event_id: past for verdict in earlier.values() for past in verdict.events}
    in_order = sorted(history.values(), key=lambda past: past.timestamp)
    events = [*masked_history(in_order, claim, masker, files.workspace), event]
    kept_severity = entrant.verdict.severity if entrant.verdict else None
    files.put(name, verdict_on(entrant, judgement.ruling.schemes[0], events, kept_severity))
    for absorbed in earlier.keys() - {name}:
        # One that is left behind is older than the new file, and so does not count.
        with contextlib.suppress(ClaimantError):
            files.remove(absorbed)


def masker_of(known: KnownSecrets, claims: Sequence[tuple[Judgement, Claim]]) -> Masker:
    """One that knows the secrets of the files on these claims' paths."""
    masker = known.masker_for_storing()
    files = {
        (judgement, span.file_path)
        for judgement, claim in claims
        for span in (claim.location.span, *(s.span for path in judgement.paths(claim.id) for s in path))
    }
    for judgement, path in files:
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


def _consequence(claims: Sequence[tuple[Judgement, Claim]], feedback_type: FeedbackType) -> str:
    def of(judgement: Judgement, claim: Claim) -> str:
        if feedback_type is FeedbackType.REJECT and not judgement.entrant(claim.id).void:
            return "is set aside until the code on its paths changes"
        if fate(claim) == "baseline":
            return "stays in the baseline"
        if claim.suppression_reason and not claim.suppression_reason.startswith("Rejected"):
            return f"stays suppressed ({claim.suppression_reason})"
        return "stands again" if claim.suppressed else "still stands"

    counts = Counter(of(*each) for each in claims)
    if len(counts) == 1:
        return f" {'Each' if claims[1:] else 'It'} {next(iter(counts))}."
    return "".join(
        f" {f'Each of {count:,}' if count > 1 else 'One'} {outcome}." for outcome, count in counts.items()
    )
