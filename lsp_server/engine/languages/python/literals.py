"""The values of number and string literals."""

import re
import unicodedata

from lsp_server.engine.languages.python import syntax

_ESCAPE = re.compile(
    r"\\([0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^{}\n]+\}|.)", re.DOTALL
)
_SIMPLE_ESCAPES = dict(zip("\\'\"abfnrtv", "\\'\"\a\b\f\n\r\t\v", strict=True)) | {"\n": ""}
_SURROGATE = re.compile("[\ud800-\udfff]")


def number(start: int, end: int, text: str) -> syntax.Node:
    digits = text.rstrip("lL")
    try:
        if digits.isdecimal():
            value = int(digits, 8 if digits[0] == "0" else 10)  # Python 2 writes 0o777 as 0777.
        elif digits[:2].lower() in ("0x", "0o", "0b") or digits.replace("_", "").isdecimal():
            value = int(digits, 0)
        else:
            return syntax.Value(start, end, float(digits))
    except ValueError:
        return syntax.Opaque(start, end, "number")
    return syntax.Value(start, end, value) if value < 2**63 else syntax.Opaque(start, end, "number")


def string(start: int, end: int, value: str, is_bytes: bool = False) -> syntax.Node:
    if is_bytes:
        return syntax.Value(start, end, value.encode("latin-1", "replace"))
    if not value.isascii() and _SURROGATE.search(value):
        return syntax.Opaque(start, end, "text")
    return syntax.Value(start, end, value)


def unescape(body: str, prefix: str) -> str:
    """The characters that part of a literal stands for. `prefix` is in lower case."""
    if "r" in prefix or "\\" not in body:
        return body
    return _ESCAPE.sub(_byte if "b" in prefix else _character, body)


def _byte(escape: re.Match[str]) -> str:
    if escape[1][0] in "uUN":
        return escape[0]
    return chr(int(escape[1], 8) % 256) if escape[1][0] in "01234567" else _character(escape)


def _character(escape: re.Match[str]) -> str:
    code = escape[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) == 1:
        return _SIMPLE_ESCAPES.get(code, escape[0])
    try:
        return unicodedata.lookup(code[2:-1]) if code[0] == "N" else chr(int(code[1:], 16))
    except (KeyError, ValueError, OverflowError):
        return escape[0]
