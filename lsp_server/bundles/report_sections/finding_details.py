"""Each thing that is said about a finding."""

import re

from lsp_server.bundles.payloads import QuotedClaim
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Badge,
    Block,
    Code,
    Paragraph,
    Quote,
    Text,
    bullets,
    joined,
    paragraphs,
    with_code,
)
from lsp_server.bundles.report_findings import Finding, is_confirmed, recorders_of
from lsp_server.bundles.report_sections.terms import (
    capitalised,
    certainty_of,
    exhibits,
    is_open_to_luring,
    references,
    sentence,
    severity_badge,
)
from lsp_server.claims.naming import assumptions_beyond_path
from lsp_server.contracts.feedback import FeedbackType
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.workspace.wording import counted

_MOST_ROUTES = 3
_WHO = {
    Exposure.ANONYMOUS: "Anyone, without signing in",
    Exposure.UNKNOWN: "Possibly anyone: the analysis could not read the access checks on the way",
    Exposure.USER: "Any signed-in user",
    Exposure.PRIVILEGED: "Privileged users, such as administrators",
}
_VERDICTS = {
    FeedbackType.ACCEPT: "Confirmed",
    FeedbackType.MODIFY: "Confirmed with a correction",
    FeedbackType.DEFER: "Deferred",
    FeedbackType.REJECT: "Rejected",
}
# Scope says the first once, for all paths. Nobody would doubt the others, which older bundles have.
_NOT_REPEATED = re.compile(
    r"the branches on the path can all be taken in one run"
    r"|.*, and nothing patches it|`[^`]*` is `[^`]*`|nothing patches the code at run time"
    r"|each call on the path returns|What the tool's rule matched is a fault here\."
    r"|The (?:person who recorded it|model) has read the code correctly\."
)
_FLOW = re.compile(r"(\w+[.(\[].*?) reaches (.*)")
_SINK = re.compile(r"^[\w.]*\w(?=,|\.$)")
_ASSUMED_AT = re.compile(r"(\S+:\d+): assumed that (.*)", re.DOTALL)


def grades(claim: QuotedClaim) -> Paragraph:
    certainty = Badge(certainty_of(claim), "confirmed" if is_confirmed(claim) else "plain")
    tools = sorted({name.partition(":")[0].capitalize() for name in claim.claimants} - {"Person"})
    notes: list[Text] = [f"CWE-{claim.cwe}"] if claim.cwe else []
    notes += [["found by ", joined(tools)]] if tools and tools != ["Claimant"] else []
    notes.append(["reference ", Code(claim.id)])
    return Paragraph(
        [severity_badge(claim.severity), " ", certainty, *([" · ", one] for one in notes)], "muted"
    )


def impact(finding: Finding) -> list[Block]:
    unknown = (
        "There is no standard description of this kind of finding. Its severity is its reporter's estimate."
    )
    return paragraphs(finding.impact or unknown)


def reach(finding: Finding) -> list[Block]:
    claim = finding.claim
    if claim.exposure is None:
        if claim.type == "hardcoded_secret":
            return paragraphs("Anyone who can read the source code, its history or a copy of it.")
        return paragraphs("It is not tied to a route. That does not mean that nobody can reach it.")
    widest = [route for route in finding.routes if route.exposure is claim.exposure] or finding.routes
    labels = [Code(route_label(route.methods, route.path, route.handler)) for route in widest]
    through = " to " if claim.exposure is Exposure.UNKNOWN else ", through "
    said: list[Text] = [_WHO[claim.exposure], [through, joined(labels, _MOST_ROUTES)] if labels else "", "."]
    if others := len(finding.routes) - len(widest):
        said.append(f" {counted(others, 'other route leads', 'other routes lead')} to it too.")
    if others and (claim.paths[1:] or claim.paths_elsewhere):
        said.append(" The path shown may start at any of these.")
    if is_open_to_luring(claim):
        said.append(" An outsider may also set it off, by getting such a user to follow a link.")
    if ", so its severity is lowered" in claim.message and finding.routes:
        said.append(" Its severity is lowered for that reason.")
    return paragraphs(said)


def description(finding: Finding) -> list[Block]:
    """Nothing, where the title is the message."""
    message = sentence(finding.message)
    if message.replace("`", "") in ("", sentence(finding.title)):
        return []
    if flow := _FLOW.fullmatch(message):
        sink = with_code(_SINK.sub(r"`\g<0>`", flow[2]))
        return paragraphs(["The value of ", Code(flow[1]), " reaches ", sink])
    return paragraphs(with_code(capitalised(message)))


def doubts(claim: QuotedClaim) -> list[Block]:
    places: dict[str, list[Text]] = {}
    assumed = [
        one
        for one in assumptions_beyond_path(claim.assumptions)
        if not _NOT_REPEATED.fullmatch(one) and one not in claim.message
    ]
    for doubt in (*(f"Assumed: {one}" for one in assumed), *claim.unknowns):
        if placed := _ASSUMED_AT.fullmatch(doubt):
            places.setdefault(f"Assumed: {placed[2]}", []).append(Code(placed[1]))
        else:
            places.setdefault(capitalised(doubt), [])
    said: list[Text] = [
        [with_code(doubt), " (", joined(at, _MOST_ROUTES), ")."] if at else with_code(sentence(doubt))
        for doubt, at in places.items()
    ]
    return bullets(said) if said[1:] else paragraphs(*said)


def review(claim: QuotedClaim) -> list[Block]:
    blocks = paragraphs(["Reported by ", joined(people), "."] if (people := recorders_of(claim)) else "")
    if verdict := claim.verdict:
        blocks += paragraphs(f"{_VERDICTS[verdict.type]} {by_whom(claim)}.")
        blocks += [Quote(verdict.reason)] if verdict.reason.strip() else []
    return [*blocks, *paragraphs("It was known before this review." if claim.suppression_reason else "")]


def by_whom(claim: QuotedClaim) -> str:
    verdict = claim.verdict
    return f"by {verdict.reviewer or 'a reviewer'} on {verdict.timestamp[:10]}" if verdict else ""


def fix(claim: QuotedClaim) -> list[Block]:
    # A policy's fallback tells the reviewer what to do next, which is no use to their client.
    if claim.advice and not (claim.advice_ref or "").endswith("/fallback"):
        return paragraphs(with_code(claim.advice))
    return paragraphs("There is no standard fix. A developer should examine this code and decide on one.")


def cause(report: BundleReport, finding: Finding) -> list[Block]:
    group = finding.cause
    others = [one for one in report.findings_among(group.claim_ids if group else []) if one is not finding]
    if not (group and others):
        return []
    what = f"{group.message}, at " if group.message else "the code at "
    return paragraphs(["Shared with ", references(others), f": {what}", Code(group.location.place), "."])


def evidence_on(report: BundleReport, claim: QuotedClaim) -> list[Block]:
    items = enumerate(report.evidence.items, 1)
    return paragraphs(exhibits([number for number, item in items if claim.id in item.claim_ids]))
