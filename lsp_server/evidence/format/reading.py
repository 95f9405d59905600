"""From an evidence file's text to an item."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from lsp_server.anchors.anchor import Anchor, digest_of
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.kept_claims import KeptClaim
from lsp_server.evidence.format.document import Document, Malformed, conflict_at, conflict_lines
from lsp_server.evidence.format.values import read_time
from lsp_server.evidence.item import FOLDER, SKIP, Gathered, Item, Link, Problem, split_file_name
from lsp_server.evidence.vocabulary import (
    EvidenceType,
    Relation,
    Relevance,
    State,
    clean_tags,
    id_named,
    relevance_named,
    state_named,
    type_named,
)

MAX_RELATIONS = 1000
DERIVED = "n"
"""Starts a uid that was made from a file's name."""
OLDER_FORMAT = "It is in an older format."

_Value = TypeVar("_Value")
_SPAN = re.compile(r"(?i)(?:lines?\s*+[=:]?\s*+)?([0-9]{1,9})(\s*+[-:,]\s*+(?:([0-9]{1,9})|eof|end|\$)?)?")
_WHOLE_FILE = frozenset({"", "full", "all", "file"})
_ORDER = re.compile(r"-?[0-9]{1,10}(?:\.[0-9]{1,9})?")
_UID = re.compile(r"[\w-]{1,64}", re.ASCII)
_NOTE_SECTION = re.compile(r"(?ims)^#{2,4} Context Note[ \t]*\n(.*?)(?=^#{1,3} |\Z)")


class ParsedItem(NamedTuple):
    item: Item | None
    problems: list[Problem]


def read_item(file_name: str, text: str, root: Path) -> ParsedItem:
    """Never raises: a file that cannot be read as its author meant gives no item, and says why."""
    path = f"{FOLDER}/{file_name}"
    try:
        document = parse_document(text)
        if not text.strip():
            raise Malformed(1, "It is empty.", "Restore it from version control, or remove it.")
        if document.block is None:
            raise Malformed(1, OLDER_FORMAT, "Migrate it to the current one.")
        document.check_version()
    except Malformed as error:
        return ParsedItem(None, [Problem(path, error.line, error.message, error.fix)])
    fields = _Fields(document, path)
    item = _item(fields, file_name, root)
    return ParsedItem(None if any(problem.is_fatal for problem in fields.problems) else item, fields.problems)


def parse_document(text: str) -> Document:
    conflicts = conflict_lines(text)
    try:
        document = Document(text, "evidence")
    except Malformed:
        if conflicts:
            raise conflict_at(conflicts[0]) from None
        raise
    if conflicts:
        # Pinned code may itself hold markers. Then the digest still fits it.
        start, end = document.fence or (0, 0)
        digest = document.entries.get("content_digest")
        is_intact = digest and digest_of(document.code or "") in digest.first
        if stray := [line for line in conflicts if not (is_intact and start < line - 1 < end)]:
            raise conflict_at(stray[0])
    return document


def derived_uid(file_name: str) -> str:
    """Stands for the uid of a file that has none. The first write to the file records it."""
    return DERIVED + hashlib.sha256(file_name.removesuffix(SKIP).encode("utf-8", "replace")).hexdigest()[:12]


def path_of_uri(source_uri: str, root: Path) -> str:
    path = source_uri.replace("\\", "/")
    if path.lower().startswith("file:"):
        path = unquote(re.sub(r"(?i)^file:(?://)?(?:/(?=[a-z]:))?", "", path))
    if Path(path).is_absolute() and Path(path).is_relative_to(root):
        return Path(path).relative_to(root).as_posix()
    return path.removeprefix("./")


def lines_of_span(span: str) -> tuple[int, int] | None:
    """None for a whole file. An end of 0 is the file's."""
    if span.lower() in _WHOLE_FILE:
        return None
    found = _SPAN.fullmatch(span)
    start, end = (int(found[1]), int(found[3] or (0 if found[2] else found[1]))) if found else (0, 0)
    if start < 1 or 0 < end < start:
        raise ValueError(f"{span[:40]!r} is not a span: write it as lines=10:20")
    return start, end


def read_order(text: str) -> Decimal:
    if not _ORDER.fullmatch(text):
        raise ValueError(f"{text[:40]!r} is not a place in the order: use a number such as 105 or 107.5")
    return Decimal(text)


class _Fields:
    """Reads each field, and gathers what is wrong with them all."""

    def __init__(self, document: Document, path: str) -> None:
        self.document, self._path = document, path
        self.problems: list[Problem] = []

    def text(self, key: str) -> str:
        return self.value(key, str) or ""

    def value(self, key: str, convert: Callable[[str], _Value], *, is_fatal: bool = True) -> _Value | None:
        try:
            text = self.document.read_text(key)
            return convert(text) if text else None
        except ValueError as error:
            self.refuse(key, str(error), is_fatal=is_fatal)
            return None

    def members(
        self, key: str, convert: Callable[[list[str]], tuple[_Value, ...]], *, is_fatal: bool = True
    ) -> tuple[_Value, ...]:
        try:
            return convert(self.document.read_list(key)) if key in self.document.entries else ()
        except ValueError as error:
            self.refuse(key, str(error), is_fatal=is_fatal)
            return ()

    def time(self, key: str) -> datetime | None:
        return self.value(key, read_time, is_fatal=False)

    def refuse(self, key: str, cause: str, *, is_fatal: bool = True) -> None:
        fix = "Correct this line." if is_fatal else "The field is ignored until it is corrected."
        self.problems.append(
            Problem(self._path, self.document.line_of(key), f"{key}: {cause}.", fix, is_fatal)
        )


def _item(fields: _Fields, file_name: str, root: Path) -> Item:
    document = fields.document
    rank, name = split_file_name(file_name)
    evidence_id = fields.value("evidence_id", _id) or rank
    if evidence_id is None and not fields.problems:
        fields.refuse("evidence_id", "it is missing, and the file's name does not start with one")
    justification, notes = fields.text("justification"), document.notes
    note_section = _NOTE_SECTION.search(notes)
    source_uri, span, digest = fields.text("source_uri"), fields.text("span"), fields.text("content_digest")
    return Item(
        uid=fields.value("uid", _uid) or derived_uid(file_name),
        evidence_id=evidence_id or "0",
        file_name=file_name,
        title=document.title or name,
        evidence_type=fields.value("evidence_type", type_named) or EvidenceType.CONTEXT_DEFINITION,
        relevance=fields.value("relevance", relevance_named) or Relevance.MEDIUM,
        state=_state(fields.value("state", _stored_state), file_name, justification),
        justification=justification,
        tags=fields.members("tags", clean_tags),
        context_note=fields.text("context_note") or (note_section[1].strip() if note_section else ""),
        notes=notes,
        links=tuple(link for relation in Relation for link in _links(fields, relation)),
        flow=fields.text("flow") or None,
        claim_id=fields.text("claim_id") or None,
        added=fields.time("added"),
        last_used=fields.time("last_used"),
        source_uri=source_uri,
        span=span,
        content_digest=digest,
        language=document.language,
        anchor=_anchor(fields, path_of_uri(source_uri, root), digest),
        focus=fields.members("focus", _line_numbers, is_fatal=False),
        claims=_kept_claims(fields),
        gathered=next(iter(fields.members("gathered", _gathered, is_fatal=False)), None),
        order=fields.value("order", read_order, is_fatal=False),
    )


def _state(stored: State | None, file_name: str, justification: str) -> State:
    if stored in (State.ARCHIVED, State.DRAFT):
        return stored
    if file_name.endswith(SKIP) or stored is State.INACTIVE:
        return State.INACTIVE
    # So a draft becomes active by being saved with a justification, with no write behind the editor's back.
    return State.ACTIVE if justification.strip() else State.DRAFT


def _links(fields: _Fields, relation: Relation) -> list[Link]:
    ids = fields.members(relation, _ids)
    uids: dict[str, list[str | None]] = {}
    for evidence_id, uid in fields.members(f"{relation}_uids", _id_pairs) if ids else ():
        uids.setdefault(evidence_id, []).append(uid)
    return [Link(relation, evidence_id, uid) for evidence_id in ids for uid in uids.get(evidence_id, [None])]


def _anchor(fields: _Fields, path: str, digest: str) -> Anchor:
    code, lines = fields.document.code, fields.value("span", lines_of_span)
    start, end = lines or (1, 0)
    if code is not None and not end:
        end = start + code.count("\n")
    bare = Anchor(path, start, end, code or "", covers="lines" if lines else "file")
    if not code:
        return replace(bare, digest=digest)
    if (entry := fields.document.entries.get("anchor")) is None:
        return bare
    try:
        stored: Any = json.JSONDecoder().raw_decode(" ".join([entry.first, *entry.rest]).strip())[0]
        return Anchor.from_json(
            {**stored, "file_path": path, "start_line": start, "end_line": end, "text": code}
        )
    except (ValueError, TypeError, RecursionError, ClaimantError):
        fields.refuse("anchor", "it is damaged; refreshing the pins writes it anew", is_fatal=False)
        return bare


def _kept_claims(fields: _Fields) -> tuple[KeptClaim, ...]:
    if (entry := fields.document.entries.get("claims")) is None:
        return ()
    try:
        stored = json.JSONDecoder().raw_decode(" ".join([entry.first, *entry.rest]).strip())[0]
        return tuple(map(KeptClaim.model_validate, stored))
    except (ValueError, TypeError, RecursionError):
        fields.refuse("claims", "it is damaged; pin or gather the claim again", is_fatal=False)
        return ()


def _line_numbers(members: list[str]) -> tuple[int, ...]:
    if not all(member.isdecimal() and len(member) < 10 for member in members):
        raise ValueError("write it as line numbers, counted from 1 at the item's first line: [3, 7]")
    return tuple(map(int, members))


def _gathered(members: list[str]) -> tuple[Gathered]:
    if len(members) != len(Gathered._fields):
        raise ValueError("it is damaged; remove it to make the item your own")
    return (Gathered(*members),)


def _id(text: str) -> str:
    if (found := id_named(text)) is None:
        raise ValueError(f"{text[:40]!r} is not an id: use a number such as 100")
    return found


def _ids(members: list[str]) -> tuple[str, ...]:
    if len(members) > MAX_RELATIONS:
        raise ValueError(f"the limit is {MAX_RELATIONS:,} ids")
    return tuple(dict.fromkeys(map(_id, members)))


def _id_pairs(members: list[str]) -> tuple[tuple[str, str], ...]:
    return tuple((_id(left), _uid(right)) for left, _, right in (pair.partition("=") for pair in members))


def _uid(text: str) -> str:
    if not _UID.fullmatch(text):
        raise ValueError(f"{text[:40]!r} is not a uid: restore it from version control")
    return text


def _stored_state(text: str) -> State:
    if (state := state_named(text)) is State.DELETED:
        raise ValueError("a file cannot be deleted by a field: delete the pin instead")
    return state
