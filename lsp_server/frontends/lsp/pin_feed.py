"""Keeps the pins of a workspace on their code in the editor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from lsprotocol import types

from lsp_server.frontends.lsp.board import SOURCE, Posting
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.places import Places
from lsp_server.frontends.lsp.site import Site

if TYPE_CHECKING:
    from lsp_server.service.evidence.editing import Pin

_MOST_WARNINGS = 5
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


@dataclass(frozen=True)
class PinView:
    documents: Mapping[str, Document] = field(default_factory=dict)
    by_file: Mapping[str, list["Pin"]] = field(default_factory=dict)
    strays: list["Pin"] = field(default_factory=list)
    postings: Mapping[Path, Posting] = field(default_factory=dict)
    problems: Mapping[Path, str] = field(default_factory=dict)
    """The evidence and flow files that could not be read."""


class PinFeed:
    def __init__(self, site: Site, on_located: Callable[[], None]) -> None:
        self.view = PinView()
        self.lane = site.lane("pins", self._locate, lambda: self._show(PinView()))
        self.is_unread = True
        self._site = site
        self._on_located = on_located
        self._collection_changed = False

    def depends_on(self, name: str) -> bool:
        # A stray pin's code may be pasted back anywhere.
        return name in self.view.by_file or bool(self.view.strays) or not self.lane.idle

    def collection_changed(self, pause: float = 0) -> None:
        self._collection_changed = True
        self.lane.request(pause)

    def are_current_in(self, name: str) -> bool:
        return self.view.documents.get(name) is self._site.documents.get(name)

    def pins_in(self, name: str) -> list["Pin"]:
        """Empty while their places are being worked out again."""
        return self.view.by_file.get(name, []) if self.are_current_in(name) else []

    async def _locate(self) -> None:
        site, documents = self._site, self._site.documents
        self._show(await self.lane.in_thread(lambda: self._located(documents)))
        if not (self.lane.is_requested or all(map(self.are_current_in, self.view.by_file))):
            self.lane.request()
        self._on_located()
        site.session.pulse.beat()

    def _located(self, documents: Mapping[str, Document]) -> PinView:
        site, context = self._site, self._site.context()
        if not site.workspace.stored("ctx/evidence").is_dir():
            return PinView(documents)
        from lsp_server.service.evidence.desk import Desk
        from lsp_server.service.evidence.pins import pins_by_file, stray_pins

        by_file = pins_by_file(context)
        places, postings = Places(site, documents, {}), {}
        for name, pins in by_file.items():
            troubled = [pin for pin in pins if pin.problem]
            if troubled and (name in documents or site.shows(site.root / name)):
                file = places.file(name)
                diagnostics = [
                    _diagnostic(pin, file.mapper.lines(pin.start_line, pin.start_line)) for pin in troubled
                ]
                postings[file.path] = Posting(file.uri, diagnostics, file.document)
        strays = stray_pins(context)
        placed = {pin.uid for pins in by_file.values() for pin in pins}
        for pin in strays:
            # Its code's file is gone, so its own file says so. While that is open, its remarks do.
            path = Path(pin.path)
            if pin.uid not in placed and path not in site.session.documents and site.shows(path):
                postings[path] = Posting(site.uri_of(path), [_diagnostic(pin, _TOP)], None)
        problems = {
            site.store / one.path: f"{one.path}:{one.line}: {one.message} {one.fix}"
            for one in Desk(context).problems
            if one.is_fatal
        }
        return PinView(documents, by_file, strays, postings, problems)

    def _show(self, view: PinView) -> None:
        site, before, self.view = self._site, self.view, view
        self.is_unread = False
        site.session.board.post(self, view.postings)
        # An open file has its faults as diagnostics.
        unseen = [text for path, text in view.problems.items() if path not in site.session.documents]
        site.warn("pins", unseen[:_MOST_WARNINGS])
        if view.by_file != before.by_file:
            site.client.refresh(types.WORKSPACE_CODE_LENS_REFRESH, "codeLens")
        if view.by_file != before.by_file or self._collection_changed:
            site.client.announce("evidenceChanged", site.label())
        self._collection_changed = self._collection_changed and self.lane.is_requested


def _diagnostic(pin: "Pin", place: types.Range) -> types.Diagnostic:
    return types.Diagnostic(
        range=place,
        message=pin.problem or "",
        severity=types.DiagnosticSeverity.Warning,
        code=f"pin_{pin.status}",
        source=SOURCE,
        data={"evidence_uid": pin.uid},
    )
