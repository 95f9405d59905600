"""Diagnostics on Claimant's own files while they are open: evidence, policies and bundles."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Level

from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.publisher import SOURCE, FileDiagnostics

if TYPE_CHECKING:
    from lsp_server.evidence.editor.pins import Action

_LEVELS = {"error": Level.Error, "warning": Level.Warning}


class FixableDiagnostic(NamedTuple):
    diagnostic: types.Diagnostic
    fixes: Sequence["Action"] = ()


def may_be_evidence(path: Path) -> bool:
    return path.name.endswith((".evidence.md", ".evidence.md.skip"))


def may_be_own_file(path: Path) -> bool:
    return may_be_evidence(path) or path.suffix == ".json"


class OwnFileFeed:
    def __init__(self, project: OpenProject) -> None:
        self.task = project.task("own files", self._check, lambda: project.server.publisher.publish(self, {}))
        self._project = project
        self._diagnostics: dict[Document, list[FixableDiagnostic]] = {}
        self._saved: set[Path] = set()

    def diagnostics_on(self, document: Document) -> list[FixableDiagnostic]:
        return self._diagnostics.get(document, [])

    def saved(self, path: Path) -> None:
        self._saved.add(path)
        self.task.request()

    def documents(self) -> list[Document]:
        """Also those in a store outside the workspace."""
        everything = self._project.server.documents.values()
        return [one for one in everything if may_be_own_file(one.path) and self._project.owns(one.path)]

    async def _check(self) -> None:
        documents, saved, self._saved = self.documents(), self._saved, set()
        for path in filter(may_be_evidence, saved):
            if news := await self.task.in_thread(partial(self._activate, path)):
                self._project.client.show(news)
        self._diagnostics = await self.task.in_thread(
            lambda: {one: list(self._find(one)) for one in documents}
        )
        entries = {
            document.path: FileDiagnostics(document.uri, [fixable.diagnostic for fixable in found], document)
            for document, found in self._diagnostics.items()
            if found
        }
        self._project.server.publisher.publish(self, entries, always=saved)

    def _activate(self, path: Path) -> str | None:
        from lsp_server.evidence.editor.assistance import activate_if_justified, is_evidence_file

        if not is_evidence_file(self._project.workspace, path):
            return None
        return activate_if_justified(self._project.session.collection(), path)

    def _find(self, document: Document) -> Iterator[FixableDiagnostic]:
        if may_be_evidence(document.path):
            return self._on_evidence(document)
        return self._on_json(document)

    def _on_evidence(self, document: Document) -> Iterator[FixableDiagnostic]:
        from lsp_server.evidence.editor.assistance import is_evidence_file
        from lsp_server.evidence.editor.validation import validate_file

        if is_evidence_file(self._project.workspace, document.path):
            for one in validate_file(self._project.session.collection(), document.path, document.text):
                yield FixableDiagnostic(
                    _diagnostic(document, "evidence_file", one.severity, one.message, one.line), one.fixes
                )

    def _on_json(self, document: Document) -> Iterator[FixableDiagnostic]:
        from lsp_server.bundles.opened import is_bundle, verdict_on_opened
        from lsp_server.claims.advice.adviser import is_policy_path
        from lsp_server.claims.advice.diagnosis import diagnose

        workspace, path, text = self._project.workspace, document.path, document.text
        if is_policy_path(workspace, path):
            for fault in diagnose(text):
                place = fault.line, fault.start_col, fault.end_col
                yield FixableDiagnostic(_diagnostic(document, "policy", fault.level, fault.message, *place))
        elif is_bundle(path, text):
            for verdict in verdict_on_opened(workspace, path, text):
                place = verdict.line, verdict.start_col, verdict.end_col
                yield FixableDiagnostic(
                    _diagnostic(document, "bundle", verdict.level, verdict.message, *place),
                    [_trusting(path, verdict.unknown_key)] if verdict.unknown_key else (),
                )


def _trusting(bundle: Path, fingerprint: str) -> "Action":
    from lsp_server.evidence.editor.pins import Action

    arguments = {"bundle": str(bundle), "fingerprint": fingerprint}
    return Action(f"Trust this signer ({fingerprint})", "key.trust", arguments, ask="name")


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
