"""Whole tags of plain HTML, with input only in text, in attributes that are shown, and in a link's query."""

import re

from lsp_server.engine.refute.proofs.contexts import addresses
from lsp_server.engine.refute.proofs.domain import NUMBERS, Hole
from lsp_server.engine.refute.proofs.rows import allow_lists

_ATTRIBUTE = re.compile(r"""\s+([A-Za-z-]+)=(?:"([^"<>]*)"|'([^'<>]*)')""")
_TAG = re.compile(rf"</?([A-Za-z]\w*)((?:{_ATTRIBUTE.pattern})*)\s*/?>")
_TEXT = re.compile("[^<>{}]*")
_PROSE = re.compile(rf"[\w\s&;#.,!?{NUMBERS}{Hole.TRANSLATION}-]*")
_PLAIN_VALUE = re.compile(rf"[\w\s:;#%.,{NUMBERS}-]*")


def fragment(pattern: str) -> str:
    """Markup that is marked as safe may be put in an attribute, which decodes what was escaped."""
    if re.search(f"[%{Hole.WORD}{Hole.HTML_ESCAPED}]", pattern):
        return "the fragment holds input or a field, and its place in the page is not known"
    return html(pattern)


def fragment_in_text(pattern: str) -> str:
    """Between tags, escaped input is as safe as if the page had escaped it."""
    # The page may itself be included in a script, whose string a quote would end.
    if re.search(f"[%{Hole.WORD}\"'`]", pattern):
        return fragment(pattern)
    return html(f"<span>{pattern}</span>")


def is_self_contained(fragment: str) -> bool:
    """Whether it can be repeated. One with a tag is recognised only where it stands between other tags."""
    return "<" in fragment and not html(f"<span>{fragment}</span>")


def html(pattern: str) -> str:
    """What keeps the markup from being recognised as safe. Empty if nothing does."""
    between = _TAG.sub("", pattern)
    if not _TEXT.fullmatch(between):
        return "the markup has syntax that is not recognised as safe"
    is_in_tags = _TAG.match(pattern.lstrip()) and pattern.rstrip().endswith(">")
    if not (is_in_tags or _PROSE.fullmatch(between)):
        return "the text is not inside tags of its own, so its place in the page is not known"
    allowed = allow_lists().html
    for tag in _TAG.finditer(pattern):
        if Hole.TRANSLATION in tag[0]:
            return "a translation may hold a quote, which ends an attribute"
        if tag[1].lower() not in allowed.elements:
            return f"<{tag[1]}> is not known to be harmless"
        for name, *quoted in _ATTRIBUTE.findall(tag[2]):
            if not _is_harmless(name.lower(), "".join(quoted)):
                return f"the attribute `{name}` is not known to be harmless"
    return ""


def _is_harmless(name: str, value: str) -> bool:
    allowed = allow_lists().html
    if name in allowed.link_attributes:
        # Past the question mark, no text changes what kind of link it is.
        start, mark, query = value.partition("?")
        return not addresses.link(start + mark) and bool(_TEXT.fullmatch(query))
    if name in allowed.text_attributes:
        return bool(_TEXT.fullmatch(value))
    return name in allowed.other_attributes and bool(_PLAIN_VALUE.fullmatch(value))
