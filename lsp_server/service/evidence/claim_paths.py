"""Pinning a claim: each step of its best path becomes an item."""

from collections.abc import Sequence
from dataclasses import replace

from lsp_server.anchors.anchor import Place
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.spans import PathStep
from lsp_server.evidence.item import Link, new_uid
from lsp_server.evidence.selectors import Selector
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State
from lsp_server.evidence.writing import Description
from lsp_server.service.claims.lookup import find_claim
from lsp_server.service.context import Context
from lsp_server.service.evidence.adding import DraftRequest, first_pin_notice, joined_tags, requested_links
from lsp_server.service.evidence.desk import Desk, changed
from lsp_server.service.evidence.pinning import Pinner
from lsp_server.service.evidence.relating import archive_superseded
from lsp_server.service.evidence.results import Change
from lsp_server.workspace.wording import counted


def pin_claim(context: Context, claim_id: str, request: DraftRequest) -> Change:
    """Each step depends on the one before, so that a bundle keeps the path whole and in order."""
    if request.why is not None and not request.why.strip():
        raise ClaimantError("The justification is empty.", "Give one, or leave --why out.", field="why")
    judgement, claim = find_claim(context, claim_id)
    stops = _stops(claim, next(iter(judgement.paths(claim.id)), ()))
    desk = Desk(context, request.flow)
    pinner = Pinner(desk, include_ignored=request.include_ignored)
    pinner.masker.learn_claim(claim, pinner.source(claim.location.file_path).text)
    anchors = [pinner.pin(Selector(*place)) for place in stops]
    is_grave = claim.severity.rank >= Severity.HIGH.rank
    about = Description(
        evidence_type=request.type or EvidenceType.BUG_INVESTIGATION,
        relevance=request.relevance or (Relevance.HIGH if is_grave else Relevance.MEDIUM),
        tags=joined_tags([claim.type], request.tags),
        flow=desk.flow_slug,
        claim_id=claim.id,
    )

    with desk.store.changing() as transaction:
        collection = transaction.collection
        asked = requested_links(collection, request)
        # Steps that are pinned already are kept, which also completes a pin that was interrupted.
        pinned = {
            desk.place(item).place: item
            for item in collection.items
            if (item.claim_id, item.flow) == (claim.id, about.flow) and item.state is not State.ARCHIVED
        }
        names: list[tuple[str, str]] = []
        for place in stops:
            known, rank = pinned.get(place), None if names else request.rank
            names.append((known.evidence_id, known.uid) if known else (transaction.take_id(rank), new_uid()))
        for turn, (anchor, notes) in enumerate(zip(anchors, stops.values(), strict=True)):
            if anchor.place in pinned:
                continue
            neighbours = [names[other] for other in (turn - 1, turn + 1) if 0 <= other < len(names)]
            links = [Link(Relation.RELATES_TO, *name) for name in neighbours]
            links += [Link(Relation.DEPENDS_ON, *names[turn - 1])] if turn else []
            step = f"Step {turn + 1} of {len(stops)} of the {claim.type} path: {'; '.join(notes)}"
            if turn < len(stops) - 1:
                own = replace(
                    about, justification=pinner.prose(step), context_note=pinner.prose(request.why or "")
                )
            else:
                note = request.note or (claim.message if request.why else step if len(stops) > 1 else "")
                why = pinner.prose(request.why or claim.message)
                own = replace(
                    about,
                    justification=why,
                    context_note=pinner.prose(note),
                    title=pinner.prose(request.title or ""),
                )
                links += asked
            transaction.create(*names[turn], anchor, own, links)
        archive_superseded(transaction, asked)

    span = f"E{names[0][0]}" + (f" to E{names[-1][0]}" if len(names) > 1 else "")
    if pinned.keys() >= stops.keys():
        message = f"This claim is already pinned as {span}."
    else:
        message = f"Pinned {counted(len(names), 'step')} of {claim.type} as {span}."
    warnings = [*pinner.warnings, *first_pin_notice(context, collection)]
    return changed(context, message, [uid for _, uid in (names[-1], *names[:-1])], warnings)


def _stops(claim: Claim, path: Sequence[PathStep]) -> dict[Place, list[str]]:
    """The lines that the path visits, each once, with what happens there. The sink comes last."""
    at = claim.location
    sink = Place(at.file_path, max(at.start_line, 1), max(at.end_line, at.start_line, 1))
    stops: dict[Place, list[str]] = {}
    for step in path:
        place = Place(step.span.file_path, step.span.start_line, step.span.end_line)
        place = next((known for known in (sink, *stops) if known.contains(place)), place)
        if step.note not in stops.setdefault(place, []):
            stops[place].append(step.note)
    stops[sink] = stops.pop(sink, [claim.message])
    return stops
