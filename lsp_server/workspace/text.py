"""Bytes to text, and text to lines, the way editors and Python count them."""

import codecs
import re
import tokenize
from itertools import accumulate
from typing import NamedTuple

import webencodings

BYTE_ORDER_MARK = "\ufeff"

_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_PYTHON_SUFFIXES = (".py", ".pyw", ".wsgi", ".pyi", ".pyx")


class NotText(ValueError):
    """The bytes are binary, or not in the encoding that they declare."""


class Decoded(NamedTuple):
    text: str
    """Without a byte order mark, and with its line ends as they are."""
    codec: str = "utf-8"
    mark: str = ""

    def encode(self, text: str) -> bytes:
        """Another text, as this one was saved."""
        return (self.mark + text).encode(self.codec)


def decode(data: bytes, path: str = "") -> str:
    return decoded(data, path).text


def decoded(data: bytes, path: str = "") -> Decoded:
    """Python source, known by `path`, as Python reads it; the rest as UTF-8, or UTF-16 with its mark."""
    try:
        result = _python_source(data) if path.lower().endswith(_PYTHON_SUFFIXES) else _other_text(data)
    except UnicodeError as error:
        codec = getattr(error, "encoding", "text")
        raise NotText("it is binary" if b"\0" in data else f"it is not valid {codec}") from None
    if "\0" in result.text:
        raise NotText("it is binary")
    return result


def decode_lossily(data: bytes) -> str:
    """With U+FFFD for what is not text. For searching a file, never for keeping it."""
    return str(webencodings.decode(data, webencodings.UTF8, errors="replace")[0])


def _other_text(data: bytes) -> Decoded:
    text, encoding = webencodings.decode(data, webencodings.UTF8, errors="strict")
    has_mark = data.startswith(BYTE_ORDER_MARK.encode(encoding.name))
    return Decoded(text, encoding.name, BYTE_ORDER_MARK if has_mark else "")


def _python_source(data: bytes) -> Decoded:
    # Unlike `tokenize`, the interpreter ends a line at a lone CR, and allows any bytes beside a coding line.
    lines = (line[0].decode("utf-8", "replace").encode() for line in _LINE.finditer(data))
    try:
        codec, _ = tokenize.detect_encoding(lines.__next__)
        # These are for host names, and take hours over a large file.
        if codecs.lookup(codec).name in ("idna", "punycode"):
            raise LookupError(f"{codec} is not an encoding for files")
        text = data.decode(codec)
    except (SyntaxError, LookupError) as error:
        raise NotText(f"Python cannot read it ({str(error).partition(';')[0]})") from None
    if not text.isascii():
        text.encode()  # Some codecs yield lone surrogates, which nothing downstream can store.
    return Decoded(text, codec)


def with_newlines(text: str) -> str:
    """The text with every line end as `\\n`, so that a CRLF checkout reads like any other."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines without their ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
    lines = with_newlines(text).split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def line_starts(text: str) -> list[int]:
    """The code point offset at which each line starts, including an empty last line."""
    if "\r" not in text:
        return [0, *accumulate([len(line) + 1 for line in text.split("\n")[:-1]])]
    return [0, *(end.end() for end in _LINE_END.finditer(text))]


def squeezed(text: str) -> str:
    """The text without any white space."""
    return "".join(text.split())
