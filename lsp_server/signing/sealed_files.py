"""A file and the signature beside it."""

import contextlib
import errno
import os
from collections.abc import Mapping
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.signing.ssh import signature_path
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import Refused, read_bytes

MAX_SIGNATURE_BYTES = 64 * 1024


def write_signed(
    path: Path, data: bytes, signature: bytes | None, companions: Mapping[Path, bytes] | None = None
) -> None:
    """Replace a file, its signature and the files that go with it.

    All are written aside first, so a full disk changes nothing. They then move in an order in which
    a signed file never stands without a signature: a kill cannot make it pass for an unsigned one.
    """
    files = {signature_path(path): signature} if signature else {}
    files |= {**(companions or {}), path: data}
    staged = {file: file.with_name(f".{file.name}.next") for file in files}
    try:
        for file in files:
            if file.is_dir():
                raise IsADirectoryError(errno.EISDIR, f"{file.name} is a folder")
            write_atomically(staged[file], files[file])
        for file in files:
            staged[file].replace(file)
        if not signature:
            signature_path(path).unlink(missing_ok=True)
    except (OSError, ClaimantError) as error:
        for leftover in staged.values():
            with contextlib.suppress(OSError):
                leftover.unlink()
        cause = error if isinstance(error, OSError) else error.__cause__
        raise ClaimantError(
            f"Could not write {path}: {getattr(cause, 'strerror', None) or cause}.",
            "Check the folder's permissions and free space, then try again.",
            code=ErrorCode.IO,
        ) from error


def read_signature(path: Path) -> bytes | None:
    """The signature of `path`, if it has one. One past the size limit reads as damaged."""
    if not os.path.lexists(signature_path(path)):
        return None
    try:
        return read_bytes(signature_path(path), MAX_SIGNATURE_BYTES)
    except Refused:
        return b""
