"""Reading JSON that must mean the same to every reader (I-JSON, RFC 7493)."""

import json
import math
import re
from typing import Any, NoReturn

from lsp_server.contracts.errors import ErrorCode
from lsp_server.workspace.files import MAX_DOCUMENT_BYTES, Refused, too_large
from lsp_server.workspace.text import NotText, decode

MAX_BYTES = MAX_DOCUMENT_BYTES
MAX_DEPTH = 64
MAX_VALUES = 2_000_000

_EXACT_INTEGERS = 2**53
_STRING = re.compile(r'"(?>[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[][{}]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_RESTORE = "Get an intact copy, or correct it."


def parse_json(data: bytes, name: str) -> Any:
    """The value in `data`, which is UTF-8, or UTF-16 with a byte order mark."""
    if len(data) > MAX_BYTES:
        raise too_large(name, MAX_BYTES)
    try:
        text = decode(data)
    except NotText as error:
        raise Refused(f"{name} is not text: {error}.", "Save it as UTF-8.") from None
    if not text.strip():
        raise Refused(f"{name} is empty.", _RESTORE)
    _check_limits(text, name)
    try:
        value = json.loads(
            text, object_pairs_hook=_object, parse_constant=_constant, parse_float=_float, parse_int=_integer
        )
        if _ESCAPED_SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if is_cut else error.msg.removesuffix(" at").lower()
        place = f"line {error.lineno}, column {error.colno}"
        raise Refused(f"{name} is not valid JSON: {cause} ({place}).", _RESTORE) from None
    except UnicodeError:
        raise Refused(f"{name} holds half of a surrogate pair, which is not text.", _RESTORE) from None
    except ValueError as error:
        raise Refused(f"{name} {error}.", _RESTORE) from None
    return value


def _check_limits(text: str, name: str) -> None:
    """Refuse before parsing, which would recurse and allocate as much as the text asks for."""
    structure, strings = _STRING.subn("", text, count=2 * MAX_VALUES)
    if strings == 2 * MAX_VALUES or sum(map(structure.count, ",[{")) > MAX_VALUES:
        raise Refused(f"{name} holds more than {MAX_VALUES:,} values.", _RESTORE, code=ErrorCode.LIMIT)
    depth = 0
    for bracket in _BRACKET.finditer(structure):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_DEPTH:
            raise Refused(f"{name} is nested more than {MAX_DEPTH} deep.", _RESTORE, code=ErrorCode.LIMIT)
        if depth < 0:
            return  # The parser stops here too, and names the place.


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"has the duplicate key {key[:80]!r}, which readers resolve differently")
        members[key] = value
    return members


def _constant(word: str) -> NoReturn:
    raise ValueError(f"holds {word}, which is not a JSON number")


def _float(digits: str) -> float:
    if math.isinf(number := float(digits)):
        raise ValueError(f"holds the number {digits[:30]}, which is too large")
    return number


def _integer(digits: str) -> int | float:
    if abs(number := _float(digits)) < _EXACT_INTEGERS:
        return int(number)
    # RFC 8785 writes 1e16 without an exponent. Any other digits would share that value's digest.
    from lsp_server.signing.digests import canonical

    if canonical(number).decode() != digits:
        raise ValueError(f"holds the integer {digits[:30]}, which JSON cannot represent exactly")
    return number
