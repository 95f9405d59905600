"""`undo`, for the button that an editor shows after a verdict or a change to the baseline."""

from pydantic import Field

from lsp_server.claims.transaction import undo_change
from lsp_server.contracts.base import Result
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.request import Request
from lsp_server.session import Session


class UndoRequest(Request):
    change: str = Field(description="From the `undo` of an earlier result of this server.")


class UndoResult(Result):
    summary: str


def undo(session: Session, request: UndoRequest, reporter: Reporter) -> UndoResult:
    undo_change(session.claim_store, request.change)
    return UndoResult(summary="The change was undone.")
