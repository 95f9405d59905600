"""URLs whose host and route are fixed, and paths whose folder and extension are."""

import re

from lsp_server.engine.refute.proofs.domain import NUMBERS, Hole, has_hole
from lsp_server.engine.refute.proofs.rows import allow_lists

_HOST = r"https?://[A-Za-z0-9][A-Za-z0-9.-]*(?::\d+)?"
_ROUTE = rf"/(?!/)[\w./~%+,;=@:{NUMBERS}-]*"
_QUERY = rf"(?:[?#][\w./~%+,;=&@:#|{NUMBERS}{Hole.WORD}-]*)?"
_URL = re.compile(rf"{_HOST}(?:{_ROUTE})?{_QUERY}")
_LOCAL_LINK = re.compile(rf"(?:{_ROUTE})?{_QUERY}")
_LITERAL_PATH = re.compile(r"[\w ./:\\-]+")
_CHOSEN_FILE = re.compile(rf"[\w ./:\\-]*\w[/\\][\w{NUMBERS}{Hole.WORD}-]+\.(\w+)")


def url(pattern: str) -> str:
    """What keeps the address from being recognised as safe. Empty if nothing does."""
    # A service may fetch what its query names.
    is_fixed = _URL.fullmatch(pattern) and not has_hole(pattern.partition("?")[2])
    return "" if is_fixed else "the address is not known to have a fixed host, route and query"


def link(pattern: str) -> str:
    return "" if pattern and _LOCAL_LINK.fullmatch(pattern) else url(pattern)


def path(pattern: str) -> str:
    chosen = _CHOSEN_FILE.fullmatch(pattern)
    if _LITERAL_PATH.fullmatch(pattern) or (chosen and chosen[1] in allow_lists().data_extensions):
        return ""
    return "the path is not known to be that of a data file in a fixed folder"
