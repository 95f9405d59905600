"""The diagnostics of every file, and what the editor has been told of them."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.documents import Document

SOURCE = "claimant"


class Posting(NamedTuple):
    uri: str
    diagnostics: list[types.Diagnostic]
    document: Document | None
    """The version that they are about; None for the file on disk."""


class Board:
    """Each producer posts a layer of its own, and a file's layers are sent as one list.

    A client that pulls does so for open files. Closed files are pushed, to any client that listens.
    """

    def __init__(self, client: Client, documents: Mapping[Path, Document]) -> None:
        self._client = client
        self._documents = documents
        self._layers: dict[object, Mapping[Path, Posting]] = {}
        self._pushed: dict[Path, Posting] = {}
        self._pulled: dict[Path, tuple[str, list[types.Diagnostic]]] = {}
        self._result_ids = count(1)

    def post(
        self, producer: object, postings: Mapping[Path, Posting], *, always: Iterable[Path] = ()
    ) -> None:
        """Replace a layer. The files in `always` are answered even if there is nothing new to say."""
        before = self._layers.pop(producer, {})
        if postings:
            self._layers[producer] = postings
        forced = set(always)
        changed = {path for path in {*before, *postings} if before.get(path) != postings.get(path)}
        sendable = [path for path in sorted(changed | forced) if self.is_current(path)]
        for path in sendable:
            self.push(path, force=path in forced)
        if self._client.pulls and any(map(self._pull_is_outdated, sendable)):
            self._client.refresh(types.WORKSPACE_DIAGNOSTIC_REFRESH, "diagnostics")

    def is_current(self, path: Path) -> bool:
        """Whether every layer is about the text as it is now. The one that is not will post again."""
        return all(posting.document is self._documents.get(path) for posting in self._postings(path))

    def diagnostics(self, path: Path) -> list[types.Diagnostic]:
        found = [diagnostic for posting in self._postings(path) for diagnostic in posting.diagnostics]
        return sorted(found, key=lambda one: (one.range.start.line, one.range.start.character, one.message))

    def posted_uris(self) -> dict[Path, str]:
        return {path: posting.uri for layer in self._layers.values() for path, posting in layer.items()}

    def push(self, path: Path, *, force: bool = False) -> None:
        if not self._client.pushes:
            return
        document, before = self._documents.get(path), self._pushed.pop(path, None)
        is_pulled = document is not None and self._client.pulls
        diagnostics = [] if is_pulled else self.diagnostics(path)
        speakers: list[Document | Posting | None] = [document, *self._postings(path), before]
        uri = next((speaker.uri for speaker in speakers if speaker), None)
        if uri is None:
            return
        if before and before.uri != uri:
            self._send(Posting(before.uri, [], None))
            before = None
        now = Posting(uri, diagnostics, document)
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

    def _postings(self, path: Path) -> list[Posting]:
        return [layer[path] for layer in self._layers.values() if path in layer]

    def _send(self, posting: Posting) -> None:
        version = posting.document.version if posting.document else None
        params = types.PublishDiagnosticsParams(posting.uri, posting.diagnostics, version)
        self._client.protocol.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
