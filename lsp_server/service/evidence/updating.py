"""`evidence update`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.item import Item, Link
from lsp_server.evidence.values import write_list, write_text
from lsp_server.evidence.vocabulary import Relation, State, id_named
from lsp_server.evidence.writing import Fields, link_fields, optional_text
from lsp_server.service.context import Context
from lsp_server.service.evidence.adding import joined_tags
from lsp_server.service.evidence.desk import Desk, changed, labels
from lsp_server.service.evidence.fields import (
    Id,
    Ids,
    IncludeIgnored,
    OptionalRelevance,
    OptionalType,
    Prose,
    Tags,
    Title,
    Why,
)
from lsp_server.service.evidence.pinning import Pinner
from lsp_server.service.evidence.relating import archive_superseded, new_links, still_needed
from lsp_server.service.evidence.results import Change
from lsp_server.service.messages import Cli, Metavar, Request, Short


class UpdateRequest(Request):
    """Only the lines of the fields given change: notes, comments and unknown fields stay."""

    id: Id
    why: Why = None
    type: Annotated[OptionalType, Short("-t")] = Field(None, description="The kind of evidence.")
    relevance: OptionalRelevance = Field(None, description="How much it matters.")
    note: Prose = Field(None, description="What else a reader should know.")
    title: Title = None
    flow: Annotated[str | None, Metavar("FLOW")] = Field(
        None, description="Move it to this flow, or to all: ''."
    )
    source: Annotated[str | None, Cli.PATH, Metavar("SELECTOR")] = Field(
        None, description="Pin it here instead."
    )
    include_ignored: IncludeIgnored = None
    tags: Tags = Field(None, description="Replace its tags.")
    add_tags: Tags = Field(None, description="Add tags.")
    remove_tags: Tags = Field(None, description="Remove tags.")
    relates: Ids = Field(None, description="Replace the items that it is connected with.")
    add_relates: Ids = Field(None, description="Add to those.")
    remove_relates: Ids = Field(None, description="Remove from those.")
    depends_on: Ids = Field(None, description="Replace the items that must be read before it.")
    add_depends_on: Ids = Field(None, description="Add to those.")
    remove_depends_on: Ids = Field(None, description="Remove from those.")
    supports: Ids = Field(None, description="Replace the items that it backs up.")
    add_supports: Ids = Field(None, description="Add to those.")
    remove_supports: Ids = Field(None, description="Remove from those.")
    contradicts: Ids = Field(None, description="Replace the items that it conflicts with.")
    add_contradicts: Ids = Field(None, description="Add to those.")
    remove_contradicts: Ids = Field(None, description="Remove from those.")
    supersedes: Ids = Field(None, description="Replace the items that it replaces. They are archived.")
    add_supersedes: Ids = Field(None, description="Add to those.")
    remove_supersedes: Ids = Field(None, description="Remove from those.")


def update(context: Context, request: UpdateRequest) -> Change:
    if not request.model_dump(exclude={"id", "include_ignored"}, exclude_none=True):
        raise ClaimantError("There is nothing to change.", "Give an option such as --why or --add-tags.")
    if request.why is not None and not request.why.strip():
        raise ClaimantError("The justification is empty.", "Say why this code matters.", field="why")
    desk = Desk(context)
    uid, pinner = desk.collection.named(request.id).uid, Pinner(desk, include_ignored=request.include_ignored)
    selector = None if request.source is None else pinner.selector(request.source)
    anchor = selector and pinner.pin(selector)

    with desk.store.changing() as transaction:
        collection = transaction.collection
        item = collection.named(uid)
        fields, gained = _fields(desk, pinner, item, request, selector.tags if selector else ()), []
        for relation in Relation:
            old = collection.current_links(item, relation)
            if (links := _links(collection, item, relation, request)) is not None:
                fields |= link_fields(relation, links)
                gained += [link for link in links if link not in old]
        transaction.edit(item, fields, title=pinner.prose(request.title or ""), anchor=anchor)
        archived = [] if item.state is State.DRAFT else archive_superseded(transaction, gained)
    message = f"Pinned {item.label} to {anchor.place}." if anchor else f"Updated {item.label}."
    message += f" Archived {labels(archived)}." if archived else ""
    if item.state is State.DRAFT and request.why:
        message += " It is a draft until you activate it."
    warnings = [*pinner.warnings, *still_needed(collection, archived)]
    return changed(context, message, [uid, *(other.uid for other in archived)], warnings)


def _fields(
    desk: Desk, pinner: Pinner, item: Item, request: UpdateRequest, more_tags: tuple[str, ...]
) -> Fields:
    fields: Fields = {}
    if request.why or request.note or request.title:
        pinner.meet(item)
    if request.why is not None:
        fields["justification"] = write_text(pinner.prose(request.why))
        if item.state is State.DRAFT:
            fields["state"] = State.DRAFT
    if request.type:
        fields["evidence_type"] = request.type
    if request.relevance:
        fields["relevance"] = request.relevance
    if request.note is not None:
        fields["context_note"] = optional_text(pinner.prose(request.note))
    if request.flow is not None:
        fields["flow"] = optional_text(request.flow and desk.flows.named(request.flow).slug)
    unwanted = {tag.casefold() for tag in request.remove_tags or ()}
    tags = joined_tags(item.tags if request.tags is None else request.tags, request.add_tags, more_tags)
    if (tags := tuple(tag for tag in tags if tag.casefold() not in unwanted)) != item.tags:
        fields["tags"] = write_list(tags)
    return fields


def _links(
    collection: Collection, item: Item, relation: Relation, request: UpdateRequest
) -> list[Link] | None:
    """None where the request leaves this relation alone."""
    replacing, adding, removing = (
        getattr(request, verb + relation.option) for verb in ("", "add_", "remove_")
    )
    if replacing is None and not adding and not removing:
        return None
    links = collection.current_links(item, relation) if replacing is None else []
    links += new_links(collection, item, relation, [*(replacing or ()), *(adding or ())])
    for name in removing or ():
        uids = {name, *(other.uid for other in collection.matching(name))}
        kept = [link for link in links if link.uid not in uids and link.evidence_id != id_named(name)]
        if kept == links:
            cause = f"{item.label} has no relation {relation} to {name}."
            fix = f"See its relations with `claimant evidence related {item.evidence_id}`."
            raise ClaimantError(cause, fix, code=ErrorCode.NOT_FOUND)
        links = kept
    return links
