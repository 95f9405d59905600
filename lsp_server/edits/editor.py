"""How an edit is handed to an editor, whose buffers must not be written behind."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from lsp_server.contracts.spans import Span


class FileEdit(NamedTuple):
    before: str
    """The text that the spans are in, with `\\n` line ends."""
    replacements: Sequence[tuple[Span, str]]
    """They must not overlap. An empty span is an insertion."""


ApplyInEditor = Callable[[str, Mapping[str, FileEdit]], None]
"""Takes a label for undo and the edits by file, and returns once the editor has made them all.

Raises `ClaimantError` if a file is no longer `before`, or the editor cannot or will not.
"""
