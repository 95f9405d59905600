"""Saying in a claim's message who can reach it."""

import re

from lsp_server.claims.access_types import ABOUT_A_ROUTE, SENT_BY_THE_VICTIM
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.engine.api import Access

_REACHABLE = {
    Exposure.ANONYMOUS: "reachable without signing in through {}",
    Exposure.UNKNOWN: "reachable through {}, but by whom is unknown",
    Exposure.USER: "reachable by signed-in users through {}",
    Exposure.PRIVILEGED: "reachable only by privileged users through {}",
}
_BY_A_VICTIM = "reachable in a privileged user's browser through {}"
_SAID = re.compile(
    "|".join(
        rf"[;.] [Rr]{re.escape(text[1:].partition('{')[0])}" for text in (*_REACHABLE.values(), _BY_A_VICTIM)
    )
)


def route_names(access: Access) -> list[str]:
    names = (route_label([method], key.path, key.handler) for key in access.routes for method in key.methods)
    return list(dict.fromkeys(names))


def names_its_exposure(message: str) -> bool:
    """As a claim does that is imported from a report of ours."""
    return bool(_SAID.search(message))


def without_reach(message: str) -> str:
    """For a page that says elsewhere who can reach the claim."""
    return _SAID.split(message, maxsplit=1)[0]


def message_of(entrant: Entrant) -> str:
    claim, (routes, exposure) = entrant.candidate.claim, entrant.access
    message = claim.message
    if not (entrant.depends_on_caller and routes and exposure):
        return message
    if claim.type not in ABOUT_A_ROUTE and not names_its_exposure(message):
        is_through_victim = exposure is Exposure.PRIVILEGED and claim.type in SENT_BY_THE_VICTIM
        way_in = route_label(*routes[0]) + f" (1 of {len(routes):,} routes)" * (len(routes) > 1)
        clause = (_BY_A_VICTIM if is_through_victim else _REACHABLE[exposure]).format(way_in)
        message = _continued(message, clause + ", so its severity is lowered" * entrant.is_lowered)
    if (before := entrant.exposure_before) and not entrant.suppression_reason:
        change = f"from {before.label} to {exposure.label}"
        message = _continued(message, f"it stands again because its exposure widened {change}")
    return message


def _continued(message: str, clause: str) -> str:
    """The engine's messages are clauses, and most tools' are sentences."""
    message = message.rstrip()
    if message.endswith((".", "!", "?")):
        return f"{message} {clause[0].upper()}{clause[1:]}."
    return f"{message}; {clause}"
