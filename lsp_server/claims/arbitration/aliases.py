"""Other keys under which a decision about a tool's finding may be stored.

Format version 1 typed a secret scanner's finding `<tool>:<rule>`, and knew a finding by all that its tool
had marked. In version 2 the type `<tool>:<rule>` says that a decision is about that one finding, and not
about the better claim that supersedes it. The key of Ruff's finding depends on whether Bandit ran too.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace

from lsp_server.claims.arbitration.duplicates import can_be_paired
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.refutation import Examine
from lsp_server.claims.claimants.candidate import Origin, location_of
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.reports.ruff_spans import as_bandit_marks
from lsp_server.claims.claimants.rules import counterpart_of, rule_for
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Subject


def add_aliases(entrants: Sequence[Entrant], examine: Examine) -> None:
    for entrant in entrants:
        candidate = entrant.candidate
        if candidate.origin is Origin.ENGINE or entrant.void:
            continue
        claim_type, reported = candidate.claim.type, candidate.reported or candidate.subject
        if entrant.key.type != candidate.claimant:
            entrant.alone = _alias(entrant, candidate.claimant, candidate.subject)
            entrant.aliases += (entrant.alone,)
            if candidate.reported:
                entrant.old_aliases += (_alias(entrant, candidate.claimant, reported),)
        if claim_type == candidate.claimant:
            continue
        sinks = examine(claim_type, reported.span).sinks if candidate.is_placed else ()
        # The release may not have known a sink that is known now.
        for subject in dict.fromkeys((sinks[0] if len(sinks) == 1 else reported, reported)):
            if subject != entrant.subject:
                entrant.old_aliases += (_alias(entrant, claim_type, subject),)
        if entrant.duplicate and len(sinks) != 1 and candidate.subject != entrant.subject:
            entrant.aliases += (_alias(entrant, claim_type, candidate.subject),)


def add_bandits_keys(
    entrants: Sequence[Entrant],
    recorded: Container[str],
    sources: Sources,
    subject_at: Callable[[Span], Subject],
) -> None:
    """So that a decision about a pair holds where only Ruff runs. `recorded` are the decisions' claimants."""
    for entrant in entrants:
        claimant, span = entrant.candidate.claimant, entrant.candidate.subject.span
        rule = counterpart_of(claimant) if claimant.startswith("ruff:") else ""
        if rule in recorded and entrant.duplicate is None and can_be_paired(entrant):
            subject = subject_at(as_bandit_marks(claimant, span, sources(span.file_path)))
            alias = _alias(entrant, rule_for(rule).type or rule, subject)
            # A secret at a claim's location is left out of its digests.
            claim = entrant.candidate.claim.model_copy(update={"location": location_of(subject.span)})
            alias.candidate = replace(entrant.candidate, claim=claim)
            entrant.aliases += (alias,) * (alias.key != entrant.key)


def _alias(entrant: Entrant, claim_type: str, subject: Subject) -> Entrant:
    alias = Entrant(entrant.candidate, entrant.candidate.paths, entrant.severity, entrant.confidence, None)
    alias.subject, alias.key = subject, Key.of(claim_type, subject)
    return alias
