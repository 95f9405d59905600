"""A file and the signature beside it."""

import os
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.signing.ssh import signature_path
from lsp_server.signing.strict_json import JsonRefused, read_bytes
from lsp_server.workspace.atomic import write_atomically

MAX_SIGNATURE_BYTES = 64 * 1024


def write_signed(path: Path, data: bytes, signature: bytes | None) -> None:
    """The old signature goes first, so that it never stands beside bytes that it is not for."""
    try:
        signature_path(path).unlink(missing_ok=True)
    except OSError as error:
        cause = f"Could not remove {signature_path(path)}: {error.strerror}."
        raise ClaimantError(cause, "Check the folder's permissions.", code=ErrorCode.IO) from error
    write_atomically(path, data)
    if signature is not None:
        write_atomically(signature_path(path), signature)


def read_signature(path: Path) -> bytes | None:
    """The signature of `path`, if it has one. One past the size limit reads as damaged."""
    if not os.path.lexists(signature_path(path)):
        return None
    try:
        return read_bytes(signature_path(path), MAX_SIGNATURE_BYTES)
    except JsonRefused:
        return b""
