"""Saying in words what was found, and what was not looked at."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from lsp_server.claims.inputs import Inputs
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.engine.api import Gap, Report
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import counted, one_line

_GAPS = {
    "syntax": "did not parse",
    "unreadable": "could not be read",
    "budget": "ran out of budget in places",
    "deadline": "ran out of time",
    "internal": "met an internal error",
}
_MOST_NAMED = 5


def fate(claim: Claim) -> str:
    return fate_in(claim.suppression_reason)


def fate_in(suppression_reason: str | None) -> str:
    """`stands`, or the reason's first word."""
    return re.split(r"\W", suppression_reason or "stands", maxsplit=1)[0].lower()


def summary(claims: Sequence[Claim], causes: int, snapshot: Snapshot, report: Report, inputs: Inputs) -> str:
    severities = Counter(claim.severity for claim in claims if not claim.suppressed)
    noun, standing = "new claim" if inputs.earlier else "claim", severities.total()
    if standing:
        grades = ", ".join(f"{severities[grade]:,} {grade}" for grade in Severity if severities[grade])
        text = f"{counted(standing, noun)} {'stands' if standing == 1 else 'stand'} ({grades})"
    else:
        text = f"No {noun} stands"
    scope = f"; reporting on {', '.join(inputs.paths)}" if inputs.paths and "." not in inputs.paths else ""
    sentences = [f"{text} in {counted(report.files, 'file')} analysed{scope}."]
    if causes < standing:
        sentences.append(f"They have {counted(causes, 'cause')}.")
    if fates := Counter(fate(claim) for claim in claims if claim.suppressed):
        parts = (
            f"{count:,} {'known already' if word == 'baseline' else word}"
            for word, count in sorted(fates.items())
        )
        sentences.append(f"Suppressed: {', '.join(parts)}.")
    return " ".join([*sentences, not_analysed(snapshot, report, inputs)]).strip()


def not_analysed(snapshot: Snapshot, report: Report, inputs: Inputs) -> str:
    parts = [f"{each.name} did not run" for each in inputs.submissions if each.failure]
    gaps = gaps_in(snapshot, report)
    for kind, what in _GAPS.items():
        if files := {gap.file_path for gap in gaps if gap.kind == kind}:
            parts.append(f"{counted(len(files), 'file')} {what} ({_named(files)})")
    parts += [f"{each.name}: incomplete" for each in inputs.submissions if each.notes]
    parts += [f"{part} ({_named(snapshot.excluded)})" for part in _excluded(snapshot)]
    parts += _without_engine(snapshot)
    return f"Not analysed: {'; '.join(parts)}." if parts else ""


def gaps_in(snapshot: Snapshot, report: Report) -> list[Gap]:
    """The engine's gaps, and one for each file that never reached it."""
    known = {gap.file_path for gap in report.gaps}
    passed_over = sorted(snapshot.passed_over.items())
    return [
        *report.gaps,
        *(Gap("unreadable", path, 0, why) for path, why in passed_over if path not in known),
    ]


def describe_gap(gap: Gap) -> str:
    return f"{gap.file_path}{f':{gap.line}' if gap.line else ''}: {gap.reason}"


def _named(files: Collection[str]) -> str:
    names = ", ".join(map(one_line, sorted(files)[:_MOST_NAMED]))
    return names + (f" and {len(files) - _MOST_NAMED:,} more" if len(files) > _MOST_NAMED else "")


def _excluded(snapshot: Snapshot) -> list[str]:
    return [f"{counted(len(snapshot.excluded), 'Python file')}: excluded"] if snapshot.excluded else []


def _without_engine(snapshot: Snapshot) -> list[str]:
    languages = sorted(snapshot.other_languages.items(), key=lambda pair: (-pair[1], pair[0]))
    counts = ", ".join(counted(count, f"{name} file") for name, count in languages)
    return [f"{counts}: no engine"] if languages else []


def unknowns(snapshot: Snapshot, report: Report, inputs: Inputs) -> list[str]:
    unresolved = f"{report.unresolved_calls:,} of {counted(report.calls, 'call')} could not be resolved"
    return [
        *(each.failure for each in inputs.submissions if each.failure),
        *map(describe_gap, gaps_in(snapshot, report)),
        *(note for each in inputs.submissions for note in each.notes),
        *_excluded(snapshot),
        *_without_engine(snapshot),
        *([unresolved] if report.unresolved_calls else []),
    ]


def reasoning(claims: Sequence[Claim], report: Report, inputs: Inputs) -> str:
    text = f"The engine analysed {counted(report.functions, 'function')} in {inputs.options.mode} mode."
    if consulted := sorted({each.name for each in inputs.submissions if each.claims}):
        text += f" It judged the findings of {', '.join(consulted)}."
    bases = Counter(claim.confidence_basis for claim in claims if not claim.suppressed)
    if bases:
        text += (
            f" Of what stands: {', '.join(f'{bases[basis]:,} {basis}' for basis in Basis if bases[basis])}."
        )
    return text


def no_longer_guarded(known: Sequence[Claim]) -> list[str]:
    """The note for known claims that had a guard and whose exposure is now unknown, if there are any."""
    places = _named({f"{claim.location.file_path}:{claim.location.start_line}" for claim in known})
    note = (
        f"The exposure of {counted(len(known), 'known claim')} has become unknown, and may have widened: "
        f"{places}. The routes with unknown access show which checks could not be read."
    )
    return [note] if known else []


def recommendation(standing: Sequence[Claim], failures: Sequence[str]) -> str:
    if failures:
        return "This result is incomplete. Mend what did not run, and check again."
    if not standing:
        return ""
    worst = min(standing, key=priority)
    place = f"{worst.location.file_path}:{worst.location.start_line}"
    return f"Start with {worst.type} at {place}. {worst.advice.advice if worst.advice else ''}".strip()
