"""Moving items between the states that a file can have. A change to several is made whole or not at all."""

from collections.abc import Iterable, Sequence
from typing import Literal

from lsp_server.contracts.base import Undo
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.graph import all_dependents
from lsp_server.evidence.item import Item
from lsp_server.evidence.relating import archive_superseded, still_needed
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.view import CollectionView, undoable
from lsp_server.evidence.vocabulary import State

Dependents = Literal["off", "keep", "cancel"]
"""What to do when active items depend on one that is turned off."""

_WAY_OUT = {State.DRAFT: "activate", State.ARCHIVED: "restore", State.INACTIVE: "activate"}


def activate(view: CollectionView, names: Sequence[str]) -> UndoableChange:
    uids = uids_of(view, names)
    with view.store.changing() as transaction:
        items = transaction.collection.all_named(uids)
        for item in items:
            _refuse_activation(view, item)
        for item in items:
            transaction.set_state(item, State.ACTIVE)
        # Links of an item that was only turned off have had their effect.
        links = [link for item in items if item.state is not State.INACTIVE for link in item.links]
        archived = archive_superseded(transaction, links)
    active = [item for item in items if item not in archived]
    message = f"Activated {view.listed(active)}." + f" Archived {view.listed(archived)}." * bool(archived)
    warnings = _missing(view, transaction.collection, active)
    touched = [*active, *archived]
    return undoable(view, message, [i.uid for i in touched], warnings, _undo(touched) if archived else None)


def deactivate(view: CollectionView, names: Sequence[str], dependents: Dependents | None) -> UndoableChange:
    uids = uids_of(view, names)
    with view.store.changing() as transaction:
        items = transaction.collection.all_named(uids)
        if wrong := next((item for item in items if item.state in (State.DRAFT, State.ARCHIVED)), None):
            raise wrong_state(view, wrong)
        others = (one for item in items for one in all_dependents(transaction.collection, item))
        needing = list({o.uid: o for o in others if o.state is State.ACTIVE and o.uid not in uids}.values())
        if needing and dependents is None:
            raise _question(view, items, needing)
        if needing and dependents != "off":
            return undoable(view, "Nothing was changed.", uids)
        for item in (*needing, *items):
            transaction.set_state(item, State.INACTIVE)
    off = [*items, *needing]
    return undoable(view, f"Turned off {view.listed(off)}.", [item.uid for item in off])


def toggle(view: CollectionView, name: str, dependents: Dependents | None) -> UndoableChange:
    item = view.collection.named(name)
    if item.state is State.INACTIVE:
        return activate(view, [item.uid])
    return deactivate(view, [item.uid], dependents)


def archive(view: CollectionView, names: Sequence[str]) -> UndoableChange:
    uids = uids_of(view, names)
    with view.store.changing() as transaction:
        items = transaction.collection.all_named(uids)
        for item in items:
            transaction.set_state(item, State.ARCHIVED)
    warnings = still_needed(view, transaction.collection, items)
    return undoable(view, f"Archived {view.listed(items)}.", uids, warnings, _undo(items))


def uids_of(view: CollectionView, names: Iterable[str]) -> list[str]:
    """Asked before the lock is taken, so that a wrong name leaves no folder behind."""
    return [item.uid for item in view.collection.all_named(names)]


def wrong_state(view: CollectionView, item: Item, remark: str = "") -> ClaimantError:
    state, verb = "a draft" if item.state is State.DRAFT else item.state, _WAY_OUT.get(item.state)
    return ClaimantError(
        f"{view.named(item)} is {state}{remark}.",
        f"Use `claimant evidence {verb} {item.evidence_id}`." if verb else "There is nothing to do.",
        code=ErrorCode.CONFLICT,
        editor_fix=verb and f"You can {verb} it.",
    )


def _undo(items: Sequence[Item]) -> Undo:
    states = {item.uid: item.state.value for item in items}
    return Undo(operation="evidence.restore", arguments={"id": [*states], "states": states})


def _refuse_activation(view: CollectionView, item: Item) -> None:
    if item.state is State.ARCHIVED:
        raise wrong_state(view, item)
    if not item.justification.strip():
        raise ClaimantError(
            f"{view.named(item)} has no justification, so nothing was activated.",
            f"Give one with `claimant evidence update {item.evidence_id} --why TEXT`, or in its file.",
            field="why",
            editor_fix="Write its reason first.",
        )


def _question(view: CollectionView, items: Sequence[Item], needing: Sequence[Item]) -> InputNeeded:
    return InputNeeded(
        f"{view.listed(needing)} {'depends' if len(needing) == 1 else 'depend'} on {view.listed(items)}.",
        "Choose with --dependents off (turn them off too), keep (leave it active) or cancel.",
        field="dependents",
        choices={
            "Turn them all off": "off",
            f"Keep {'it' if len(items) == 1 else 'them'} active": "keep",
            "Cancel": "cancel",
        },
    )


def _missing(view: CollectionView, collection: Collection, activated: Sequence[Item]) -> list[str]:
    uids = {item.uid for item in activated}
    return [
        f"{view.named(item)} depends on {view.named(other)}, which is {other.state}."
        for item in activated
        for other in collection.dependencies(item)
        if other.state is not State.ACTIVE and other.uid not in uids
    ]
