"""The editor: what it can do, and the ways of speaking to it."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any, Literal, get_args

from lsprotocol import types

from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.lsp.protocol import Protocol
from lsp_server.workspace.positions import ColumnUnit

_log = logging.getLogger(__name__)


class Client:
    def __init__(self, protocol: Protocol, initialize: dict[str, Any]) -> None:
        self.protocol = protocol
        self._initialize = initialize
        encodings = self.capability("general.positionEncodings")
        offered = encodings if isinstance(encodings, list) else []
        self.unit: ColumnUnit = next((unit for unit in offered if unit in get_args(ColumnUnit)), "utf-16")
        self.prompts = self.option("prompts") is True
        self.hears_notifications = self.option("notifications") is True
        self.hover_shows_diagnostics = self.option("hoverShowsDiagnostics") is True
        self.pulls = self._chooses_pull()
        self.pushes = not self.pulls or self.capability("textDocument.publishDiagnostics") is not None
        self.lenses = {name: self.option(name) is not False for name in ("routeLenses", "pinLenses")}

    def configure(self, settings: object) -> None:
        """Takes the `claimant` section of the editor's settings. What it leaves out stays as it was."""
        section = settings.get("claimant") if isinstance(settings, dict) else None
        given = section if isinstance(section, dict) else {}
        lenses = {name: given.get(name, shown) is not False for name, shown in self.lenses.items()}
        if lenses != self.lenses:
            self.lenses = lenses
            self.refresh(types.WORKSPACE_CODE_LENS_REFRESH, "codeLens")

    def capability(self, dotted: str) -> Any:
        return self._look_up(f"capabilities.{dotted}")

    def option(self, name: str) -> Any:
        return self._look_up(f"initializationOptions.{name}")

    def _look_up(self, dotted: str) -> Any:
        value: Any = self._initialize
        for key in dotted.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _chooses_pull(self) -> bool:
        if self.option("diagnostics") in ("push", "pull"):
            return bool(self.option("diagnostics") == "pull")
        if self.capability("textDocument.diagnostic") is None:
            return False
        # An editor that cannot be told to ask again would miss what a save elsewhere changes.
        can_refresh = bool(self.capability("workspace.diagnostics.refreshSupport"))
        return can_refresh or self.capability("textDocument.publishDiagnostics") is None

    def show(self, message: str, level: types.MessageType = types.MessageType.Info) -> None:
        self.protocol.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(level, _inert(message)))

    def log(self, message: str, level: types.MessageType = types.MessageType.Info) -> None:
        self.protocol.notify(types.WINDOW_LOG_MESSAGE, types.LogMessageParams(level, message))

    def announce(self, event: str, params: dict[str, Any]) -> None:
        """One of our own notifications, for the editors that asked for them."""
        if self.hears_notifications:
            self.protocol.notify(f"claimant/{event}", params)

    def request(self, method: str, params: object = None) -> "asyncio.Future[Any]":
        """The reply as plain JSON, or False if the editor refuses."""
        return asyncio.wrap_future(self.protocol.send_request(method, params))

    def refresh(self, method: str, capability: str) -> None:
        if self.capability(f"workspace.{capability}.refreshSupport"):
            self.request(method)

    async def choose(self, question: str, labels: Sequence[str]) -> str | Literal[False] | None:
        """None if the user dismissed the question, and False if the editor cannot show it."""
        actions = [types.MessageActionItem(label) for label in labels]
        params = types.ShowMessageRequestParams(types.MessageType.Warning, _inert(question), actions)
        answer = await self.request(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
        if answer is False:
            return False
        label = answer.get("title") if isinstance(answer, dict) else None
        return label if label in labels else None

    def reveal(self, uri: str, at: types.Position | None = None) -> bool:
        """Whether the editor can be asked to open a file."""
        if not self.capability("window.showDocument.support"):
            return False
        selection = types.Range(at, at) if at else None
        params = types.ShowDocumentParams(uri, take_focus=True, selection=selection)
        self.request(types.WINDOW_SHOW_DOCUMENT, params)
        return True


def explain(error: Exception) -> str:
    """What to tell the user. A fault of ours also leaves its traceback in the log."""
    if isinstance(error, ClaimantError):
        return error.for_editor
    _log.error("Internal error", exc_info=error)
    return f"Internal error ({type(error).__name__}: {error}). The server's log has the details to report."


def _inert(message: str) -> str:
    # VS Code turns `[text](command:...)` in a message into a link, and messages quote the user's code.
    return message.replace("](", "] (")
