"""Changing an item's fields, relations or span."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.adding import joined_tags
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.values import write_list, write_text
from lsp_server.evidence.format.writing import Fields, flow_fields, link_fields, optional_text
from lsp_server.evidence.item import Item, Link
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.relating import archive_superseded, refuse_relation, still_needed
from lsp_server.evidence.results import Change
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State, id_named


class ListChange(NamedTuple):
    replacing: Sequence[str] | None = None
    adding: Sequence[str] | None = None
    removing: Sequence[str] | None = None


@dataclass(frozen=True)
class ItemChanges:
    """What is None stays as it is."""

    why: str | None = None
    type: EvidenceType | None = None
    relevance: Relevance | None = None
    note: str | None = None
    title: str | None = None
    flow: str | None = None
    source: str | None = None
    include_ignored: bool | None = None
    tags: ListChange = field(default_factory=ListChange)
    relations: Mapping[Relation, ListChange] = field(default_factory=dict)


def update_item(view: CollectionView, name: str, changes: ItemChanges) -> Change:
    if changes.why is not None and not changes.why.strip():
        raise ClaimantError("The justification is empty.", "Say why this code matters.", field="why")
    uid, pinner = view.collection.named(name).uid, Pinner(view, include_ignored=changes.include_ignored)
    selector = None if changes.source is None else pinner.selector(changes.source)
    anchor = selector and pinner.pin(selector)

    with view.store.changing() as transaction:
        collection = transaction.collection
        item = collection.named(uid)
        fields, gained = _fields(view, pinner, item, changes, selector.tags if selector else ()), []
        for relation, change in changes.relations.items():
            old = collection.current_links(item, relation)
            if (links := _links(view, collection, item, relation, change)) is not None:
                fields |= link_fields(relation, links)
                gained += [link for link in links if link not in old]
        transaction.edit(item, fields, title=pinner.prose(changes.title or ""), anchor=anchor)
        archived = [] if item.state is State.DRAFT else archive_superseded(transaction, gained)
    view = view.reloaded()
    updated = view.named(view.collection.by_uid.get(uid, item))
    message = f"Pinned {updated} to {anchor.place}." if anchor else f"Updated {updated}."
    message += f" Archived {view.listed(archived)}." if archived else ""
    if item.state is State.DRAFT and changes.why:
        message += " It is a draft until you activate it."
    warnings = [*pinner.warnings, *still_needed(view, collection, archived)]
    return changed(view, message, [uid, *(other.uid for other in archived)], warnings)


def _fields(
    view: CollectionView, pinner: Pinner, item: Item, changes: ItemChanges, more_tags: tuple[str, ...]
) -> Fields:
    fields: Fields = {}
    if changes.why or changes.note or changes.title:
        pinner.meet(item)
    if changes.why is not None:
        fields["justification"] = write_text(pinner.prose(changes.why))
        if item.state is State.DRAFT:
            fields["state"] = State.DRAFT
    if changes.type:
        fields["evidence_type"] = changes.type
    if changes.relevance:
        fields["relevance"] = changes.relevance
    if changes.note is not None:
        fields["context_note"] = optional_text(pinner.prose(changes.note))
    if changes.flow is not None:
        fields |= flow_fields(item, view.flows.named(changes.flow).slug if changes.flow else None)
    replacing, adding, removing = changes.tags
    unwanted = {tag.casefold() for tag in removing or ()}
    tags = joined_tags(item.tags if replacing is None else replacing, adding, more_tags)
    if (tags := tuple(tag for tag in tags if tag.casefold() not in unwanted)) != item.tags:
        fields["tags"] = write_list(tags)
    return fields


def _links(
    view: CollectionView, collection: Collection, item: Item, relation: Relation, change: ListChange
) -> list[Link] | None:
    """None where the change leaves this relation alone."""
    replacing, adding, removing = change
    if replacing is None and not adding and not removing:
        return None
    links = collection.current_links(item, relation) if replacing is None else []
    for target in collection.all_named([*(replacing or ()), *(adding or ())]):
        refuse_relation(view, collection, item, relation, target)
        links.append(target.link(relation))
    for name in removing or ():
        uids = {name, *(other.uid for other in collection.matching(name))}
        kept = [link for link in links if link.uid not in uids and link.evidence_id != id_named(name)]
        if kept == links:
            cause = f"{view.named(item)} has no relation {relation} to {name}."
            fix = f"See its relations with `claimant evidence related {item.evidence_id}`."
            raise ClaimantError(cause, fix, code=ErrorCode.NOT_FOUND, editor_fix="")
        links = kept
    return links
