"""`evidence update`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.results import Change
from lsp_server.evidence.updating import ItemChanges, ListChange, update_item
from lsp_server.evidence.vocabulary import Relation
from lsp_server.operations.evidence.fields import (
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
from lsp_server.operations.request import Cli, Metavar, Request, Short
from lsp_server.session import Session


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


def update(session: Session, request: UpdateRequest, reporter: Reporter) -> Change:
    if not request.model_dump(exclude={"id", "include_ignored"}, exclude_none=True):
        raise ClaimantError(
            "There is nothing to change.", "Give an option such as --why or --add-tags.", editor_fix=""
        )

    def change_of(option: str) -> ListChange:
        return ListChange(*(getattr(request, verb + option) for verb in ("", "add_", "remove_")))

    same = ("why", "type", "relevance", "note", "title", "flow", "source", "include_ignored")
    changes = ItemChanges(
        tags=change_of("tags"),
        relations={relation: change_of(relation.option) for relation in Relation},
        **{name: getattr(request, name) for name in same},
    )
    return update_item(session.collection(), request.id, changes)
