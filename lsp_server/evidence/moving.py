"""Moving items to another flow, or to another place in the order."""

from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator

from lsp_server.contracts.base import Contract, Undo
from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.reading import read_order
from lsp_server.evidence.format.values import write_list
from lsp_server.evidence.format.writing import Fields, flow_fields, optional_text
from lsp_server.evidence.item import Item
from lsp_server.evidence.ordering import new_positions, wanted_order
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.states import uids_of
from lsp_server.evidence.view import CollectionView, undoable


class Whereabouts(Contract):
    """All that a move changes in an item's file. What the file lacks is empty."""

    flow: str = ""
    order: Annotated[str, AfterValidator(lambda text: text and f"{read_order(text):f}")] = ""
    gathered: str = ""

    @classmethod
    def of(cls, item: Item) -> "Whereabouts":
        order = "" if item.order is None else f"{item.order:f}"
        return cls(flow=item.flow or "", order=order, gathered=" ".join(item.gathered or ()))

    def as_fields(self) -> Fields:
        """Only those that were given, so that undoing one move leaves another kind of move alone."""
        gathered = write_list(self.gathered.split()) if self.gathered else None
        fields = {"flow": optional_text(self.flow), "order": self.order or None, "gathered": gathered}
        return {name: value for name, value in fields.items() if name in self.model_fields_set}


def move(
    view: CollectionView, names: Sequence[str], flow_name: str | None, beside: str | None, *, is_after: bool
) -> UndoableChange:
    """An empty `flow_name` is every flow, and None leaves the flow alone. They keep the order given."""
    uids, flow = uids_of(view, names), view.flows.named(flow_name) if flow_name else None
    neighbour_uid = None if beside is None else view.collection.named(beside).uid
    if neighbour_uid in uids:
        raise ClaimantError("A pin cannot be moved next to itself.", "Choose a pin that is not being moved.")
    where, warnings = [], []
    with view.store.changing() as transaction:
        collection = transaction.collection
        items, edits = collection.all_named(uids), dict[str, Fields]()
        if flow_name is not None:
            edits = {item.uid: flow_fields(item, flow.slug if flow else None) for item in items}
            where.append(f"to {view.flow_named(flow) if flow else 'every flow'}")
        if neighbour_uid:
            neighbour = collection.named(neighbour_uid)
            wanted = wanted_order(collection, items, neighbour, is_after=is_after)
            order = collection.after_dependencies(wanted)
            for uid, position in new_positions(collection, order, items).items():
                if order != collection.in_order and position != collection.by_uid[uid].position:
                    edits.setdefault(uid, {})["order"] = _order_field(collection.by_uid[uid], position)
            warnings = _held_back(view, collection, set(uids), wanted)
            if not warnings:
                where.append(f"{'after' if is_after else 'before'} {view.named(neighbour)}")
        edited = [collection.by_uid[uid] for uid, fields in edits.items() if fields]
        for item in edited:
            transaction.edit(item, edits[item.uid])
    if not edited:
        return undoable(view, "Nothing was moved.", uids, warnings)
    message = f"Moved {view.listed(items)} {', '.join(where) or 'as far as dependencies allow'}."
    back = {item.uid: Whereabouts.of(item).model_dump(include=set(edits[item.uid])) for item in edited}
    undo = Undo(operation="evidence.move", arguments={"id": uids, "back": back})
    return undoable(view, message, uids, warnings, undo)


def move_back(view: CollectionView, names: Sequence[str], back: Mapping[str, Whereabouts]) -> UndoableChange:
    uids = uids_of(view, names)
    with view.store.changing() as transaction:
        for uid, whereabouts in back.items():
            if item := transaction.collection.by_uid.get(uid):
                transaction.edit(item, whereabouts.as_fields())
    return undoable(view, f"Moved {view.listed(view.collection.all_named(uids))} back.", uids)


def _order_field(item: Item, position: Decimal) -> str | None:
    return None if position == item.rank else f"{position.normalize():f}"


def _held_back(
    view: CollectionView, collection: Collection, moved: Set[str], wanted: Sequence[str]
) -> list[str]:
    """A warning for the first dependency that the wanted order would put after what needs it."""
    turns = {uid: turn for turn, uid in enumerate(wanted)}
    return [
        f"{view.named(item)} depends on {view.named(other)}, which is therefore still read first. "
        "Remove that relation to order them freely."
        for item in collection.in_order
        for other in collection.dependencies(item)
        if turns[item.uid] < turns[other.uid] and not moved.isdisjoint((item.uid, other.uid))
    ][:1]
