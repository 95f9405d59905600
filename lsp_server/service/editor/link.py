"""How an operation hands an edit to the editor, whose buffers it must not write behind."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from lsp_server.contracts.spans import Span
from lsp_server.workspace.workspace import Workspace


class FileEdit(NamedTuple):
    before: str
    """The text that the spans are in, with `\\n` line ends."""
    replacements: Sequence[tuple[Span, str]]
    """They must not overlap. An empty span is an insertion."""


class EditorLink:
    """Kept in the residence, where the language server fills it in."""

    def __init__(self, workspace: Workspace) -> None:
        self.apply: Callable[[str, Mapping[str, FileEdit]], None] | None = None
        """Takes a label for undo and the edits by file, and returns once the editor has made them all.

        Raises `ClaimantError` if a file is no longer `before`, or the editor cannot or will not.
        """
