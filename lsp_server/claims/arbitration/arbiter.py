"""The rules of arbitration, in the order in which they apply. Every claim that goes in comes out."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lsp_server.claims.arbitration.aliases import add_aliases, add_bandits_keys, add_former_keys
from lsp_server.claims.arbitration.calibration import calibrate
from lsp_server.claims.arbitration.decisions import (
    apply_ignores,
    apply_verdicts,
    known_already,
    pool_paths,
    recorded_types,
)
from lsp_server.claims.arbitration.duplicates import pair_duplicates
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.exposure import (
    AccessTo,
    excuse_public,
    find_access,
    lower_privileged,
    mark_exposed,
    supersede_missing_guards,
    without_widened,
)
from lsp_server.claims.arbitration.exposure_notes import message_of, route_names
from lsp_server.claims.arbitration.fingerprints import Fingerprints, Scheme
from lsp_server.claims.arbitration.fingerprints_v1 import FingerprintsV1
from lsp_server.claims.arbitration.following import Files
from lsp_server.claims.arbitration.preferences import apply_overrides, ignore_expected_in_tests
from lsp_server.claims.arbitration.refutation import Examine, join_and_refute
from lsp_server.claims.arbitration.rivalry import precedence, settle_rivalry
from lsp_server.claims.arbitration.secrecy import Secrets, renamed
from lsp_server.claims.arbitration.variants import separate_variants
from lsp_server.claims.claimants.candidate import Candidate
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.routes.declarations import PublicRoutes
from lsp_server.contracts.base import Contract
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.claims import Claim, ProofObligation
from lsp_server.contracts.feedback import Verdict
from lsp_server.contracts.grades import Basis
from lsp_server.contracts.settings import Override, PublicRoute
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Subject
from lsp_server.redaction.reported import Reported


class Earlier(Contract):
    """The claims of the commit that a change is compared with."""

    revision: str
    entries: list[BaselineEntry]


class Decisions(Contract):
    """All that people have said about which claims stand."""

    verdicts: list[Verdict] = []
    baseline: list[BaselineEntry] = []
    earlier: Earlier | None = None
    overrides: list[Override] = []
    public_routes: list[PublicRoute] = []
    min_basis: Basis | None = None
    include_test_findings: bool = False
    repo_suppressions: bool = True
    """Whether comments in the code count."""
    reported: list[Reported] = []
    """The secrets that earlier runs and people have pointed out."""


@dataclass(frozen=True)
class Facts:
    """What the code and the engine can be asked."""

    files: Files
    examine: Examine
    input_types: Collection[str]
    wanted_types: Collection[str] | None = None
    subject_at: Callable[[Span], Subject] | None = None
    access_to: AccessTo | None = None
    """None where the program has no routes."""


@dataclass(frozen=True)
class Ruling:
    entrants: list[Entrant]
    """Best first."""
    entrant_of: Mapping[Candidate, Entrant]
    debt: Mapping[Entrant, BaselineEntry]
    schemes: Sequence[Scheme]
    """Every way in which a stored decision may know its claim. New ones are written in the first."""


def arbitrate(candidates: Iterable[Candidate], facts: Facts, decisions: Decisions) -> Ruling:
    given, sources = list(candidates), facts.files.text_of
    secrets = Secrets.among(given, decisions.reported, sources)
    safe = renamed(given, secrets)
    entered = _enter(safe.get(candidate, candidate) for candidate in given)
    separate_variants(entered, sources)
    entrant_of = {candidate: entered[safe.get(candidate, candidate)] for candidate in given}
    entrants = list(dict.fromkeys(entered.values()))
    # A decision may have been made without the report that shows a secret today.
    knowledge = [secrets, Secrets(sources, {})] if secrets.claimed else [secrets]
    schemes: list[Scheme] = [*(Fingerprints(entrants, known) for known in knowledge), FingerprintsV1(sources)]
    if facts.wanted_types is not None:
        for entrant in entrants:
            if entrant.void is None and entrant.candidate.claim.type not in facts.wanted_types:
                entrant.void = "Ignored: its type is not among the templates asked for"
    apply_overrides(entrants, decisions.overrides)
    join_and_refute(entrants, facts.examine, facts.input_types, secrets)
    pair_duplicates(entrants, sources)
    add_aliases(entrants, facts.examine)
    add_former_keys(entrants, recorded_types([*decisions.verdicts, *decisions.baseline]), facts.examine)
    if facts.subject_at:
        recorded = {entry.claimant for entry in decisions.baseline}
        recorded.update(*(verdict.claimants for verdict in decisions.verdicts))
        add_bandits_keys(entrants, recorded, sources, facts.subject_at)
    pool_paths(entrants)
    if decisions.repo_suppressions:
        apply_ignores(entrants, facts.files.text_of)
    apply_verdicts(entrants, decisions.verdicts, schemes, facts.files)
    exposed = mark_exposed(entrants, facts.input_types)
    if facts.access_to:
        find_access(exposed, facts.access_to)
    excuse_public(exposed, PublicRoutes(decisions.public_routes))
    debt = without_widened(known_already(entrants, decisions.baseline, schemes, facts.files))
    for entrant in debt:
        entrant.silence = entrant.silence or "Baseline: known debt"
    if decisions.earlier:
        _compare(entrants, decisions.earlier, schemes, facts.files)
    if not decisions.include_test_findings:
        ignore_expected_in_tests(entrants, secrets)
    if least := decisions.min_basis:
        for entrant in entrants:
            if not entrant.silence and entrant.candidate.claim.confidence_basis.rank < least.rank:
                entrant.silence = f"Ignored: its basis is below {least}"
    settle_rivalry(entrants)
    supersede_missing_guards(entrants)
    lower_privileged(exposed)
    # Nothing is decided by the routes of the other claims, so they are looked up only for those that stand.
    if facts.access_to:
        find_access((each for each in entrants if not each.depends_on_caller), facts.access_to)
    calibrate(entrants, decisions.verdicts)
    return Ruling(entrants, entrant_of, debt, schemes)


def judged_claim(entrant: Entrant) -> Claim:
    claim, reason = entrant.candidate.claim, entrant.suppression_reason
    obligation = claim.proof_obligation
    if entrant.assumptions is not None or entrant.unknowns:
        # What a refuted claim rests on is the proof, so its claimant's assumptions give way.
        obligation = ProofObligation(
            assumptions=list(obligation.assumptions if entrant.assumptions is None else entrant.assumptions),
            broken_if=obligation.broken_if,
            unknowns=[*obligation.unknowns, *entrant.unknowns],
        )
    return claim.model_copy(
        update={
            "message": message_of(entrant),
            "severity": entrant.severity,
            "confidence": entrant.confidence,
            "proof_obligation": obligation,
            "suppressed": reason is not None,
            "suppression_reason": reason,
            "claimants": entrant.claimants,
            "new": entrant.is_new,
            "routes": route_names(entrant.access),
            "exposure": entrant.access.exposure,
        }
    )


def _compare(entrants: Sequence[Entrant], earlier: Earlier, schemes: Sequence[Scheme], files: Files) -> None:
    old = without_widened(known_already(entrants, earlier.entries, schemes, files))
    for entrant in entrants:
        if entrant.void is None:
            entrant.is_new = entrant not in old
        if entrant in old:
            entrant.silence = entrant.silence or f"Baseline: already there at {earlier.revision}"


def _enter(candidates: Iterable[Candidate]) -> dict[Candidate, Entrant]:
    """Best first. One statement that came twice, from a tool and from its report, is one entrant."""
    by_id: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        by_id.setdefault(candidate.claim.id, []).append(candidate)
    entrant_of: dict[Candidate, Entrant] = {}
    for namesakes in by_id.values():
        entrant_of |= (
            {namesakes[0]: _entrant(namesakes[0])} if len(namesakes) == 1 else _tell_apart(namesakes)
        )
    return dict(sorted(entrant_of.items(), key=lambda pair: precedence(pair[1].candidate)))


def _tell_apart(namesakes: Sequence[Candidate]) -> dict[Candidate, Entrant]:
    def order(candidate: Candidate) -> tuple[object, ...]:
        claim = candidate.claim
        rest = (claim.model_dump_json(), repr(candidate.paths), candidate.refutable)
        return (candidate.void or "", *precedence(candidate), -claim.severity.rank, *rest)

    distinct: dict[object, Entrant] = {}
    entrant_of = {}
    for candidate in sorted(namesakes, key=order):
        statement = (
            candidate.claimant,
            candidate.claim.type,
            candidate.subject.span,
            candidate.claim.message,
        )
        if statement not in distinct:
            renamed = {"id": "c_" + short_digest(candidate.claim.id, str(len(distinct)))} if distinct else {}
            distinct[statement] = _entrant(
                replace(candidate, claim=candidate.claim.model_copy(update=renamed))
            )
        entrant_of[candidate] = distinct[statement]
    return entrant_of


def _entrant(candidate: Candidate) -> Entrant:
    claim = candidate.claim
    return Entrant(candidate, candidate.paths, claim.severity, claim.confidence, candidate.void)
