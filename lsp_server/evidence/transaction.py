"""Changes to evidence files.

Each step replaces or renames one file, and leaves a valid collection: relations follow uids, and a file's
fields outrank its name. So a kill between steps loses nothing, and needs no journal.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.diffs import same_lines
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.document import (
    FORMAT_VERSION,
    MAX_DOCUMENT_BYTES,
    Document,
    Encoding,
    Malformed,
)
from lsp_server.evidence.format.reading import parse_document, read_item
from lsp_server.evidence.format.writing import (
    Description,
    Fields,
    anchor_fields,
    default_title,
    has_default_title,
    language_of,
    link_fields,
    new_document,
    review_fields,
)
from lsp_server.evidence.item import (
    FIRST_RANK,
    RANK_STEP,
    SKIP,
    SUFFIX,
    Item,
    Link,
    new_file_name,
    split_file_name,
)
from lsp_server.evidence.personal import Personal
from lsp_server.evidence.vocabulary import MAX_ID, Relation, State
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import file_failure


class Transaction:
    def __init__(self, folder: Path, collection: Collection, personal: Personal) -> None:
        self.folder = folder
        self.collection = collection
        """As it was when the lock was taken."""
        self.personal = personal
        self._names: dict[str, str] = {}
        self._undoing: list[Callable[[], object]] = []

    @cached_property
    def _taken(self) -> set[int]:
        # A deleted item keeps its id, so that it can be restored under it.
        deleted = self.personal.deleted_ids()
        not_migrated = filter(
            None, (split_file_name(path.name)[0] for path in self.folder.glob("[0-9]*.md*"))
        )
        return set(map(int, (*self.collection.taken_ids, *deleted, *not_migrated)))

    def take_id(self, wanted: int | None = None) -> str:
        if wanted is None:
            wanted = max(FIRST_RANK, (max(self._taken, default=0) // RANK_STEP + 1) * RANK_STEP)
            if wanted > MAX_ID:
                wanted = next(
                    rank for rank in range(FIRST_RANK, MAX_ID, RANK_STEP) if rank not in self._taken
                )
        elif str(wanted) in self.collection.taken_ids:
            fix = "Choose another, or give none."
            raise ClaimantError(f"The rank {wanted} is taken.", fix, code=ErrorCode.CONFLICT, field="rank")
        self._taken.add(wanted)
        return str(wanted)

    def take_id_between(self, before: int, after: int | None) -> str:
        """Where none is free there, the next one at the end."""
        free = (
            rank for rank in range(before + 1, min(after or 0, before + RANK_STEP)) if rank not in self._taken
        )
        return self.take_id(next(free, None))

    def create(
        self, evidence_id: str, uid: str, anchor: Anchor, about: Description, links: Sequence[Link] = ()
    ) -> None:
        name = new_file_name(evidence_id, about.title or about.justification or default_title(anchor), uid)
        self.write(name, new_document(evidence_id, uid, anchor, about, links).text, Encoding())

    def edit(
        self, item: Item, fields: Mapping[str, str | None], *, title: str = "", anchor: Anchor | None = None
    ) -> None:
        name = self._name_of(item)
        encoding, document = self.open(name)
        before = document.text
        document.set_fields(fields)
        if anchor:
            document.set_fields(anchor_fields(anchor))
            if "focus" not in fields:
                document.set_fields(_carried_over(item, anchor))
            same_file = anchor.file_path == item.anchor.file_path
            document.set_code(anchor.text, (same_file and item.language) or language_of(anchor.file_path))
            title = title or (default_title(anchor) if has_default_title(item) else "")
        if title:
            document.set_title(title)
        if document.text != before:
            self._identify(document, item)
            self.write(name, document.text, encoding)

    def set_links(self, item: Item, relation: Relation, links: Iterable[Link]) -> None:
        self.edit(item, link_fields(relation, links))

    def drop_links_to(self, uids: Set[str]) -> list[Item]:
        """From every other item. Gives those that had any."""
        holders = []
        for holder in (item for item in self.collection.items if item.uid not in uids):
            fields: Fields = {}
            for relation in {kind for kind, other in self.collection.related(holder) if other.uid in uids}:
                links = self.collection.current_links(holder, relation)
                fields |= link_fields(relation, [link for link in links if link.uid not in uids])
            if fields:
                self.edit(holder, fields)
                holders.append(holder)
        return holders

    def set_state(self, item: Item, state: State) -> None:
        name = self._name_of(item).removesuffix(SKIP) + (SKIP if state is State.INACTIVE else "")
        stated = {"state": state if state in (State.DRAFT, State.ARCHIVED) else None}
        # In this order, a kill between the two steps never leaves it active by accident.
        if state is State.INACTIVE:
            self._rename_item(item, name)
        self.edit(item, stated)
        self._rename_item(item, name)

    def renumber(self, item: Item, evidence_id: str) -> None:
        old = self._name_of(item)
        self.edit(item, {"evidence_id": evidence_id})
        skip = SKIP if old.endswith(SKIP) else ""
        self._rename_item(item, f"{evidence_id}_{split_file_name(old)[1]}{SUFFIX}{skip}")

    def open(self, name: str) -> tuple[Encoding, Document]:
        try:
            encoding, text = Encoding.read(self.read(name))
            return encoding, parse_document(text)
        except Malformed as error:
            raise ClaimantError(f"{self.folder / name}:{error.line}: {error.message}", error.fix) from error

    def read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise file_failure("read", self.folder / name, error) from error

    def write(self, name: str, text: str, encoding: Encoding) -> None:
        data, reading = encoding.write(text), read_item(name, text, self.folder)
        if reading.item is None or len(data) > MAX_DOCUMENT_BYTES:
            cause = reading.problems[0].message if reading.problems else "It would be too large."
            raise ClaimantError(f"{name} could not be read back, and was not written. {cause}")
        self.write_bytes(name, data)

    def write_bytes(self, name: str, data: bytes) -> None:
        path = self.folder / name
        old = self.read(name) if path.exists() else None
        write_atomically(path, data)
        self._undoing.append(path.unlink if old is None else lambda: write_atomically(path, old))

    def remove(self, name: str) -> None:
        path, old = self.folder / name, self.read(name)
        try:
            path.unlink()
        except OSError as error:
            raise file_failure("remove", path, error) from error
        self._undoing.append(lambda: write_atomically(path, old))

    def rename(self, old_name: str, new_name: str) -> None:
        old, new = self.folder / old_name, self.folder / new_name
        if old_name == new_name:
            return
        if os.path.lexists(new):
            raise ClaimantError(f"{new} is in the way.", "Remove or rename it.", code=ErrorCode.CONFLICT)
        try:
            old.rename(new)
        except OSError as error:
            raise file_failure("rename", old, error) from error
        self._undoing.append(lambda: new.rename(old))

    def take_back(self) -> None:
        # Stopping at the first failure leaves the files as they were after some step, which is valid.
        with contextlib.suppress(OSError, ClaimantError):
            while self._undoing:
                self._undoing.pop()()

    def _name_of(self, item: Item) -> str:
        return self._names.get(item.uid, item.file_name)

    def _rename_item(self, item: Item, name: str) -> None:
        self.rename(self._name_of(item), name)
        self._names[item.uid] = name

    @staticmethod
    def _identify(document: Document, item: Item) -> None:
        if document.read_text("uid") != item.uid:
            document.set_fields({"uid": item.uid})
        if "format_version" not in document.entries:
            document.set_fields({"format_version": str(FORMAT_VERSION)})


def _carried_over(item: Item, anchor: Anchor) -> Fields:
    """The focus and the kept claims count lines, so they follow those lines into the new text."""
    if not (item.focus or item.claims):
        return {}
    numbers = same_lines(item.anchor.text, anchor.text)
    claims = [
        claim.model_copy(
            update={
                "said": said.model_copy(update={"lines": tuple(numbers[n] for n in said.lines)})
                if numbers.keys() >= set(said.lines)
                else None
            }
        )
        if (said := claim.said)
        else claim
        for claim in item.claims
    ]
    focus = [numbers[line] for line in item.focus if line in numbers]
    fields = review_fields(Description(focus=focus, claims=claims))
    return {name: fields[name] for name in ("claims", "focus")}
