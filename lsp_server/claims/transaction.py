"""Changing several stored files as one, and putting them back after a failure or on request."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lsp_server.claims.store import ClaimStore, Versions, model_bytes, remove_file, writing
from lsp_server.contracts.base import Contract, Undo
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes

_MOST_UNDOABLE = 50


class Changes:
    def __init__(self) -> None:
        self.versions: dict[Path, Versions] = {}
        self.undo: Undo | None = None
        """Set once they are all made, if the store keeps them."""

    def write(self, file: Path, model: Contract) -> None:
        self.put(file, model_bytes(model))

    def remove(self, file: Path) -> None:
        self.put(file, None)

    def put(self, file: Path, content: bytes | None) -> None:
        before = self.versions[file].before if file in self.versions else _content(file)
        _put(file, content)
        self.versions[file] = Versions(before, content)

    def roll_back(self) -> None:
        for file, versions in reversed(self.versions.items()):
            # The error that led here is the one to report, and the other files can still be put back.
            with suppress(ClaimantError):
                _put(file, versions.before)


@contextmanager
def all_or_nothing(store: ClaimStore) -> Iterator[Changes]:
    """Holds the store's lock. A process that is killed undoes nothing, and leaves each file old or new."""
    with writing(store.workspace):
        with _rolled_back_on_failure() as changes:
            yield changes
        if store.undoable is not None:
            store.undoable[token := secrets.token_hex(8)] = changes.versions
            changes.undo = Undo(operation="undo", arguments={"change": token})
            for oldest in list(store.undoable)[:-_MOST_UNDOABLE]:
                del store.undoable[oldest]


def undo_change(store: ClaimStore, token: str) -> None:
    """Restores the very bytes. A verdict that was merely given again would cover code that nobody judged."""
    with writing(store.workspace), _rolled_back_on_failure() as changes:
        if not store.undoable or token not in store.undoable:
            cause = "That change was undone already, or was made before the server last started."
            raise ClaimantError(
                cause, "Version control may have the earlier files.", code=ErrorCode.NOT_FOUND
            )
        for file, versions in store.undoable[token].items():
            if _content(file) != versions.after:
                fix = "Undo the later change first, or withdraw the verdict."
                raise ClaimantError(f"{file.name} has changed since.", fix, code=ErrorCode.CONFLICT)
            changes.put(file, versions.before)
        del store.undoable[token]


@contextmanager
def _rolled_back_on_failure() -> Iterator[Changes]:
    changes = Changes()
    try:
        yield changes
    except BaseException:
        changes.roll_back()
        raise


def _content(file: Path) -> bytes | None:
    return read_bytes(file) if file.exists() else None


def _put(file: Path, content: bytes | None) -> None:
    if content is None:
        remove_file(file)
    else:
        write_atomically(file, content)
