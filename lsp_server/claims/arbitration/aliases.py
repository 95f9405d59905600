"""Other keys under which a decision about a tool's finding may be stored.

Format version 1 typed a secret scanner's finding `<tool>:<rule>`, and knew a finding by all that its tool
had marked. In version 2 the type `<tool>:<rule>` says that a decision is about that one finding, and not
about the better claim that supersedes it.
"""

from collections.abc import Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.refutation import Examine
from lsp_server.claims.claimants.candidate import Origin
from lsp_server.engine.api import Subject


def add_aliases(entrants: Sequence[Entrant], examine: Examine) -> None:
    for entrant in entrants:
        candidate = entrant.candidate
        if candidate.origin is Origin.ENGINE or entrant.void:
            continue
        claim_type, reported = candidate.claim.type, candidate.reported or candidate.subject
        if claim_type != candidate.claimant:
            entrant.alone = _alias(entrant, candidate.claimant, candidate.subject)
            entrant.aliases += (entrant.alone,)
            if candidate.reported:
                entrant.aliases += (_alias(entrant, candidate.claimant, reported),)
        sinks = examine(claim_type, reported.span).sinks if candidate.is_placed else ()
        joined = sinks[0] if len(sinks) == 1 else reported
        if joined != entrant.subject:
            entrant.aliases += (_alias(entrant, claim_type, joined),)


def _alias(entrant: Entrant, claim_type: str, subject: Subject) -> Entrant:
    alias = Entrant(entrant.candidate, entrant.candidate.paths, entrant.severity, entrant.confidence, None)
    alias.subject, alias.key = subject, Key.of(claim_type, subject)
    return alias
