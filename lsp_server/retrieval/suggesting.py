"""Suggesting the code around a pin or a task that is not yet evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from lsp_server.anchors.anchor import Place
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Unit
from lsp_server.evidence.adding import first_pin_notice
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.item import Item, Link, new_uid
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.selectors import Selector
from lsp_server.evidence.tagging import likely_type
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import Relation, State
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.index import Index
from lsp_server.retrieval.neighbours import Neighbour, neighbours
from lsp_server.retrieval.ranking import best
from lsp_server.retrieval.related import Related, RelatedEvidence, Role
from lsp_server.retrieval.shared_index import SharedIndex
from lsp_server.retrieval.words import title, words
from lsp_server.workspace.roles import is_test_file
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import counted

_TASK_MATCHES = 3


class _Offer(NamedTuple):
    unit: Unit
    role: Role
    reason: str
    around: Item | Unit | None
    """The pin, or the match for the task, that it is to be related to."""
    is_dependent: bool = False


def suggest_related(
    view: CollectionView, shared: SharedIndex, name: str | None, limit: int, reporter: Reporter, *, add: bool
) -> RelatedEvidence:
    pin = view.collection.named(name) if name is not None else None
    snapshot = view.workspace.snapshot()
    with shared.of(snapshot, reporter) as index:
        graph = index.graph
        offers = list(
            _around_pin(view, graph, pin, insist=True) if pin else _around_task(view, index, reporter)
        )
    chosen = _chosen(view, graph, offers, limit)
    subject = view.named(pin) if pin else "the task"
    if not chosen:
        cause = "is evidence already" if offers else "was found"
        return RelatedEvidence(message=f"{'All code' if offers else 'No code'} around {subject} {cause}.")
    if not add:
        message = f"{counted(len(chosen), 'suggestion')} around {subject}."
        return RelatedEvidence(message=message, related=[_described(graph, offer, {}) for offer in chosen])
    _refuse_if_edited(view, snapshot, {offer.unit.path for offer in chosen})
    return _drafted(view, graph, chosen, subject, pin.flow if pin and pin.flow else view.flow_slug)


def _around_pin(view: CollectionView, graph: Graph, pin: Item, *, insist: bool = False) -> Iterator[_Offer]:
    placement = view.place(pin)
    if placement.place is None or placement.place.file_path not in graph.files:
        if not insist:
            return
        if placement.place is None:
            fix = f"Pin it again with `claimant evidence update {pin.evidence_id} --source FILE::FIRST,LAST`."
            raise ClaimantError(
                f"{view.named(pin)} is {placement.status}.",
                fix,
                code=ErrorCode.CONFLICT,
                field="id",
                editor_fix="Select its code, and move the pin there.",
            )
        cause = f"{view.named(pin)} is not in a Python file that is analysed."
        raise ClaimantError(cause, "Name another pin, or none to start from the flow's task.", field="id")
    named = set(re.findall(r"\w+", placement.text or ""))
    found = [one for symbol in graph.within(*placement.place) for one in neighbours(graph, symbol.unit)]
    # Of all that its function uses, what the pinned lines name comes first.
    found.sort(key=lambda one: (one.is_guess, not one.is_dependent and one.unit.short_name not in named))
    yield from (_offer(one, pin) for one in found)


def _around_task(view: CollectionView, index: Index, reporter: Reporter) -> Iterator[_Offer]:
    flow, graph = view.flow, index.graph
    if flow is None and not view.active:
        fix = "Name a pin, or state the task with `claimant flow create TITLE --request TEXT`."
        raise ClaimantError(
            "There is no flow and no active pin to start from.",
            fix,
            field="id",
            editor_fix="Pin some code, or start a flow.",
        )
    task = " ".join([flow.title, flow.request, *flow.tags]) if flow else ""
    matches = best(
        index.matches(task, reporter),
        _TASK_MATCHES,
        lambda unit: bool(unit.name) and not is_test_file(unit.path) and _is_allowed(view, unit),
    )
    groups = [list(_around_pin(view, graph, pin)) for pin in view.active]
    for unit in matches:
        own = set(words(f"{unit.name} {graph.symbols[unit].text}"))
        shared = [word for word in dict.fromkeys(words(task)) if word in own][:5]
        reason = f"{title(unit)} matches the task" + (f" on: {', '.join(shared)}." if shared else ".")
        yield _Offer(unit, "match", reason, None)
        around = next((item for item in view.items if _covers(view, item, _place(graph, unit))), unit)
        groups.append([_offer(one, around) for one in neighbours(graph, unit)])
    yield from _in_turn(groups)


def _offer(neighbour: Neighbour, around: Item | Unit) -> _Offer:
    return _Offer(neighbour.unit, neighbour.role, neighbour.reason, around, neighbour.is_dependent)


def _chosen(view: CollectionView, graph: Graph, offers: Sequence[_Offer], limit: int) -> list[_Offer]:
    """The best of each role in turn. What was turned off, archived or deleted is not offered again."""
    pinned = defaultdict(list)
    for item in (*view.items, *view.deleted):
        pinned[view.place(item).file_path].append(item)
    by_role: dict[Role, list[_Offer]] = defaultdict(list)
    seen = set()
    for offer in offers:
        unit = offer.unit
        if unit not in seen and unit.name and _is_allowed(view, unit):
            seen.add(unit)
            if not any(_covers(view, item, _place(graph, unit)) for item in pinned[unit.path]):
                by_role[offer.role].append(offer)
    matches = by_role.pop("match", [])
    available = {offer.unit for offer in matches}
    rest = _in_turn(list(by_role.values()))
    return [*matches, *(o for o in rest if not isinstance(o.around, Unit) or o.around in available)][:limit]


def _refuse_if_edited(view: CollectionView, snapshot: Snapshot, paths: set[str]) -> None:
    """Indexing takes a while, and lines that were counted before an edit would pin the wrong code."""
    for path in sorted(paths):
        source = view.code.source(path)
        if source is None or source.lines != snapshot.files[path].lines:
            cause = f"{path} changed while related code was being found, so nothing was added."
            raise ClaimantError(cause, "Try again.", code=ErrorCode.CONFLICT)


def _drafted(
    view: CollectionView, graph: Graph, offers: Sequence[_Offer], subject: str, flow: str | None
) -> RelatedEvidence:
    pinner = Pinner(view)
    anchors = [pinner.pin(Selector(*_place(graph, offer.unit))) for offer in offers]
    names: dict[Unit, tuple[str, str]] = {}
    with view.store.changing() as transaction:
        collection = transaction.collection
        for offer, anchor in zip(offers, anchors, strict=True):
            names[offer.unit] = transaction.take_id(None), new_uid()
            about = Description(
                justification=pinner.prose(offer.reason),
                evidence_type=likely_type(offer.unit.path),
                state=State.DRAFT,
                tags=[offer.role],
                flow=flow,
            )
            target = _target(offer, names)
            links = [Link(_relation(offer), *target)] if target else []
            transaction.create(*names[offer.unit], anchor, about, links)
    ids = ", ".join(f"E{evidence_id}" for evidence_id, _ in names.values())
    message = f"Added {counted(len(names), 'draft')} around {subject}: {ids}. Activate those that matter."
    warnings = [*pinner.warnings, *first_pin_notice(view.workspace, collection)]
    change = changed(view, message, [uid for _, uid in names.values()], warnings)
    return RelatedEvidence(**dict(change), related=[_described(graph, offer, names) for offer in offers])


def _described(graph: Graph, offer: _Offer, names: dict[Unit, tuple[str, str]]) -> Related:
    place, target = _place(graph, offer.unit), _target(offer, names)
    return Related(
        symbol=graph.name(offer.unit),
        role=offer.role,
        file_path=place.file_path,
        start_line=place.start_line,
        end_line=place.end_line,
        reason=offer.reason,
        relation=None if offer.around is None else _relation(offer),
        related_to=target[0] if target else None,
        evidence_id=names[offer.unit][0] if names else None,
    )


def _target(offer: _Offer, names: dict[Unit, tuple[str, str]]) -> tuple[str, str] | None:
    if isinstance(offer.around, Item):
        return offer.around.evidence_id, offer.around.uid
    return None if offer.around is None else names.get(offer.around)


def _relation(offer: _Offer) -> Relation:
    if offer.role == "test":
        return Relation.SUPPORTS
    return Relation.DEPENDS_ON if offer.is_dependent else Relation.RELATES_TO


def _place(graph: Graph, unit: Unit) -> Place:
    symbol = graph.symbols[unit]
    return Place(unit.path, symbol.start_line, symbol.end_line)


def _covers(view: CollectionView, item: Item, place: Place) -> bool:
    pinned = view.place(item).place
    return pinned is not None and pinned.overlaps(place)


def _is_allowed(view: CollectionView, unit: Unit) -> bool:
    return not is_forbidden(unit.path, view.workspace.settings)


def _in_turn(groups: Sequence[Sequence[_Offer]]) -> list[_Offer]:
    return [offer for turn in zip_longest(*groups) for offer in turn if offer]
