"""The diagnostics of every file, and what the editor has been told of them."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.documents import Document

SOURCE = "claimant"


class FileDiagnostics(NamedTuple):
    uri: str
    diagnostics: list[types.Diagnostic]
    document: Document | None
    """The version that they are about; None for the file on disk."""


class DiagnosticPublisher:
    """Each producer publishes a layer of its own, and a file's layers are sent as one list.

    A client that pulls does so for open files. Closed files are pushed, to any client that listens.
    """

    def __init__(self, client: Client, documents: Mapping[Path, Document]) -> None:
        self._client = client
        self._documents = documents
        self._layers: dict[object, Mapping[Path, FileDiagnostics]] = {}
        self._pushed: dict[Path, FileDiagnostics] = {}
        self._pulled: dict[Path, tuple[str, list[types.Diagnostic]]] = {}
        self._result_ids = count(1)

    def publish(
        self, producer: object, entries: Mapping[Path, FileDiagnostics], *, always: Iterable[Path] = ()
    ) -> None:
        """Replace a layer. The files in `always` are answered first, even if there is nothing new to say."""
        before = self._layers.pop(producer, {})
        if entries:
            self._layers[producer] = entries
        forced = set(always)
        changed = {path for path in {*before, *entries} if before.get(path) != entries.get(path)}
        sendable = list(filter(self.is_current, [*sorted(forced), *sorted(changed - forced)]))
        for path in sendable:
            self.push(path, force=path in forced)
        if self._client.pulls and any(map(self._pull_is_outdated, sendable)):
            self._client.refresh(types.WORKSPACE_DIAGNOSTIC_REFRESH, "diagnostics")

    def layer(self, producer: object) -> Mapping[Path, FileDiagnostics]:
        return self._layers.get(producer, {})

    def is_current(self, path: Path) -> bool:
        """Whether every layer is about the text as it is now. The one that is not will publish again."""
        return all(entry.document is self._documents.get(path) for entry in self._entries(path))

    def diagnostics(self, path: Path) -> list[types.Diagnostic]:
        found = [diagnostic for entry in self._entries(path) for diagnostic in entry.diagnostics]
        return sorted(found, key=lambda one: (one.range.start.line, one.range.start.character, one.message))

    def published_uris(self) -> dict[Path, str]:
        return {path: entry.uri for layer in self._layers.values() for path, entry in layer.items()}

    def push(self, path: Path, *, force: bool = False) -> None:
        if not self._client.pushes:
            return
        document, before = self._documents.get(path), self._pushed.pop(path, None)
        is_pulled = document is not None and self._client.pulls
        diagnostics = [] if is_pulled else self.diagnostics(path)
        sources: list[Document | FileDiagnostics | None] = [document, *self._entries(path), before]
        uri = next((source.uri for source in sources if source), None)
        if uri is None:
            return
        if before and before.uri != uri:
            self._send(FileDiagnostics(before.uri, [], None))
            before = None
        now = FileDiagnostics(uri, diagnostics, document)
        if diagnostics:
            self._pushed[path] = now
        if (now != before if before else bool(diagnostics)) or (force and document and not is_pulled):
            self._send(now)

    def pull(self, path: Path) -> tuple[str, list[types.Diagnostic]]:
        """The diagnostics, with an id that changes when they do."""
        diagnostics = self.diagnostics(path)
        if path not in self._pulled or self._pulled[path][1] != diagnostics:
            self._pulled[path] = (str(next(self._result_ids)), diagnostics)
        return self._pulled[path]

    def forget_pull(self, path: Path) -> None:
        self._pulled.pop(path, None)

    def _pull_is_outdated(self, path: Path) -> bool:
        is_pulled = path in self._documents or not self._client.pushes
        return is_pulled and self._pulled.get(path, ("", []))[1] != self.diagnostics(path)

    def _entries(self, path: Path) -> list[FileDiagnostics]:
        return [layer[path] for layer in self._layers.values() if path in layer]

    def _send(self, entry: FileDiagnostics) -> None:
        version = entry.document.version if entry.document else None
        params = types.PublishDiagnosticsParams(entry.uri, entry.diagnostics, version)
        self._client.protocol.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
