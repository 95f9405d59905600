"""Runs these analyses file by file, and gives their observations places and subjects."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.checks.constants import constant_facts
from lsp_server.engine.checks.dead_code import DeadCode, dead_code
from lsp_server.engine.checks.nulls import null_dereferences
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.facts import Finding, Gap
from lsp_server.engine.ir.memo import Answers, remembered
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve.program import OutOfTime, Program, functions_of
from lsp_server.engine.resolve.symbols import Unit

_MOST_PATHS = 4
_Analysis = Callable[[Program, Unit], Any]


class FunctionChecks:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program, self._texts = program, texts
        self._in_file: dict[_Analysis, Answers[tuple[tuple[Unit, Any], ...]]] = {
            analysis: Answers(program, _in_file, analysis)
            for analysis in (null_dereferences, constant_facts, dead_code)
        }
        self.gaps: set[Gap] = set()

    def null_dereferences(self, paths: Iterable[str]) -> Iterator[tuple[Finding, list[Observation]]]:
        for observations in self._observations(paths, null_dereferences):
            steps = (
                tuple(PathStep(self._span(note), note.text) for note in observation.path)
                for observation in observations
            )
            finding = self._finding("null_deref", observations[0], self._span(observations[0].path[-1]))
            # That a look-up can fail is often known, and accepted.
            severity = finding.severity if finding.basis is Basis.PROVEN else Severity.LOW
            yield (
                replace(finding, paths=tuple(dict.fromkeys(steps))[:_MOST_PATHS], severity=severity),
                observations,
            )

    def constants(self, paths: Iterable[str]) -> Iterator[Finding]:
        for observation, *_ in self._observations(paths, constant_facts):
            yield self._finding("constant_propagation", observation, self._span(observation.path[-1]))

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

    def _observations(self, paths: Iterable[str], analysis: _Analysis) -> Iterable[list[Observation]]:
        """For each place, the best grounded first."""
        observations: list[Observation] = [
            observation for _, found in self._results(paths, analysis) for observation in found
        ]
        groups: dict[Span, list[Observation]] = {}
        for observation in sorted(observations, key=lambda observation: -observation.basis.rank):
            groups.setdefault(self._span(observation.path[-1]), []).append(observation)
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
                "dead_code", Observation(Basis.PROVEN, f"This code never runs: {reason}", (), (reason,)), span
            )

    def _finding(self, kind: str, observation: Observation, span: Span) -> Finding:
        template = self._program.library.kinds[kind].template
        subject = self._texts.subject(span)
        return Finding(
            kind,
            template.cwe,
            template.severity,
            observation.basis,
            span,
            subject.symbol,
            subject.sink_text,
            subject.ordinal,
            observation.message,
            assumptions=(*observation.assumptions, *template.assumes),
            broken_if=tuple(template.broken_if),
            unknowns=observation.unknowns,
        )

    def _span(self, note: Note) -> Span:
        return self._program.span(note.unit, note.instruction)


@remembered(persistent=True)
def _in_file(program: Program, path: str, analysis: _Analysis) -> tuple[tuple[Unit, Any], ...]:
    program.checkpoint()
    units = (Unit(path, name) for name in functions_of(program, path))
    return tuple((unit, result) for unit in units if (result := analysis(program, unit)))
