"""Keeps the pins of a workspace on their code in the editor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.places import Places
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.publisher import SOURCE, FileDiagnostics

if TYPE_CHECKING:
    from lsp_server.evidence.editor.pins import EditorPin

_MOST_WARNINGS = 5
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


@dataclass(frozen=True)
class PinView:
    documents: Mapping[str, Document] = field(default_factory=dict)
    by_file: Mapping[str, list["EditorPin"]] = field(default_factory=dict)
    unplaced: list["EditorPin"] = field(default_factory=list)
    entries: Mapping[Path, FileDiagnostics] = field(default_factory=dict)
    problems: Mapping[Path, str] = field(default_factory=dict)
    """The evidence and flow files that could not be read."""


class PinFeed:
    def __init__(self, project: OpenProject, on_located: Callable[[], None]) -> None:
        self.view = PinView()
        self.task = project.task("pins", self._locate, lambda: self._show(PinView()))
        self.is_unread = True
        self._project = project
        self._on_located = on_located
        self._collection_changed = False

    def depends_on(self, name: str) -> bool:
        # A stray pin's code may be pasted back anywhere.
        return name in self.view.by_file or bool(self.view.unplaced) or not self.task.idle

    def collection_changed(self, pause: float = 0) -> None:
        self._collection_changed = True
        self.task.request(pause)

    def are_current_in(self, name: str) -> bool:
        return self.view.documents.get(name) is self._project.documents.get(name)

    def pins_in(self, name: str) -> list["EditorPin"]:
        """Empty while their places are being worked out again."""
        return self.view.by_file.get(name, []) if self.are_current_in(name) else []

    async def _locate(self) -> None:
        project, documents = self._project, self._project.documents
        self._show(await self.task.in_thread(lambda: self._located(documents)))
        if not (self.task.is_requested or all(map(self.are_current_in, self.view.by_file))):
            self.task.request()
        self._on_located()
        project.server.activity.notify()

    def _located(self, documents: Mapping[str, Document]) -> PinView:
        project = self._project
        if not project.workspace.stored("ctx/evidence").is_dir():
            return PinView(documents)
        from lsp_server.evidence.editor.pins import pins_by_file, unplaced_pins

        evidence = project.session.collection()
        by_file = pins_by_file(evidence)
        places, entries = Places(project, documents, {}), {}
        for name, pins in by_file.items():
            troubled = [pin for pin in pins if pin.problem]
            if troubled and (name in documents or project.shows(project.root / name)):
                file = places.file(name)
                diagnostics = [
                    _diagnostic(pin, file.mapper.lines(pin.start_line, pin.start_line)) for pin in troubled
                ]
                entries[file.path] = FileDiagnostics(file.uri, diagnostics, file.document)
        unplaced = unplaced_pins(evidence)
        placed = {pin.uid for pins in by_file.values() for pin in pins}
        for pin in unplaced:
            # Its code's file is gone, so its own file says so. While that is open, its own diagnostics do.
            path = Path(pin.path)
            if pin.uid not in placed and path not in project.server.documents and project.shows(path):
                entries[path] = FileDiagnostics(project.uri_of(path), [_diagnostic(pin, _TOP)], None)
        problems = {
            project.store / one.path: f"{one.path}:{one.line}: {one.message} {one.fix}"
            for one in evidence.problems
            if one.is_fatal
        }
        return PinView(documents, by_file, unplaced, entries, problems)

    def _show(self, view: PinView) -> None:
        project, before, self.view = self._project, self.view, view
        self.is_unread = False
        project.server.publisher.publish(self, view.entries)
        # An open file has its faults as diagnostics.
        unseen = [text for path, text in view.problems.items() if path not in project.server.documents]
        project.warn("pins", unseen[:_MOST_WARNINGS])
        if view.by_file != before.by_file:
            project.client.refresh(types.WORKSPACE_CODE_LENS_REFRESH, "codeLens")
        if view.by_file != before.by_file or self._collection_changed:
            project.client.announce("evidenceChanged", project.label())
        self._collection_changed = self._collection_changed and self.task.is_requested


def _diagnostic(pin: "EditorPin", place: types.Range) -> types.Diagnostic:
    return types.Diagnostic(
        range=place,
        message=pin.problem or "",
        severity=types.DiagnosticSeverity.Warning,
        code=f"pin_{pin.status}",
        source=SOURCE,
        data={"evidence_uid": pin.uid},
    )
