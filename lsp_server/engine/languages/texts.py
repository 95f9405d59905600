"""The text behind a span."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Subject
from lsp_server.workspace.snapshot import SourceFile, kind_of

_MAX_PARSED = 64
"""Syntax trees are large, so only the latest are kept; the subjects read from them all are."""


class SubjectFinder(Protocol):
    def at(self, span: Span) -> Subject: ...


class Texts:
    def __init__(self) -> None:
        self._files: Mapping[str, SourceFile] = {}
        self._finders: dict[str, SubjectFinder] = {}
        self._subjects: dict[str, dict[Span, Subject]] = {}

    def use(self, files: Mapping[str, SourceFile]) -> None:
        for path in list(self._subjects):
            if path not in files or files[path].digest != self._files[path].digest:
                del self._subjects[path]
                self._finders.pop(path, None)
        self._files = files

    def digest(self, path: str) -> tuple[str, str]:
        return path, self._files[path].digest

    def at(self, span: Span) -> str:
        lines = self._files[span.file_path].lines[span.start_line - 1 : span.end_line] or [""]
        lines[-1] = lines[-1][: span.end_col]
        lines[0] = lines[0][span.start_col :]
        return "\n".join(lines)

    def subject(self, span: Span) -> Subject:
        if span.file_path not in self._files:
            return Subject(span, "", "", 0)
        known = self._subjects.setdefault(span.file_path, {})
        if span not in known:
            known[span] = self._finder(span.file_path).at(span)
        return known[span]

    def statements(self, path: str, marked: Iterable[Span], excluded: Iterable[Span]) -> list[Span]:
        """See `python.subjects.Subjects.statements`."""
        from lsp_server.engine.languages.python.subjects import Subjects

        finder = self._finder(path)
        return finder.statements(marked, excluded) if isinstance(finder, Subjects) else []

    def _finder(self, path: str) -> SubjectFinder:
        from lsp_server.engine.languages.jinja.subjects import Subjects as PageSubjects
        from lsp_server.engine.languages.python.subjects import Subjects

        if path not in self._finders:
            if len(self._finders) >= _MAX_PARSED:
                del self._finders[next(iter(self._finders))]
            self._finders[path] = (Subjects if kind_of(path) == "python" else PageSubjects)(
                self._files[path].text
            )
        return self._finders[path]
