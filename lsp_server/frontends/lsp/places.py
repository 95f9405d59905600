"""Where a workspace's files and spans are, in the editor's terms, as of one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lsprotocol import types

from lsp_server.contracts.claims import Location
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.spans import Span
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.mapper import Mapper
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.text import split_lines


@dataclass(frozen=True, eq=False)
class FileView:
    path: Path
    uri: str
    mapper: Mapper
    content: Document | str
    """The open document, or the text on disk."""
    locations: dict[Span, object] = field(default_factory=dict)
    """As JSON, for the spans that were asked for."""

    @property
    def document(self) -> Document | None:
        return self.content if isinstance(self.content, Document) else None


class Places:
    """Reads the files that are neither open nor in `analysed`, so first use it on a thread."""

    def __init__(
        self,
        project: OpenProject,
        documents: Mapping[str, Document],
        analysed: Mapping[str, SourceFile],
        previous: "Places | None" = None,
    ) -> None:
        self.documents = documents
        self._project = project
        self._analysed = analysed
        self._opened_folders = project.opened_folders
        same_spelling = previous is not None and previous._opened_folders is project.opened_folders
        self._reusable: Mapping[str, FileView] = previous._views if previous and same_spelling else {}
        self._views: dict[str, FileView] = {}

    def file(self, name: str) -> FileView:
        """The same object as in `previous`, if the file is unchanged."""
        if name not in self._views:
            content = self.documents.get(name) or self._text_on_disk(name)
            known = self._reusable.get(name)
            self._views[name] = known if known and known.content == content else self._view(name, content)
        return self._views[name]

    def locate(self, place: Location | Span) -> types.Location:
        view = self.file(place.file_path)
        return types.Location(view.uri, view.mapper.range(place))

    def locate_as_json(self, span: Span) -> object:
        """For the steps of paths, which are thousands and mostly repeat."""
        view = self._views.get(span.file_path) or self.file(span.file_path)
        if (location := view.locations.get(span)) is None:
            location = view.locations[span] = {"uri": view.uri, "range": view.mapper.range_as_json(span)}
        return location

    def _view(self, name: str, content: Document | str) -> FileView:
        if isinstance(content, Document):
            return FileView(content.path, content.uri, content.mapper, content)
        path = self._project.root / name
        lines = self._analysed[name].lines if name in self._analysed else split_lines(content)
        return FileView(path, self._project.uri_of(path), Mapper(lines, self._project.client.unit), content)

    def _text_on_disk(self, name: str) -> str:
        if name in self._analysed:
            return self._analysed[name].text
        try:
            return self._project.workspace.read_text(name)
        except ClaimantError:
            return ""
