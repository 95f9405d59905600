"""Reading the files that people give us, within limits, however their tools saved them."""

import re
import tomllib
from pathlib import Path
from typing import Any

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.text import NotText, decode, decode_lossily, with_newlines

MAX_DOCUMENT_BYTES = 64 * 1024 * 1024
MAX_TOML_BYTES = 1024 * 1024
MAX_KEY_PARTS = 100

# tomllib's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", re.MULTILINE)


class Refused(ClaimantError):
    """The file is there, and what it holds is not acceptable."""


def too_large(name: str, limit: int) -> Refused:
    size = f"{limit >> 20} MiB" if limit >> 20 else f"{limit >> 10} KiB"
    cause = f"{name} is larger than the limit of {size}."
    return Refused(cause, "Check that it is the right file, or make it smaller.", code=ErrorCode.LIMIT)


def read_bytes(file: Path, limit: int = MAX_DOCUMENT_BYTES, name: str = "") -> bytes:
    """A device or a pipe is refused, since it may never end. Errors call the file by `name`, if given."""
    try:
        if not file.is_file():
            problem = (
                f"{name or file} is not a file." if file.exists() else f"There is no file {name or file}."
            )
            raise ClaimantError(problem, "Check the path.", code=ErrorCode.NOT_FOUND)
        if file.stat().st_size > limit:
            raise too_large(name or file.name, limit)
        return file.read_bytes()
    except OSError as error:
        cause = f"Could not read {name or file}: {error.strerror}."
        raise ClaimantError(cause, "Check the path and its permissions.", code=ErrorCode.IO) from error


def read_text(file: Path, limit: int = MAX_DOCUMENT_BYTES, name: str = "") -> str:
    """With `\\n` line ends."""
    try:
        return with_newlines(decode(read_bytes(file, limit, name), file.name))
    except NotText as error:
        raise Refused(f"{name or file} is not text: {error}.", "Save it as UTF-8.") from error


def read_start(file: Path, limit: int) -> str:
    """For searching a file of any size or encoding. Raises `OSError`."""
    with file.open("rb") as opened:
        return decode_lossily(opened.read(limit))


def read_toml(file: Path) -> dict[str, Any]:
    return parse_toml(read_text(file, MAX_TOML_BYTES), str(file))


def parse_toml(text: str, name: str) -> dict[str, Any]:
    too_deep = ClaimantError(f"{name} is nested too deeply.", "Flatten it.", code=ErrorCode.LIMIT)
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise ClaimantError(f"{name} is not valid TOML: {error}.", "Correct that line.") from error
    except RecursionError:
        raise too_deep from None


def file_failure(verb: str, path: Path, error: OSError) -> ClaimantError:
    cause = f"Could not {verb} {path}: {error.strerror or error}."
    return ClaimantError(cause, "Check the folder's permissions, then try again.", code=ErrorCode.IO)
