"""The secrets that a text gives away by itself, with no scanner and no claim.

Scanners look for the formats of known providers and miss these. Code that only handles a password,
such as the query of an SQL injection, must stay readable.

Ids and stored fingerprints leave out what this finds, so finding more or less changes them on those lines.
"""

from collections.abc import Iterable

from lsp_server.redaction.arguments import secret_arguments
from lsp_server.redaction.named import named_secrets
from lsp_server.redaction.scans import scanned
from lsp_server.redaction.shapes import shaped_secrets
from lsp_server.redaction.syntax import Range, Syntax, Text


def find_credentials(content: str, syntax: Syntax) -> list[Range]:
    """In order and apart."""
    return scanned(syntax.name, content, lambda: _search(Text(content, syntax)))


def _search(text: Text) -> list[Range]:
    return merged([*named_secrets(text), *secret_arguments(text), *shaped_secrets(text)])


def merged(ranges: Iterable[Range]) -> list[Range]:
    result: list[Range] = []
    for start, end in sorted(ranges):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result
