"""What the text before a piece of input means for it."""

import re

from lsp_server.analysis.flow.taint import Mark, Taints, exposed, restated
from lsp_server.analysis.flow.values import HOLE
from lsp_server.analysis.rules.library import Library

_AUTHORITY_START = re.compile(rf"[\w+.{HOLE}-]*:/*|//+")
_MARKUP = re.compile(r"</?[a-zA-Z!]")
_OPEN_TAG = re.compile(r"<[a-z][^<>]*$")
_OPEN_VALUE = re.compile(r"""([\w:-]+)\s*=\s*(?:"([^"]*)|'([^']*))$""")
_CLOSED_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*')""")
_LINKS = frozenset(("href", "src", "action", "formaction"))


def placed(library: Library, taints: Taints, before: list[str], own: str, whole: str) -> Taints:
    """`before` holds each text that may come first; `own` is the part that has the data in it."""
    lead = own.partition(HOLE)[0]
    if all(fixes_host(text + lead) for text in before):
        taints = restated(taints, safe=library.placed["url"])
    unmarks = Mark.OPAQUE | (Mark.RESOLVED_PATH if any(before) else 0)
    taints = restated(taints, marks=Mark.IN_MARKUP if _MARKUP.search(whole) else 0, unmarks=unmarks)
    for mark, language, fits in (
        (Mark.HTML_ESCAPED, "html", escaping_fits),
        (Mark.SHELL_QUOTED, "shell", quoting_fits),
    ):
        if any(taint.status.marks & mark for taint in taints) and not all(
            fits(text + lead) for text in before
        ):
            unfit = exposed(
                tuple(taint for taint in taints if taint.status.marks & mark), library.placed[language]
            )
            taints = (*[taint for taint in taints if not taint.status.marks & mark], *unfit)
    return taints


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
    if (tag := _OPEN_TAG.search(start)) is None:
        return True
    if (value := _OPEN_VALUE.search(_CLOSED_VALUE.sub(" ", tag[0]))) is None:
        return False
    return not value[1].startswith("on") and not (value[1] in _LINKS and not (value[2] or value[3]))


def quoting_fits(start: str) -> bool:
    """Quoting for a shell works only outside other quotes."""
    return not re.search(r"""["']""", re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "", start))
