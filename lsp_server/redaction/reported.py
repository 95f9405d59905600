"""Secrets that someone has pointed out and that their text does not give away, and finding them again."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lsp_server.redaction.claimed import bare_values
from lsp_server.redaction.names import is_placeholder
from lsp_server.redaction.syntax import LITERAL, content_of
from lsp_server.workspace.masks import gaps_in

_WORDS = (re.compile(r"""[^\s"'`<>]+"""), re.compile(r"[\w.+/-]+"))
# Files of the first release have one `*` for each hidden character.
_STARS = re.compile(r"\*{3,}")


class Reported(NamedTuple):
    file_path: str
    value: str


def digest_of(value: str) -> str:
    """For the user's own state folder only, since it confirms a guess."""
    return hashlib.sha256(value.encode("utf-8", "replace")).hexdigest()[:16]


def with_digests(text: str, digests: Collection[str]) -> set[str]:
    """The values of this text that have one of these digests."""
    spans = [*map(content_of, LITERAL.finditer(text)), *bare_values(text, 0, len(text))]
    spans += [word.span() for pattern in _WORDS for word in pattern.finditer(text)]
    values = {line.strip() for start, end in spans for line in text[start:end].split("\n")}
    return {value for value in values if digest_of(value) in digests}


def under_masks(stored: str, masked_lines: Iterable[int], now: str) -> Iterator[str]:
    """What a pin's code has today in the places where its stored text has masks."""
    old, new = ([line.strip() for line in text.split("\n")] for text in (stored, now))
    offsets = [offset for offset in masked_lines if 0 <= offset < len(old)]
    unknown = set(new) - set(old) if offsets else set()
    patterns = {old[offset] for offset in offsets if re.search(r"\w", old[offset])}
    pairs = [
        (pattern, line)
        for pattern in patterns
        for line in unknown
        if line[:1] == pattern[:1] or pattern[0] == "*"
    ]
    # A line that is all mask fits any other, so only its place can tell.
    pairs += [
        (old[offset], new[offset]) for offset in offsets if len(old) == len(new) and new[offset] in unknown
    ]
    for pattern, line in pairs:
        yield from (gap for gap in gaps_in(_STARS.split(pattern), line) or () if not is_placeholder(gap))
