"""Analysing snapshots. The solver is loaded only when a cached report will not do."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from lsp_server import VERSION
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Examination, Finding, Options, Report, Subject
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.stack import with_deep_stack
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.resources import policy_digest, source_digest
from lsp_server.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from lsp_server.engine.analyser import Analyser
    from lsp_server.engine.resolve.program import Program

_Result = TypeVar("_Result")


class Engine:
    """Each analysis starts from the one before. Not for use by two threads at once."""

    def __init__(self, options: Options, cache_dir: Path | None = None) -> None:
        self.options = options
        self._cache = DiskCache(cache_dir, "analysis", engine_version())
        self._texts = Texts()
        self._snapshot = Snapshot({})
        self._findings: tuple[Finding, ...] = ()
        self._by_file: dict[tuple[str, str], list[Finding]] | None = None
        self._examinations: dict[tuple[str, Span], Examination] = {}
        """Of the snapshot last analysed. Any change to any file can undo a proof."""
        self._analyser: Analyser | None = None

    def analyse(self, snapshot: Snapshot, reporter: Reporter = SILENT, *, recall: bool = False) -> Report:
        """`recall` suits a single run: an earlier process's report on the same files is as good."""
        self._snapshot, self._findings, self._by_file = snapshot, (), None
        self._examinations.clear()
        self._texts.use(snapshot.files)
        report = self._report(snapshot, reporter, recall)
        self._findings = report.findings
        return report

    def _report(self, snapshot: Snapshot, reporter: Reporter, recall: bool) -> Report:
        name = "\0report " + hashlib.sha256(repr(self.options).encode("utf-8", "replace")).hexdigest()
        digest = hashlib.sha256(
            ascii((snapshot.id, sorted(snapshot.passed_over.items()))).encode()
        ).hexdigest()
        is_first = self._analyser is None
        if recall and is_first and (known := self._cache.get(name, digest, reporter)):
            return msgspec.msgpack.decode(known, type=Report)
        report = with_deep_stack(
            lambda: self._started().analyse(snapshot, reporter, is_single_run=recall and is_first)
        )
        if is_first and not any(gap.kind == "deadline" for gap in report.gaps):
            try:
                self._cache.write([(name, digest, msgspec.msgpack.encode(report))], reporter)
            except UnicodeError:
                reporter.say("A file name that is not valid text keeps this report out of the cache.")
        return report

    def examine(self, claim_type: str, span: Span) -> Examination:
        """What can be proved about a place, in the snapshot last analysed, where someone claims a fault."""
        if (claim_type, span) not in self._examinations:
            self._examinations[claim_type, span] = self._examine(claim_type, span)
        return self._examinations[claim_type, span]

    def _examine(self, claim_type: str, span: Span) -> Examination:
        if self._by_file is None:
            self._by_file = defaultdict(list)
            for one in self._findings:
                for path in {
                    one.span.file_path,
                    *(step.span.file_path for steps in one.paths for step in steps),
                }:
                    self._by_file[one.type, path].append(one)
        snapshot, findings = self._snapshot, self._by_file.get((claim_type, span.file_path), [])
        return with_deep_stack(lambda: self._started().examine(snapshot, claim_type, span, findings))

    def with_program(self, snapshot: Snapshot, work: "Callable[[Program], _Result]") -> _Result:
        """Lends the program of a snapshot, in which names, calls and classes can be resolved."""

        def run() -> _Result:
            self._started().load(snapshot, SILENT)
            return work(self._started().program)

        return with_deep_stack(run)

    def subject_at(self, span: Span) -> Subject:
        return self._texts.subject(span)

    def _started(self) -> "Analyser":
        from lsp_server.engine.analyser import Analyser

        self._analyser = self._analyser or Analyser(self.options, self._cache, self._texts)
        return self._analyser


def engine_version() -> str:
    """Changes with the engine's code and models, so that no cache of older results is read."""
    return f"{VERSION} {sys.version_info[:2]} {source_digest('lsp_server.engine')} {policy_digest()}"
