"""Bytes to text, and text to lines, the way editors and Python count them."""

import codecs
import re

_LINE_END = re.compile(r"\r\n|\r|\n")
_CODING_LINE = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class NotText(ValueError):
    """The bytes are binary, or not in the encoding that they declare."""


def encoding_of(data: bytes) -> str:
    """What a byte order mark or a PEP 263 coding line declares, else UTF-8."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    declared = _CODING_LINE.match(data[:1024])
    return declared[1].decode("ascii") if declared else "utf-8"


def decode(data: bytes) -> str:
    """The text without its byte order mark, with its line ends as they are."""
    encoding = encoding_of(data)
    try:
        # These are for host names, and take hours over a large file.
        if codecs.lookup(encoding).name in ("idna", "punycode"):
            raise LookupError(encoding)
        text = data.decode(encoding)
        text.encode("utf-8")  # Some codecs yield lone surrogates, which nothing downstream can store.
    except LookupError:
        raise NotText(f"it declares the unknown encoding {encoding}") from None
    except UnicodeError:
        raise NotText("it is binary" if b"\0" in data else f"it is not valid {encoding}") from None
    if "\0" in text:
        raise NotText("it is binary")
    return text


def with_newlines(text: str) -> str:
    """The text with every line end as `\\n`, so that a CRLF checkout reads like any other."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    lines = _LINE_END.split(text)
    return lines[:-1] if lines[-1] == "" else lines


def line_starts(text: str) -> list[int]:
    """The code point offset at which each line starts, including an empty last line."""
    return [0, *(end.end() for end in _LINE_END.finditer(text))]
