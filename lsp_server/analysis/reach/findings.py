"""Runs these analyses file by file, and gives their remarks places and subjects."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from lsp_server.analysis.facts import Finding, Gap, Span, Step
from lsp_server.analysis.memo import Answers, remembered
from lsp_server.analysis.program.program import OutOfTime, Program, functions_of
from lsp_server.analysis.program.symbols import Unit
from lsp_server.analysis.reach.constants import constant_facts
from lsp_server.analysis.reach.dead_code import DeadCode, dead_code
from lsp_server.analysis.reach.nulls import null_dereferences
from lsp_server.analysis.reach.remarks import Note, Remark
from lsp_server.analysis.texts import Texts
from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.grades import Basis, Severity

_MOST_PATHS = 4
_Analysis = Callable[[Program, Unit], Any]


class Reach:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program, self._texts = program, texts
        self._in_file: dict[_Analysis, Answers[tuple[tuple[Unit, Any], ...]]] = {
            analysis: Answers(program, _in_file, analysis)
            for analysis in (null_dereferences, constant_facts, dead_code)
        }
        self.gaps: set[Gap] = set()

    def null_dereferences(self, paths: Iterable[str]) -> Iterator[tuple[Finding, list[Remark]]]:
        for remarks in self._remarks(paths, null_dereferences):
            steps = (tuple(Step(self._span(note), note.text) for note in remark.path) for remark in remarks)
            finding = self._finding("null_deref", remarks[0], self._span(remarks[0].path[-1]))
            # That a look-up can fail is often known, and accepted.
            severity = finding.severity if finding.basis is Basis.PROVEN else Severity.LOW
            yield (
                replace(finding, paths=tuple(dict.fromkeys(steps))[:_MOST_PATHS], severity=severity),
                remarks,
            )

    def constants(self, paths: Iterable[str]) -> Iterator[Finding]:
        for remark, *_ in self._remarks(paths, constant_facts):
            yield self._finding("constant_propagation", remark, self._span(remark.path[-1]))

    def dead_code(self, paths: Iterable[str]) -> Iterator[Finding]:
        for unit, dead in self._results(paths, dead_code):
            yield from self._dead_statements(unit, dead)

    def _results(self, paths: Iterable[str], analysis: _Analysis) -> Iterator[tuple[Unit, Any]]:
        program, in_file = self._program, self._in_file[analysis]
        for path in paths:
            try:
                yield from in_file(path)
            except OutOfTime:
                reason = "the time limit came before every function's paths were seen"
                self.gaps.add(Gap("deadline", "", 0, reason))
                return
            except Cancelled:
                raise
            except Exception as error:
                if program.strict:
                    raise
                self.gaps.add(Gap("internal", path, 0, f"its paths could not be followed: {error!r}"))

    def _remarks(self, paths: Iterable[str], analysis: _Analysis) -> Iterable[list[Remark]]:
        """For each place, the best grounded first."""
        remarks: list[Remark] = [remark for _, found in self._results(paths, analysis) for remark in found]
        groups: dict[Span, list[Remark]] = {}
        for remark in sorted(remarks, key=lambda remark: -remark.basis.rank):
            groups.setdefault(self._span(remark.path[-1]), []).append(remark)
        return groups.values()

    def _dead_statements(self, unit: Unit, dead: DeadCode) -> Iterator[Finding]:
        span_of = self._program.span
        causes = {
            span_of(unit, index): region.cause for region in dead.regions for index in region.instructions
        }
        for span in self._texts.statements(unit.path, causes, [span_of(unit, index) for index in dead.live]):
            cause = causes[min(inner for inner in causes if inner[1:3] >= span[1:3])]
            reason = "every path before it returns, raises or jumps elsewhere"
            if cause:
                reason = f"on line {self._span(cause).start_line}, {cause.text}"
            yield self._finding(
                "dead_code", Remark(Basis.PROVEN, f"This code never runs: {reason}", (), (reason,)), span
            )

    def _finding(self, kind: str, remark: Remark, span: Span) -> Finding:
        template = self._program.library.kinds[kind].template
        subject = self._texts.subject(span)
        return Finding(
            kind,
            template.cwe,
            template.severity,
            remark.basis,
            span,
            subject.symbol,
            subject.sink_text,
            subject.ordinal,
            remark.message,
            assumptions=(*remark.assumptions, *template.assumes),
            broken_if=tuple(template.broken_if),
            unknowns=remark.unknowns,
        )

    def _span(self, note: Note) -> Span:
        return self._program.span(note.unit, note.instruction)


@remembered()
def _in_file(program: Program, path: str, analysis: _Analysis) -> tuple[tuple[Unit, Any], ...]:
    program.checkpoint()
    units = (Unit(path, name) for name in functions_of(program, path))
    return tuple((unit, result) for unit in units if (result := analysis(program, unit)))
