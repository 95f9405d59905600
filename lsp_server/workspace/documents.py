"""Reading the JSON and TOML that people hand us, however their tools saved it."""

import json
import math
import stat
import tomllib
from pathlib import Path
from typing import Any, NoReturn

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.text import NotText, decode

MAX_DOCUMENT_BYTES = 64 * 1024 * 1024
MAX_NESTING = 100


def read_document(file: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    """The text of a file, or of a pipe that the user named. A device is refused, since it may never end."""
    try:
        mode = file.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
            raise ClaimantError(f"{file} is not a file.", "Name a file.")
        with file.open("rb") as opened:
            return text_of(opened.read(limit + 1), str(file), limit)
    except FileNotFoundError:
        raise ClaimantError(
            f"There is no file {file}.", "Check the path.", code=ErrorCode.NOT_FOUND
        ) from None
    except OSError as error:
        cause = f"Could not read {file}: {error.strerror}."
        raise ClaimantError(cause, "Check the path and its permissions.", code=ErrorCode.IO) from error


def text_of(data: bytes, name: str, limit: int = MAX_DOCUMENT_BYTES) -> str:
    if len(data) > limit:
        raise ClaimantError(f"{name} is over {limit >> 20} MiB.", "Make it smaller.", code=ErrorCode.LIMIT)
    try:
        return decode(data)
    except NotText as error:
        raise ClaimantError(f"{name} is not text: {error}.", "Save it as UTF-8.") from error


def read_json(file: Path, limit: int = MAX_DOCUMENT_BYTES) -> Any:
    return parse_json(read_document(file, limit), str(file))


def parse_json(text: str, name: str) -> Any:
    """Strict JSON. A repeated key is refused, since two readers could each believe a different one."""
    if not text.strip():
        raise ClaimantError(f"{name} is empty.", "It must hold JSON.")
    try:
        value = json.loads(text, object_pairs_hook=_unique, parse_constant=_refuse, parse_float=_finite)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ClaimantError(f"{name} is not valid JSON: {error.msg} ({place}).", "Correct it.") from error
    except ValueError as error:
        raise ClaimantError(f"{name} is not valid JSON: {error}.", "Correct it.") from error
    except RecursionError:
        raise _too_deep(name) from None
    return _shallow(value, name)


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        table: dict[str, Any] = _shallow(tomllib.loads(text), name)
    except ValueError as error:
        raise ClaimantError(f"{name} is not valid TOML: {error}.", "Correct that line.") from error
    except RecursionError:
        raise _too_deep(name) from None
    return table


def _shallow(value: Any, name: str) -> Any:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = [
            inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)
        ]
    raise _too_deep(name)


def _too_deep(name: str) -> ClaimantError:
    return ClaimantError(f"{name} nests more than {MAX_NESTING} deep.", "Flatten it.", code=ErrorCode.LIMIT)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} appears twice")
        table[key] = value
    return table


def _finite(text: str) -> float:
    return number if math.isfinite(number := float(text)) else _refuse(text)


def _refuse(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a number that JSON can hold")
