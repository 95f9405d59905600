"""What every section calls a severity, a certainty and those who can reach a finding."""

import re
from collections.abc import Sequence

from lsp_server.bundles.payloads import QuotedClaim
from lsp_server.bundles.report import severity_name
from lsp_server.bundles.report_blocks import Badge, Link, Text, joined
from lsp_server.bundles.report_findings import Finding, is_confirmed
from lsp_server.claims.access_types import SENT_BY_THE_VICTIM
from lsp_server.contracts.grades import Basis, Exposure, Severity

CONFIRMED = "Confirmed"
CERTAINTIES = {
    Basis.PROVEN: "Firm",
    Basis.INFERRED: "Likely",
    Basis.HEURISTIC: "Possible",
    Basis.UNKNOWN: "Unchecked",
}
CERTAINTY_MEANINGS = {
    CONFIRMED: "A person examined it and found it to be real.",
    "Firm": "The analysis established every step from the code.",
    "Likely": "The analysis had to assume a step.",
    "Possible": "The code looks suspicious, but it may well be harmless.",
    "Unchecked": "It was reported, and the analysis could not check it.",
}
AUDIENCES: dict[Exposure | None, str] = {
    Exposure.ANONYMOUS: "Anyone",
    Exposure.UNKNOWN: "Not established",
    Exposure.USER: "Signed-in users",
    Exposure.PRIVILEGED: "Privileged users",
    None: "Not tied to a route",
}
_MOST_LINKS = 8
_PLAIN_WORD = re.compile(r"^(?:an?|the|parameter|whether|where|what)(?= )")


def severity_badge(severity: Severity) -> Badge:
    return Badge(severity_name(severity).capitalize(), severity.value)


def certainty_of(claim: QuotedClaim) -> str:
    return CONFIRMED if is_confirmed(claim) else CERTAINTIES[claim.confidence_basis]


def is_open_to_luring(claim: QuotedClaim) -> bool:
    """Whether an outsider can get round the route's guard, by having a user's browser send the request."""
    return claim.type in SENT_BY_THE_VICTIM and claim.exposure in (Exposure.USER, Exposure.PRIVILEGED)


def numbers(findings: Sequence[Finding]) -> list[Text]:
    return joined([Link(str(finding.number), finding.anchor) for finding in findings], _MOST_LINKS)


def references(findings: Sequence[Finding]) -> list[Text]:
    """Such as `findings 1, 2 and 5`."""
    if len(findings) == 1:
        return [Link(f"finding {findings[0].number}", findings[0].anchor)]
    return ["findings ", numbers(findings)]


def exhibits(listed: Sequence[int]) -> list[Text]:
    """Such as `Exhibits 1 and 2`, or nothing."""
    if listed[1:]:
        return ["Exhibits ", joined([Link(str(number), f"exhibit-{number}") for number in listed])]
    return [Link(f"Exhibit {number}", f"exhibit-{number}") for number in listed]


def capitalised(text: str) -> str:
    """Only a first word that is surely not code."""
    return _PLAIN_WORD.sub(lambda word: word[0].capitalize(), text)


def sentence(text: str) -> str:
    text = text.strip()
    return text if not text or text.endswith((".", "!", "?", "…")) else f"{text}."
