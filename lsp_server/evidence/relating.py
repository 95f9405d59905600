"""Making and removing relations, and what follows from them."""

from collections.abc import Iterable, Sequence

from lsp_server.contracts.base import Undo
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.graph import cycle_through, describe_cycle
from lsp_server.evidence.item import Item, Link
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import CollectionView, undoable
from lsp_server.evidence.vocabulary import Relation, State


def relate(
    view: CollectionView, name: str, other_name: str, relation: Relation | None, *, archive: bool | None
) -> UndoableChange:
    """`archive` is the user's answer on what `supersedes` does to the other item."""
    item, other = view.collection.named(name), view.collection.named(other_name)
    if relation is None:
        raise InputNeeded(
            f"What is {view.named(item)} to {view.named(other)}?",
            f"Give --relation, with one of {', '.join(Relation)}.",
            field="relation",
            choices={kind.phrase.capitalize(): kind.value for kind in Relation},
        )
    with view.store.changing() as transaction:
        collection = transaction.collection
        item, other = collection.named(item.uid), collection.named(other.uid)
        refuse_relation(view, collection, item, relation, other)
        archives = relation is Relation.SUPERSEDES and other.state is not State.ARCHIVED
        if archives and archive is None:
            raise InputNeeded(
                f"Superseding {view.named(other)} archives it, so it enters no bundle. Archive it?",
                "Give --archive to confirm.",
                field="archive",
                choices={"Archive it": True, "Cancel": False},
            )
        if archives and not archive:
            return undoable(view, "Nothing was changed.", [item.uid, other.uid])
        links = collection.current_links(item, relation)
        transaction.set_links(item, relation, [*links, other.link(relation)])
        archived = archive_superseded(transaction, [other.link(relation)])
    is_new = other.link(relation) not in links or archives
    message = f"{view.named(item)} {'now' if is_new else 'already'} {relation.phrase} {view.named(other)}"
    back = {"id": item.uid, "other": other.uid, "relation": relation.value}
    back |= {"other_state": other.state.value} if archives else {}
    return undoable(
        view,
        message + (", which is archived." if archives else "."),
        [item.uid, other.uid],
        still_needed(view, collection, archived),
        Undo(operation="evidence.unrelate", arguments=back) if is_new else None,
    )


def unrelate(
    view: CollectionView, name: str, other_name: str, relation: Relation | None, other_state: State | None
) -> UndoableChange:
    """Whichever of the two holds it. `other_state` takes back the archiving of a superseded item."""
    uids = view.collection.named(name).uid, view.collection.named(other_name).uid
    with view.store.changing() as transaction:
        collection = transaction.collection
        item, other = map(collection.named, uids)
        held = [
            (holder, kind, target)
            for holder, target in ((item, other), (other, item))
            for kind, found in collection.related(holder)
            if found.uid == target.uid and relation in (None, kind)
        ]
        if not held:
            which = f' "{relation.phrase}"' if relation else ""
            raise ClaimantError(
                f"There is no relation{which} between {view.named(item)} and {view.named(other)}.",
                f"See its relations with `claimant evidence related {item.evidence_id}`.",
                code=ErrorCode.NOT_FOUND,
                editor_fix="",
            )
        # Two pins that support each other have two relations, and one was asked for.
        held = held if relation in (None, Relation.RELATES_TO) else held[:1]
        for holder, kind, target in held:
            links = collection.current_links(holder, kind)
            transaction.set_links(holder, kind, [link for link in links if link.uid != target.uid])
        if other_state and other.state is State.ARCHIVED:
            transaction.set_state(other, other_state)
    which = "the relation" if len({kind for _, kind, _ in held}) == 1 else "the relations"
    message = f"Removed {which} between {view.named(item)} and {view.named(other)}."
    for _, kind, target in held:
        if kind is Relation.SUPERSEDES and target.state is State.ARCHIVED:
            outcome = f"is {other_state} again" if other_state else "stays archived until you restore it"
            message += f" {target.label} {outcome}."
    (holder, kind, target), *more = held
    back = {"id": holder.uid, "other": target.uid, "relation": kind.value}
    is_one = all(one is kind is Relation.RELATES_TO for _, one, _ in more)
    return undoable(
        view, message, uids, undo=Undo(operation="evidence.relate", arguments=back) if is_one else None
    )


def refuse_relation(
    view: CollectionView, collection: Collection, holder: Item, relation: Relation, target: Item
) -> None:
    if target.uid == holder.uid:
        cause = f"{view.named(holder)} cannot be related to itself."
        raise ClaimantError(cause, "Choose another pin.", field=relation.option)
    if relation is Relation.DEPENDS_ON and (cycle := cycle_through(collection, holder, target)):
        raise ClaimantError(
            f"That would make a cycle of dependencies: {describe_cycle(cycle, view.named)}.",
            'Remove one of them first, or choose "relates to", which sets no order.',
            code=ErrorCode.CONFLICT,
            field="depends_on",
        )
    if relation is Relation.SUPERSEDES and (relation, holder) in collection.related(target):
        cause = f"{view.named(target)} already supersedes {view.named(holder)}."
        raise ClaimantError(cause, "Remove that relation first.", code=ErrorCode.CONFLICT)


def archive_superseded(transaction: Transaction, links: Iterable[Link]) -> list[Item]:
    collection = transaction.collection
    targets = (
        collection.target(link) for link in dict.fromkeys(links) if link.relation is Relation.SUPERSEDES
    )
    archived = [target for target in targets if target and target.state is not State.ARCHIVED]
    for target in archived:
        transaction.set_state(target, State.ARCHIVED)
    return archived


def still_needed(view: CollectionView, collection: Collection, items: Sequence[Item]) -> list[str]:
    """A warning for each of these, no longer active, that active items depend on."""
    warnings, uids = [], {item.uid for item in items}
    for item in items:
        if needing := [
            o for o in collection.dependents(item) if o.state is State.ACTIVE and o.uid not in uids
        ]:
            verb = "depends" if len(needing) == 1 else "depend"
            warnings.append(f"{view.listed(needing)} still {verb} on {view.named(item)}.")
    return warnings
