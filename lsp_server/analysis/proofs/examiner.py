"""Answers what can be proved about the place of another claimant's finding."""

from collections.abc import Iterator, Sequence

from lsp_server.analysis import ir
from lsp_server.analysis.facts import Examination, Finding, Span, Subject
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.symbols import Unit
from lsp_server.analysis.proofs.domain import (
    Unsafe,
)
from lsp_server.analysis.proofs.place import CALLS, Place, overlap, within
from lsp_server.analysis.proofs.prover import Prover
from lsp_server.analysis.proofs.tampering import Tampering
from lsp_server.analysis.texts import Texts
from lsp_server.workspace.snapshot import Snapshot, kind_of

_ASSUMPTIONS = (
    "no code outside the workspace replaces the functions or the constants that the value is made from",
    "the literals themselves are harmless",
)


class Examiner:
    def __init__(self, program: Program, snapshot: Snapshot, texts: Texts) -> None:
        self.snapshot = snapshot
        self._program = program
        self._texts = texts
        self._tampering = Tampering(program, snapshot)

    def examine(self, claim_type: str, span: Span, findings: Sequence[Finding]) -> Examination:
        ours = [one for one in findings if one.type == claim_type and overlap(one.span, span)]
        kind, module = self._program.library.kinds.get(claim_type), self._program.modules.get(span.file_path)
        if kind is None or not kind.template.sink or module is None or kind_of(span.file_path) != "python":
            return Examination(
                self._subjects([one.span for one in ours]), obstacle="only a fact about input can refute"
            )
        prover = Prover(self._program, self.snapshot, self._tampering, kind)
        spans: list[Span] = []
        obstacles: list[str] = []
        reached: list[bool] = []
        for unit, body, near in self._code_at(span, module):
            found = Place(self._program, unit, body, kind, span, near)
            spans += [self._program.span(unit, index) for index in found.sinks]
            if found.sinks or found.built:
                run = prover.run(unit)
                obstacles += [run.reason] if isinstance(run, Unsafe) else found.obstacles(run)
                reached += [
                    isinstance(run, Unsafe) or index in run.seen for index in (*found.sinks, *found.built)
                ]
            elif any(
                body.instructions[index].op in CALLS and within(self._program.span(unit, index), span)
                for index in near
            ):
                obstacles.append("the place holds a call that is not understood")
        if not ours:
            lines = range(span.start_line, span.end_line + 1)
            ours = [
                one
                for one in findings
                if one.type == claim_type
                and any(
                    step.span.file_path == span.file_path and step.span.start_line in lines
                    for path in one.paths
                    for step in path
                )
            ]
        sinks = self._subjects([*spans, *[one.span for one in ours]])
        if any(one.refutation is None for one in ours):
            obstacles.append("input reaches it")
        if obstacles or not reached:
            return Examination(
                sinks, obstacle=obstacles[0] if obstacles else "no sink of this type is known there"
            )
        proof = "on every path the value is built from literals, numbers, and allow-listed or sanitized parts"
        return Examination(sinks, proof if any(reached) else "no path leads to this code", _ASSUMPTIONS)

    def _code_at(self, span: Span, module: ir.Module) -> Iterator[tuple[Unit, ir.Function, list[int]]]:
        for key, places in module.places.items():
            unit = Unit(span.file_path, key)
            lines = zip(places[::4], places[2::4], strict=True)
            near = [
                n
                for n, (first, last) in enumerate(lines)
                if first <= span.end_line and span.start_line <= last
            ]
            if near := [index for index in near if overlap(self._program.span(unit, index), span)]:
                yield unit, module.functions[key], near

    def _subjects(self, spans: list[Span]) -> tuple[Subject, ...]:
        return tuple(self._texts.subject(span) for span in sorted(set(spans)))
