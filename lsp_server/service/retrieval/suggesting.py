"""`evidence suggest --related`: the code around a pin or a task that is not yet evidence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from lsp_server.anchors.anchor import Place
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.engine.api import Unit
from lsp_server.evidence.item import Item, Link, new_uid
from lsp_server.evidence.selectors import Selector
from lsp_server.evidence.tagging import likely_type
from lsp_server.evidence.vocabulary import Relation, State
from lsp_server.evidence.writing import Description
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.index import Index
from lsp_server.retrieval.neighbours import Neighbour, neighbours
from lsp_server.retrieval.ranking import best
from lsp_server.retrieval.words import title, words
from lsp_server.service.evidence.adding import first_pin_notice
from lsp_server.service.evidence.desk import Desk, changed
from lsp_server.service.evidence.pinning import Pinner
from lsp_server.service.retrieval.indexes import indexed
from lsp_server.service.retrieval.messages import Related, RelatedEvidence, Role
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


def suggest_related(desk: Desk, name: str | None, limit: int, *, add: bool) -> RelatedEvidence:
    context = desk.context
    pin = desk.collection.named(name) if name is not None else None
    snapshot = context.workspace.snapshot()
    with indexed(context, snapshot) as index:
        graph = index.graph
        offers = list(_around_pin(desk, graph, pin, insist=True) if pin else _around_task(desk, index))
    chosen = _chosen(desk, graph, offers, limit)
    subject = pin.label if pin else "the task"
    if not chosen:
        cause = "is evidence already" if offers else "was found"
        return RelatedEvidence(message=f"{'All code' if offers else 'No code'} around {subject} {cause}.")
    if not add:
        message = f"{counted(len(chosen), 'suggestion')} around {subject}."
        return RelatedEvidence(message=message, related=[_view(graph, offer, {}) for offer in chosen])
    _refuse_if_edited(desk, snapshot, {offer.unit.path for offer in chosen})
    return _drafted(desk, graph, chosen, subject, pin.flow if pin and pin.flow else desk.flow_slug)


def _around_pin(desk: Desk, graph: Graph, pin: Item, *, insist: bool = False) -> Iterator[_Offer]:
    placement = desk.place(pin)
    if placement.place is None or placement.place.file_path not in graph.files:
        if not insist:
            return
        if placement.place is None:
            fix = f"Pin it again with `claimant evidence update {pin.evidence_id} --source FILE::FIRST,LAST`."
            raise ClaimantError(
                f"{pin.label} is {placement.status}.", fix, code=ErrorCode.CONFLICT, field="id"
            )
        cause = f"{pin.label} is not in a Python file that is analysed."
        raise ClaimantError(cause, "Name another pin, or none to start from the flow's task.", field="id")
    named = set(re.findall(r"\w+", placement.text or ""))
    found = [one for symbol in graph.within(*placement.place) for one in neighbours(graph, symbol.unit)]
    # Of all that its function uses, what the pinned lines name comes first.
    found.sort(key=lambda one: (one.is_guess, not one.is_dependent and one.unit.short_name not in named))
    yield from (_offer(one, pin) for one in found)


def _around_task(desk: Desk, index: Index) -> Iterator[_Offer]:
    flow, graph = desk.flow, index.graph
    if flow is None and not desk.active:
        fix = "Name a pin, or state the task with `claimant flow create TITLE --request TEXT`."
        raise ClaimantError("There is no flow and no active pin to start from.", fix, field="id")
    task = " ".join([flow.title, flow.request, *flow.tags]) if flow else ""
    matches = best(
        index.matches(task, desk.context.reporter),
        _TASK_MATCHES,
        lambda unit: bool(unit.name) and not is_test_file(unit.path) and _is_allowed(desk, unit),
    )
    groups = [list(_around_pin(desk, graph, pin)) for pin in desk.active]
    for unit in matches:
        own = set(words(f"{unit.name} {graph.symbols[unit].text}"))
        shared = [word for word in dict.fromkeys(words(task)) if word in own][:5]
        reason = f"{title(unit)} matches the task" + (f" on: {', '.join(shared)}." if shared else ".")
        yield _Offer(unit, "match", reason, None)
        around = next((item for item in desk.items if _covers(desk, item, _place(graph, unit))), unit)
        groups.append([_offer(one, around) for one in neighbours(graph, unit)])
    yield from _in_turn(groups)


def _offer(neighbour: Neighbour, around: Item | Unit) -> _Offer:
    return _Offer(neighbour.unit, neighbour.role, neighbour.reason, around, neighbour.is_dependent)


def _chosen(desk: Desk, graph: Graph, offers: Sequence[_Offer], limit: int) -> list[_Offer]:
    """The best of each role in turn. What was turned off, archived or deleted is not offered again."""
    pinned = defaultdict(list)
    for item in (*desk.items, *desk.deleted):
        pinned[desk.place(item).file_path].append(item)
    by_role: dict[Role, list[_Offer]] = defaultdict(list)
    seen = set()
    for offer in offers:
        unit = offer.unit
        if unit not in seen and unit.name and _is_allowed(desk, unit):
            seen.add(unit)
            if not any(_covers(desk, item, _place(graph, unit)) for item in pinned[unit.path]):
                by_role[offer.role].append(offer)
    matches = by_role.pop("match", [])
    available = {offer.unit for offer in matches}
    rest = _in_turn(list(by_role.values()))
    return [*matches, *(o for o in rest if not isinstance(o.around, Unit) or o.around in available)][:limit]


def _refuse_if_edited(desk: Desk, snapshot: Snapshot, paths: set[str]) -> None:
    """Indexing takes a while, and lines that were counted before an edit would pin the wrong code."""
    for path in sorted(paths):
        source = desk.code.source(path)
        if source is None or source.lines != snapshot.files[path].lines:
            cause = f"{path} changed while related code was being found, so nothing was added."
            raise ClaimantError(cause, "Try again.", code=ErrorCode.CONFLICT)


def _drafted(
    desk: Desk, graph: Graph, offers: Sequence[_Offer], subject: str, flow: str | None
) -> RelatedEvidence:
    pinner = Pinner(desk)
    anchors = [pinner.pin(Selector(*_place(graph, offer.unit))) for offer in offers]
    names: dict[Unit, tuple[str, str]] = {}
    with desk.store.changing() as transaction:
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
    warnings = [*pinner.warnings, *first_pin_notice(desk.context, collection)]
    change = changed(desk.context, message, [uid for _, uid in names.values()], warnings)
    return RelatedEvidence(**dict(change), related=[_view(graph, offer, names) for offer in offers])


def _view(graph: Graph, offer: _Offer, names: dict[Unit, tuple[str, str]]) -> Related:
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


def _covers(desk: Desk, item: Item, place: Place) -> bool:
    pinned = desk.place(item).place
    return pinned is not None and pinned.overlaps(place)


def _is_allowed(desk: Desk, unit: Unit) -> bool:
    return not is_forbidden(unit.path, desk.context.workspace.settings)


def _in_turn(groups: Sequence[Sequence[_Offer]]) -> list[_Offer]:
    return [offer for turn in zip_longest(*groups) for offer in turn if offer]
