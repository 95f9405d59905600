"""The summary, for a reader who reads nothing else and does not write code."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Heading,
    Items,
    Link,
    Paragraph,
    Strong,
    Table,
    Text,
    joined,
    paragraphs,
)
from lsp_server.bundles.report_findings import Finding, Urgency, is_confirmed
from lsp_server.bundles.report_sections.terms import AUDIENCES, is_open_to_luring, references, severity_badge
from lsp_server.contracts.grades import Exposure, Severity
from lsp_server.workspace.wording import counted

_MOST_ACTIONS = 5
_WHO = {
    Exposure.ANONYMOUS: "anyone can reach {} without signing in",
    Exposure.UNKNOWN: "who can reach {} was not established",
    Exposure.USER: "any signed-in user can reach {}",
    Exposure.PRIVILEGED: "{} lies behind a privileged sign-in",
}


def summary(report: BundleReport) -> list[Block]:
    findings = report.findings
    where = "" if report.is_whole_workspace else " in the selected code"
    lead: list[Text] = [Strong(f"The review has {report.headline}{where}."), *_urgencies(findings)]
    lead += [f" {sentence}" for sentence in report.not_in_headline]
    blocks: list[Block] = [
        Paragraph(lead, "lead"),
        *paragraphs(" ".join(_reach(findings)), " ".join([*_confirmation(findings), *_not_counted(report)])),
    ]
    if len(findings) > 1:
        blocks += [Heading(3, "Who can reach the findings"), _by_severity_and_reach(findings)]
    if findings:
        blocks += [Heading(3, "What to do first"), *_actions(findings)]
    caveat: list[Text] = [
        Strong("This report is no proof that the code is safe."),
        " It rests on an analysis of the source code, which can miss weaknesses and can report some that are "
        "not real. The analysis did not run the application. ",
        Link("Scope", "scope"),
        " says what was not covered.",
    ]
    return [*blocks, Paragraph(caveat, "caution")]


def _urgencies(findings: Sequence[Finding]) -> list[Text]:
    counts = Counter(finding.urgency for finding in findings)
    phrases = {
        Urgency.FIX: ("should be fixed", "should be fixed"),
        Urgency.CHECK: ("is a suspicion to check", "are suspicions to check"),
        Urgency.MINOR: ("is minor", "are minor"),
    }
    if len(counts) == 1:
        one, several = phrases[findings[0].urgency]
        return [f" They {several}." if findings[1:] else f" It {one}."]
    parts = [counted(counts[urgency], *phrases[urgency]) for urgency in Urgency if counts[urgency]]
    return [" Of these, ", joined(parts), "."] if parts else []


def _reach(findings: Sequence[Finding]) -> Iterator[str]:
    claims = [finding.claim for finding in findings if finding.urgency is not Urgency.MINOR]
    counts, lured = Counter(claim.exposure for claim in claims), sum(map(is_open_to_luring, claims))
    by_luring = "by getting a user to follow a link."
    if len(claims) == 1:
        if exposure := claims[0].exposure:
            said = _WHO[exposure].format("the one that is not minor" if findings[1:] else "it")
            yield f"{said[0].upper()}{said[1:]}."
        yield from [f"An outsider may still set it off, {by_luring}"] * lured
    elif claims:
        them = f"the {len(claims):,} that are not minor" if findings[len(claims) :] else "these"
        if public := counts[Exposure.ANONYMOUS]:
            yield f"Of {them}, anyone can reach {public:,} without signing in."
        else:
            yield f"Of {them}, none was shown to be reachable without signing in."
        if unknown := counts[Exposure.UNKNOWN]:
            yield f"For {unknown:,}{' more' * bool(public)}, the access checks could not be read."
        if lured:
            yield f"An outsider may set off {lured:,} of those behind a sign-in, {by_luring}"


def _confirmation(findings: Sequence[Finding]) -> Iterator[str]:
    total, confirmed = len(findings), sum(is_confirmed(finding.claim) for finding in findings)
    if not total:
        return
    if confirmed == total:
        yield f"A person has confirmed {'every finding' if total > 1 else 'it'}."
    elif confirmed:
        rest = "The others come" if total - confirmed > 1 else "The other comes"
        yield f"A person has confirmed {confirmed:,} of the {total:,} findings. {rest} from tools alone."
    else:
        # An older bundle has no verdicts, even where there were some.
        yield f"No person is recorded as having confirmed {'any of the findings' if total > 1 else 'it'}."


def _not_counted(report: BundleReport) -> Iterator[str]:
    """What would make these numbers look better than the project is."""
    if report.is_whole_workspace:
        suppressed = report.workspace.suppressed
        if dismissed := sum(suppressed.get(fate, 0) for fate in ("rejected", "refuted", "ignored")):
            yield f"{counted(dismissed, 'suspicion was', 'suspicions were')} set aside."
    elif elsewhere := report.claims.elsewhere:
        yield f"This report leaves out {counted(elsewhere, 'finding')} in the rest of the project."


def _by_severity_and_reach(findings: Sequence[Finding]) -> Table:
    counts = Counter((finding.claim.severity, finding.claim.exposure) for finding in findings)
    audiences = [one for one in AUDIENCES if one is Exposure.ANONYMOUS or any(one is e for _, e in counts)]
    rows: list[list[Text]] = []
    for severity in Severity:
        if of_grade := [finding.claim for finding in findings if finding.claim.severity is severity]:
            cells = [
                *(counts[severity, one] for one in audiences),
                len(of_grade),
                sum(map(is_confirmed, of_grade)),
            ]
            rows.append([severity_badge(severity), *(f"{count:,}" if count else "–" for count in cells)])
    return Table(["Severity", *(AUDIENCES[one] for one in audiences), "Total", "Confirmed"], rows, "counts")


def _actions(findings: Sequence[Finding]) -> list[Block]:
    """One for each kind of weakness. What may be critical is checked before a medium one is fixed."""
    kinds: dict[tuple[Urgency, str], list[Finding]] = {}
    for finding in sorted(findings, key=lambda one: (-one.claim.severity.rank, one.number)):
        if finding.urgency is not Urgency.MINOR:
            kinds.setdefault((finding.urgency, finding.title), []).append(finding)
    if not kinds:
        return paragraphs("Nothing that was found is urgent. Mend it in the course of ordinary maintenance.")
    first = list(kinds.values())[:_MOST_ACTIONS]
    # A kind that is both to be fixed and to be checked has its impact said once.
    described = {kind[0].title: kind for kind in reversed(first)}
    actions = [paragraphs(_action(kind, has_impact=described[kind[0].title] is kind)) for kind in first]
    return [Items(actions, is_numbered=True)]


def _action(kind: Sequence[Finding], *, has_impact: bool) -> list[Text]:
    worst = kind[0]
    is_shown = worst.urgency is Urgency.FIX
    # Beside the badge of the worst, a milder one that anyone can reach would be taken for it.
    gravest = [one for one in kind if one.claim.severity is worst.claim.severity]
    public = [one for one in gravest if one.claim.exposure is Exposure.ANONYMOUS]
    return [
        [severity_badge(worst.claim.severity), " "],
        Strong(f"{'Fix' if is_shown else 'Check'}: {worst.title}"),
        [" (", references(sorted(kind, key=lambda finding: finding.number)), ")."],
        f"{'' if is_shown else ' If it is real:'} {worst.impact}" if has_impact and worst.impact else "",
        [" Anyone can reach ", references(public) if kind[1:] else "it", "."] if public else "",
    ]
