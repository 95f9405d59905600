"""Writing several files as one. A journal outside the workspace lets the next process undo half an edit.

1. The journal, with each file's old bytes, is written.
2. Each new file is written beside the old one, and then all are renamed into place.
3. The receipt is written, and the journal is removed.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import msgspec

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.locking import locked

FOLDER = "edits"
PENDING = "pending.json"

_FORMAT_VERSION = 1
_Record = TypeVar("_Record")


class Receipt(TypedDict):
    transaction_id: str
    request_id: str
    operations: list[dict[str, Any]]
    files: list[str]


class _Entry(msgspec.Struct):
    before: bytes
    after: str
    """The digest of the new bytes."""


class _Pending(msgspec.Struct):
    format_version: int
    files: dict[str, _Entry]
    receipt: Receipt


class Journal:
    def __init__(self, root: Path, state_dir: Path) -> None:
        self._root, self._folder = root, state_dir / FOLDER
        self._pending = self._folder / PENDING

    @contextlib.contextmanager
    def exclusive(self) -> Iterator[list[str]]:
        """One edit at a time in a workspace. Yields what there is to say about an interrupted one."""
        with locked(self._folder):
            yield self._recover()

    def receipt(self, transaction_id: str) -> Receipt | None:
        file = self._receipt_file(transaction_id)
        return _read(file, Receipt) if transaction_id and file.exists() else None

    def keep_receipt(self, receipt: Receipt) -> None:
        if receipt["transaction_id"]:
            record = json.dumps({"format_version": _FORMAT_VERSION, **receipt})
            write_atomically(self._receipt_file(receipt["transaction_id"]), record, private=True)

    def _receipt_file(self, transaction_id: str) -> Path:
        digest = _digest(transaction_id.encode("utf-8", "replace"))
        return self._folder / "applied" / f"{digest}.json"

    def write(self, files: Mapping[str, tuple[bytes, bytes]], receipt: Receipt) -> None:
        """`files` holds the old and the new bytes. For use within `exclusive`."""
        entries = {path: _Entry(old, _digest(new)) for path, (old, new) in files.items()}
        record = _Pending(_FORMAT_VERSION, entries, receipt)
        write_atomically(self._pending, json.dumps(msgspec.to_builtins(record)), private=True)
        try:
            for path, (_, new) in files.items():
                write_atomically(self._staged(path), new)
                self._staged(path).chmod((self._root / path).stat().st_mode)
            for path in files:
                self._staged(path).replace(self._root / path)
            self.keep_receipt(receipt)
        except BaseException as error:
            self._undo(record)
            if isinstance(error, OSError):
                cause = f"Could not write {error.filename}: {error.strerror}. Nothing was applied."
                raise ClaimantError(
                    cause, "Check its permissions and free space.", code=ErrorCode.IO
                ) from error
            raise
        self._pending.unlink()

    def _recover(self) -> list[str]:
        if not self._pending.exists():
            return []
        record = _read(self._pending, _Pending)
        now = {path: self._bytes(path) for path in record.files}
        # The files alone cannot tell: one that was never replaced may have been changed since.
        if any(
            self._staged(path).exists() or now[path] == entry.before for path, entry in record.files.items()
        ) or not any(_digest(now[path] or b"") == entry.after for path, entry in record.files.items()):
            return ["An edit was interrupted, and has been undone.", *self._undo(record)]
        self.keep_receipt(record.receipt)
        self._pending.unlink()
        return []

    def _undo(self, record: _Pending) -> list[str]:
        notes = []
        for path, entry in record.files.items():
            before, now = entry.before, self._bytes(path)
            for stray in (
                self._staged(path),
                *(self._root / path).parent.glob(f".{'[0-9a-f]' * 12}.partial"),
            ):
                with contextlib.suppress(OSError):
                    stray.unlink()
            if now is not None and _digest(now) == entry.after:
                write_atomically(self._root / path, before)
            elif now != before:
                copy = self._folder / "interrupted" / _digest(before)[:16] / Path(path).name
                write_atomically(copy, before, private=True)
                notes.append(
                    f"{path} was changed since, and is left alone. Its text before the edit is in {copy}."
                )
        self._pending.unlink()
        return notes

    def _staged(self, path: str) -> Path:
        return (self._root / path).with_name(f".{_digest(os.fsencode(path))[:12]}.edit")

    def _bytes(self, path: str) -> bytes | None:
        try:
            return (self._root / path).read_bytes()
        except OSError:
            return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _read(file: Path, shape: type[_Record]) -> _Record:
    try:
        record = dict(json.loads(file.read_bytes()))
        if record["format_version"] == _FORMAT_VERSION:
            return msgspec.convert(record, shape)
    except (OSError, ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
        pass
    raise ClaimantError(
        f"{file} records an edit, and is damaged or from a newer Claimant.",
        "Check your files for a part of that edit, then delete it.",
        code=ErrorCode.IO,
    )
