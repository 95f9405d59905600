"""A bundle's claims as a report's findings: named, numbered, and in the order in which to act on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from lsp_server.bundles.payloads import ClaimsPayload, QuotedClaim, QuotedGroup, QuotedRoute, QuotedType
from lsp_server.claims.arbitration.exposure_notes import without_reach
from lsp_server.claims.failing import DEFAULT_GATE
from lsp_server.claims.naming import claim_title, claim_types, type_title
from lsp_server.claims.triage import exposure_rank, groups_by_claim, priority
from lsp_server.contracts.feedback import FeedbackType
from lsp_server.engine.api import Options

_PERSON = "person:"


class Urgency(IntEnum):
    FIX = 0
    CHECK = 1
    """Serious if it is real, which neither the analysis nor a person has shown."""
    MINOR = 2


@dataclass(frozen=True)
class Finding:
    number: int
    claim: QuotedClaim
    title: str
    impact: str
    routes: Sequence[QuotedRoute]
    cause: QuotedGroup | None

    @property
    def anchor(self) -> str:
        return f"finding-{self.number}"

    @property
    def place(self) -> str:
        return place_of(self.claim)

    @property
    def urgency(self) -> Urgency:
        return _urgency(self.claim)

    @property
    def message(self) -> str:
        """Without who can reach it, where its routes say that."""
        return without_reach(self.claim.message) if self.routes else self.claim.message


def findings_in(payload: ClaimsPayload) -> list[Finding]:
    """The minor ones of a kind stay together, since they are described together."""
    titles = {claim.id: title_of(claim, payload.types) for claim in payload.claims}
    claims = sorted(payload.claims, key=_order)
    first: dict[tuple[str, str], int] = {}
    places = [
        first.setdefault((claim.type, titles[claim.id]), turn) if _urgency(claim) is Urgency.MINOR else turn
        for turn, claim in enumerate(claims)
    ]
    routes: dict[str, list[QuotedRoute]] = {}
    for route in payload.routes:
        for claim_id in route.claim_ids:
            routes.setdefault(claim_id, []).append(route)
    causes = groups_by_claim(payload.groups)
    ordered = (claim for _, claim in sorted(zip(places, claims, strict=True), key=lambda pair: pair[0]))
    return [
        Finding(
            number,
            claim,
            titles[claim.id],
            _impact_of(claim, payload.types),
            routes.get(claim.id, []),
            causes.get(claim.id),
        )
        for number, claim in enumerate(ordered, 1)
    ]


def title_of(claim: QuotedClaim, types: Mapping[str, QuotedType]) -> str:
    """An older bundle describes no types, so it gets the built-in titles, or a template's id in words."""
    if claim.type in types:
        return types[claim.type].title
    if f"claimant:{claim.type}" in claim.claimants:
        return type_title(claim.type, Options())
    if ":" in claim.type and not claim.message:
        return f"Finding of {claim.type.partition(':')[0].capitalize()}"
    title = claim_title(claim.type, without_reach(claim.message).replace("`", ""), Options())
    return title or "Finding"


def place_of(claim: QuotedClaim) -> str:
    """Its first line. A tool's finding may have none, or no file either."""
    location = claim.location
    return f"{location.file_path}:{location.start_line}" if location.start_line else location.file_path


def recorders_of(claim: QuotedClaim) -> list[str]:
    """The people who reported it themselves."""
    return [name.removeprefix(_PERSON) for name in claim.claimants if name.startswith(_PERSON)]


def is_confirmed(claim: QuotedClaim) -> bool:
    verdict = claim.verdict and claim.verdict.type
    return verdict in (FeedbackType.ACCEPT, FeedbackType.MODIFY) or bool(recorders_of(claim))


def _urgency(claim: QuotedClaim) -> Urgency:
    if claim.severity.rank < DEFAULT_GATE.severity.rank:
        return Urgency.MINOR
    return Urgency.FIX if is_confirmed(claim) or DEFAULT_GATE.is_met_by(claim) else Urgency.CHECK


def _order(claim: QuotedClaim) -> tuple[object, ...]:
    reach = exposure_rank(claim.exposure)
    return _urgency(claim), -claim.severity.rank, reach, not is_confirmed(claim), priority(claim)


def _impact_of(claim: QuotedClaim, types: Mapping[str, QuotedType]) -> str:
    """A type that no template describes has the impact of the built-in one with its CWE, if there is one."""
    if (described := types.get(claim.type)) and described.impact:
        return described.impact
    built_in = claim_types(Options())
    if claim.type in built_in:
        return built_in[claim.type].impact
    alike = (template.impact for template in built_in.values() if claim.cwe and template.cwe == claim.cwe)
    return next(alike, "")
