"""One piece of evidence, and what can be wrong with its file."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from lsp_server.anchors.anchor import Anchor
from lsp_server.contracts.kept_claims import KeptClaim
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State

FOLDER = "ctx/evidence"
SUFFIX = ".evidence.md"
SKIP = ".skip"
FIRST_RANK = 100
RANK_STEP = 10

_LONGEST_NAME = 36
_FILE_NAME = re.compile(
    r"(?:([0-9]{1,9})(?:[_-]|(?=\.)))?(.*?)(?:\.evidence)?(?:\.md)?(?:\.skip)?", re.DOTALL
)


class Link(NamedTuple):
    """The uid says which item was meant, when a merge has left two with the id."""

    relation: Relation
    evidence_id: str
    uid: str | None


class Gathered(NamedTuple):
    """What `flow gather` last wrote, as digests, so that it can tell what a person has changed since."""

    key: str
    reason: str
    code: str
    links: str
    rest: str


class Problem(NamedTuple):
    path: str
    """Relative to the store."""
    line: int
    message: str
    fix: str
    is_fatal: bool = True
    """Whether the file is left out."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message} {self.fix}"


@dataclass(frozen=True)
class Item:
    uid: str
    evidence_id: str
    file_name: str
    title: str
    evidence_type: EvidenceType
    relevance: Relevance
    state: State
    justification: str
    tags: tuple[str, ...]
    context_note: str
    notes: str
    """What people wrote in the file outside its block and its code."""
    links: tuple[Link, ...]
    flow: str | None
    claim_id: str | None
    added: datetime | None
    last_used: datetime | None
    source_uri: str
    span: str
    content_digest: str
    language: str
    anchor: Anchor
    focus: tuple[int, ...] = ()
    """The lines that matter, counted from 1 at its first."""
    claims: tuple[KeptClaim, ...] = ()
    gathered: Gathered | None = None
    order: Decimal | None = None
    """Where a person has put it among the ids."""

    @property
    def rank(self) -> int:
        return int(self.evidence_id)

    @property
    def position(self) -> Decimal:
        return Decimal(self.evidence_id) if self.order is None else self.order

    @property
    def label(self) -> str:
        return f"E{self.evidence_id}"

    @property
    def name(self) -> str:
        return split_file_name(self.file_name)[1].removesuffix(f"_{self.uid[1:5]}")

    def has_tag(self, tag: str) -> bool:
        wanted = tag.lstrip("#").casefold()
        return any(own.casefold() == wanted for own in self.tags)

    def link(self, relation: Relation) -> Link:
        """What another item stores to name this one."""
        return Link(relation, self.evidence_id, self.uid)


def new_uid() -> str:
    # The letter keeps it from ever reading as an id or a number.
    return f"u{secrets.token_hex(6)}"


def is_evidence_name(file_name: str) -> bool:
    return file_name.endswith((SUFFIX, SUFFIX + SKIP)) and not file_name.startswith(".")


def new_file_name(evidence_id: str, about: str, uid: str) -> str:
    """Part of the uid keeps two branches from choosing one name, which git could not merge."""
    return f"{evidence_id}_{slug(about, '_') or 'evidence'}_{uid[1:5]}{SUFFIX}"


def split_file_name(file_name: str) -> tuple[str | None, str]:
    """The rank, if there is one, and the name."""
    parts = _FILE_NAME.fullmatch(file_name)
    assert parts
    return parts[1] and str(int(parts[1])), parts[2]


def slug(text: str, separator: str) -> str:
    """Short, and legal in a file name on every system."""
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    words = separator.join(re.findall(r"[a-z0-9]+", plain))
    if len(words) <= _LONGEST_NAME:
        return words
    return words[: _LONGEST_NAME + 1].rpartition(separator)[0] or words[:_LONGEST_NAME]
