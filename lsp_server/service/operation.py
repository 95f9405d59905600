"""A row of the operation table. Imports nothing heavy, so that listing the table costs nothing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, get_type_hints

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.edits.recovery import undo_interrupted_edit
from lsp_server.service.setup.upkeep import keep_up

if TYPE_CHECKING:
    from lsp_server.service.context import Context
    from lsp_server.service.messages import Request, Result


class FrontEnd(StrEnum):
    CLI = "cli"
    LSP = "lsp"
    PYTHON = "python"
    MCP = "mcp"
    HTTP = "http"


PEOPLE = frozenset({FrontEnd.CLI, FrontEnd.LSP, FrontEnd.PYTHON})
"""The front ends that act with a person's powers."""


@dataclass(frozen=True)
class Operation:
    name: str
    """`group.verb` or `verb`; each front end derives its own spelling."""
    summary: str
    implementation: str
    """`module:function` under `lsp_server.service`, for `def function(context, request) -> result`."""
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

    def run(self, context: "Context", arguments: Mapping[str, Any]) -> "Result":
        if context.caller not in self.front_ends:
            raise ClaimantError(
                f"{self.name} is not offered over {context.caller}.",
                "Ask the user to run it from the command line or the editor.",
                code=ErrorCode.FORBIDDEN,
            )
        undo_interrupted_edit(context)
        try:
            return self.function(context, self.request_type.parse(arguments))
        except ClaimantError as error:
            from lsp_server.redaction.files import without_credentials

            # An error may quote a line of a file, or what a tool printed.
            error.message = without_credentials(error.message)
            raise
        finally:
            keep_up(context.workspace)
