"""How routes spell their variable parts: `<int:id>`, `<id:int>`, `{id:int}`, `{id:\\d+}` and regex groups."""

import re
from typing import NamedTuple

_ANY_VARIABLE_PART = re.compile(r"[<{(*]|/:")
_NAMES = re.compile(r"<(?:\w+:)?(\w+)>|\{(\w+)")
_GROUPS = re.compile(r"\((?!\?[:=!])(?:\?P<(\w+)>)?((?:\[[^\]]*\]|\\.|[^()])*)\)")
_OPEN_START = re.compile(
    r"\^?(?:/[?*+]?)?(?:<path:|[<{]\w+:path[>}]|(?:\((?:\?P<\w+>|\?:)?|\{\w+:)*/?(?:\.|\\S)[*+])"
)
_SEGMENT = "[^/]+"
_TEXT_CONVERTERS = {"path": None, "slug": "[-a-zA-Z0-9_]+"} | dict.fromkeys(
    ("", "str", "string", "default"), _SEGMENT
)


class Part(NamedTuple):
    converter: str = ""
    """Its name, unless it is one that is known to give text."""
    regex: str | None = None
    """What the whole of the part matches."""


def is_fixed(route: str) -> bool:
    return not _ANY_VARIABLE_PART.search(route)


def admits_two_slashes(route: str) -> bool:
    """Whether a path such as `//other.example` may match it."""
    return bool(_OPEN_START.match(route))


def part_names(route: str) -> list[str]:
    return ["".join(spellings) for spellings in _NAMES.findall(route)]


def part_of(route: str, name: str, position: int = -1) -> Part | None:
    """The part of that name, or else the unnamed group at that position. None if there is neither."""
    word = re.escape(name)
    if found := re.search(
        rf"(?<!\?P)<(?:(\w+)(?:\([^)]*\))?:)?{word}(?::(\w+)[^>]*)?>|\{{{word}(?::(\w+)(?:\([^)]*\))?)?\}}",
        route,
    ):
        converter = found[1] or found[2] or found[3] or ""
        return Part(regex=_TEXT_CONVERTERS[converter]) if converter in _TEXT_CONVERTERS else Part(converter)
    groups = _GROUPS.findall(route)
    regex = next((text for called, text in groups if called == name), None)
    if regex is None and 0 <= position < len(groups) and not groups[position][0]:
        regex = groups[position][1]
    if regex is None and (braced := re.search(rf"\{{{word}:(.+?)\}}(?:/|$)", route)):
        regex = braced[1]
    return Part(regex=regex) if regex is not None or f"<{name}>" in route else None
