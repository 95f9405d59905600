"""Looking for a span in the files other than its own."""

from collections.abc import Sequence
from typing import Protocol

from lsp_server.anchors.pattern import Candidate, Pattern
from lsp_server.anchors.resemblance import resemblances
from lsp_server.anchors.source import Source

_MOST_FILES = 5
_MOST_NAMESAKE_FILES = 12

# Code moves between files of one language. A copy in any other is a quotation.
_FAMILIES = ("py pyi pyw pyx", "js jsx mjs cjs ts tsx vue", "c h cc cpp cxx hpp", "sh bash zsh", "yaml yml",
             "md markdown rst txt", "html htm jinja jinja2 j2", "css scss less", "java kt")  # fmt: skip
_FAMILY_OF = {extension: family for family in _FAMILIES for extension in family.split()}


class Files(Protocol):
    def source(self, path: str) -> Source | None: ...

    def relatives(self, path: str) -> Sequence[Source]:
        """The files of the same family as `path`."""


def family_of(path: str) -> str:
    name = path.rpartition("/")[2]
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    return _FAMILY_OF.get(extension, extension)


def copies_elsewhere(pattern: Pattern, files: Files) -> list[Candidate]:
    home, hashes = pattern.anchor.file_path, pattern.key_hashes
    if not hashes:
        return []
    holders = [other for other in files.relatives(home) if hashes <= other.key_hashes and other.path != home]
    return [copy for holder in holders for copy in pattern.copies(holder)]


def resemblances_elsewhere(pattern: Pattern, files: Files) -> list[Candidate]:
    """From the few files that share most lines with the span, its symbol's name, or its file's name."""
    home, weights = pattern.anchor.file_path, pattern.key_weights
    others = [other for other in files.relatives(home) if other.path != home]
    hashes, needed = pattern.key_hashes, sum(weights.values()) / 5
    shared = {
        other: sum(weights[key] for key in hashes & other.key_hashes)
        for other in others
        if not hashes.isdisjoint(other.key_hashes)
    }
    others.sort(key=lambda other: (-shared.get(other, 0), other.path))
    chosen = [other for other in others[:_MOST_FILES] if shared.get(other, 0) >= needed]
    chosen += [other for other in others if _stem(other.path) == _stem(home)][:_MOST_FILES]
    if name := pattern.anchor.symbol:
        parts = sorted(name.split("."), key=len, reverse=True)
        mentioning = [other for other in others if all(part in other.text for part in parts)]
        chosen += [other for other in mentioning[:_MOST_NAMESAKE_FILES] if other.named(name)]
    return [candidate for other in dict.fromkeys(chosen) for candidate in resemblances(pattern, other)]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].lstrip("_")
