"""One writer at a time in a folder. The system frees the lock when its holder dies."""

import contextlib
import hashlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.resources import user_folder

PATIENCE_SECONDS = 60.0


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates the folder, and leaves no file in it."""
    with contextlib.ExitStack() as held:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not _lock_folder(folder, held):
                _lock_file(folder, held)
        except TimeoutError:
            raise ClaimantError(
                f"Another process has been writing to {folder} for {PATIENCE_SECONDS:.0f} seconds.",
                "Nothing was changed. Try again when it has finished.",
                code=ErrorCode.CONFLICT,
            ) from None
        except OSError as error:
            raise ClaimantError(
                f"Could not write to {folder}: {error.strerror or error}.",
                "Check its permissions and free space, or keep evidence elsewhere with the setting `store`.",
                code=ErrorCode.IO,
            ) from error
        yield


def _lock_folder(folder: Path, held: contextlib.ExitStack) -> bool:
    """Locking the folder itself binds every user and container that can see it."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    held.callback(os.close, descriptor)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.01)
        except OSError:
            return False  # Some network file systems cannot lock a folder.
        else:
            return True
    raise TimeoutError


def _lock_file(folder: Path, held: contextlib.ExitStack) -> None:
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()[:16]
    locks = user_folder("state") / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    held.enter_context(FileLock(locks / f"{name}.lock", timeout=PATIENCE_SECONDS))
