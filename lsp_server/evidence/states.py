"""Moving an item between the five states."""

from typing import Literal

from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.evidence.graph import all_dependents, cycles, describe_cycle
from lsp_server.evidence.item import Item
from lsp_server.evidence.personal import Deletion
from lsp_server.evidence.relating import archive_superseded, still_needed
from lsp_server.evidence.results import Change
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import CollectionView, changed, labels
from lsp_server.evidence.vocabulary import Relation, State, id_named

Dependents = Literal["off", "keep", "cancel"]
"""What to do when active items depend on one that is turned off."""

_WAY_OUT = {State.DRAFT: "activate", State.ARCHIVED: "restore", State.INACTIVE: "toggle"}


def activate(view: CollectionView, name: str) -> Change:
    uid = view.collection.named(name).uid
    with view.store.changing() as transaction:
        item = transaction.collection.named(uid)
        if item.state is State.ARCHIVED:
            raise _refusal(item)
        if not item.justification.strip():
            fix = f"Give one with `claimant evidence update {item.evidence_id} --why TEXT`, or in its file."
            raise ClaimantError(f"{item.label} has no justification.", fix, field="why")
        transaction.set_state(item, State.ACTIVE)
        archived = [] if item.state is State.INACTIVE else archive_superseded(transaction, item.links)
    message = f"{item.label} is active." + (f" Archived {labels(archived)}." if archived else "")
    return changed(view, message, [uid, *(other.uid for other in archived)], _missing(transaction, item))


def toggle(view: CollectionView, name: str, dependents: Dependents | None) -> Change:
    uid = view.collection.named(name).uid
    with view.store.changing() as transaction:
        item = transaction.collection.named(uid)
        if item.state in (State.DRAFT, State.ARCHIVED):
            raise _refusal(item)
        if item.state is State.INACTIVE:
            transaction.set_state(item, State.ACTIVE)
            message, touched, warnings = f"{item.label} is on.", [item], _missing(transaction, item)
        else:
            (message, touched), warnings = _turn_off(transaction, item, dependents), []
    return changed(view, message, [other.uid for other in touched], warnings)


def archive(view: CollectionView, name: str) -> Change:
    uid = view.collection.named(name).uid
    with view.store.changing() as transaction:
        item = transaction.collection.named(uid)
        transaction.set_state(item, State.ARCHIVED)
    return changed(view, f"{item.label} is archived.", [uid], still_needed(transaction.collection, [item]))


def delete(view: CollectionView, name: str) -> Change:
    uid = view.collection.named(name).uid
    with view.store.changing() as transaction:
        collection = transaction.collection
        item = collection.named(uid)
        incoming = collection.incoming(item)
        holders = [(relation, holder.uid) for relation, holder in incoming]
        # An earlier try that was killed has already cleaned some relations up.
        holders += [pair for d in transaction.personal.deletions() if d.uid == uid for pair in d.incoming]
        deletion = Deletion(item.evidence_id, uid, item.file_name, transaction.read(item.file_name), holders)
        transaction.personal.keep(deletion)
        for relation, holder in incoming:
            links = collection.current_links(holder, relation)
            transaction.set_links(holder, relation, [link for link in links if link.uid != uid])
        transaction.remove(item.file_name)
    others = list({holder.uid: holder for _, holder in incoming}.values())
    message = f"Deleted {item.label}. `claimant evidence restore {item.evidence_id}` undoes it."
    warnings = [f"Removed the relations to it from {labels(others)}."] if others else []
    change = changed(view, message, [other.uid for other in others], warnings)
    gone = [view.describe(deleted) for deleted in [view.deleted_item(deletion)] if deleted]
    return change.model_copy(update={"evidence": [*gone, *change.evidence]})


def restore(view: CollectionView, name: str) -> Change:
    with view.store.changing() as transaction:
        collection = transaction.collection
        present = collection.matching(name)
        archived = [item for item in present if item.state is State.ARCHIVED]
        deletions = [d for d in transaction.personal.deletions() if _answers_to(d, name)]
        if deletions and not archived:
            item = _undelete(view, transaction, deletions[0])
        else:
            item = archived[0] if len(archived) == 1 else collection.named(name)
            if item.state is not State.ARCHIVED:
                cause = f"{item.label} is {item.state}, and neither archived nor deleted."
                raise ClaimantError(cause, _next_step(item), code=ErrorCode.CONFLICT)
            transaction.set_state(item, State.ACTIVE)
    new_cycles = [cycle for cycle in cycles(view.store.load()) if item.uid in {other.uid for other in cycle}]
    warnings = [f"The dependencies now form a cycle: {describe_cycle(cycle)}." for cycle in new_cycles]
    change = changed(view, "", [item.uid], warnings)
    now = change.evidence[0]
    return change.model_copy(update={"message": f"Restored E{now.evidence_id}: it is {now.state}."})


def _turn_off(transaction: Transaction, item: Item, dependents: Dependents | None) -> tuple[str, list[Item]]:
    needing = [other for other in all_dependents(transaction.collection, item) if other.state is State.ACTIVE]
    if needing and dependents is None:
        raise InputNeeded(
            f"{labels(needing)} {'depends' if len(needing) == 1 else 'depend'} on {item.label}.",
            "Choose with --dependents off (turn them off too), keep (leave it active) or cancel.",
            field="dependents",
            choices={
                f"Toggle {labels(needing[:5])}{', ...' * (len(needing) > 5)} and {item.label} off": "off",
                f"Keep {item.label} active": "keep",
                "Cancel": "cancel",
            },
        )
    if needing and dependents != "off":
        return f"{item.label} stays active." if dependents == "keep" else "Nothing was changed.", [item]
    for other in (*needing, item):
        transaction.set_state(other, State.INACTIVE)
    return f"{labels([item, *needing])} {'are' if needing else 'is'} off.", [item, *needing]


def _undelete(view: CollectionView, transaction: Transaction, deletion: Deletion) -> Item:
    if deletion.uid not in transaction.collection.by_uid:
        if (transaction.folder / deletion.file_name).exists():
            cause = f"{deletion.file_name} is in the way."
            raise ClaimantError(cause, "Rename it, then try again.", code=ErrorCode.CONFLICT)
        transaction.write_bytes(deletion.file_name, deletion.data)
    item = view.store.load().named(deletion.uid)
    if any(other.uid != item.uid for other in transaction.collection.matching(item.evidence_id)):
        transaction.renumber(item, transaction.take_id())
    collection = view.store.load()
    item = collection.named(deletion.uid)
    for relation, holder_uid in dict.fromkeys(deletion.incoming):
        if holder := collection.by_uid.get(holder_uid):
            links = [*collection.current_links(holder, relation), item.link(relation)]
            transaction.set_links(holder, relation, links)
    transaction.personal.forget(deletion)
    return item


def _answers_to(deletion: Deletion, name: str) -> bool:
    return name in (deletion.uid, deletion.file_name) or id_named(name) == deletion.evidence_id


def _missing(transaction: Transaction, item: Item) -> list[str]:
    return [
        f"{item.label} depends on {other.label}, which is {other.state}."
        for relation, other in transaction.collection.related(item)
        if relation is Relation.DEPENDS_ON and other.state is not State.ACTIVE
    ]


def _refusal(item: Item) -> ClaimantError:
    state = "a draft" if item.state is State.DRAFT else item.state
    return ClaimantError(f"{item.label} is {state}.", _next_step(item), code=ErrorCode.CONFLICT)


def _next_step(item: Item) -> str:
    verb = _WAY_OUT.get(item.state)
    return f"Use `claimant evidence {verb} {item.evidence_id}`." if verb else "There is nothing to do."
