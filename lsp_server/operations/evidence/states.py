"""`evidence activate`, `deactivate`, `toggle`, `archive`, `restore` and `delete`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.progress import Reporter
from lsp_server.evidence import deleting, states
from lsp_server.evidence.results import UndoableChange
from lsp_server.evidence.vocabulary import State
from lsp_server.operations.evidence.fields import Id, SomeIds, StoredState
from lsp_server.operations.request import Cli, Request
from lsp_server.session import Session

_Dependents = Annotated[
    states.Dependents | None,
    Field(description="If active items depend on it: turn them off too, keep it active, or cancel."),
]


class StateRequest(Request):
    """If one item is refused, none is changed."""

    id: SomeIds


class DeactivateRequest(StateRequest):
    """An inactive item's file ends in .skip, and it enters no bundle."""

    dependents: _Dependents = None


class ToggleRequest(Request):
    """An inactive item's file ends in .skip, and it enters no bundle."""

    id: Id
    dependents: _Dependents = None


class RestoreRequest(StateRequest):
    """An archived item becomes active. A deleted one comes back as it was, with the relations to it."""

    states: Annotated[dict[str, StoredState], Cli.HIDDEN] = Field(
        {}, description="For an undo. By uid: the state that the item had."
    )


def activate(session: Session, request: StateRequest, reporter: Reporter) -> UndoableChange:
    return states.activate(session.collection(), request.id)


def deactivate(session: Session, request: DeactivateRequest, reporter: Reporter) -> UndoableChange:
    return states.deactivate(session.collection(), request.id, request.dependents)


def toggle(session: Session, request: ToggleRequest, reporter: Reporter) -> UndoableChange:
    return states.toggle(session.collection(), request.id, request.dependents)


def archive(session: Session, request: StateRequest, reporter: Reporter) -> UndoableChange:
    return states.archive(session.collection(), request.id)


def restore(session: Session, request: RestoreRequest, reporter: Reporter) -> UndoableChange:
    earlier = {uid: State(state) for uid, state in request.states.items()}
    return deleting.restore(session.collection(), request.id, earlier)


def delete(session: Session, request: StateRequest, reporter: Reporter) -> UndoableChange:
    return deleting.delete(session.collection(), request.id)
