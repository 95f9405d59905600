"""Putting numbers and users' text into messages, so that text stays text."""

import re

# Controls drive a terminal, direction marks reorder what it shows, and the rest end a line for some readers.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BACKTICKS = re.compile("`+")
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?!\S)|:(?=//)|(?<=www)\.|@", re.MULTILINE
)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def neutralise(text: str) -> str:
    """The text with each control character, other than a newline or a tab, spelled out."""
    return text if text.isprintable() else _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(neutralise(text).split())


def escape_markdown(text: str) -> str:
    """One line that renders as itself: no markup, tag or link."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(text))


def prose_markdown(text: str) -> str:
    """As `escape_markdown`, but what stands between two backticks is set as code."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", one_line(text))
    return "".join(
        code_span(piece) if number % 2 else _MARKDOWN_SYNTAX.sub(r"\\\g<0>", piece)
        for number, piece in enumerate(pieces)
    )


def code_span(text: str) -> str:
    text = one_line(text)
    ticks = "`" * (_most_backticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def code_block(text: str, language: str = "") -> str:
    """A fenced block that nothing in `text` can close."""
    fence = "`" * max(3, _most_backticks(text) + 1)
    return f"{fence}{re.sub(r'[^A-Za-z0-9+#.-]', '', language)}\n{neutralise(text)}\n{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
