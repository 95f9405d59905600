"""Says in which places of an HTML page each of its outputs lands."""

import re
from bisect import bisect_right
from collections.abc import Iterable

_WRITTEN, _SILENT, _REST_OF_WRITTEN = "\x01", "\x02", "\x03"
_QUOTED = {'"': "double-quoted attribute", "'": "single-quoted attribute"}
_TAG_OR_COMMENT = re.compile(r"<!--|</?([a-zA-Z\x01][^\s/>]*)")
_ATTRIBUTE = re.compile(
    r"""[\s/\x02]*+(?:([^\s/>][^\s/>=]*)(?:\s*=[\s\x02]*("[^"]*"?|'[^']*'?|[^\s>]*))?)?"""
)
_SCRIPT_STRING = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|`[^`]*`?|("(?>[^"\\\n]|\\.)*+(?:"|\Z)|'(?>[^'\\\n]|\\.)*+(?:'|\Z))"""
    r"""|["'][^\n]*""",
    re.S,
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


class Markup:
    def __init__(self, text: str, tags: Iterable[tuple[int, int, bool]] = ()) -> None:
        """Each of a template's tags is given as its start, its end and whether it writes anything."""
        self._html = _without_tags(text, tags)
        self._starts = [0]
        self._places: list[tuple[str, ...]] = [()]
        position = 0
        while found := _TAG_OR_COMMENT.search(self._html, position):
            if found[1]:
                position = self._element(found)
            else:
                position = self._html.find("-->", found.end())
                position = len(self._html) if position < 0 else position

    def at(self, offset: int) -> tuple[str, ...]:
        """None of them in plain text. A link or a handler is in an attribute too."""
        return self._places[bisect_right(self._starts, offset) - 1]

    def _mark(self, start: int, *places: str) -> None:
        self._starts.append(start)
        self._places.append(places)

    def _element(self, opening: re.Match[str]) -> int:
        name, position = opening[1].lower().replace(_SILENT, ""), opening.end()
        self._mark(opening.start(1), "tag")
        is_code = True
        while (attribute := _ATTRIBUTE.match(self._html, position)) and attribute[1]:
            position = attribute.end()
            if attribute[2]:
                key = attribute[1].lower().replace(_SILENT, "")
                self._value(name, key, attribute[2], attribute.start(2))
                self._mark(position, "tag")
                is_code &= not (key == "type" and re.search("template|html", attribute[2]))
        position = attribute.end() if attribute else position
        self._mark(position)
        if name not in _RAW_TEXT or opening[0][1] == "/":
            return position
        closing = _RAW_TEXT[name].search(self._html, position)
        end = closing.start() if closing else len(self._html)
        if name == "script" and is_code:
            self._script(position, end, "script string")
            self._mark(end)
        return end

    def _value(self, element: str, key: str, value: str, start: int) -> None:
        content = value[1:].lstrip(" \t\n" + _SILENT)
        if (quoted := _QUOTED.get(value[0])) is None:
            self._mark(start, "tag")
        elif key.startswith("on"):
            self._script(start + 1, start + len(value), "handler string", quoted)
        elif key == "srcdoc" or content.lower().startswith(("javascript:", "vbscript:", "data:text/html")):
            self._mark(start, quoted, "script")
        elif key in _LINKS.get(element, ()):
            self._mark(start, quoted, "link")
            first = _FIRST_OUTPUTS.match(value, len(value) - len(content))
            self._mark(start + (first.end() if first else 0), quoted)
        else:
            self._mark(start, quoted)

    def _script(self, start: int, end: int, in_string: str, *outer: str) -> None:
        self._mark(start, *outer, "script")
        for found in _SCRIPT_STRING.finditer(self._html, start, end):
            if found[1]:
                self._mark(found.start(), *outer, in_string)
                self._mark(found.end(), *outer, "script")


def places_after(start: str) -> tuple[str, ...]:
    """Of what is written next, in a page that starts so."""
    return Markup(start + _WRITTEN).at(len(start))


def _without_tags(text: str, tags: Iterable[tuple[int, int, bool]]) -> str:
    """The same length, with each tag replaced by marks that say whether it writes anything."""
    pieces: list[str] = []
    position = 0
    for start, end, writes in tags:
        filler = _WRITTEN.ljust(end - start, _REST_OF_WRITTEN) if writes else _SILENT * (end - start)
        pieces += (text[position:start], filler)
        position = end
    return "".join(pieces) + text[position:]
