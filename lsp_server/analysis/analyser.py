"""Keeps the program in step with a snapshot, runs each analysis on it, and gathers the report."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lsp_server.analysis import ir
from lsp_server.analysis.cache import Cache
from lsp_server.analysis.catalogue import library_for, wanted_types
from lsp_server.analysis.facts import Finding, Gap, GapKind, Options, Report
from lsp_server.analysis.findings import Writer
from lsp_server.analysis.flow.results import Hit
from lsp_server.analysis.frontend import lower_files
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.symbols import Unit
from lsp_server.analysis.reach.findings import Reach
from lsp_server.analysis.search import shapes
from lsp_server.analysis.search.descriptions import described_routes
from lsp_server.analysis.search.spread import Outcome, Spread
from lsp_server.analysis.texts import Texts
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Basis, Mode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.workspace.snapshot import Snapshot, kind_of

if TYPE_CHECKING:
    from lsp_server.analysis.audit.auditor import Auditor
    from lsp_server.analysis.proofs.examiner import Examiner

_NOT_PRODUCTION = re.compile(
    r"(^|/)(tests?|testing|migrations|alembic)/|(^|/)(test_[^/]*|tests|[^/]*_tests?|conftest)\.py$"
)


class Analyser:
    def __init__(self, options: Options, cache: Cache, texts: Texts) -> None:
        self.program = Program(library_for(options), options)
        self._wanted = wanted_types(options)
        self._cache = cache
        self._texts = texts
        self._digests: dict[str, str] = {}
        self._loaded: Snapshot | None = None
        self._examiner: Examiner | None = None
        self._spread = Spread(self.program)
        self._writer = Writer(self.program, texts)

    def analyse(self, snapshot: Snapshot, reporter: Reporter) -> Report:
        program = self.program
        program.reporter, program.solved = reporter, 0
        try:
            self.load(snapshot, reporter)
            descriptions = {
                path: file for path, file in snapshot.files.items() if path not in program.modules
            }
            outcome = self._spread.run(described_routes(program, descriptions))
            reach = Reach(program, self._texts)
            findings = [finding for finding in self._findings(outcome, reach) if self._is_reported(finding)]
        finally:
            program.reporter = SILENT
        program.memo.sweep()
        findings.sort(key=lambda finding: (finding.span, finding.type))
        return self._report(snapshot, outcome, findings, reach.gaps)

    def examiner(self, snapshot: Snapshot) -> "Examiner":
        from lsp_server.analysis.proofs.examiner import Examiner

        self.load(snapshot, SILENT)
        if self._examiner is None or self._examiner.snapshot is not snapshot:
            self._examiner = Examiner(self.program, snapshot, self._texts)
        return self._examiner

    def load(self, snapshot: Snapshot, reporter: Reporter) -> None:
        """Brings the program up to date, without analysing it."""
        if snapshot is self._loaded:
            return
        files = {
            path: file
            for path, file in snapshot.files.items()
            if self._digests.get(path) != file.digest and kind_of(path) in ("python", "template")
        }
        changes: dict[str, ir.Module | None] = {
            path: None for path in self._digests if path not in snapshot.files
        }
        changes |= lower_files(files, self._cache, reporter, is_first=not self._digests)
        self.program.update(changes)
        self._digests = {path: snapshot.files[path].digest for path in self.program.modules}
        self._loaded = snapshot

    def _findings(self, outcome: Outcome, reach: Reach) -> Iterator[Finding]:
        program, writer = self.program, self._writer
        wanted = sum(program.library.kinds[name].bit for name in self._wanted)
        paths = [path for path in outcome.paths.found if path.hit.bit & wanted]
        if auditor := self._auditor():
            paths = [path for path in auditor.sift(outcome.solutions, paths) if path.hit.bit & wanted]
        for finding, best in writer.of_paths(paths):
            yield auditor.review(finding, best) if auditor else finding
        hits = [hit for solution in outcome.solutions.values() for hit in solution.outputs.patterns]
        python = [path for path in program.modules if kind_of(path) == "python"]
        for name, shape in (("hardcoded_secret", shapes.secrets), ("debug_enabled", shapes.debug_settings)):
            hits += [hit for path in python for hit in shape(program, path)] if name in self._wanted else []
        yield from (writer.of_pattern(hit) for hit in self._distinct(hits, wanted))
        if program.options.mode is not Mode.QUICK or program.options.only:
            yield from self._findings_of_reach(reach, auditor, python)
        if program.options.mode is Mode.QUICK:
            hits = [hit for path in python for hit in shapes.built_strings(program, path)]
            yield from (writer.of_pattern(hit, Basis.HEURISTIC) for hit in self._distinct(hits, wanted))

    def _findings_of_reach(
        self, reach: Reach, auditor: "Auditor | None", python: list[str]
    ) -> Iterator[Finding]:
        if "null_deref" in self._wanted:
            for finding, remarks in reach.null_dereferences(python):
                yield auditor.review_null(finding, remarks) if auditor else finding
        if "dead_code" in self._wanted:
            is_asked_for = bool(self.program.options.only)
            yield from reach.dead_code(p for p in python if is_asked_for or not _NOT_PRODUCTION.search(p))
        if "constant_propagation" in self._wanted:
            yield from reach.constants(python)

    def _auditor(self) -> "Auditor | None":
        if self.program.options.mode is not Mode.AUDIT:
            return None
        if find_spec("z3") is None:
            fix = "Install Claimant with its `audit` extra, which adds z3-solver, or use --mode deep."
            raise ClaimantError("Audit mode needs Z3.", fix, code=ErrorCode.UNAVAILABLE, field="mode")
        from lsp_server.analysis.audit.auditor import Auditor

        return Auditor(self.program, self._texts)

    def _distinct(self, hits: list[Hit], wanted: int) -> list[Hit]:
        """One for each type and place: the one that assumes least."""
        hits = sorted(
            (hit for hit in hits if hit.bit & wanted), key=lambda hit: (hit.doubt, hit.message, hit.name)
        )
        return list(
            {(hit.bit, self.program.span(hit.unit, hit.index)): hit for hit in reversed(hits)}.values()
        )

    def _is_reported(self, finding: Finding) -> bool:
        asked_for = bool(self.program.options.only)
        return bool(finding.paths) or asked_for or not _NOT_PRODUCTION.search(finding.span.file_path)

    def _report(
        self, snapshot: Snapshot, outcome: Outcome, findings: list[Finding], gaps: set[Gap]
    ) -> Report:
        program = self.program
        gaps |= {Gap("unreadable", path, 0, reason) for path, reason in snapshot.passed_over.items()}
        for path, module in program.modules.items():
            gaps.update(Gap("syntax", path, line, reason) for line, reason in module.errors)
        calls: dict[tuple[Unit, int], bool] = {}
        for (unit, _), solution in outcome.solutions.items():
            for index, is_resolved in solution.outputs.calls.items():
                calls[unit, index] = is_resolved or calls.get((unit, index), False)
            if solution.failure:
                kind, reason = solution.failure
                gaps.add(self._gap(kind, unit, reason))
        gaps.update(
            self._gap("budget", unit, "a path into it passes the depth limit")
            for unit in outcome.paths.too_deep
        )
        if outcome.is_out_of_time:
            gaps.add(Gap("deadline", "", 0, "the time limit came before all data was followed"))
        elif not outcome.is_settled:
            gaps.add(
                Gap(
                    "budget", "", 0, "data that passes through many shared variables in turn was not followed"
                )
            )
        functions = sum(len(module.functions) for module in program.modules.values())
        resolved = sum(calls.values())
        whole = (
            max(0.0, 1 - len(gaps) / (functions + len(snapshot.passed_over)))
            if functions
            else float(not gaps)
        )
        if outcome.is_out_of_time:
            whole *= min(1.0, len({unit for unit, _ in outcome.solutions}) / max(functions, 1))
        coverage = round(whole * (resolved / len(calls) if calls else 1.0), 4)
        ordered = tuple(sorted(gaps, key=lambda gap: (gap.file_path, gap.line, gap.reason)))
        files = len(program.modules)
        return Report(
            tuple(findings),
            ordered,
            coverage,
            files,
            functions,
            len(calls),
            len(calls) - resolved,
            program.solved,
        )

    def _gap(self, kind: GapKind, unit: Unit, reason: str) -> Gap:
        line = self.program.span(unit, 0).start_line if self.program.peek(unit) else 0
        return Gap(kind, unit.path, line, f"{unit.name or 'the module'}: {reason}")
