"""`evidence move`, `relate` and `unrelate`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence import moving, relating
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.vocabulary import State
from lsp_server.operations.evidence.fields import Id, OptionalId, OptionalRelation, SomeIds, StoredState
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session


class MoveRequest(Request):
    """The order is that of listings, the prompt and the report. Ids and relations stay as they are.

    An item is still read after those that it depends on.
    """

    id: SomeIds
    flow: Annotated[str | None, Metavar("FLOW")] = Field(None, description="To this flow, or to all: ''.")
    before: OptionalId = Field(None, description="To just before this item.")
    after: OptionalId = Field(None, description="To just after this item.")
    back: Annotated[dict[str, moving.Whereabouts], Cli.HIDDEN] = Field(
        {}, description="For an undo. By uid: where the item was."
    )


class RelateRequest(Request):
    """Read it as: ID relates to, depends on, supports, contradicts or supersedes OTHER."""

    id: Id
    other: Id
    relation: OptionalRelation = Field(None, description="What the first item is to the other.")
    archive: bool | None = Field(None, description="Confirm that `supersedes` archives the other item.")


class UnrelateRequest(Request):
    """It does not matter which of the two has the relation. A superseded item stays archived."""

    id: Id
    other: Id
    relation: OptionalRelation = Field(None, description="Only this relation. The default is all of them.")
    other_state: Annotated[StoredState | None, Cli.HIDDEN] = Field(
        None, description="For an undo: the state that the other item had before it was superseded."
    )


def move(session: Session, request: MoveRequest, reporter: Reporter) -> UndoableChange:
    if request.back:
        return moving.move_back(session.collection(), request.id, request.back)
    if request.before is not None and request.after is not None:
        raise ClaimantError("A pin cannot go both before one pin and after another.", "Give one of the two.")
    beside = request.before if request.after is None else request.after
    if beside is None and request.flow is None:
        raise ClaimantError(
            "There is no place to move to.",
            "Give --flow, --before or --after.",
            editor_fix="Choose a flow or another pin.",
        )
    is_after = request.after is not None
    return moving.move(session.collection(), request.id, request.flow, beside, is_after=is_after)


def relate(session: Session, request: RelateRequest, reporter: Reporter) -> UndoableChange:
    view = session.collection()
    return relating.relate(view, request.id, request.other, request.relation, archive=request.archive)


def unrelate(session: Session, request: UnrelateRequest, reporter: Reporter) -> UndoableChange:
    state = State(request.other_state) if request.other_state else None
    return relating.unrelate(session.collection(), request.id, request.other, request.relation, state)
