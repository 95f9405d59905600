"""Turning a plan into items. Gathering again changes only what no person has touched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lsp_server.anchors.anchor import Anchor, Status, digest_of
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.format.values import write_text
from lsp_server.evidence.format.writing import Description, has_default_title, link_fields, review_fields
from lsp_server.evidence.gathering.plan import Plan, PlannedPin, Role
from lsp_server.evidence.item import Gathered, Item, Link, new_uid
from lsp_server.evidence.kept_claims import kept_claim
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import Relation, State
from lsp_server.redaction.forbidden import is_forbidden

_GATHERED_RELATIONS = (Relation.DEPENDS_ON, Relation.RELATES_TO)


@dataclass
class Outcome:
    uids: list[str] = field(default_factory=list)
    """Of the plan's items, in its order."""
    keys: list[str] = field(default_factory=list)
    """Of all that was planned, also where a person has deleted the item."""
    added: int = 0
    updated: int = 0
    removed: int = 0
    kept: int = 0
    """Those that a person has edited or deleted."""


class Entry(NamedTuple):
    pin: PlannedPin
    key: str
    anchor: Anchor
    about: Description


def store_entries(
    view: CollectionView, entries: list[Entry], flow: str | None, earlier: Sequence[str] | None
) -> Outcome:
    """`earlier` has the keys of the last gathering. With None, the items are a person's own."""
    entries = [entry._replace(about=replace(entry.about, flow=flow)) for entry in entries]
    with view.store.changing() as transaction:
        return _Writer(view, transaction, flow, earlier).write(entries)


def plan_entries(pinner: Pinner, plan: Plan) -> list[Entry]:
    """Masked, and ready to be stored."""
    judgement, entries = plan.judgement, list[Entry]()
    for claim in judgement.claims:
        if file := judgement.sources(claim.location.file_path):
            pinner.masker.learn_claim(claim, file.text)
    for pin in plan.pins():
        path, first, last = pin.place
        if is_forbidden(path, pinner.workspace.settings):
            pinner.warnings.append(f"{pin.place} was left out, because it is in a forbidden path.")
            continue
        try:
            source, analysed = pinner.source(path), plan.source(path)
            if analysed is None or source.excerpt(first, last) != analysed.excerpt(first, last):
                raise ClaimantError(
                    f"{path} changed while it was read.", "Try again.", code=ErrorCode.CONFLICT
                )
            anchor = pinner.pin_lines(source, first, last)
        except ClaimantError as error:
            if pin.role is Role.PATH:
                raise
            pinner.warnings.append(f"{pin.place} was left out. {error.message}")
            continue
        about = Description(
            justification=pinner.prose(pin.reason),
            evidence_type=pin.role.evidence_type,
            relevance=pin.relevance,
            tags=plan.tags,
            claim_id=next(iter(pin.claim_ids), None),
            focus=sorted(line - first + 1 for line in pin.focus if first <= line <= last),
            claims=[kept_claim(judgement, name, first, pinner.masker) for name in pin.claim_ids],
        )
        twins = sum(entry.pin.key == pin.key for entry in entries)
        entries.append(Entry(pin, pin.key + f"_{twins}" * bool(twins), anchor, about))
    if not entries:
        fix = " ".join(pinner.warnings) or "Pin the code by hand."
        raise ClaimantError("There is nothing to pin.", fix, code=ErrorCode.NOT_FOUND)
    return entries


class _Writer:
    def __init__(
        self, view: CollectionView, transaction: Transaction, flow: str | None, earlier: Sequence[str] | None
    ) -> None:
        self._view, self._transaction, self._earlier = view, transaction, earlier
        self._own = [item for item in transaction.collection.items if item.flow == flow]
        self._outcome = Outcome()

    def write(self, entries: list[Entry]) -> Outcome:
        outcome, known = self._outcome, self._matched(entries)
        names: dict[PlannedPin, tuple[str, str]] = {}
        for turn, (pin, key, *_) in enumerate(entries):
            outcome.keys.append(key)
            if item := known.get(pin):
                names[pin] = item.evidence_id, item.uid
            elif key in (self._earlier or ()):
                outcome.kept += 1
            else:
                following = (known[later.pin].rank for later in entries[turn:] if later.pin in known)
                before = max((int(name) for name, _ in names.values()), default=0)
                names[pin] = self._transaction.take_id_between(before, next(following, None)), new_uid()
        inactive = {pin for pin, item in known.items() if item.state is not State.ACTIVE}
        for entry in (one for one in entries if one.pin in names):
            outcome.uids.append(names[entry.pin][1])
            related = ((Relation.DEPENDS_ON, entry.pin.after), (Relation.RELATES_TO, entry.pin.beside))
            links = [
                Link(kind, *names[one])
                for kind, pins in related
                for one in pins
                if one in names and one not in inactive
            ]
            if entry.pin in known:
                self._update(known[entry.pin], entry, links)
                continue
            about = replace(entry.about, gathered=None if self._earlier is None else _mark(entry, links))
            self._transaction.create(*names[entry.pin], entry.anchor, about, links)
            outcome.added += 1
        if self._earlier is not None:
            self._remove([item for item in self._own if item.gathered and item not in known.values()])
        return outcome

    def _matched(self, entries: list[Entry]) -> dict[PlannedPin, Item]:
        """By where an item's code is now, which survives a rename, and else by its key."""
        is_gathering = self._earlier is not None
        free = [
            item for item in self._own if item.gathered or (not is_gathering and item.state is State.ACTIVE)
        ]
        places = {item.uid: self._view.place(item).place for item in free}
        known: dict[PlannedPin, Item] = {}
        tests: tuple[Callable[[Entry, Item], object], ...] = (
            lambda entry, item: places[item.uid] == entry.pin.place,
            lambda entry, item: is_gathering and item.gathered and item.gathered.key == entry.key,
            lambda entry, item: (
                is_gathering and (place := places[item.uid]) and place.overlaps(entry.pin.place)
            ),
        )
        for fits in tests:
            for entry in (one for one in entries if one.pin not in known):
                if item := next((one for one in free if fits(entry, one)), None):
                    known[entry.pin] = item
                    free.remove(item)
        return known

    def _update(self, item: Item, entry: Entry, links: Sequence[Link]) -> None:
        mark, placement = item.gathered, self._view.place(item)
        if mark is None or self._earlier is None:
            return
        is_own_reason = mark.reason != _digest(item.justification)
        is_own_span = mark.code != _digest(item.content_digest) and placement.place != entry.pin.place
        # A person's reason was given for the old code, so the pin must go on saying that it has changed.
        stays = (
            is_own_span
            or (is_own_reason and placement.status is Status.CHANGED)
            or item.state is not State.ACTIVE
        )
        self._outcome.kept += is_own_reason or stays
        if stays:
            return
        now = _mark(entry, links)._replace(rest=mark.rest)
        now = now._replace(reason=mark.reason) if is_own_reason else now
        are_own_links = mark.links != _links_digest(item.links)
        now = now._replace(links=mark.links) if are_own_links else now
        fields = review_fields(replace(entry.about, gathered=now))
        for kind in () if are_own_links else _GATHERED_RELATIONS:
            fields |= link_fields(kind, [link for link in links if link.relation is kind])
        if not is_own_reason:
            fields["justification"] = write_text(entry.about.justification)
        if (
            now != mark
            or item.anchor.place != entry.pin.place
            or item.focus != tuple(entry.about.focus)
            or item.claims != tuple(entry.about.claims)
        ):
            self._transaction.edit(item, fields, anchor=entry.anchor)
            self._outcome.updated += 1

    def _remove(self, unneeded: list[Item]) -> None:
        transaction = self._transaction
        gone = {item.uid: item for item in unneeded if not self._is_touched(item)}
        self._outcome.kept += len(unneeded) - len(gone)
        self._outcome.removed = len(gone)
        transaction.drop_links_to(gone.keys())
        for item in gone.values():
            transaction.remove(item.file_name)

    def _is_touched(self, item: Item) -> bool:
        collection = self._transaction.collection
        rest = _rest(item.relevance, item.evidence_type, item.tags)
        texts = _digest(item.justification), _digest(item.content_digest)
        own = Gathered("", *texts, _links_digest(item.links), rest)
        is_said = item.context_note or item.notes or item.order is not None or not has_default_title(item)
        relations = (*collection.related(item), *collection.incoming(item))
        is_related = any(not other.gathered or kind not in _GATHERED_RELATIONS for kind, other in relations)
        return bool(
            is_said
            or is_related
            or item.state is not State.ACTIVE
            or not item.gathered
            or own[1:] != item.gathered[1:]
        )


def _mark(entry: Entry, links: Sequence[Link]) -> Gathered:
    about = entry.about
    rest = _rest(about.relevance, about.evidence_type, about.tags)
    texts = _digest(about.justification), _digest(digest_of(entry.anchor.text))
    return Gathered(entry.key, *texts, _links_digest(links), rest)


def _links_digest(links: Sequence[Link]) -> str:
    own = {f"{link.relation}={link.uid}" for link in links if link.relation in _GATHERED_RELATIONS}
    return _digest(" ".join(sorted(own)))


def _rest(relevance: str, evidence_type: str, tags: Sequence[str]) -> str:
    return _digest(" ".join([relevance, evidence_type, *tags]))


def _digest(text: str) -> str:
    return "d" + short_digest(" ".join(text.split()))[:8]
