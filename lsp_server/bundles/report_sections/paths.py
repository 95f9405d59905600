"""The code behind a finding: one path from the input to the sink, with no line of it quoted twice."""

from collections.abc import Sequence
from itertools import groupby

from lsp_server.bundles.payloads import QuotedClaim, QuotedStep
from lsp_server.bundles.phrases import other_paths
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Code,
    Items,
    Listing,
    Paragraph,
    Text,
    joined,
    paragraphs,
    with_code,
)
from lsp_server.workspace.wording import counted

_QUOTED_AT_EACH_END = 3
_LONGEST_MIDDLE = 2
_MOST_STARTS = 4


def path(report: BundleReport, claim: QuotedClaim) -> list[Block]:
    steps = claim.paths[0] if claim.paths else []
    shown = [Items(_steps(steps), is_numbered=True)] if steps else listing(claim.location)
    return [*shown, *_other_paths(report, claim)]


def brief_path(claim: QuotedClaim) -> list[Block]:
    """The places on it, and the code at its end."""
    steps = claim.paths[0] if claim.paths else []
    is_longer = any(step.place != claim.location.place for step in steps)
    return [*paragraphs(_places(steps) if is_longer else ""), *listing(claim.location)]


def grounds(claim: QuotedClaim) -> list[Block]:
    return [Items([[_note(step), *listing(step)] for step in claim.grounds])] if claim.grounds else []


def listing(step: QuotedStep) -> list[Block]:
    """The step's lines without their common indent, and its own expression marked."""
    if step.code is None:
        return []
    lines = step.code.split("\n")
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    marks = {}
    for number, line in enumerate(lines, step.start_line):
        start = step.start_col if number == step.start_line else len(line) - len(line.lstrip())
        end = step.end_col if number == step.end_line else len(line)
        marks[number] = max(start - indent, 0), max(end - indent, 0)
    return [Listing("\n".join(line[indent:] for line in lines), step.start_line, marks=marks)]


def _steps(steps: Sequence[QuotedStep]) -> list[list[Block]]:
    """A line is quoted at the last step on it. The middle of a long path is one item, without code."""
    middle = steps[_QUOTED_AT_EACH_END:-_QUOTED_AT_EACH_END]
    is_long = len(middle) > _LONGEST_MIDDLE
    items: list[list[Block]] = []
    quoted: set[tuple[str, int]] = set()
    for step in reversed([*steps[:_QUOTED_AT_EACH_END], *steps[-_QUOTED_AT_EACH_END:]] if is_long else steps):
        is_new = (step.file_path, step.start_line) not in quoted
        items.insert(0, [_note(step), *(listing(step) if is_new else [])])
        quoted.update(
            (step.file_path, step.start_line + turn) for turn in range((step.code or "").count("\n") + 1)
        )
    if is_long:
        items.insert(
            _QUOTED_AT_EACH_END, paragraphs([f"Then {len(middle):,} steps, through ", _places(middle)])
        )
    return items


def _places(steps: Sequence[QuotedStep]) -> list[Text]:
    """Such as `views.py:10, 11 → db.py:4`."""
    places: list[Text] = []
    for file, run in groupby(steps, key=lambda step: step.file_path):
        lines = ", ".join(str(line) for line, _ in groupby(step.start_line for step in run))
        places.append([" → " * bool(places), Code(f"{file}:{lines}")])
    return places


def _note(step: QuotedStep) -> Paragraph:
    return Paragraph([Code(step.place), [" ", with_code(step.note)] if step.note else ""])


def _other_paths(report: BundleReport, claim: QuotedClaim) -> list[Block]:
    """The engine words a claim after its strongest path, which a flow's evidence need not touch."""
    unshown = len(claim.paths[1:]) + claim.paths_elsewhere * report.is_whole_workspace
    said: list[Text] = []
    if unshown:
        _, *starts = dict.fromkeys(steps[0].place if steps else "" for steps in claim.paths or [[]])
        said.append(f"{counted(unshown, 'other path leads', 'other paths lead')} here too")
        origins = [Code(place) for place in starts if place]
        said.append([", such as from ", joined(origins, _MOST_STARTS), ". "] if origins else ". ")
    if claim.paths_elsewhere and not report.is_whole_workspace:
        said.append(other_paths(claim, len(claim.paths)))
    return [Paragraph(said, "muted")] if said else []
