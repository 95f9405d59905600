"""`evidence activate`, `toggle`, `archive`, `restore` and `delete`."""

from pydantic import Field

from lsp_server.contracts.progress import Reporter
from lsp_server.evidence import states
from lsp_server.evidence.results import Change
from lsp_server.operations.evidence.fields import Id
from lsp_server.operations.request import Request
from lsp_server.session import Session


class StateRequest(Request):
    id: Id


class ToggleRequest(StateRequest):
    """An inactive item's file ends in .skip, and it enters no bundle."""

    dependents: states.Dependents | None = Field(
        default=None,
        description="If active items depend on it: turn them off too, keep it active, or cancel.",
    )


def activate(session: Session, request: StateRequest, reporter: Reporter) -> Change:
    return states.activate(session.collection(), request.id)


def toggle(session: Session, request: ToggleRequest, reporter: Reporter) -> Change:
    return states.toggle(session.collection(), request.id, request.dependents)


def archive(session: Session, request: StateRequest, reporter: Reporter) -> Change:
    return states.archive(session.collection(), request.id)


def restore(session: Session, request: StateRequest, reporter: Reporter) -> Change:
    return states.restore(session.collection(), request.id)


def delete(session: Session, request: StateRequest, reporter: Reporter) -> Change:
    return states.delete(session.collection(), request.id)
