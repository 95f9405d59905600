"""Who can reach a claim, and what follows from that. No id, key or digest depends on it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from lsp_server.claims.access_types import (
    ABOUT_A_RECORD,
    ABOUT_A_ROUTE,
    EXCUSED_IF_PUBLIC,
    GUARD_REMOVED,
    MISSING_GUARD,
    SENT_BY_THE_VICTIM,
    WITHOUT_ROUTES,
)
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.exposure_notes import names_its_exposure
from lsp_server.claims.claimants.candidate import Origin
from lsp_server.claims.routes.declarations import PublicRoutes
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Access

AccessTo = Callable[[Span], Access]

_ONE_STEP_LOWER = dict(zip(Severity, list(Severity)[1:], strict=False))


def mark_exposed(entrants: Sequence[Entrant], input_types: Collection[str]) -> list[Entrant]:
    """Those whose harm depends on who can send the request."""
    types = {*input_types, *ABOUT_A_RECORD, *ABOUT_A_ROUTE}
    for entrant in entrants:
        claim_type = entrant.candidate.claim.type
        entrant.depends_on_caller = claim_type in types
        if claim_type in WITHOUT_ROUTES:
            entrant.access = Access()
    return [entrant for entrant in entrants if entrant.depends_on_caller]


def find_access(entrants: Iterable[Entrant], access_to: AccessTo) -> None:
    """For other claimants' findings. `entrants` come best first, and those on one subject get one answer."""
    competing = [each for each in entrants if each.void is None and each.candidate.is_placed]
    known = {each.key: each.access for each in competing if each.candidate.origin is Origin.ENGINE}
    for entrant in competing:
        if entrant.candidate.origin is Origin.ENGINE or entrant.key.type in WITHOUT_ROUTES:
            continue
        if entrant.key not in known and entrant.suppression_reason is None:
            known[entrant.key] = access_to(entrant.subject.span)
        entrant.access = known.get(entrant.key, entrant.access)


def excuse_public(entrants: Iterable[Entrant], public: PublicRoutes) -> None:
    for entrant in entrants:
        if entrant.candidate.claim.type in EXCUSED_IF_PUBLIC and entrant.access.routes:
            reasons = [public.reason_for(key) or "" for key in entrant.access.routes]
            if all(reasons):
                why = " ".join(dict.fromkeys(reasons))
                entrant.silence = entrant.silence or f"Ignored: its route is public on purpose: {why}"


def without_widened(known: Mapping[Entrant, BaselineEntry]) -> dict[Entrant, BaselineEntry]:
    """The known claims, less those that more people can reach than their entries say.

    A move to `unknown` may be no more than a guard that was rewritten, so it is only pointed out.
    """
    still_known = {}
    for entrant, entry in known.items():
        then, now = entry.exposure, entrant.access.exposure
        if then and now and now.rank > then.rank:
            entrant.exposure_before = then
            if now is not Exposure.UNKNOWN:
                continue
        still_known[entrant] = entry
    return still_known


def supersede_missing_guards(entrants: Sequence[Entrant]) -> None:
    """A guard that was removed is also missing. The claim that names the change speaks for both."""
    removed = [e for e in entrants if e.key.type == GUARD_REMOVED and e.suppression_reason is None]
    for entrant in entrants if removed else ():
        if entrant.key.type not in MISSING_GUARD or entrant.suppression_reason:
            continue
        for winner in removed:
            if _speaks_for(winner, entrant):
                losers, entrant.rivals = (entrant, *entrant.rivals), ()
                winner.rivals += losers
                for loser in losers:
                    loser.superseded_by = winner
                break


def _speaks_for(removal: Entrant, other: Entrant) -> bool:
    """Never where only the other could fail a check."""
    own, others = (each.candidate.claim.confidence_basis for each in (removal, other))
    return (
        bool(other.access.routes)
        and set(other.access.routes) <= set(removal.access.routes)
        and own.rank >= min(others.rank, Basis.INFERRED.rank)
        and removal.severity.rank >= other.severity.rank
    )


def lower_privileged(entrants: Iterable[Entrant]) -> None:
    """A severity that a person or the settings gave stays, and so does that of one of our own reports."""
    for entrant in entrants:
        claim = entrant.candidate.claim
        if (
            entrant.access.exposure is Exposure.PRIVILEGED
            and claim.type not in ABOUT_A_ROUTE
            and claim.type not in SENT_BY_THE_VICTIM
            and not entrant.has_chosen_severity
            and entrant.severity in _ONE_STEP_LOWER
            and not names_its_exposure(claim.message)
        ):
            entrant.severity, entrant.is_lowered = _ONE_STEP_LOWER[entrant.severity], True
