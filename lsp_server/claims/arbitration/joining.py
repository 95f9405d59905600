"""Which expression another claimant's finding is about. Where that is in doubt, it stands by itself."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.secrecy import is_only_about
from lsp_server.claims.arbitration.statements import outline_of
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.claims.claimants.outside import Sources
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Subject
from lsp_server.redaction.claimed import is_about_a_secret
from lsp_server.workspace.snapshot import kind_of

_CALL = re.compile(r"[\w.]+\(.*\)", re.DOTALL)


class Joiner:
    def __init__(self, entrants: Sequence[Entrant], sources: Sources) -> None:
        self._sources = sources
        self._ours = {e.key: e.candidate for e in entrants if e.candidate.origin is Origin.ENGINE}
        self._by_line: dict[tuple[str, str, int], list[Entrant]] = defaultdict(list)
        for entrant in entrants:
            candidate, span = entrant.candidate, entrant.candidate.subject.span
            # Only our own spans are known to be one expression; another's may cover a whole function.
            last = span.end_line if candidate.origin is Origin.ENGINE else span.start_line
            for line in range(span.start_line, last + 1):
                self._by_line[candidate.claim.type, span.file_path, line].append(entrant)

    def sinks_meant(self, candidate: Candidate, sinks: Sequence[Subject]) -> tuple[Subject, ...]:
        """Of the sinks that its span meets or that its value reaches, those that the claim is about."""
        span = candidate.subject.span
        if around := [sink for sink in sinks if sink.span.contains(span)]:
            return (min(around, key=lambda sink: len(sink.sink_text)),)
        met = [sink for sink in sinks if _meet(sink.span, span)]
        ours = [self._ours.get(Key.of(candidate.claim.type, sink)) for sink in met or sinks]
        if len(met) > 1 and not all(ours):
            return ()
        steps = [step.span for claim in ours if claim for path in claim.paths for step in path]
        is_meant = self._covers_only(candidate, met, steps)
        return tuple(met or sinks) if is_meant else ()

    def engines_sinks_at(self, candidate: Candidate) -> list[Subject]:
        """For a place that the engine cannot examine."""
        return [other.subject for other in self._met(candidate) if other.candidate.origin is Origin.ENGINE]

    def twin(self, entrant: Entrant, among: Container[Entrant]) -> Entrant | None:
        """Where the engine knows no sink: another claimant's finding on the same expression."""
        one = entrant.candidate
        for other in self._met(one):
            is_rival = other in among and other.candidate.claimant != one.claimant
            if is_rival and self._means(one, other.candidate) and self._means(other.candidate, one):
                return other
        return None

    def _means(self, candidate: Candidate, other: Candidate) -> bool:
        """Not where the other claimant has a finding that fits it as well or better."""
        span, target = candidate.subject.span, other.subject.span
        theirs = {
            e.candidate.subject.span for e in self._met(candidate) if e.candidate.claimant == other.claimant
        }
        if span in theirs:
            return span == target
        if target.contains(span):
            return not any(target.contains(each) and each.contains(span) for each in theirs - {target})
        is_choice = any(each[:3] != target[:3] for each in theirs) and span[:3] != target[:3]
        return not is_choice and self._covers_only(candidate, [other.subject], [])

    def _covers_only(self, candidate: Candidate, subjects: Sequence[Subject], steps: Iterable[Span]) -> bool:
        """Whether a span that is wider than these holds nothing else that the claim could be about."""
        spans = [subject.span for subject in subjects]
        if is_about_a_secret(candidate.claim):
            if not is_only_about(candidate, spans, self._sources):
                return False
        elif candidate.origin is Origin.TOOL and any(
            _is_argument(each, candidate.subject) for each in subjects
        ):
            return False
        span = candidate.subject.span
        source = self._sources(span.file_path)
        if source is None or kind_of(span.file_path) != "python" or span.start_line == span.end_line:
            return True
        outline = outline_of(source)
        covered = {outline.index_at(line) for line in range(span.start_line, span.end_line + 1)} - {None}
        known = {outline.index_at(each.start_line) for each in (*spans, *steps) if each[0] == span.file_path}
        return len(covered) <= 1 or covered <= known

    def _met(self, candidate: Candidate) -> list[Entrant]:
        span = candidate.subject.span
        near = self._by_line.get((candidate.claim.type, span.file_path, span.start_line), ())
        return [other for other in near if _meet(span, other.candidate.subject.span)]


def _is_argument(inner: Subject, outer: Subject) -> bool:
    """As `b(x)` is in `a(b(x))`. A tool that marks the outer call means that one."""
    is_inside = _start(outer.span) < _start(inner.span) and _end(inner.span) < _end(outer.span)
    return is_inside and all(_CALL.fullmatch(each.sink_text) for each in (inner, outer))


def _meet(one: Span, other: Span) -> bool:
    overlap = max(_start(one), _start(other)) < min(_end(one), _end(other))
    return overlap and one.file_path == other.file_path


def _start(span: Span) -> tuple[int, int]:
    return span.start_line, span.start_col


def _end(span: Span) -> tuple[int, int]:
    return span.end_line, span.end_col
