"""What the text before a piece of input means for it."""

import re
from functools import lru_cache, reduce
from operator import or_

from lsp_server.engine.models.library import Library
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import Taint, Taints, with_contents
from lsp_server.engine.taint.domain.values import HOLE

_AUTHORITY_START = re.compile(rf"[\w+.{HOLE}-]*:/*|//+")
_MARKUP = re.compile(r"</?[a-zA-Z!]")
_TAG = re.compile(r"""</?(?:\Z|[a-z](?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*+(>?))""")
_VALUE = re.compile(r"""([\w:-]*+)\s*=\s*(?:"([^"]*+)(")?|'([^']*+)(')?)""")
_SCRIPT = re.compile(r"\b(?:(?:ba|z|da|k)?sh -l?c|eval)\s+$")
_SCHEMES_THAT_RUN = ("javascript:", "vbscript:", "data:text/html")
_LINKS = frozenset(("href", "xlink:href", "src", "action", "formaction", "data"))


def placed(library: Library, taints: Taints, before: list[str], own: str, whole: str) -> Taints:
    """`before` holds each text that may come first; `own` is the part that has the data in it."""
    lead = own.partition(HOLE)[0]
    places = [_place_after(text + lead) for text in before]
    safe = library.placed["url"] if all(is_fixed for is_fixed, _ in places) else 0
    marks = Mark.IN_MARKUP if "<" in whole and _MARKUP.search(whole) else 0
    unmarks = Mark.OPAQUE | (Mark.RESOLVED_PATH if any(before) else 0)
    unfit = reduce(or_, [encodings for _, encodings in places])
    change = Status(safe=safe, marks=marks, cleared=unmarks, unfit=unfit)
    return tuple(
        [
            Taint(taint.origin, status, taint.identity, taint.trace, taint.doubted)
            for taint in with_contents(taints)
            if (status := taint.status.then(change, library))
        ]
    )


@lru_cache(maxsize=4096)
def _place_after(start: str) -> tuple[bool, int]:
    """Whether the text fixes a URL's host, and the marks of the encodings that do not protect after it."""
    unfit = Mark.HTML_ESCAPED * (not escaping_fits(start))
    unfit |= Mark.KEEPS_QUOTES * (_open_tag(start.lower()) is not None)
    unfit |= Mark.SHELL_QUOTED * (not quoting_fits(start))
    return fixes_host(start), unfit


def fixes_host(start: str) -> bool:
    """Whether a URL that starts so leads to the same host whatever follows."""
    if scheme := _AUTHORITY_START.match(start):
        return bool(re.search(r"[^/\\][/?#]", start[scheme.end() :]))
    return bool(re.match(rf"[?#]|/[^/\\{HOLE}]|[^/\\].*?[/?#]|/.*[?#]", start, re.DOTALL))


def escaping_fits(start: str) -> bool:
    """HTML escaping protects text and quoted attributes, but no script, link or bare attribute."""
    start = start.lower()
    if start.rfind("<script") > start.rfind("</script"):
        return False
    if (tag := _open_tag(start)) is None:
        return True
    value = next((one for one in _VALUE.finditer(tag) if not (one[3] or one[5])), None)
    if value is None or value[1].startswith("on") or value[1] == "srcdoc":
        return False
    link = (value[2] or value[4] or "").strip()
    return value[1] not in _LINKS or not any(
        scheme.startswith(link) or link.startswith(scheme) for scheme in _SCHEMES_THAT_RUN
    )


def quoting_fits(start: str) -> bool:
    """Quoting for a shell fails inside other quotes, in a comment, and for the script of another shell."""
    unquoted = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "_", start)
    return not _SCRIPT.search(start) and not re.search(r"""["']|(?<!\S)#[^\n]*\Z""", unquoted)


def _open_tag(start: str) -> str | None:
    return next((one[0] for one in _TAG.finditer(start) if not one[1]), None)
