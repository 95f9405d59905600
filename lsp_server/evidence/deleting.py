"""Deleting items, and bringing back those that were deleted or archived."""

from collections.abc import Mapping, Sequence

from lsp_server.contracts.base import Undo
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.graph import cycles, describe_cycle
from lsp_server.evidence.item import Item, Link
from lsp_server.evidence.personal import Deletion
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.states import uids_of, wrong_state
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import CollectionView, undoable
from lsp_server.evidence.vocabulary import Relation, State, id_named


def delete(view: CollectionView, names: Sequence[str]) -> UndoableChange:
    uids = uids_of(view, names)
    with view.store.changing() as transaction:
        items = transaction.collection.all_named(uids)
        deletions, holders = delete_items(transaction, items)
    ids = " ".join(item.evidence_id for item in items)
    message = f"Deleted {view.listed(items)}." + view.advice(f"`claimant evidence restore {ids}` undoes it.")
    if holders:
        message += f" The relations from {view.listed(holders)} were removed too."
    undo = Undo(operation="evidence.restore", arguments={"id": uids})
    change = undoable(view, message, [holder.uid for holder in holders], undo=undo)
    gone = [view.describe(item) for item in map(view.deleted_item, deletions) if item]
    return change.model_copy(update={"evidence": [*gone, *change.evidence]})


def delete_items(transaction: Transaction, items: Sequence[Item]) -> tuple[list[Deletion], list[Item]]:
    """What restores them, and the other items that had a relation to one."""
    collection, earlier, deletions = transaction.collection, transaction.personal.deletions(), []
    for item in items:
        holders = [(relation, holder.uid) for relation, holder in collection.incoming(item)]
        # An earlier try that was killed has already cleaned some relations up.
        holders += [pair for deletion in earlier if deletion.uid == item.uid for pair in deletion.incoming]
        data = transaction.read(item.file_name)
        deletions.append(Deletion(item.evidence_id, item.uid, item.file_name, data, holders))
        transaction.personal.keep(deletions[-1])
    others = transaction.drop_links_to({item.uid for item in items})
    for item in items:
        transaction.remove(item.file_name)
    return deletions, others


def restore(view: CollectionView, names: Sequence[str], states: Mapping[str, State]) -> UndoableChange:
    """`states` has the state that an item had, by uid. Any other archived item becomes active."""
    with view.store.changing() as transaction:
        known = transaction.personal.deletions()
        found = [_restorable(view, transaction, known, name, states) for name in names]
        deletions = list({one.uid: one for one in found if isinstance(one, Deletion)}.values())
        for item in (one for one in found if isinstance(one, Item)):
            transaction.set_state(item, states.get(item.uid, State.ACTIVE))
        undelete_items(view, transaction, deletions)
    for deletion in deletions:
        transaction.personal.forget(deletion)
    view = view.reloaded()
    items = view.collection.all_named(one.uid for one in found)
    message = f"Restored {view.listed(items)}" + (f": it is {items[0].state}." if len(items) == 1 else ".")
    return undoable(view, message, [item.uid for item in items], _cautions(view, items))


def undelete_items(view: CollectionView, transaction: Transaction, deletions: Sequence[Deletion]) -> None:
    """The caller forgets the deletions once the transaction can no longer be taken back."""
    for deletion in (one for one in deletions if one.uid not in transaction.collection.by_uid):
        if (transaction.folder / deletion.file_name).exists():
            cause = f"{deletion.file_name} is in the way."
            raise ClaimantError(cause, "Rename it, then try again.", code=ErrorCode.CONFLICT)
        transaction.write_bytes(deletion.file_name, deletion.data)
    for item in view.store.load().all_named(deletion.uid for deletion in deletions):
        if any(other.uid != item.uid for other in transaction.collection.matching(item.evidence_id)):
            transaction.renumber(item, transaction.take_id())
    _restore_relations(transaction, view.store.load(), deletions)


def _restore_relations(
    transaction: Transaction, collection: Collection, deletions: Sequence[Deletion]
) -> None:
    """One whose other end is still deleted is kept with that end, until it comes back too."""
    relations = [(holder, relation, one.uid) for one in deletions for relation, holder in one.incoming]
    relations += [(one.uid, relation, target) for one in deletions for relation, target in one.outgoing]
    present, waiting = collection.by_uid, {one.uid: one for one in transaction.personal.deletions()}
    gained: dict[tuple[str, Relation], list[Link]] = {}
    for holder, relation, target in relations:
        if holder in present and target in present:
            gained.setdefault((holder, relation), []).append(present[target].link(relation))
        elif absent := waiting.get(target if holder in present else holder):
            if holder in present:
                absent = absent._replace(incoming=[*absent.incoming, (relation, holder)])
            else:
                absent = absent._replace(outgoing=[*absent.outgoing, (relation, target)])
            waiting[absent.uid] = absent
            transaction.personal.keep(absent)
    for (holder, relation), links in gained.items():
        item = present[holder]
        transaction.set_links(item, relation, [*collection.current_links(item, relation), *links])


def _restorable(
    view: CollectionView,
    transaction: Transaction,
    deletions: Sequence[Deletion],
    name: str,
    states: Mapping[str, State],
) -> Item | Deletion:
    collection = transaction.collection
    archived = [item for item in collection.matching(name) if item.state is State.ARCHIVED]
    deleted = (d for d in deletions if name in (d.uid, d.file_name) or id_named(name) == d.evidence_id)
    if not archived and (deletion := next(deleted, None)):
        return deletion
    item = archived[0] if len(archived) == 1 else collection.named(name)
    if item.state is not State.ARCHIVED and item.uid not in states:
        raise wrong_state(view, item, ", and neither archived nor deleted")
    return item


def _cautions(view: CollectionView, items: Sequence[Item]) -> list[str]:
    uids, flows = {item.uid for item in items}, {None, *(flow.slug for flow in view.flows.all)}
    cautions = [
        f"The dependencies now form a cycle: {describe_cycle(cycle, view.named)}."
        for cycle in cycles(view.collection)
        if any(item.uid in uids for item in cycle)
    ]
    if strays := [item for item in items if item.flow not in flows]:
        cautions.append(f"The flow of {view.listed(strays)} is gone. Choose another flow, or restore it.")
    return cautions
