"""The folder of evidence files: read through a cache, and written under a lock."""

import contextlib
import hashlib
import os
import stat
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.document import MAX_DOCUMENT_BYTES, Encoding, Malformed
from lsp_server.evidence.format.reading import ParsedItem, read_item
from lsp_server.evidence.item import FOLDER, Item, Problem, is_evidence_name
from lsp_server.evidence.personal import Personal
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.vocabulary import State
from lsp_server.workspace.locking import locked
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace

MAX_ITEMS = 100_000


class _Known(NamedTuple):
    stamp: tuple[int, ...] | None
    digest: bytes
    reading: ParsedItem


class EvidenceStore:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._known: dict[str, _Known] = {}
        self._collection = Collection(())
        self._seen_as_draft: set[str] = set()
        self._lock = threading.Lock()

    @property
    def folder(self) -> Path:
        return self.workspace.stored(FOLDER)

    def load(self) -> Collection:
        """The same object for as long as no file changes."""
        with self._lock:
            folder = self.folder
            # A file that vanishes while we look was renamed, and must be met under its new name.
            for _ in range(5):
                found = {name: self._read(folder, name) for name in self._names(folder)}
                if None not in found.values():
                    break
            known = {name: entry for name, entry in found.items() if entry}
            before, self._known = self._known, known
            if known.keys() != before.keys() or any(
                e.reading is not before[n].reading for n, e in known.items()
            ):
                readings = [entry.reading for entry in known.values()]
                self._collection = Collection(
                    (reading.item for reading in readings if reading.item),
                    (problem for reading in readings for problem in reading.problems),
                )
                self._seen_as_draft |= {i.uid for i in self._collection.items if i.state is State.DRAFT}
            return self._collection

    def forget_draft(self, item: Item) -> bool:
        """Whether it has been a draft since this was last asked."""
        with self._lock:
            was_draft = item.uid in self._seen_as_draft
            if item.state is not State.DRAFT:
                self._seen_as_draft.discard(item.uid)
            return was_draft

    @contextlib.contextmanager
    def changing(self) -> Iterator[Transaction]:
        """One writer at a time, in any process. If it fails, what it wrote is taken back."""
        folder = self.folder
        with locked(folder):
            for leftover in folder.glob(".*.partial"):
                with contextlib.suppress(OSError):
                    leftover.unlink()
            transaction = Transaction(folder, self.load(), Personal(self.workspace))
            try:
                yield transaction
            except BaseException:
                transaction.take_back()
                raise

    def _names(self, folder: Path) -> list[str]:
        try:
            names = list(filter(is_evidence_name, os.listdir(folder)))  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            cause = f"Could not read {folder}: {error.strerror}."
            raise ClaimantError(cause, "Check its permissions.", code=ErrorCode.IO) from error
        if len(names) > MAX_ITEMS:
            cause = f"{folder} holds over {MAX_ITEMS:,} items."
            raise ClaimantError(cause, "Move the old ones to another folder.", code=ErrorCode.LIMIT)
        return self.workspace.counted(folder, names)

    def _read(self, folder: Path, name: str) -> _Known | None:
        known, stamp, digest = self._known.get(name), None, b""
        try:
            status = os.lstat(f"{folder}/{name}")
            stamp = settled_stamp(status)
            if known and stamp and known.stamp == stamp:
                return known
            data = read_stored(folder / name, status)
            digest = hashlib.sha256(data).digest()
            if known and known.digest == digest:
                return known._replace(stamp=stamp)
            if name.encode("utf-8", "replace").decode() != name:
                raise Malformed(1, "Its name is not valid UTF-8.", "Rename it.")
            reading = read_item(name, Encoding.read(data)[1], self.workspace.root)
        except FileNotFoundError:
            return None
        except OSError as error:
            reading = _unread(name, Malformed(1, f"{error.strerror}.", "Check its permissions."))
        except Malformed as error:
            reading = _unread(name, error)
        return _Known(stamp, digest, reading)


def read_stored(path: Path, status: os.stat_result) -> bytes:
    """`status` is from `lstat`: a link could show a file from outside the workspace."""
    if not stat.S_ISREG(status.st_mode):
        raise Malformed(1, "It is a link or a folder.", "Replace it with a file.")
    if status.st_size > MAX_DOCUMENT_BYTES:
        raise Malformed(1, f"It is over {MAX_DOCUMENT_BYTES >> 20} MiB.", "Shorten it.")
    return path.read_bytes()


def _unread(name: str, error: Malformed) -> ParsedItem:
    path = f"{FOLDER}/{name}".encode("utf-8", "replace").decode()
    return ParsedItem(None, [Problem(path, error.line, error.message, error.fix)])
