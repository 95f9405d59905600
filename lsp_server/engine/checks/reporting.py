"""Gives the results of checks their places and subjects."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lsp_server.contracts.spans import Span
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.facts import Finding
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.patterns import Pattern, pattern_findings
from lsp_server.engine.resolve.program import Program

Review = Callable[[Finding, list[Observation]], Finding]


@dataclass(frozen=True)
class Reporting:
    program: Program
    texts: Texts
    review: Review | None = None
    """In audit mode, it checks the conditions on the paths of a finding about None."""

    def of_patterns(self, patterns: list[Pattern]) -> list[Finding]:
        return pattern_findings(self.program, self.texts, patterns)

    def of_observation(self, claim_type: str, observation: Observation, span: Span) -> Finding:
        template = self.program.library.kinds[claim_type].template
        subject = self.texts.subject(span)
        return Finding(
            claim_type,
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

    def by_place(self, observations: Iterable[Observation]) -> dict[Span, list[Observation]]:
        """For each place, the best grounded first. A `finally` body has several instructions at one."""
        groups: dict[Span, list[Observation]] = {}
        for observation in sorted(observations, key=lambda observation: -observation.basis.rank):
            groups.setdefault(self.span(observation.path[-1]), []).append(observation)
        return groups

    def span(self, note: Note) -> Span:
        return self.program.span(note.unit, note.instruction)
