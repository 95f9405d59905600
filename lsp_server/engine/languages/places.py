"""Reads the text around a piece of input as HTML, a shell's line, a query, a URL and a path.

Which of those it is shows only at the sink, so each reading names the place that the input would have.
The templates state a need for each name. A reading names nothing where the text says nothing.
"""

import re
from functools import lru_cache

from lsp_server.engine.languages.markup import places_after

HOLE = "\0"
"""Stands for unknown text."""

_AUTHORITY_START = re.compile(rf"[\w+.{HOLE}-]*:/*|//+")
_MARKUP = re.compile(r"</?[a-zA-Z!]")
_NESTED_SCRIPT = re.compile(r"\b(?:(?:ba|z|da|k)?sh -l?c|eval)\s+$")
_COMMAND_START = re.compile(r"(?:\A|[;&|\n`]|\$\()\s*\Z")
_SHELL_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_QUERY_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|--[^\n]*\n|/\*.*?\*/""", re.DOTALL)
_SEPARATORS = ("/", "\\")


@lru_cache(maxsize=4096)
def around(before: str, own: str, after: str) -> tuple[str, ...]:
    """The input is in the unknown part of `own`. If that has several, it was placed when `own` was built."""
    lead, _, trail = own.partition(HOLE)
    if HOLE in trail:
        is_folder = own.endswith(HOLE) and after.startswith(_SEPARATORS)
        return (*_in_html(before), *_in_shell(before), *_in_query(before), *["folder"] * is_folder)
    start, end = before + lead, trail + after
    return (
        *_in_html(before if "<" in lead else start),
        *_in_shell(start),
        *_in_query(start),
        *_in_url(start, end),
        *_in_path(start, end),
    )


def has_markup(text: str) -> bool:
    return bool(_MARKUP.search(text))


def fixes_host(start: str) -> bool:
    """Whether a URL that starts so leads to the same host whatever follows."""
    if scheme := _AUTHORITY_START.match(start):
        return bool(re.search(r"[^/\\][/?#]", start[scheme.end() :]))
    return bool(re.match(rf"[?#]|/[^/\\{HOLE}]|[^/\\].*?[/?#]|/.*[?#]", start, re.DOTALL))


def fixes_scheme(start: str) -> bool:
    """Whether a link that starts so runs no script whatever follows."""
    return start.lower().startswith(("/", "http:", "https:", "mailto:", "tel:"))


def _in_html(start: str) -> tuple[str, ...]:
    return places_after(start) if "<" in start else ()


def _in_shell(start: str) -> tuple[str, ...]:
    unquoted = _SHELL_QUOTED.sub("_", start)
    if _NESTED_SCRIPT.search(start) or re.search(r"""["']|(?<!\S)#[^\n]*\Z""", unquoted):
        return ("quoted argument",)
    return () if _COMMAND_START.search(unquoted) else ("argument",)


def _in_query(start: str) -> tuple[str, ...]:
    opened = re.search(r"""['"]""", _QUERY_QUOTED.sub("", start))
    if opened is None:
        return ("after unknown text",) if start.endswith(HOLE) else ()
    return ("single quotes",) if opened[0] == "'" else ("double quotes",)


def _in_url(start: str, end: str) -> tuple[str, ...]:
    if start == "/":
        return ("after a slash",)
    if fixes_host(start) or not _AUTHORITY_START.match(start):
        return ()
    return ("subdomain",) if end.startswith(".") else ("host",)


def _in_path(start: str, end: str) -> tuple[str, ...]:
    has_stem = bool(start) and not start.endswith((*_SEPARATORS, HOLE))
    is_folder = end.startswith(_SEPARATORS)
    has_suffix = bool(end) and not is_folder and not end.startswith(HOLE)
    if has_stem or (start and has_suffix):
        return ("inside a name",)
    if start:
        return ("inner folder",) if is_folder else ("inner name",)
    return ("folder",) if is_folder else ("start of a name",) if has_suffix else ()
