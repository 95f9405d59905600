"""Pinning a claim: each step of its best path, and each of its grounds, becomes an item."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lsp_server.anchors.anchor import Anchor, Place
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import named, type_title
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.spans import PathStep
from lsp_server.evidence.adding import PinOptions, first_pin_notice, joined_tags
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.item import Link, new_uid
from lsp_server.evidence.kept_claims import kept_claim
from lsp_server.evidence.naming import step_reason
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.relating import archive_superseded
from lsp_server.evidence.results import Change
from lsp_server.evidence.selectors import Selector
from lsp_server.evidence.store import EvidenceStore
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State
from lsp_server.workspace.wording import counted


def pin_claim(
    view: CollectionView,
    judgement: Judgement,
    claim: Claim,
    options: PinOptions,
) -> Change:
    """Each step depends on the one before, so that a bundle keeps the path whole and in order."""
    stops, grounds = _stops(claim, next(iter(judgement.paths(claim.id)), ())), judgement.grounds(claim.id)
    pinner = Pinner(view, include_ignored=options.include_ignored)
    pinner.masker.learn_claim(claim, pinner.source(claim.location.file_path).text)
    anchors = [pinner.pin(Selector(*place)) for place in stops]
    title = type_title(claim.type, judgement.inputs.options)
    supports = _supports(title, grounds, stops, pinner)
    is_grave = claim.severity.rank >= Severity.HIGH.rank
    about = Description(
        evidence_type=options.type or EvidenceType.BUG_INVESTIGATION,
        relevance=options.relevance or (Relevance.HIGH if is_grave else Relevance.MEDIUM),
        tags=joined_tags([claim.type], options.tags),
        flow=view.flow_slug,
        claim_id=claim.id,
    )

    with view.store.changing() as transaction:
        collection = transaction.collection
        asked = options.links(collection)
        # Steps that are pinned already are kept, which also completes a pin that was interrupted.
        pinned = {
            view.place(item).place: item
            for item in collection.items
            if (item.claim_id, item.flow) == (claim.id, about.flow) and item.state is not State.ARCHIVED
        }
        names: list[tuple[str, str]] = []
        for place in stops:
            known, rank = pinned.get(place), None if names else options.rank
            names.append((known.evidence_id, known.uid) if known else (transaction.take_id(rank), new_uid()))
        for turn, (anchor, notes) in enumerate(zip(anchors, stops.values(), strict=True)):
            if anchor.place in pinned:
                continue
            neighbours = [names[other] for other in (turn - 1, turn + 1) if 0 <= other < len(names)]
            links = [Link(Relation.RELATES_TO, *name) for name in neighbours]
            links += [Link(Relation.DEPENDS_ON, *names[turn - 1])] if turn else []
            step = step_reason(title, turn + 1, len(stops), notes, has_ends=True)
            if turn < len(stops) - 1:
                own = replace(
                    about, justification=pinner.prose(step), context_note=pinner.prose(options.why or "")
                )
            else:
                note = options.note or (claim.message if options.why else step if len(stops) > 1 else "")
                why = pinner.prose(options.why or claim.message)
                kept = kept_claim(judgement, claim.id, anchor.start_line, pinner.masker)
                own = replace(
                    about,
                    justification=why,
                    context_note=pinner.prose(note),
                    title=pinner.prose(options.title or ""),
                    claims=[kept] if kept.said or kept.is_about_a_change else [],
                )
                links += asked
            transaction.create(*names[turn], anchor, own, links)
        beside: list[tuple[str, str]] = []
        for anchor, why in supports:
            known = pinned.get(anchor.place)
            beside.append((known.evidence_id, known.uid) if known else (transaction.take_id(None), new_uid()))
            if not known:
                own = replace(about, justification=why, relevance=Relevance.MEDIUM)
                transaction.create(*beside[-1], anchor, own, [Link(Relation.RELATES_TO, *names[-1])])
        archive_superseded(transaction, asked)

    span = f"E{names[0][0]}" + (f" to E{names[-1][0]}" if len(names) > 1 else "")
    if beside:
        span += f", with {counted(len(beside), 'ground')} as {', '.join(f'E{name}' for name, _ in beside)}"
    if pinned.keys() >= {*stops, *(anchor.place for anchor, _ in supports)}:
        message = f"{named(claim, judgement.inputs.options)} is already pinned as {span}."
    else:
        message = (
            f"Pinned {counted(len(names), 'step')} of {named(claim, judgement.inputs.options)} as {span}."
        )
    warnings = [*pinner.warnings, *first_pin_notice(view.workspace, collection)]
    return changed(view, message, [uid for _, uid in (names[-1], *names[:-1], *beside)], warnings)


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


def _supports(
    title: str, grounds: Sequence[PathStep], stops: Iterable[Place], pinner: Pinner
) -> list[tuple[Anchor, str]]:
    """Each ground that is not on the path, with its justification."""
    notes: dict[Place, dict[str, None]] = {}
    for ground in grounds:
        place = Place(ground.span.file_path, ground.span.start_line, ground.span.end_line)
        if not any(stop.contains(place) for stop in stops):
            notes.setdefault(place, {})[ground.note] = None
    supports = []
    for place, said in notes.items():
        try:
            anchor = pinner.pin(Selector(*place))
        except ClaimantError as error:
            # The claim is whole without it, as it would not be without a step of its path.
            pinner.warnings.append(f"A ground was left out. {error.message}")
        else:
            supports.append((anchor, pinner.prose(f"{title}, grounds: {'; '.join(said)}")))
    return supports


def rename_claims(store: EvidenceStore, new_ids: Mapping[str, str]) -> None:
    """An item names the claim that it was pinned from."""
    if any(item.claim_id in new_ids for item in store.load().items):
        with store.changing() as transaction:
            for item in transaction.collection.items:
                if item.claim_id and item.claim_id in new_ids:
                    transaction.edit(item, {"claim_id": new_ids[item.claim_id]})
