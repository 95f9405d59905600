"""`evidence suggest`, `refresh` and `migrate`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.migration import migrate_files
from lsp_server.evidence.pruning import Suggestion, dispensable_items
from lsp_server.evidence.refreshing import Refreshed, RefreshOptions, refresh_pins
from lsp_server.evidence.results import Change
from lsp_server.operations.evidence.fields import FlowName, Listed, OptionalId
from lsp_server.operations.request import Cli, Request
from lsp_server.retrieval.related import RelatedEvidence
from lsp_server.session import Session


class SuggestRequest(Request):
    """Alone, it names evidence to turn off, but never for its score an item that an active one depends on.

    With an id, --related or --add, it finds the callers, callees, types and tests that are not yet evidence.
    Only --add changes anything.
    """

    id: Annotated[OptionalId, Cli.POSITIONAL] = Field(default=None, description="The pin to look around.")
    related: bool = Field(default=False, description="Look around the flow's task and its active pins.")
    add: bool = Field(default=False, description="Add the related code as drafts.")
    limit: int = Field(default=8, ge=1, le=100, description="The most related code to suggest.")
    flow: FlowName = None


class Suggestions(RelatedEvidence):
    suggestions: list[Suggestion] = Field(description="The lowest score first.")


class RefreshRequest(Request):
    """Takes the items of every flow, except archived ones.

    A moved pin is recorded, and so is one that stores a secret. A changed pin is shown as a diff, and
    recorded once you accept it. Items that share an id after a merge are renumbered.
    """

    ids: Annotated[list[str], Listed, Cli.POSITIONAL] = Field([], description="Only these items.")
    check: bool = Field(
        False,
        description="Write nothing. Exit 1 on a broken file, or a changed, ambiguous or lost active pin.",
    )
    tracked: bool = Field(False, description="With --check: leave out the files that git does not track.")
    accept: bool = Field(False, description="Record changed pins too.")
    renumber: bool = Field(True, description="Give a new id to an item that shares one.")
    answers: Annotated[dict[str, str], Cli.HIDDEN] = Field(
        {}, description="By uid: the digest of the code that a person accepted, or empty if they declined."
    )


class MigrateRequest(Request):
    """Converts files with no metadata, or with only the line <!-- source_uri=...; span=... -->.

    Each becomes a legacy item of medium relevance, tagged from its path. Its text stays.
    """

    id: Annotated[OptionalId, Cli.POSITIONAL] = Field(
        None, description="Only the file with this rank or name."
    )


def suggest(session: Session, request: SuggestRequest, reporter: Reporter) -> Suggestions:
    view = session.collection(request.flow)
    if request.id is None and not request.related and not request.add:
        return Suggestions(suggestions=dispensable_items(view))
    from lsp_server.retrieval.suggesting import suggest_related

    related = suggest_related(view, session.index, request.id, request.limit, reporter, add=request.add)
    return Suggestions(**dict(related), suggestions=[])


def refresh(session: Session, request: RefreshRequest, reporter: Reporter) -> Refreshed:
    if request.check and request.accept:
        raise ClaimantError("A check writes nothing, so it cannot accept.", "Give one of the two.")
    if request.tracked and not request.check:
        raise ClaimantError(
            "Only a check can be limited to tracked files.",
            "Add --check, or leave --tracked out.",
            editor_fix="",
        )
    view = (session.tracked_part() if request.tracked else session).collection()
    return refresh_pins(view, RefreshOptions(**request.model_dump(exclude={"tracked"})), reporter)


def migrate(session: Session, request: MigrateRequest, reporter: Reporter) -> Change:
    return migrate_files(session.collection(), request.id, reporter)
