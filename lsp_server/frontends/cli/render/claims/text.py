"""An envelope for a person to read: each claim with its path as annotated source, then the summary."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from lsp_server.contracts.claims import Claim, Evidence
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.frontends.cli.output import Output, styled
from lsp_server.frontends.cli.render.claims.excerpts import show_steps
from lsp_server.workspace.wording import counted, one_line

NOT_CODE = ("diff", "test_result")
_COLOURS = {"critical": "red", "high": "red", "medium": "yellow", "low": "cyan", "info": "blue"}
_LABEL_WIDTH = 9
_MOST_OTHER_PATHS = 3
_MOST_UNKNOWNS = 10


def show_envelope(envelope: ResultEnvelope, out: Output, *, show_suppressed: bool = False) -> None:
    evidences = evidences_by_claim(envelope.evidences)
    for claim in envelope.claims:
        if show_suppressed or not claim.suppressed:
            show_claim(claim, evidences[claim.id], out)
    _show_added_suppressions(envelope.metrics.get("suppressions_added", []), out)
    _show_unknowns(envelope, out)
    verdict, *rest = (
        envelope.summary.replace(". Suppressed: ", ".\nSuppressed: ")
        .replace(". Not analysed: ", ".\nNot analysed: ")
        .split("\n")
    )
    is_clean = all(claim.suppressed for claim in envelope.claims) and not envelope.metrics.get("failures")
    out.line(styled(verdict, "bold green" if is_clean else "bold"))
    for sentence in rest:
        is_hidden = sentence.startswith("Suppressed") and not show_suppressed
        out.line(sentence, styled(" --show-suppressed lists them." * is_hidden, "dim"))


def evidences_by_claim(evidences: Iterable[Evidence]) -> Mapping[str, list[Evidence]]:
    by_claim = defaultdict(list)
    for evidence in evidences:
        for claim_id in evidence.claim_ids:
            by_claim[claim_id].append(evidence)
    return by_claim


def paths_in(evidences: Iterable[Evidence]) -> list[list[Evidence]]:
    paths = defaultdict(list)
    for evidence in evidences:
        if evidence.path_index is not None:
            paths[evidence.path_index].append(evidence)
    return [paths[index] for index in sorted(paths)]


def show_claim(claim: Claim, evidences: Sequence[Evidence], out: Output) -> None:
    location, colour = claim.location, "dim" if claim.suppressed else _COLOURS[claim.severity]
    place = out.path(location.file_path) if location.file_path else "(no file)"
    place += f":{location.start_line}:{location.start_col + 1}" if location.start_line else ""
    grades = ", ".join([claim.confidence_basis, *[f"CWE-{claim.cwe}"] * bool(claim.cwe)])
    title = f"{'suppressed' if claim.suppressed else claim.severity} {one_line(claim.type)}"
    out.line(
        styled(one_line(place), "bold"), ": ", styled(title, f"bold {colour}"), styled(f" ({grades})", "dim")
    )
    for line in _wrapped(claim.message, out.width - 2, at_hyphens=True):
        out.line("  ", line)
    paths = [] if claim.suppressed else paths_in(evidences)
    code = [each for each in evidences if each.location == location and each.kind not in NOT_CODE]
    if steps := paths[0] if paths else code[:1]:
        out.line()
        show_steps(steps, out, colour, home=location.file_path)
        out.line()
    sources = [f"{out.path(path[0].location.file_path)}:{path[0].location.start_line}" for path in paths[1:]]
    if sources:
        more = ", …" * (len(sources) > _MOST_OTHER_PATHS)
        _field(
            out,
            "also",
            f"{counted(len(sources), 'more path')}, from {', '.join(sources[:_MOST_OTHER_PATHS])}{more}",
        )
    if claim.suppression_reason:
        _field(out, "verdict", claim.suppression_reason)
        if claim.suppression_reason.startswith("Refuted"):
            for assumption in claim.proof_obligation.assumptions:
                _field(out, "assumes", assumption, "dim")
    else:
        for unknown in claim.proof_obligation.unknowns:
            _field(out, "unknown", unknown)
        if claim.advice:
            _field(out, "advice", claim.advice.advice, "green")
    _field(out, "claim", f"{claim.id} by {', '.join(claim.claimants)}", "dim")
    out.line()


def _field(out: Output, label: str, text: str, style: str = "") -> None:
    for at, line in enumerate(_wrapped(text, out.width - _LABEL_WIDTH - 2, at_hyphens=False)):
        out.line("  ", styled(("" if at else label).ljust(_LABEL_WIDTH), "dim"), styled(line, style))


@lru_cache(maxsize=1024)
def _wrapped(text: str, width: int, *, at_hyphens: bool) -> list[str]:
    text, width = one_line(text), max(width, 20)
    if 0 < len(text) <= width:
        return [text]
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=at_hyphens)


def _show_added_suppressions(added: Sequence[Mapping[str, Any]], out: Output) -> None:
    if not added:
        return
    out.line(styled(f"This change adds {counted(len(added), 'suppression')}:", "bold yellow"))
    places = [out.path(each["file_path"]) + (f":{each['line']}" if each["line"] else "") for each in added]
    out.table(
        [
            [place, styled(each["kind"], "dim"), each["text"]]
            for place, each in zip(places, added, strict=True)
        ],
        indent=2,
    )
    out.line()


def _show_unknowns(envelope: ResultEnvelope, out: Output) -> None:
    """Those that the summary only counts. Failures were said on standard error, and a claim shows its own."""
    standing = (claim for claim in envelope.claims if not claim.suppressed)
    said = {text for claim in standing for text in claim.proof_obligation.unknowns}
    said.update(envelope.metrics.get("failures", []))
    unknowns = envelope.conclusion.unknowns if envelope.conclusion else []
    details = [text for text in unknowns if text not in said and text not in envelope.summary and ":" in text]
    for text in details[:_MOST_UNKNOWNS]:
        out.line(styled("warning: ", "yellow"), one_line(text))
    if len(details) > _MOST_UNKNOWNS:
        out.line(styled(f"… and {len(details) - _MOST_UNKNOWNS:,} more, which --format json lists", "dim"))
    if details:
        out.line()
