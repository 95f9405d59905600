"""One claim, with its path as annotated source."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from lsp_server.claims.grounds import grounds_in
from lsp_server.contracts.claims import Claim, Evidence, EvidenceKind, Location
from lsp_server.frontends.cli.output import Output, styled
from lsp_server.frontends.cli.render.claims.excerpts import excerpt_of, show_steps
from lsp_server.workspace.wording import counted, one_line

NOT_CODE = ("diff", "test_result")
COLOURS = {"critical": "red", "high": "red", "medium": "yellow", "low": "cyan", "info": "blue"}
_LABEL_WIDTH = 9
_MOST_OTHER_PATHS = 3
_MOST_GROUNDS = 4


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


def place_of(location: Location, out: Output) -> str:
    place = out.path(location.file_path) if location.file_path else "(no file)"
    return one_line(
        place + (f":{location.start_line}:{location.start_col + 1}" if location.start_line else "")
    )


def show_claim(claim: Claim, evidences: Sequence[Evidence], out: Output, group_id: str = "") -> None:
    grades = ", ".join([claim.confidence_basis, *[f"CWE-{claim.cwe}"] * bool(claim.cwe)])
    title = f"{'suppressed' if claim.suppressed else claim.severity} {one_line(claim.type)}"
    out.line(
        styled(place_of(claim.location, out), "bold"),
        ": ",
        styled(title, f"bold {_colour(claim)}"),
        styled(f" ({grades})", "dim"),
    )
    for line in _wrapped(claim.message, out.width - 2, at_hyphens=True):
        out.line("  ", line)
    show_paths(claim, evidences, out)
    if claim.suppression_reason:
        show_field(out, "verdict", claim.suppression_reason)
        if claim.suppression_reason.startswith("Refuted"):
            for assumption in claim.proof_obligation.assumptions:
                show_field(out, "assumes", assumption, "dim")
    else:
        for unknown in claim.proof_obligation.unknowns:
            show_field(out, "unknown", unknown)
        if claim.advice:
            show_field(out, "advice", claim.advice.advice, "green")
    membership = f", in the group {group_id}" if group_id else ""
    show_field(out, "claim", f"{claim.id} by {', '.join(claim.claimants)}{membership}", "dim")
    out.line()


def show_paths(claim: Claim, evidences: Sequence[Evidence], out: Output) -> None:
    """The first in full, where the others start, and the grounds that are on no path."""
    paths = [] if claim.suppressed else paths_in(evidences)
    code = [each for each in evidences if each.location == claim.location and each.kind not in NOT_CODE]
    if steps := paths[0] if paths else code[:1]:
        out.line()
        show_steps(steps, out, _colour(claim), home=claim.location.file_path)
        out.line()
    sources = [f"{out.path(path[0].location.file_path)}:{path[0].location.start_line}" for path in paths[1:]]
    if sources:
        named = ", ".join(sources[:_MOST_OTHER_PATHS]) + ", …" * (len(sources) > _MOST_OTHER_PATHS)
        show_field(out, "also", f"{counted(len(sources), 'more path')}, from {named}")
    if not claim.suppressed:
        _show_grounds(grounds_in(claim, evidences), out)


def _show_grounds(grounds: Sequence[Evidence], out: Output) -> None:
    for at, ground in enumerate(grounds[:_MOST_GROUNDS]):
        is_earlier = ground.kind is EvidenceKind.DIFF
        place = "" if is_earlier else f"{out.path(ground.location.file_path)}:{ground.location.start_line}: "
        show_field(out, "" if at else "grounds", place + ground.note)
        for line in excerpt_of(ground, out.width - _LABEL_WIDTH - 6):
            out.line(" " * (_LABEL_WIDTH + 2), styled("│ ", "dim"), styled(line, "red" * is_earlier))
    if others := grounds[_MOST_GROUNDS:]:
        show_field(out, "", f"… and {len(others):,} more, which `claimant explain` shows", "dim")


def _colour(claim: Claim) -> str:
    return "dim" if claim.suppressed else COLOURS[claim.severity]


def show_field(out: Output, label: str, text: str, style: str = "") -> None:
    for at, line in enumerate(_wrapped(text, out.width - _LABEL_WIDTH - 2, at_hyphens=False)):
        out.line("  ", styled(("" if at else label).ljust(_LABEL_WIDTH), "dim"), styled(line, style))


@lru_cache(maxsize=1024)
def _wrapped(text: str, width: int, *, at_hyphens: bool) -> list[str]:
    text, width = one_line(text), max(width, 20)
    if 0 < len(text) <= width:
        return [text]
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=at_hyphens)
