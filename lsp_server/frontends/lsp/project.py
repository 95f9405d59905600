"""A workspace as one editor has it open."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.frontends.idle import IdleWriter
from lsp_server.frontends.lsp.background import SerialTask
from lsp_server.frontends.lsp.client import explain
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.state import ServerState
from lsp_server.frontends.memory import release_free_memory
from lsp_server.operations.table import operation_named
from lsp_server.session import Session
from lsp_server.workspace.settings import users_settings_file, workspace_settings_files
from lsp_server.workspace.workspace import Workspace


class OpenProject:
    """Its collections are replaced whole and never mutated, so any thread may read them."""

    def __init__(self, server: ServerState, workspace: Workspace) -> None:
        self.server = server
        self.client = server.client
        self.workspace = workspace
        self.root = workspace.root
        self.documents: Mapping[str, Document] = {}
        """By the workspace's name for them."""
        self.opened_folders: Mapping[Path, Path] = {}
        """The editor's folders in this workspace: each real path, with the editor's spelling of it."""
        self.nested_roots: tuple[Path, ...] = ()
        """Workspaces inside this one that the editor has open too, and that speak for their own files."""
        self.tasks: list[SerialTask] = []
        self.session = Session(workspace, FrontEnd.LSP)
        self.idle_writer = IdleWriter(self.session)
        self._told: dict[str, set[str]] = {}
        self.store = self.root
        self.imports_reports = False
        self.reload_settings()

    def reload_settings(self) -> None:
        """Keeps the two that every event on disk is held against. The tasks report broken settings."""
        self.workspace.reload_settings()
        with contextlib.suppress(ClaimantError):
            self.store, self.imports_reports = self.workspace.store, bool(self.workspace.settings.imports)

    def owns(self, path: Path) -> bool:
        if any(path.is_relative_to(self.store / ours) for ours in ("ctx", "build")):
            return True
        if self.workspace.shallow:
            return path.parent == self.root
        return path.is_relative_to(self.root) and not any(map(path.is_relative_to, self.nested_roots))

    @property
    def is_incidental(self) -> bool:
        """Whether it is here only for a file outside the editor's folders, and nothing is collected in it."""
        collected = (self.store / "ctx" / name for name in ("evidence", "flows"))
        return not self.opened_folders and not any(map(os.path.isdir, collected))

    def run(
        self, operation: str, arguments: Mapping[str, Any], reporter: Reporter = SILENT
    ) -> dict[str, Any]:
        try:
            return operation_named(operation).run(self.session, arguments, reporter).model_dump(mode="json")
        finally:
            self.idle_writer.postpone()
            release_free_memory()

    def hold(self, name: str, document: Document | None) -> None:
        others = {other: held for other, held in self.documents.items() if other != name}
        self.documents = others | ({name: document} if document else {})
        self.workspace.buffers = {other: held.text for other, held in self.documents.items()}

    def uri_of(self, path: Path) -> str:
        """The editor's own spelling, so that a link opens the tab that it already has."""
        if document := self.server.documents.get(path):
            return document.uri
        for real, spelled in self.opened_folders.items():
            if path.is_relative_to(real):
                return (spelled / path.relative_to(real)).as_uri()
        return path.as_uri()

    def shows(self, path: Path) -> bool:
        """Whether a closed file is one that the user wants diagnostics for."""
        is_opened = any(map(path.is_relative_to, self.opened_folders))
        return is_opened and not any(map(path.is_relative_to, self.nested_roots))

    def label(self) -> dict[str, Any]:
        return {"root": str(self.root), "uri": self.uri_of(self.root)}

    def warn(self, topic: str, messages: Iterable[str]) -> None:
        """Show those that were not already true the last time."""
        for message in self._news(topic, messages):
            self.client.show(message, types.MessageType.Warning)

    def note(self, topic: str, messages: Iterable[str]) -> None:
        """The same, for the log."""
        for message in self._news(topic, messages):
            self.client.log(message)

    def _news(self, topic: str, messages: Iterable[str]) -> list[str]:
        known, current = self._told.get(topic, set()), dict.fromkeys(messages)
        self._told[topic] = set(current)
        return [message for message in current if message not in known]

    def task(
        self, name: str, work: Callable[[], Awaitable[None]], recover: Callable[[], None] = lambda: None
    ) -> SerialTask:
        """After a failure, `recover` withdraws whatever the task can no longer vouch for."""

        async def run() -> None:
            try:
                await work()
                self._told.pop(f"failed {name}", None)
            except Exception as error:
                self._report_failure(name, explain(error))
                recover()

        self.tasks.append(task := SerialTask(name, run, on_idle=self.server.activity.notify))
        return task

    def failures(self, task: str = "") -> list[str]:
        """Of this task, or of all."""
        topics = (told for topic, told in self._told.items() if topic.startswith(f"failed {task}"))
        return sorted(set[str]().union(*topics))

    def settings_uri(self, failures: Iterable[str]) -> str | None:
        """The settings file that one of the failures is about, or else the workspace's."""
        own = workspace_settings_files(self.root)
        files = [*own, users_settings_file()]
        blamed = [file for failure in failures for file in files if str(file) in failure]
        return next((self.uri_of(file) for file in (*blamed, *own) if os.path.isfile(file)), None)  # noqa: PTH113

    def _report_failure(self, task: str, message: str) -> None:
        # One broken setting stops every task, and is said once.
        if message not in self.failures():
            self.client.show(message, types.MessageType.Error)
        self._told[f"failed {task}"] = {message}
