"""Other keys under which a decision about a tool's finding may be stored.

Format version 1 typed a secret scanner's finding `<tool>:<rule>`, and knew a finding by all that its tool
had marked. In version 2 the type `<tool>:<rule>` says that a decision is about that one finding, and not
about the better claim that supersedes it. The key of Ruff's finding depends on whether Bandit ran too.

Some findings had another type before theirs was added. A decision of that time was the only one on its
fault, so it also holds for the claim that the engine now makes there.
"""

from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import replace

from lsp_server.claims.arbitration.duplicates import can_be_paired
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.refutation import Examine
from lsp_server.claims.claimants.candidate import Origin, location_of
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.reports.ruff_spans import as_bandit_marks
from lsp_server.claims.claimants.rules import counterpart_of, former_types, rule_for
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


def add_former_keys(
    entrants: Sequence[Entrant], recorded: Mapping[str, Collection[str]], examine: Examine
) -> None:
    """`recorded` has the types of the decisions about each claimant's findings."""
    anyones = set[str]().union(*recorded.values())
    for entrant in entrants if recorded else ():
        earlier = former_types(entrant.candidate.claim.type)
        if earlier is None or entrant.void:
            continue
        if entrant.candidate.origin is Origin.ENGINE:
            entrant.former_claimants = tuple(f"claimant:{claim_type}" for claim_type in earlier)
        entrant.is_retyped, known = True, {entrant.key, *(alias.key for alias in entrant.aliases)}
        names = (entrant.candidate.claimant, *entrant.former_claimants)
        types = {each for name in names for each in recorded.get(name, ())} | anyones.intersection(earlier)
        for claim_type, subject in _former_subjects(entrant, earlier, sorted(types), examine):
            alias = _alias(entrant, claim_type, subject)
            alias.key = alias.key._replace(variant=entrant.key.variant)
            entrant.aliases += (alias,) * (alias.key not in known)
            known.add(alias.key)


def _former_subjects(
    entrant: Entrant, earlier: Container[str], recorded: Sequence[str], examine: Examine
) -> Iterator[tuple[str, Subject]]:
    candidate, own = entrant.candidate, entrant.candidate.subject
    for claim_type in recorded:
        is_own_type = claim_type == candidate.claim.type
        if candidate.origin in (Origin.PERSON, Origin.MODEL) and (
            is_own_type or claim_type.startswith("model:")
        ):
            # A type that was not known did not say what is wrong, so the message was a part of the subject.
            yield claim_type, replace(own, sink_text=f"{own.sink_text} {candidate.claim.message}")
        # One rule of a tool reports one kind of fault, whichever of its CWEs gave it a type.
        elif claim_type in earlier or (candidate.origin is Origin.TOOL and not is_own_type):
            is_examined = candidate.origin is not Origin.ENGINE and candidate.is_placed
            sinks = examine(claim_type, own.span).sinks if is_examined else ()
            yield from ((claim_type, subject) for subject in (*sinks[: len(sinks) == 1], own))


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
            claim_type = rule_for(rule).type or rule
            # A secret at a claim's location is left out of its digests.
            claim = entrant.candidate.claim.model_copy(update={"location": location_of(subject.span)})
            for each in (claim_type,) if former_types(claim_type) is None else (claim_type, rule):
                alias = _alias(entrant, each, subject)
                alias.candidate = replace(entrant.candidate, claim=claim)
                entrant.aliases += (alias,) * (alias.key != entrant.key)


def _alias(entrant: Entrant, claim_type: str, subject: Subject) -> Entrant:
    alias = Entrant(entrant.candidate, entrant.candidate.paths, entrant.severity, entrant.confidence, None)
    alias.subject, alias.key = subject, Key.of(claim_type, subject)
    return alias
