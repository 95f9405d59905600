"""Help with editing an evidence file: completion, going to definitions, and activation on save."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.format.reading import parse_document, read_item
from lsp_server.evidence.item import FOLDER, Item, is_evidence_name
from lsp_server.evidence.states import activate
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State, id_named
from lsp_server.workspace.text import split_lines
from lsp_server.workspace.wording import counted, one_line
from lsp_server.workspace.workspace import Workspace

_FIELD = re.compile(r"\s*([A-Za-z_][\w.-]*)\s*:")
_RELATIONS = frozenset(relation.value for relation in Relation)
_FIELD_NAMES = (
    "evidence_type",
    "relevance",
    "tags",
    *Relation,
    "justification",
    "context_note",
    "state",
    "flow",
)
_SOURCE_FIELDS = ("source_uri", "span", "content_digest", "anchor")


class Completion(NamedTuple):
    label: str
    detail: str
    start_column: int


class Target(NamedTuple):
    path: Path
    start_line: int
    end_line: int


def is_evidence_file(workspace: Workspace, path: Path) -> bool:
    folder = os.path.realpath(workspace.store / FOLDER)
    return is_evidence_name(path.name) and os.path.realpath(path.parent) == folder


def complete(view: CollectionView, path: Path, text: str, line: int, column: int) -> list[Completion]:
    """Reads only the lines above the cursor, since a file that is being typed in is seldom valid."""
    lines = [*split_lines(text), ""]
    key = _field_at(lines, line)
    if key is None:
        return []
    typed = lines[line - 1][:column]
    if re.fullmatch(r"\w*", typed) and not _FIELD.match(lines[line - 1]):
        present = {field[1] for field in map(_FIELD.match, lines) if field}
        return [Completion(f"{name}: ", "field", 0) for name in _FIELD_NAMES if name not in present]
    if _FIELD.match(lines[line - 1]) and ":" not in typed:
        return []
    start = len(re.sub(r"[^\s,\[\]:\"']*$", "", typed[-200:])) + max(len(typed) - 200, 0)
    given = set(re.findall(r"[^\s,\[\]:\"']+", typed[:start]))
    choices = _choices(view, key, path.name)
    return [Completion(label, detail, start) for label, detail in choices.items() if label not in given]


def definition(view: CollectionView, path: Path, text: str, line: int, column: int) -> list[Target]:
    lines = [*split_lines(text), ""]
    if not 1 <= line <= len(lines):
        return []
    item, key = read_item(path.name, text, view.workspace.root).item, _field_at(lines, line)
    word = next((w[0] for w in re.finditer(r"\w+", lines[line - 1]) if w.start() <= column <= w.end()), "")
    fence = parse_document(text).fence if item else None
    is_in_code = fence is not None and fence[0] < line - 1 < fence[1]
    is_relation = (key or "").removesuffix("_uids") in _RELATIONS
    if (is_relation or (word.startswith("E") and not is_in_code)) and (wanted := id_named(word)):
        links = [link for link in (item.links if item else ()) if link.evidence_id == wanted]
        meant = [link for link in links if link.relation == key] or links
        found = list(filter(None, map(view.collection.target, meant))) or view.collection.matching(wanted)
        return [Target(Path(view.path_of(other)), 1, 1) for other in dict.fromkeys(found)]
    if item and key == "flow" and item.flow in {flow.slug for flow in view.flows.all}:
        return [Target(view.flows.folder / f"{item.flow}.md", 1, 1)]
    if item is None or not (is_in_code or key in _SOURCE_FIELDS or lines[line - 1].startswith("## ")):
        return []
    placement = view.place(item)
    places = [placement.place] if placement.place else placement.candidates
    targets = [Target(view.workspace.root / name, first, last) for name, first, last in places]
    if fence and is_in_code and placement.status.is_intact:
        at = min(targets[0].start_line + line - 2 - fence[0], targets[0].end_line)
        return [Target(targets[0].path, at, at)]
    return targets


def activate_if_justified(view: CollectionView, path: Path) -> str | None:
    """Activates a draft that was saved with a justification, and says so."""
    item = next((item for item in view.collection.items if item.file_name == path.name), None)
    was_draft = item is not None and view.store.forget_draft(item)
    if item is None or not item.justification.strip() or not (was_draft or item.state is State.DRAFT):
        return None
    if item.state not in (State.DRAFT, State.ACTIVE):
        return None
    try:
        return activate(view.reloaded(), [item.uid]).message
    except ClaimantError as error:
        return error.for_editor


def _field_at(lines: list[str], line: int) -> str | None:
    """Empty before the first field, and None outside the block."""
    if not 1 <= line <= len(lines):
        return None
    key = None
    for number, text in enumerate(lines[:line]):
        if key is None:
            key = "" if re.fullmatch(r"\s*<!--\s*evidence\s*", text) or (number, text) == (0, "---") else None
        elif text.rstrip() in ("-->", "---"):
            return None
        elif (field := _FIELD.match(text)) and not text[0].isspace():
            key = field[1]
    return key


def _choices(view: CollectionView, key: str, own_file: str) -> dict[str, str]:
    others: list[Item] = [item for item in view.collection.items if item.file_name != own_file]
    if key in _RELATIONS:
        return {item.evidence_id: one_line(item.justification or item.title)[:100] for item in others}
    match key:
        case "evidence_type":
            return {kind.value: kind.meaning for kind in EvidenceType}
        case "relevance":
            return {level.value: level.meaning for level in Relevance}
        case "state":
            return {state.value: "state" for state in (State.DRAFT, State.ACTIVE, State.ARCHIVED)}
        case "flow":
            return {flow.slug: flow.title for flow in view.flows.all}
        case "tags":
            uses = Counter(tag for item in others for tag in item.tags)
            usual = view.flow.tags if view.flow else ()
            return {tag: f"on {counted(uses[tag], 'item')}" for tag in (*dict(uses.most_common()), *usual)}
    return {}
