"""Naming the values of a proof in its refutation, without giving a secret away."""

import re
from collections.abc import Iterable, Sequence

from lsp_server.claims.arbitration.secrecy import Secrets
from lsp_server.claims.claimants.candidate import Candidate
from lsp_server.engine.api import SafeValue
from lsp_server.redaction.files import occurrences, within, without_credentials
from lsp_server.redaction.names import hint_of
from lsp_server.workspace.masks import MASK

_MOST_VALUES = 6
_MOST_LITERALS = 4
_LONGEST = 60
_LAST_WORD = re.compile(r"""[^\s"'<>]*$""")


def named_values(values: Sequence[SafeValue], secrets: Secrets, neighbours: Iterable[Candidate]) -> str:
    """`neighbours` are the claims in the values' file. What one calls a secret is masked, however plain."""
    secrets = secrets.with_all_of(neighbours)
    parts = list(dict.fromkeys(_sentence(value, secrets) for value in values))
    more = [f"and {len(parts) - _MOST_VALUES:,} more"] * (len(parts) > _MOST_VALUES)
    return "; ".join([*parts[:_MOST_VALUES], *more])


def _sentence(value: SafeValue, secrets: Secrets) -> str:
    name = value.name or _shortened(secrets.text_at(value.span))
    shown = [_literal(one, value, name, secrets) for one in value.literals[: _MOST_LITERALS + 1]]
    is_listed = shown and all(shown) and len(shown) <= _MOST_LITERALS
    return f"`{name}` is {' or '.join(dict.fromkeys(shown)) if is_listed else value.description}"


def _literal(literal: object, value: SafeValue, name: str, secrets: Secrets) -> str:
    """Empty unless this file spells it whole. What is computed or imported may be derived from a secret."""
    path, text = value.span.file_path, str(literal)
    source = secrets.sources(path)
    spellings = (f'"{text}"', f"'{text}'") if isinstance(literal, str) else (text,)
    if source is None or not any(spelling in source.text for spelling in spellings):
        return ""
    ranges = secrets.ranges(path)
    places = occurrences(source.text, text) if text else ()
    is_secret = hint_of(name) or any(within(ranges, *place) for place in places)
    if is_secret or without_credentials(text) != text:
        return repr(MASK)
    return repr(_shortened(text) if len(text) > _LONGEST else literal)


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    # Exports are masked again, by a scanner that would not recognise half of a key.
    return line if len(line) <= _LONGEST else _LAST_WORD.sub("", line[:_LONGEST]) + "…"
