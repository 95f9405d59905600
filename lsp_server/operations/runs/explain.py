"""`explain`."""

from typing import Annotated

from pydantic import Field

from lsp_server.agents.specs.tokens import TOKEN_PREFIX, held_under
from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.history.explanation import Explanation, explain_in_run, explain_now, explain_run
from lsp_server.operations.request import Cli, Identifier, Request
from lsp_server.session import Session


class ExplainRequest(Request):
    """A claim or a group is explained as it is now, or else as the latest run that had it left it."""

    id: Annotated[Identifier | None, Cli.POSITIONAL] = Field(
        default=None, description="The id of a claim, a group or a request, or a resume token."
    )
    request_id: Identifier | None = Field(
        default=None, description="Explain this run, or the claim as it was in it."
    )


def explain(session: Session, request: ExplainRequest, reporter: Reporter) -> Explanation:
    history, name, request_id = session.history, request.id or "", request.request_id

    def logged(run: str) -> RequestAuditLog:
        return history.recording(run, session.caller).log

    if name.startswith(("c_", "g_")) and request_id:
        return explain_in_run(logged(request_id), name)
    if name.startswith(("c_", "g_")):
        return explain_now(session.checker, history, name, reporter)
    if name.startswith(TOKEN_PREFIX):
        return explain_run(logged(held_under(history, name).request_id))
    if name.startswith(("req_", "replay:")) or (request_id and not name):
        return explain_run(logged(name or request_id or ""))
    raise ClaimantError(
        f"{name} is not the id of a claim or a request." if name else "id is required.",
        "Give a claim's id (c_…), a group's (g_…), a request's (req_…) or a resume token (rt_…).",
        field="id",
    )
