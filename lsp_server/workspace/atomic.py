"""Writes that leave either the old file or the new one, never a part."""

import contextlib
import os
import secrets
import stat
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode


def write_atomically(path: Path, content: bytes | str, *, private: bool = False) -> None:
    """Replace `path`, creating its folder. Text is written as UTF-8 with its line ends untouched."""
    data = content.encode("utf-8") if isinstance(content, str) else content
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(partial, flags, 0o600 if private else 0o666), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if not private and path.is_file():
            partial.chmod(stat.S_IMODE(path.stat().st_mode))
        partial.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        raise ClaimantError(
            f"Could not write {path}: {error.strerror or error}.",
            "The file is as it was. Check the folder's permissions and free space, then try again.",
            code=ErrorCode.IO,
        ) from error
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    # Makes the rename survive a power cut. Windows and some file systems cannot open a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
