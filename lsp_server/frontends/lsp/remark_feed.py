"""Diagnostics on Claimant's own files while they are open: evidence, policies and bundles."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Level

from lsp_server.frontends.lsp.board import SOURCE, Posting
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.site import Site

if TYPE_CHECKING:
    from lsp_server.service.evidence.pins import Action

_LEVELS = {"error": Level.Error, "warning": Level.Warning}


class Remark(NamedTuple):
    diagnostic: types.Diagnostic
    fixes: Sequence["Action"] = ()


def may_be_evidence(path: Path) -> bool:
    return path.name.endswith((".evidence.md", ".evidence.md.skip"))


def may_have_remarks(path: Path) -> bool:
    return may_be_evidence(path) or path.suffix == ".json"


class RemarkFeed:
    def __init__(self, site: Site) -> None:
        self.lane = site.lane("remarks", self._check, lambda: site.session.board.post(self, {}))
        self._site = site
        self._remarks: dict[Document, list[Remark]] = {}
        self._saved: set[Path] = set()

    def remarks_on(self, document: Document) -> list[Remark]:
        return self._remarks.get(document, [])

    def saved(self, path: Path) -> None:
        self._saved.add(path)
        self.lane.request()

    def documents(self) -> list[Document]:
        """Also those in a store outside the workspace."""
        everything = self._site.session.documents.values()
        return [one for one in everything if may_have_remarks(one.path) and self._site.owns(one.path)]

    async def _check(self) -> None:
        documents, saved, self._saved = self.documents(), self._saved, set()
        for path in filter(may_be_evidence, saved):
            if news := await self.lane.in_thread(partial(self._activate, path)):
                self._site.client.show(news)
        self._remarks = await self.lane.in_thread(lambda: {one: list(self._find(one)) for one in documents})
        postings = {
            document.path: Posting(document.uri, [remark.diagnostic for remark in remarks], document)
            for document, remarks in self._remarks.items()
            if remarks
        }
        self._site.session.board.post(self, postings, always=saved)

    def _activate(self, path: Path) -> str | None:
        from lsp_server.service.evidence.assisting import is_evidence_file, saved

        return saved(self._site.context(), path) if is_evidence_file(self._site.workspace, path) else None

    def _find(self, document: Document) -> Iterator[Remark]:
        if may_be_evidence(document.path):
            return self._on_evidence(document)
        return self._on_json(document)

    def _on_evidence(self, document: Document) -> Iterator[Remark]:
        from lsp_server.service.evidence.assisting import is_evidence_file
        from lsp_server.service.evidence.editing import validate

        if is_evidence_file(self._site.workspace, document.path):
            for one in validate(self._site.context(), document.path, document.text):
                yield Remark(
                    _diagnostic(document, "evidence_file", one.severity, one.message, one.line), one.fixes
                )

    def _on_json(self, document: Document) -> Iterator[Remark]:
        from lsp_server.advice.adviser import is_policy_path
        from lsp_server.advice.diagnosis import diagnose
        from lsp_server.service.bundles.opened import is_bundle, verdict_on_opened

        workspace, path, text = self._site.workspace, document.path, document.text
        if is_policy_path(workspace, path):
            for fault in diagnose(text):
                place = fault.line, fault.start_col, fault.end_col
                yield Remark(_diagnostic(document, "policy", fault.level, fault.message, *place))
        elif is_bundle(path, text):
            for verdict in verdict_on_opened(workspace, path, text):
                place = verdict.line, verdict.start_col, verdict.end_col
                yield Remark(_diagnostic(document, "bundle", verdict.level, verdict.message, *place))


def _diagnostic(
    document: Document, code: str, level: str, message: str, line: int, start_col: int = 0, end_col: int = 0
) -> types.Diagnostic:
    mapper = document.mapper
    exact = types.Range(mapper.position(line, start_col), mapper.position(line, end_col))
    return types.Diagnostic(
        range=exact if end_col else mapper.lines(line, line),
        message=message,
        severity=_LEVELS.get(level, Level.Information),
        code=code,
        source=SOURCE,
    )
