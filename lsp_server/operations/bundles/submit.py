"""`flow submit`."""

from lsp_server.agents.submission import SubmitResult, agent_command, submit_bundle
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.bundles.verify import UseRequest, checked_for_use
from lsp_server.session import Session


class SubmitRequest(UseRequest):
    """Verifies the bundle, and gives its prompt to the `agent_command` of your settings on standard input.

    The reply is shown line by line with its secrets masked, and kept in build/replies/ with the bundle's
    digest. Findings in it are arbitrated; assemble with --ask-findings to ask for them.
    """


def submit(session: Session, request: SubmitRequest, reporter: Reporter) -> SubmitResult:
    command = agent_command(session.workspace)
    checked = checked_for_use(session, request, reporter)
    return submit_bundle(checked, command, session.checker, session.history, reporter)
