"""Reading the notes of other tools: weAudit reviews and CodeTours. Nothing in them is run."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.vocabulary import EvidenceType, Relevance, State
from lsp_server.workspace.text import with_newlines

_WEAUDIT_NOTE = 1
_WEAUDIT_RELEVANCE = {"high": Relevance.HIGH, "low": Relevance.LOW, "informational": Relevance.LOW}


@dataclass(frozen=True)
class Annotation:
    """Lines count from 1. With neither lines nor a pattern, it is about the whole file."""

    name: str
    """How a message refers to it."""
    about: Description
    path: str
    start_line: int | None = None
    end_line: int | None = None
    pattern: str = ""
    contents: str = ""
    """The file that the lines are counted in, where an exported tour carries it."""


@dataclass(frozen=True)
class Annotations:
    chains: list[list[Annotation]]
    """In a chain, each is related to the one before."""
    revision: str = ""
    """The commit that the lines are counted in, if the file says."""


def read_annotations(data: object, file_name: str) -> Annotations:
    if isinstance(data, dict) and isinstance(data.get("steps"), list):
        return Annotations([list(_tour_steps(data))], _text(data, "ref"))
    if isinstance(data, dict) and any(
        isinstance(data.get(key), list) for key in ("treeEntries", "resolvedEntries")
    ):
        entries = [(entry, State.ACTIVE) for entry in _objects(data, "treeEntries")]
        entries += [(entry, State.ARCHIVED) for entry in _objects(data, "resolvedEntries")]
        return Annotations([list(_weaudit_locations(entry, state)) for entry, state in entries])
    raise ClaimantError(
        f"{file_name} has neither `treeEntries` nor `steps`.",
        "Name a .weaudit or a .tour file.",
        field="file",
    )


def _weaudit_locations(entry: dict[str, Any], state: State) -> Iterator[Annotation]:
    label, details = _text(entry, "label"), entry.get("details")
    facts = details if isinstance(details, dict) else {"description": details}
    notes = [
        f"{key.title()}: {_text(facts, key)}"
        for key in ("difficulty", "exploit", "recommendation")
        if _text(facts, key)
    ]
    is_note, severity = _number(entry, "entryType") == _WEAUDIT_NOTE, _text(facts, "severity").lower()
    about = Description(
        justification="\n\n".join(filter(None, [label, _text(facts, "description")]))
        or "Imported from weAudit",
        evidence_type=EvidenceType.CONTEXT_DEFINITION if is_note else EvidenceType.BUG_INVESTIGATION,
        relevance=_WEAUDIT_RELEVANCE.get(severity, Relevance.MEDIUM),
        state=state,
        title=label,
        tags=["weaudit", "_".join(_text(facts, "type").lower().split())[:60]],
    )
    for location in _objects(entry, "locations") or [{}]:
        start, end = _number(location, "startLine"), _number(location, "endLine")
        own_notes = filter(None, [_text(location, "label"), _text(location, "description"), *notes])
        yield Annotation(
            f"The entry {label[:60]!r}",
            replace(about, context_note="\n\n".join(own_notes)),
            _text(location, "path").replace("\\", "/"),
            None if start is None else start + 1,
            None if start is None else (start if end is None else end) + 1,
        )


def _tour_steps(tour: dict[str, Any]) -> Iterator[Annotation]:
    title = _text(tour, "title") or "Tour"
    for number, step in enumerate(_objects(tour, "steps"), 1):
        start, end = _step_lines(step)
        heading = _text(step, "title") or f"{title}, step {number}"
        about = Description(
            justification=_text(step, "description") or heading,
            evidence_type=EvidenceType.DOCUMENTATION,
            title=heading,
            tags=["codetour"],
        )
        path = _text(step, "file").replace("\\", "/")
        yield Annotation(f"Step {number}", about, path, start, end, _text(step, "pattern"), _contents(step))


def _step_lines(step: dict[str, Any]) -> tuple[int | None, int | None]:
    """CodeTour shows a step at its `line`. A selection that lacks that line was left over from recording."""
    line, selection = _number(step, "line") or None, step.get("selection")
    if not isinstance(selection, dict) or not (anchor := _number(selection.get("start"), "line")):
        return line, line
    other = _number(selection.get("end"), "line") or anchor
    first, last = sorted((anchor, other))
    if line is not None and not first <= line <= last:
        return line, line
    # A selection that ends at the start of a line does not hold that line.
    ending = selection.get("end" if other == last else "start")
    return first, last - (last > first and _number(ending, "character") == 1)


def _contents(step: dict[str, Any]) -> str:
    contents = step.get("contents")
    return with_newlines(contents.encode("utf-8", "replace").decode()) if isinstance(contents, str) else ""


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    members = holder.get(key)
    return [m if isinstance(m, dict) else {} for m in members] if isinstance(members, list) else []


def _text(holder: dict[str, Any], key: str) -> str:
    value = holder.get(key)
    return (
        value.encode("utf-8", "replace").decode().replace("\r\n", "\n").strip()
        if isinstance(value, str)
        else ""
    )


def _number(holder: object, key: str) -> int | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    if value is None:
        return None
    # What is no number becomes a line that no file has, so that its note is skipped and not misplaced.
    digits = re.fullmatch(r"([0-9]{1,9})(?:\.0)?", str(value).strip())
    return int(digits[1]) if digits else -1
