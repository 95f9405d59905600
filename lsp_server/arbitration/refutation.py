"""Joining other claimants' findings to their sinks, and refuting them on a proof alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from lsp_server.analysis.facts import Examination, Span
from lsp_server.arbitration.entrant import Entrant
from lsp_server.claimants.candidate import Origin
from lsp_server.claimants.rules import cwe_of
from lsp_server.contracts.submissions import Refutable

Examine = Callable[[str, Span], Examination]


def join_and_refute(entrants: Sequence[Entrant], examine: Examine, input_types: Collection[str]) -> None:
    """`entrants` come best first. `input_types` are the types that a fact about the input can refute."""
    ours = [e for e in entrants if e.candidate.origin is Origin.ENGINE and e.void is None]
    theirs = [e for e in entrants if e.candidate.origin is not Origin.ENGINE and e.void is None]
    if not theirs:
        return
    found_by_engine = {entrant.key for entrant in ours}
    neighbours = _Neighbours(ours)
    unjoined = []
    for entrant in theirs:
        candidate = entrant.candidate
        if not candidate.is_placed:
            continue
        examination = examine(candidate.claim.type, candidate.subject.span)
        if examination.sinks:
            entrant.join(examination.sinks)
        elif beside := neighbours.of(entrant, Origin.ENGINE):
            entrant.join(beside.sinks)
        is_about_input = candidate.claim.type in input_types and candidate.refutable is not Refutable.NEVER
        # A path and a proof cannot both be right, and then the claim must stand.
        if is_about_input and found_by_engine.isdisjoint(entrant.sink_keys):
            _weigh(entrant, examination)
        if entrant.void is None and entrant.sinks == (candidate.subject,) and not examination.sinks:
            unjoined.append(entrant)
        elif entrant.void is None:
            neighbours.add(entrant)
    for entrant in unjoined:
        if cwe_of(entrant.candidate.claim.type) and (beside := neighbours.of(entrant)):
            entrant.join(beside.sinks)
        neighbours.add(entrant)


def _weigh(entrant: Entrant, examination: Examination) -> None:
    is_covered = examination.sinks or entrant.candidate.refutable is Refutable.AS_BUILT
    if examination.proof and is_covered:
        entrant.void = f"Refuted: {examination.proof}"
        entrant.assumptions = examination.assumptions
    elif examination.obstacle:
        entrant.unknowns += (f"No proof that it is safe: {examination.obstacle}",)


class _Neighbours:
    """Where the engine knows no sink, claims of one type are about the same thing if their spans meet."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._by_line: dict[tuple[str, str, int], list[Entrant]] = defaultdict(list)
        for entrant in entrants:
            self.add(entrant)

    def add(self, entrant: Entrant) -> None:
        candidate = entrant.candidate
        span = candidate.subject.span
        # Only our own spans are known to be one expression; another's may cover a whole function.
        last = span.end_line if candidate.origin is Origin.ENGINE else span.start_line
        for line in range(span.start_line, last + 1):
            self._by_line[candidate.claim.type, span.file_path, line].append(entrant)

    def of(self, entrant: Entrant, origin: Origin | None = None) -> Entrant | None:
        candidate = entrant.candidate
        span = candidate.subject.span
        for other in self._by_line.get((candidate.claim.type, span.file_path, span.start_line), ()):
            is_rival = other.candidate.claimant != candidate.claimant and origin in (
                None,
                other.candidate.origin,
            )
            if is_rival and _meet(span, other.candidate.subject.span):
                return other
        return None


def _meet(one: Span, other: Span) -> bool:
    start = max((one.start_line, one.start_col), (other.start_line, other.start_col))
    return start < min((one.end_line, one.end_col), (other.end_line, other.end_col))
