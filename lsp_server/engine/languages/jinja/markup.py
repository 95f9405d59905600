"""Says where in the HTML each of a template's outputs lands."""

import re
from bisect import bisect_right
from typing import NamedTuple

from lsp_server.engine.ir import Setting
from lsp_server.engine.languages.jinja.tags import Tag

_WRITTEN, _SILENT, _REST_OF_WRITTEN = "\x01", "\x02", "\x03"
_WRITING_STATEMENTS = {"url", "static", "trans", "translate", "firstof", "cycle", "raw", "print", "module"}
_TAG_OR_COMMENT = re.compile(r"<!--|</?([a-zA-Z\x01][^\s/>]*)")
_ATTRIBUTE = re.compile(
    r"""[\s/\x02]*+(?:([^\s/>][^\s/>=]*)(?:\s*=[\s\x02]*("[^"]*"?|'[^']*'?|[^\s>]*))?)?"""
)
_SCRIPT_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|["'][^\n]*""", re.S
)
# Outputs with a statement between them may be alternatives, so that either can come first.
_FIRST_OUTPUTS = re.compile(r"(?:\x01\x03*+\x02++)*(?:\x01\x03*+)?")
_RAW_TEXT = {
    name: re.compile(f"</{name}", re.IGNORECASE) for name in ("script", "style", "textarea", "title")
}
# Only these run a `javascript:` URL or load code from one. An image's or a stylesheet's does neither.
_LINKS = {
    "a": ("href", "xlink:href"),
    "area": ("href",),
    "base": ("href",),
    "button": ("formaction",),
    "embed": ("src",),
    "form": ("action",),
    "frame": ("src",),
    "iframe": ("src",),
    "input": ("formaction",),
    "object": ("data",),
    "script": ("src",),
}


class Surroundings(NamedTuple):
    setting: Setting
    in_script_string: bool = False


class Markup:
    def __init__(self, text: str, tags: list[Tag]) -> None:
        self._html = _without_tags(text, tags)
        self._starts = [0]
        self._surroundings = [Surroundings("text")]
        position = 0
        while found := _TAG_OR_COMMENT.search(self._html, position):
            if found[1]:
                position = self._element(found)
            else:
                position = self._html.find("-->", found.end())
                position = len(self._html) if position < 0 else position

    def at(self, offset: int) -> Surroundings:
        return self._surroundings[bisect_right(self._starts, offset) - 1]

    def _mark(self, start: int, setting: Setting, in_script_string: bool = False) -> None:
        self._starts.append(start)
        self._surroundings.append(Surroundings(setting, in_script_string))

    def _element(self, opening: re.Match[str]) -> int:
        name, position = opening[1].lower().replace(_SILENT, ""), opening.end()
        self._mark(opening.start(1), "unquoted")
        is_code = True
        while (attribute := _ATTRIBUTE.match(self._html, position)) and attribute[1]:
            position = attribute.end()
            if attribute[2]:
                key = attribute[1].lower().replace(_SILENT, "")
                self._value(name, key, attribute[2], attribute.start(2))
                self._mark(position, "unquoted")
                is_code &= not (key == "type" and re.search("template|html", attribute[2]))
        position = attribute.end() if attribute else position
        self._mark(position, "text")
        if name not in _RAW_TEXT or opening[0][1] == "/":
            return position
        closing = _RAW_TEXT[name].search(self._html, position)
        end = closing.start() if closing else len(self._html)
        if name == "script" and is_code:
            self._script(position, end)
        return end

    def _value(self, element: str, key: str, value: str, start: int) -> None:
        content = value[1:].lstrip(" \t\n" + _SILENT)
        if value[0] not in "'\"":
            self._mark(start, "unquoted")
        elif key.startswith("on") or key == "srcdoc" or content.lower().startswith("javascript:"):
            self._mark(start, "script")
        elif key in _LINKS.get(element, ()):
            self._mark(start, "url")
            first = _FIRST_OUTPUTS.match(value, len(value) - len(content))
            self._mark(start + (first.end() if first else 0), "attribute")
        else:
            self._mark(start, "attribute")

    def _script(self, start: int, end: int) -> None:
        self._mark(start, "script")
        for found in _SCRIPT_STRING.finditer(self._html, start, end):
            if found[1]:
                self._mark(found.start(), "script", in_script_string=True)
                self._mark(found.end(), "script")
        self._mark(end, "text")


def _without_tags(text: str, tags: list[Tag]) -> str:
    """The same length, with each tag replaced by marks that say whether it writes anything."""
    pieces: list[str] = []
    position = 0
    for tag in tags:
        if tag.kind == "output" or (tag.kind == "statement" and tag.word in _WRITING_STATEMENTS):
            filler = _WRITTEN.ljust(tag.end - tag.start, _REST_OF_WRITTEN)
        else:
            filler = _SILENT * (tag.end - tag.start)
        pieces += (text[position : tag.start], filler)
        position = tag.end
    return "".join(pieces) + text[position:]
