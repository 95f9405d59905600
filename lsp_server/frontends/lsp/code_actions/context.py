"""Where actions are asked for, and how one is made of an operation."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lsprotocol import types

from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.mapper import selected_lines
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX, PROMPT_COMMAND, Question, prompt_argument

FIX = types.CodeActionKind.QuickFix.value
PIN = "refactor.claimant.pin"
REFACTOR = "refactor.claimant"
SOURCE = "source.claimant"


class Offer(NamedTuple):
    action: types.CodeAction
    is_primary: bool = False
    """Whether it stays in a menu that has to be shortened."""


class ActionContext:
    def __init__(self, folder: Folder, document: Document, params: types.CodeActionParams) -> None:
        self.folder, self.document, self.params = folder, document, params
        self.project, self.client = folder.project, folder.project.client
        self.name = folder.name_of(document.path)
        self.selection = {"uri": document.uri, "range": self.client.protocol.as_json(params.range)}
        self.is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        # Without this, the light bulb would follow the cursor over every line of every file.
        self.is_selection_meant = not self.is_automatic or params.range.start != params.range.end
        self._first, self._last = selected_lines(params.range)

    def wants(self, kind: str | None) -> bool:
        only = self.params.context.only
        return not only or any(f"{kind}.".startswith(f"{getattr(one, 'value', one)}.") for one in only)

    def touches(self, first: int, last: int) -> bool:
        return first <= self._last and self._first <= last

    def offer(
        self,
        title: str,
        kind: str,
        operation: str,
        arguments: Mapping[str, Any],
        ask: Sequence[Question] = (),
        diagnostics: Sequence[types.Diagnostic] = (),
        *,
        is_primary: bool = False,
    ) -> Offer:
        arguments = {"root": str(self.project.root), **arguments, "announce": True}
        if ask and self.client.prompts:
            command = types.Command(
                title, PROMPT_COMMAND, arguments=[prompt_argument(operation, arguments, ask)]
            )
        else:
            command = types.Command(title, COMMAND_PREFIX + operation, arguments=[arguments])
        action = types.CodeAction(title, kind, diagnostics=list(diagnostics) or None, command=command)
        return Offer(action, is_primary)
