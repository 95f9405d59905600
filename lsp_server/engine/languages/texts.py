"""The text behind a span."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol, cast

import msgspec
from msgspec import Struct

from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Subject
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.snapshot import SourceFile, kind_of

if TYPE_CHECKING:
    from lsp_server.engine.languages.python.subjects import Subjects

_ENTRY = "\0subjects"
_MAX_PARSED = 64
"""Syntax trees are large, so only the latest are kept; the subjects read from them all are."""


class SubjectFinder(Protocol):
    def at(self, span: Span) -> Subject: ...


class _Parsed(Struct, array_like=True):
    """What has been read from one version of a file, so that it need not be parsed again."""

    digest: str
    subjects: dict[Span, Subject] = {}
    statements: dict[bytes, list[Span]] = {}
    """By a digest of the question."""


class Texts:
    def __init__(self) -> None:
        self._files: Mapping[str, SourceFile] = {}
        self._finders: dict[str, tuple[str, SubjectFinder]] = {}
        self._parsed: dict[str, _Parsed] = {}
        self._has_news = False

    def use(self, files: Mapping[str, SourceFile]) -> None:
        self._files = files

    def restore(self, cache: DiskCache, reporter: Reporter) -> None:
        if content := cache.get(_ENTRY, "", reporter):
            self._parsed = msgspec.msgpack.decode(content, type=dict[str, _Parsed])

    def store(self, cache: DiskCache, reporter: Reporter) -> None:
        if self._has_news:
            with suppress(UnicodeError):
                cache.write([(_ENTRY, "", self.encoded())], reporter)
            self._has_news = False

    def encoded(self) -> bytes:
        return msgspec.msgpack.encode({path: self._of(path) for path in self._parsed if path in self._files})

    def adopt(self, encoded: bytes) -> None:
        """What another process has read from the same files."""
        for path, theirs in msgspec.msgpack.decode(encoded, type=dict[str, _Parsed]).items():
            self._of(path).subjects.update(theirs.subjects)
            self._of(path).statements.update(theirs.statements)
            self._has_news = True

    def digest(self, path: str) -> tuple[str, str]:
        return path, self._files[path].digest

    def whole(self, path: str) -> str:
        return "\n".join(self._files[path].lines)

    def at(self, span: Span) -> str:
        lines = self._files[span.file_path].lines[span.start_line - 1 : span.end_line] or [""]
        lines[-1] = lines[-1][: span.end_col]
        lines[0] = lines[0][span.start_col :]
        return "\n".join(lines)

    def subject(self, span: Span) -> Subject:
        if span.file_path not in self._files:
            return Subject(span, "", "", 0)
        known = self._of(span.file_path).subjects
        if span not in known:
            known[span] = self._finder(span.file_path).at(span)
        return known[span]

    def statements(self, path: str, marked: Iterable[Span], excluded: Iterable[Span]) -> list[Span]:
        """See `python.subjects.Subjects.statements`."""
        if kind_of(path) != "python":
            return []
        marked, excluded = sorted(marked), sorted(excluded)
        places = [[span[1:] for span in spans] for spans in (marked, excluded)]
        known, key = self._of(path).statements, hashlib.sha256(msgspec.msgpack.encode(places)).digest()
        if key not in known:
            known[key] = cast("Subjects", self._finder(path)).statements(marked, excluded)
        return known[key]

    def _of(self, path: str) -> _Parsed:
        parsed, digest = self._parsed.get(path), self._files[path].digest
        if parsed is None or parsed.digest != digest:
            parsed = self._parsed[path] = _Parsed(digest)
        return parsed

    def _finder(self, path: str) -> SubjectFinder:
        from lsp_server.engine.languages.jinja.subjects import Subjects as PageSubjects
        from lsp_server.engine.languages.python.subjects import Subjects

        file, self._has_news = self._files[path], True
        if path not in self._finders or self._finders[path][0] != file.digest:
            if path not in self._finders and len(self._finders) >= _MAX_PARSED:
                del self._finders[next(iter(self._finders))]
            finder = (Subjects if kind_of(path) == "python" else PageSubjects)(file.text)
            self._finders[path] = file.digest, finder
        return self._finders[path][1]
