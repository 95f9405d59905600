"""Runs each analysis on the program of a snapshot, and gathers the report."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine import second_process
from lsp_server.engine.access.surface import AttackSurface
from lsp_server.engine.checks.registry import CHECKS
from lsp_server.engine.checks.running import Checks
from lsp_server.engine.facts import Access, Examination, Finding, Gap, GapKind, Options, Report, SinkInfo
from lsp_server.engine.harm.grading import Grader
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.loader import Loader
from lsp_server.engine.models.catalogue import library_for, wanted_types
from lsp_server.engine.patterns import best_patterns, finding_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.table import RouteTable
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.findings import FindingBuilder
from lsp_server.engine.taint.search.paths import find_paths
from lsp_server.engine.taint.search.reachability import Reach, Search
from lsp_server.engine.unescaped import UnescapedOutputs
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import Snapshot, SourceFile

if TYPE_CHECKING:
    from lsp_server.engine.refute.audit.auditor import Auditor
    from lsp_server.engine.tracing.tracer import Tracer


class Analyser:
    def __init__(self, options: Options, cache: DiskCache, texts: Texts, *, restores: bool) -> None:
        self.program = Program(library_for(options), options)
        self._wanted = wanted_types(options)
        self._loader = Loader(self.program, cache, restores=restores)
        self._texts = texts
        self._indexed: Snapshot | None = None
        self._surveyed: Snapshot | None = None
        self._registered: Snapshot | None = None
        self._tracer: Tracer | None = None
        self._is_analysed = False
        self.routes = RouteTable(self.program)
        self._search = Search(self.program, texts)
        self._checks = Checks(self.program, texts)
        self._surface = AttackSurface(self.program, texts, self.routes.names)
        self._builder = FindingBuilder(self.program, texts)
        self._unescaped = UnescapedOutputs(self.program, texts)
        self._grader = Grader(self.program, self.routes.names)

    def analyse(self, snapshot: Snapshot, reporter: Reporter, *, is_single_run: bool = False) -> Report:
        program, auditor = self.program, self._auditor()
        program.reporter, program.solved = reporter, 0
        self._loader.is_analysed = False
        try:
            encoded = self.load(snapshot, reporter)
            descriptions = self._descriptions(snapshot)
            shares_work = is_single_run and not auditor and second_process.is_worthwhile(program, snapshot)
            with (
                second_process.running_checks(program, self._texts, snapshot, encoded)
                if shares_work
                else nullcontext()
            ) as take_over:
                self.routes.update(descriptions)
                self._registered = snapshot
                reach = self._search.run()
                if take_over and not reach.is_out_of_time:
                    take_over()
            checked = self._checks.run(auditor.review_null if auditor else None)
            self._grader.start_run()
            self._surface.update(descriptions)
            self._surveyed = snapshot
            # Secrets, dead code and the like are the same whoever calls.
            own = [one for one in checked.findings if one.type in CHECKS]
            others = [
                *self._findings(reach, auditor),
                *(one for one in checked.findings if one.type not in CHECKS),
            ]
            own += self._unescaped_outputs(snapshot, reach, others)
            findings = self._grader.by_place(
                [*self._surface.with_routes(others), *own, *self._surface.findings()]
            )
        finally:
            program.reporter = SILENT
        self._is_analysed = True
        findings.sort(key=lambda finding: (finding.span, finding.type))
        report = self._report(snapshot, reach, findings, checked.gaps | self._surface.gaps)
        self._loader.is_analysed = not any(gap.kind == "deadline" for gap in report.gaps)
        return report

    def examine(
        self, snapshot: Snapshot, claim_type: str, span: Span, findings: list[Finding]
    ) -> Examination:
        from lsp_server.engine.refute.proofs.examiner import examine

        self._index_texts(snapshot)
        return examine(self.program, self._texts, claim_type, span, findings)

    def sinks(self, snapshot: Snapshot, paths: Iterable[str], reporter: Reporter) -> list[SinkInfo]:
        from lsp_server.engine.survey import sinks_in

        self._index_texts(snapshot)
        self._register_routes(snapshot)
        known = (path for path in paths if path in self.program.modules)
        return [
            one for path in known for one in sinks_in(self.program, self._texts, path, self._wanted, reporter)
        ]

    def tracer(self, snapshot: Snapshot) -> "Tracer":
        from lsp_server.engine.tracing.tracer import Tracer

        self._register_routes(snapshot)
        self._tracer = self._tracer or Tracer(self.program, self._texts, self.routes.names)
        return self._tracer

    def _index_texts(self, snapshot: Snapshot) -> None:
        self.load(snapshot, SILENT)
        if self._indexed is not snapshot:
            self.program.text_index.use(snapshot)
            self._indexed = snapshot

    def _register_routes(self, snapshot: Snapshot) -> None:
        """A report that was recalled from the cache has left the program without them."""
        self.load(snapshot, SILENT)
        if self._registered is not snapshot:
            self.routes.update(self._descriptions(snapshot))
            self._registered = snapshot

    def access_to(self, snapshot: Snapshot, span: Span) -> Access:
        self.load(snapshot, SILENT)
        if self._surveyed is not snapshot:
            self.routes.names.is_current = False
            self._surface.update(self._descriptions(snapshot))
            self._surveyed = snapshot
        return self._surface.access_to(span)

    def load(self, snapshot: Snapshot, reporter: Reporter) -> dict[str, bytes]:
        """Brings the program up to date, without analysing it. Gives the IR that is at hand encoded."""
        if snapshot is self._loader.loaded:
            return {}
        self._surveyed = self._registered = self._tracer = None
        if self._is_analysed:
            # Not sooner, since the proofs that are asked for after an analysis may still hold.
            self.program.memo.sweep()
            self._is_analysed = False
        return self._loader.load(snapshot, reporter)

    def store(self, reporter: Reporter) -> None:
        self._loader.store(reporter)

    def _descriptions(self, snapshot: Snapshot) -> dict[str, SourceFile]:
        return {path: snapshot.files[path] for path in snapshot.files.keys() - self.program.modules.keys()}

    def _findings(self, reach: Reach, auditor: "Auditor | None") -> Iterator[Finding]:
        program, builder = self.program, self._builder
        wanted = sum(program.library.kinds[name].bit for name in self._wanted)
        paths = [path for path in find_paths(reach) if path.hit.bit & wanted]
        if auditor:
            paths = [path for path in auditor.sift(self._search, reach, paths) if path.hit.bit & wanted]
        if (deepest := program.options.max_depth) is not None:
            for path in paths:
                if path.calls > deepest:
                    reach.gaps.setdefault(path.hit.unit, ("budget", "a path into it passes the depth limit"))
            paths = [path for path in paths if path.calls <= deepest]
        for finding, best in builder.of_paths(paths, reach.renderers):
            yield auditor.review(finding, best) if auditor else finding
        patterns = (
            one
            for one in reach.patterns
            if one.bit & wanted and (program.options.only or is_production(one.unit.path))
        )
        for pattern in best_patterns(program, patterns):
            yield self._grader.by_use(pattern, finding_of(program, self._texts, pattern))

    def _unescaped_outputs(
        self, snapshot: Snapshot, reach: Reach, others: list[Finding]
    ) -> Iterable[Finding]:
        if "xss" not in self._wanted or self.program.options.mode is Mode.QUICK or reach.is_out_of_time:
            return ()
        return self._unescaped.findings(
            others, reach.renderers, lambda span: self.examine(snapshot, "xss", span, []).proof is not None
        )

    def _auditor(self) -> "Auditor | None":
        if self.program.options.mode is not Mode.AUDIT:
            return None
        if find_spec("z3") is None:
            fix = "Install Claimant with its `audit` extra, which adds z3-solver, or use the mode `deep`."
            raise ClaimantError("Audit mode needs Z3.", fix, code=ErrorCode.UNAVAILABLE, field="mode")
        from lsp_server.engine.refute.audit.auditor import Auditor

        return Auditor(self.program, self._texts)

    def _report(self, snapshot: Snapshot, reach: Reach, findings: list[Finding], gaps: set[Gap]) -> Report:
        program = self.program
        gaps |= {Gap("unreadable", path, 0, reason) for path, reason in snapshot.passed_over.items()}
        for path, errors in program.errors.items():
            for line, reason in errors:
                gaps.add(Gap("syntax", path, line, reason))
        gaps.update(self._gap(kind, unit, reason) for unit, (kind, reason) in reach.gaps.items())
        if reach.is_out_of_time:
            gaps.add(Gap("deadline", "", 0, "the time limit came before all data was followed"))
        functions = sum(program.function_counts.values())
        total, resolved = reach.call_counts()
        whole = (
            max(0.0, 1 - len(gaps) / (functions + len(snapshot.passed_over)))
            if functions
            else float(not gaps)
        )
        if reach.is_out_of_time:
            whole *= min(1.0, len({unit for unit, _ in reach.outlines}) / max(functions, 1))
        coverage = round(whole * (resolved / total if total else 1.0), 4)
        ordered = tuple(sorted(gaps, key=lambda gap: (gap.file_path, gap.line, gap.reason)))
        files = len(program.modules)
        return Report(
            tuple(findings),
            ordered,
            coverage,
            files,
            functions,
            total,
            total - resolved,
            program.solved,
            self._surface.routes(),
        )

    def _gap(self, kind: GapKind, unit: Unit, reason: str) -> Gap:
        line = self.program.span(unit, 0).start_line if self.program.peek(unit) else 0
        return Gap(kind, unit.path, line, f"{unit.name or 'the module'}: {reason}")
