"""Finds a template's tags, in any of the dialects."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_OPENING = re.compile(r"\{[{%#]")
_OPENING_OR_CODE_LINE = re.compile(r"\{\{|^[ \t]*%(?!%)", re.MULTILINE)
_BOTTLE = re.compile(r"^[ \t]*%[ \t]*(?:end[ \t]*$|(?:include|rebase)\(|\w+[ \t]*=)", re.MULTILINE)
_STRING = r"""'(?>[^'\\]|\\.){0,2000}+'|"(?>[^"\\]|\\.){0,2000}+\""""
# A tag may hold its own closing marks inside a string or a dict.
_PLAIN = rf"""[^'"{{}}]++|{_STRING}"""
_DICT = rf"\{{(?![{{%])(?>{_PLAIN}|\{{(?>{_PLAIN}|\{{[^{{}}]*+\}})*+\}})*+\}}"
_INSIDE = {
    "{{": re.compile(rf"(?>{_PLAIN}|{_DICT})*+(?=\}}\}})"),
    "{%": re.compile(rf"""(?>[^'"%{{]++|{_STRING}|%(?!\}})|\{{(?!%))*+(?=%\}})"""),
}
_CLOSING = {"{{": "}}", "{%": "%}", "{#": "#}"}
_WORD = re.compile(r"\s*(\w*)")
_SKIPPED = {word: re.compile(rf"\{{%[-+]?\s*end{word}\b[^%]*%\}}") for word in ("comment", "raw", "verbatim")}


class Tag(NamedTuple):
    kind: Literal["output", "statement", "comment"]
    start: int
    end: int
    word: str
    """A statement's first word; "!" for Bottle's unescaped output."""
    inner_start: int
    """Where what follows `word` starts."""
    inner_end: int


def find_tags(text: str) -> Iterator[Tag]:
    has_statements = "{%" in text
    openings = _OPENING_OR_CODE_LINE if not has_statements and _BOTTLE.search(text) else _OPENING
    last_closing = {mark: text.rfind(closing) for mark, closing in _CLOSING.items()}
    last_end = {
        word: max((found.start() for found in end.finditer(text)), default=-1)
        for word, end in _SKIPPED.items()
    }
    position = 0
    while opening := openings.search(text, position):
        mark, start, position = opening[0], opening.start(), opening.end()
        if mark not in _CLOSING:
            end = text.find("\n", position)
            tag = _code_line(text, start, position, len(text) if end < 0 else end)
        elif position > last_closing[mark]:
            continue
        elif text.startswith("!", position) and has_statements and mark != "{#":
            continue  # This is how Tornado writes the opening marks themselves.
        else:
            tag = _delimited(text, mark, start)
        if tag.kind == "statement" and tag.end <= last_end.get(tag.word, 0):
            tag = _with_skipped_body(text, tag)
        position = tag.end
        yield tag


def _delimited(text: str, mark: str, start: int) -> Tag:
    first = start + 2
    inside = _INSIDE[mark].match(text, first) if mark in _INSIDE else None
    last = inside.end() if inside else text.index(_CLOSING[mark], first)
    end = last + 2
    if mark == "{#":
        return Tag("comment", start, end, "", first, last)
    first += text[first] in "-+"
    last -= last > first and text[last - 1] in "-+"
    if mark == "{%":
        return _statement(text, start, end, first, last)
    unescaped = text[first:last].lstrip().startswith("!")
    return Tag(
        "output", start, end, "!" * unescaped, text.index("!", first) + 1 if unescaped else first, last
    )


def _statement(text: str, start: int, end: int, first: int, last: int) -> Tag:
    word = _WORD.match(text, first, last)
    return Tag("statement", start, end, word[1] if word else "", word.end() if word else first, last)


def _code_line(text: str, start: int, first: int, end: int) -> Tag:
    """Bottle's `% for x in y:`. Any other line of code is read as `set` or `do`."""
    last = first + len(text[first:end].rstrip(": \t"))
    tag = _statement(text, start, end, first, last)
    if tag.word in ("if", "elif", "else", "for", "while", "try", "except", "finally", "end"):
        return tag
    if tag.word in ("include", "rebase"):
        return tag._replace(word="render", inner_start=first)
    is_assignment = re.match(r"[\w\s,]+=(?!=)", text[first:last])
    return tag._replace(word="set" if is_assignment else "do", inner_start=first)


def _with_skipped_body(text: str, tag: Tag) -> Tag:
    if tag.word == "raw" and text[tag.inner_start : tag.inner_end].strip():
        return tag  # Tornado's `{% raw value %}` writes the value.
    closing = _SKIPPED[tag.word].search(text, tag.end)
    return tag._replace(kind="comment", end=closing.end()) if closing else tag
