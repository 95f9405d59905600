"""Deleting a flow, and bringing it back with its items."""

import itertools
import os
from datetime import UTC, datetime
from typing import Literal

from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.evidence.deleting import delete_items, undelete_items
from lsp_server.evidence.flows import Flow
from lsp_server.evidence.format.writing import flow_fields
from lsp_server.evidence.item import Item
from lsp_server.evidence.moving import Whereabouts
from lsp_server.evidence.personal import FlowDeletion, Personal
from lsp_server.evidence.view import CollectionView
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.locking import locked
from lsp_server.workspace.wording import counted

PinsFate = Literal["delete", "keep", "cancel"]
"""What becomes of the items of a flow that is deleted."""


def delete_flow(view: CollectionView, flow: Flow, fate: PinsFate | None) -> list[Item] | None:
    """The items that it had, or None if the user cancelled."""
    if fate == "cancel":
        return None
    flows = view.flows
    with view.store.changing() as transaction, locked(flows.folder):
        items = [item for item in transaction.collection.items if item.flow == flow.slug]
        if items and fate is None:
            raise _question(view, flow, len(items))
        deleted, kept = (items, []) if fate == "delete" else ([], items)
        deletion = FlowDeletion(
            slug=flow.slug,
            title=flow.title,
            data=flows.stored(flow),
            was_current=flow == flows.current,
            deleted_items=[item.uid for item in deleted],
            kept_items={item.uid: Whereabouts.of(item).gathered for item in kept},
            deleted=datetime.now(UTC).timestamp(),
        )
        # First, so that a kill at any later step leaves all that restoring needs.
        transaction.personal.keep_flow(deletion)
        try:
            delete_items(transaction, deleted)
            for item in kept:
                transaction.edit(item, flow_fields(item, None))
            flows.remove(flow)
        except ClaimantError:
            transaction.personal.forget_flow(deletion)
            raise
    return items


def restore_flow(view: CollectionView, name: str | None) -> tuple[str, int]:
    """The latest that was deleted under this slug or title. Gives its slug, and how many items came back."""
    personal, flows = Personal(view.workspace), view.flows
    deletion = _deletion_named(personal, name)
    with view.store.changing() as transaction, locked(flows.folder):
        slug = _free_slug(view, deletion)
        deletions = [one for one in personal.deletions() if one.uid in deletion.deleted_items]
        undelete_items(view, transaction, deletions)
        count = 0
        for item in view.store.load().items:
            if item.uid in deletion.deleted_items and item.flow == deletion.slug:
                whereabouts = Whereabouts.of(item)
            elif item.uid in deletion.kept_items and item.flow is None:
                whereabouts = Whereabouts.of(item).model_copy(
                    update={"gathered": deletion.kept_items[item.uid]}
                )
            else:
                continue
            transaction.edit(item, whereabouts.model_copy(update={"flow": slug}).as_fields())
            count += 1
        write_atomically(flows.path_of(slug), deletion.data)
    for one in deletions:
        personal.forget(one)
    personal.forget_flow(deletion)
    if deletion.was_current:
        personal.choose_flow(slug)
    return slug, count


def _question(view: CollectionView, flow: Flow, count: int) -> InputNeeded:
    pins, them = counted(count, "pin"), "it" if count == 1 else "them"
    return InputNeeded(
        f"What becomes of the {pins} of {view.flow_named(flow)}?",
        f"Choose with --pins delete, keep (put {them} in every flow) or cancel.",
        field="pins",
        choices={f"Delete {them} too": "delete", f"Keep {them}, in every flow": "keep", "Cancel": "cancel"},
    )


def _deletion_named(personal: Personal, name: str | None) -> FlowDeletion:
    deletions = personal.flow_deletions()
    for one in deletions:
        if name is None or name == one.slug or name.casefold() == one.title.casefold():
            return one
    slugs = ", ".join(dict.fromkeys(one.slug for one in deletions[:20]))
    cause = "No flow has been deleted." if name is None else f"There is no deleted flow {name!r}."
    raise ClaimantError(cause, slugs and f"Choose from {slugs}.", code=ErrorCode.NOT_FOUND)


def _free_slug(view: CollectionView, deletion: FlowDeletion) -> str:
    """Another flow may have taken its own. The same file is there after a deletion that was interrupted."""
    same = [flow for flow in view.flows.all if flow.slug == deletion.slug]
    if same and view.flows.stored(same[0]) == deletion.data:
        return deletion.slug
    slugs = itertools.chain([deletion.slug], (f"{deletion.slug}-{turn}" for turn in itertools.count(2)))
    return next(slug for slug in slugs if not os.path.lexists(view.flows.path_of(slug)))
