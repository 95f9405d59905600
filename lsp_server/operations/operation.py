"""A row of the operation table. Imports nothing heavy, so that listing the table costs nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

from lsp_server.contracts.callers import PEOPLE, FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import SILENT, Reporter

if TYPE_CHECKING:
    from lsp_server.contracts.base import Result
    from lsp_server.operations.request import Request
    from lsp_server.session import Session


@dataclass(frozen=True)
class Operation:
    name: str
    """`group.verb` or `verb`; each front end derives its own spelling."""
    summary: str
    implementation: str
    """`module:function` in this package, for `def function(session, request, reporter) -> result`."""
    front_ends: frozenset[FrontEnd] = PEOPLE
    effect: Literal["reads", "writes", "destroys"] = "writes"
    route: str | None = None
    """Such as `POST /rfc/execute`, where HTTP offers it."""

    @cached_property
    def function(self) -> Callable[..., "Result"]:
        module, _, name = self.implementation.partition(":")
        function: Callable[..., Result] = getattr(import_module(f"{__package__}.{module}"), name)
        return function

    @cached_property
    def request_type(self) -> type["Request"]:
        request: type[Request] = get_type_hints(self.function)["request"]
        return request

    @cached_property
    def result_type(self) -> type["Result"]:
        result: type[Result] = get_type_hints(self.function)["return"]
        return result

    def run(self, session: "Session", arguments: Mapping[str, Any], reporter: Reporter = SILENT) -> "Result":
        from lsp_server.edits.recovery import undo_interrupted_edit
        from lsp_server.history.expiry import delete_expired

        if session.caller not in self.front_ends:
            raise ClaimantError(
                f"{self.name} is not offered over {session.caller}.",
                "Ask the user to run it from the command line or the editor.",
                code=ErrorCode.FORBIDDEN,
            )
        undo_interrupted_edit(session.workspace, reporter)
        try:
            return self.function(session, self.request_type.parse(arguments), reporter)
        except ClaimantError as error:
            from lsp_server.redaction.files import without_credentials

            # An error may quote a line of a file, or what a tool printed.
            error.message = without_credentials(error.message)
            raise
        finally:
            delete_expired(session.workspace)
