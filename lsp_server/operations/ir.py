"""`ir`."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Result
from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import ir_listing, lower
from lsp_server.operations.request import Cli, Request
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.session import Session
from lsp_server.workspace.snapshot import kind_of


class IrRequest(Request):
    """For debugging Claimant or a template. Secrets are masked, and the text may change in any release."""

    file: Annotated[str, Cli.POSITIONAL, Cli.FINDS_ROOT] = Field(
        description="A Python file or a page template."
    )


class IrResult(Result):
    text: str


def ir(session: Session, request: IrRequest, reporter: Reporter) -> IrResult:
    path = session.workspace.relative(request.file)
    refuse_forbidden(path, session.workspace.settings)
    kind = "python" if kind_of(path) == "python" else "template"
    text = session.secrets.masker_for_showing().whole(session.workspace.read_text(path), path)
    return IrResult(text=ir_listing(lower(kind, text)))
