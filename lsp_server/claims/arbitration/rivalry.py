"""Of the claims on one subject, the best grounded stands."""

from collections.abc import Mapping, Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.contracts.feedback import FeedbackType

_PEERLESS_TYPES = frozenset(
    {"code_generation", "retrieval_result", "edit_risk", "risk_assessment", "breaking_change"}
)


def precedence(candidate: Candidate) -> tuple[object, ...]:
    """Sorts the best first, in an order that owes nothing to the order in which claims came."""
    claim = candidate.claim
    return (
        -claim.confidence_basis.rank,
        candidate.origin,
        not candidate.paths,
        candidate.claimant,
        candidate.subject.span,
        claim.id,
    )


def settle_rivalry(entrants: Sequence[Entrant]) -> None:
    """`entrants` come best first."""
    holders: dict[Key, Entrant] = {}
    for entrant in entrants:
        candidate = entrant.candidate
        if entrant.void or not candidate.is_placed or candidate.claim.type in _PEERLESS_TYPES:
            continue
        keys = [_contested(key, entrant, holders) for key in entrant.sink_keys]
        betters = list(dict.fromkeys(holders[key] for key in keys if key in holders))
        standing = [better for better in betters if not better.silence]
        # Setting aside one of a query's sinks says nothing about its others.
        is_set_aside = all(key in holders for key in keys)
        if standing or (is_set_aside and not _is_upheld_apart(entrant)):
            entrant.superseded_by = (standing or betters)[0]
            for better in betters:
                _absorb(better, entrant)
        else:
            holders.update({key: entrant for key in keys if key not in holders})


def _is_upheld_apart(entrant: Entrant) -> bool:
    """A person kept this finding when it had a subject of its own, perhaps rejecting its duplicate."""
    verdict = entrant.verdict if entrant.verdict in entrant.inherited else None
    return verdict is not None and verdict.event.feedback_type is not FeedbackType.REJECT


def _contested(key: Key, entrant: Entrant, holders: Mapping[Key, Entrant]) -> Key:
    """Only the engine's claim, which has every path to its sink, speaks for several variants."""
    is_engines = key in holders and holders[key].candidate.origin is Origin.ENGINE
    return key._replace(variant=entrant.key.variant) if entrant.key.variant and not is_engines else key


def _absorb(winner: Entrant, loser: Entrant) -> None:
    winner.rivals += (loser,)
    # A mild word from a person or a tool must not hide a grave one. The engine has graded the path itself.
    is_graver = loser.severity.rank > winner.severity.rank and loser.candidate.origin is not Origin.MODEL
    if is_graver and winner.candidate.origin is not Origin.ENGINE:
        winner.severity, winner.has_chosen_severity = loser.severity, loser.has_chosen_severity
