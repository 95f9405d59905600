"""Joining other claimants' findings to their sinks, and refuting them on a proof alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.joining import Joiner
from lsp_server.claims.arbitration.proved_values import named_values
from lsp_server.claims.arbitration.secrecy import Secrets
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.claims.claimants.rules import cwe_of
from lsp_server.contracts.spans import Span
from lsp_server.contracts.submissions import Refutable
from lsp_server.engine.api import Examination
from lsp_server.redaction.claimed import is_about_a_secret

Examine = Callable[[str, Span], Examination]


def join_and_refute(
    entrants: Sequence[Entrant], examine: Examine, input_types: Collection[str], secrets: Secrets
) -> None:
    """`entrants` come best first. `input_types` are the types that a fact about the input can refute."""
    ours = [e for e in entrants if e.candidate.origin is Origin.ENGINE and e.void is None]
    theirs = [e for e in entrants if e.candidate.origin is not Origin.ENGINE and e.void is None]
    if not theirs:
        return
    found_by_engine = {entrant.key for entrant in ours}
    theirs = [entrant for entrant in theirs if entrant.candidate.is_placed]
    joiner = Joiner([*ours, *theirs], secrets.sources)
    secrets_by_file = defaultdict(list)
    for each in entrants:
        if is_about_a_secret(each.candidate.claim):
            secrets_by_file[each.candidate.subject.span.file_path].append(each.candidate)
    unjoined, settled = [], set()
    for entrant in theirs:
        candidate = entrant.candidate
        examination = examine(candidate.claim.type, candidate.subject.span)
        near = examination.sinks or joiner.engines_sinks_at(candidate)
        if sinks := near and joiner.sinks_meant(candidate, near):
            entrant.join(sinks)
        is_about_input = candidate.claim.type in input_types and candidate.refutable is not Refutable.NEVER
        # A path and a proof cannot both be right, and then the claim must stand.
        keys = (Key.of(candidate.claim.type, sink) for sink in near or [candidate.subject])
        if is_about_input and found_by_engine.isdisjoint(keys):
            _weigh(entrant, examination, secrets, secrets_by_file[candidate.subject.span.file_path])
        if entrant.void is None and sinks:
            settled.add(entrant)
        elif entrant.void is None:
            unjoined.append(entrant)
    for entrant in unjoined:
        if cwe_of(entrant.candidate.claim.type) and (twin := joiner.twin(entrant, settled)):
            entrant.join(twin.sinks)
        settled.add(entrant)


def _weigh(entrant: Entrant, examination: Examination, secrets: Secrets, near: Sequence[Candidate]) -> None:
    is_covered = examination.sinks or entrant.candidate.refutable is Refutable.AS_BUILT
    if examination.proof and is_covered:
        values = named_values(examination.values, secrets, near)
        entrant.void = f"Refuted: {examination.proof}{': ' * bool(values)}{values}"
        entrant.assumptions = examination.assumptions
    elif examination.obstacle:
        entrant.unknowns += (f"No proof that it is safe: {examination.obstacle}",)
