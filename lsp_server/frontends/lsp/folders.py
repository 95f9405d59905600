"""Which workspace each of the editor's folders and files belongs to."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from lsprotocol import types

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.frontends.lsp.documents import Document, storable
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.state import ServerState
from lsp_server.frontends.lsp.uris import real_path, spelled_path
from lsp_server.workspace.workspace import Workspace, find_root, marked_root


class Folders:
    """A folder's workspace is the one that the command line would find from it, so both share `ctx/`.

    A file outside every folder gets a workspace for as long as it is open.
    """

    def __init__(self, server: ServerState) -> None:
        self.server = server
        self._by_root: dict[Path, Folder] = {}
        self._opened: dict[Path, Path] = {}
        self._documents: dict[Path, Document] = {}
        """By the editor's spelling: a link and its target are two buffers."""
        self._holders: dict[Path, Folder] = {}

    def __iter__(self) -> Iterator[Folder]:
        return iter(list(self._by_root.values()))

    def change_folders(self, added: list[str], removed: list[str]) -> None:
        for uri in removed:
            self._opened = {real: one for real, one in self._opened.items() if one != spelled_path(uri)}
        for uri in added:
            spelled, real = spelled_path(uri), real_path(uri)
            if spelled and real and real.is_dir():
                self._opened[real] = spelled
            else:
                self.server.client.log(f"{uri} was passed over: it is not a folder on this machine.")
        roots = {real: find_root(real) for real in self._opened}
        for root, folder in list(self._by_root.items()):
            if root not in roots.values() or folder.project.workspace.shallow:
                self._drop(folder)
        for root in roots.values():
            if root not in self._by_root:
                self._by_root[root] = Folder(self.server, Workspace(root))
        for root, folder in self._by_root.items():
            folder.project.opened_folders = {
                real: self._opened[real] for real in roots if roots[real] == root
            }
            folder.project.nested_roots = tuple(other for other in self._by_root if root in other.parents)
            folder.look_again()
        for document in list(self.server.documents.values()):
            self._settle(document)

    def document(self, uri: str) -> tuple[Folder, Document] | None:
        document = self._documents.get(spelled_path(uri) or Path())
        folder = document and self._holders.get(document.path)
        return (folder, document) if folder and document else None

    def open(self, item: types.TextDocumentItem) -> None:
        spelled, real, client = spelled_path(item.uri), real_path(item.uri), self.server.client
        if not (spelled and real):
            client.log(f"{item.uri} was passed over: it is not a file. Save it to have it analysed.")
            return
        document = Document(item.uri, real, item.version, storable(item.text), client.unit)
        self._documents[spelled] = self.server.documents[real] = document
        self._holders.pop(real, None)
        self._settle(document)
        if client.pulls:
            self.server.publisher.push(real)

    def edit(self, uri: str, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]) -> None:
        spelled = spelled_path(uri)
        if spelled and (before := self._documents.get(spelled)):
            document = before.edited(version, changes)
            self._documents[spelled] = self.server.documents[document.path] = document
            if folder := self._holders.get(document.path):
                folder.edited(document)

    def save(self, uri: str, text: str | None) -> None:
        found = self.document(uri)
        if found is None:
            self.disk_changed(uri)
            return
        folder, document = found
        if text is not None and text != document.as_sent:
            self.edit(uri, document.version, [types.TextDocumentContentChangeWholeDocument(text)])
        folder.saved(document.path)

    def close(self, uri: str) -> None:
        document = self._documents.pop(spelled_path(uri) or Path(), None)
        if document is None:
            return
        path = document.path
        self.server.publisher.forget_pull(path)
        del self.server.documents[path]
        if folder := self._holders.pop(path, None):
            folder.closed(path)
        if twin := next((other for other in self._documents.values() if other.path == path), None):
            self.server.documents[path] = twin
            self._settle(twin)
        if folder and not folder.project.opened_folders and folder not in self._holders.values():
            self._drop(folder)

    def disk_changed(self, uri: str) -> None:
        if spelled := spelled_path(uri):
            # A link that has changed is itself the file that the workspace lists.
            path = Path(os.path.realpath(spelled.parent)) / spelled.name
            for folder in self:
                folder.disk_changed(path, os.path.isdir(path))  # noqa: PTH112 (Path.is_dir can raise)

    def owner(self, path: Path) -> Folder | None:
        owners = [folder for folder in self if folder.project.owns(path)]
        return max(owners, key=lambda folder: len(folder.project.root.parts), default=None)

    def named(self, root: object) -> Folder:
        """The workspace that a request means, by a path or URI in it, or else the only one."""
        roots = ", ".join(map(str, self._by_root))
        if root is None:
            candidates = [folder for folder in self if folder.project.opened_folders] or list(self)
            if len(candidates) == 1:
                return candidates[0]
            if not candidates:
                raise ClaimantError("No folder or file is open.", "Open one first.", code=ErrorCode.NOT_FOUND)
            raise ClaimantError("Several folders are open.", f"Set `root` to one of {roots}.", field="root")
        if isinstance(root, str) and "\0" not in root:
            path = real_path(root) or Path(os.path.realpath(root))
            if folder := self._by_root.get(path) or self.owner(path):
                return folder
        fix = f"Open its folder, or use one of {roots}." if roots else "Open its folder."
        raise ClaimantError(f"{root} is in no open workspace.", fix, code=ErrorCode.NOT_FOUND, field="root")

    def collecting_for(self, uri: str) -> Folder:
        """The workspace whose evidence is meant while this file is in front."""
        folder = self.owner(real_path(uri) or Path())
        if folder and not (folder.project.is_incidental and any(one.project.opened_folders for one in self)):
            return folder
        return self.named(None)

    def _settle(self, document: Document) -> None:
        path, holder = document.path, self._holders.get(document.path)
        folder = self.owner(path) or self._for_lone_file(path)
        if folder is holder:
            return
        if holder:
            self._holders.pop(path).closed(path)
        if folder:
            self._holders[path] = folder
            folder.opened(document)

    def _for_lone_file(self, path: Path) -> Folder | None:
        if "site-packages" in path.parts or not path.parent.is_dir():
            reason = "it is an installed library" if path.parent.is_dir() else "its folder does not exist"
            self.server.client.log(f"{path} was passed over: {reason}.")
            return None
        root = marked_root(path.parent)
        workspace = Workspace(root or path.parent, shallow=root is None)
        if outdated := self._by_root.get(workspace.root):
            # The first pin has since made a workspace of a lone file's folder.
            return outdated
        folder = self._by_root[workspace.root] = Folder(self.server, workspace)
        return folder

    def _drop(self, folder: Folder) -> None:
        del self._by_root[folder.project.root]
        self._holders = {path: holder for path, holder in self._holders.items() if holder is not folder}
        folder.close()
