"""Changing several stored files, and putting them back if one cannot be changed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lsp_server.claims.store import write_model
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes


class Changes:
    def __init__(self) -> None:
        self._originals: dict[Path, bytes | None] = {}

    def write(self, file: Path, model: Contract) -> None:
        self._remember(file)
        write_model(file, model)

    def remove(self, file: Path) -> None:
        self._remember(file)
        file.unlink()

    def undo(self) -> None:
        for file, original in reversed(self._originals.items()):
            # The error that led here is the one to report, and the other files can still be put back.
            with suppress(OSError, ClaimantError):
                if original is None:
                    file.unlink()
                else:
                    write_atomically(file, original)

    def _remember(self, file: Path) -> None:
        if file not in self._originals:
            self._originals[file] = read_bytes(file) if file.exists() else None


@contextmanager
def all_or_nothing() -> Iterator[Changes]:
    """A process that is killed undoes nothing, and leaves each file either old or new."""
    changes = Changes()
    try:
        yield changes
    except BaseException:
        changes.undo()
        raise
