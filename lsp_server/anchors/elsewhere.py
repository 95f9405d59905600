"""Looking for a span in the files other than its own."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from lsp_server.anchors.pattern import Candidate, Pattern
from lsp_server.anchors.resemblance import resemblances
from lsp_server.anchors.source import Source

_LEAST_SHARE = 0.2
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
    holders = [
        other
        for other in files.relatives(home)
        if all(map(other.key_hashes.__contains__, hashes)) and other.path != home
    ]
    return [copy for holder in holders for copy in pattern.copies(holder)]


def resemblances_elsewhere(pattern: Pattern, files: Files) -> list[Candidate]:
    """From the few files that share most lines with the span, its symbol's name, or its file's name."""
    home, name = pattern.anchor.file_path, pattern.anchor.symbol
    others = [other for other in files.relatives(home) if other.path != home and has_bearing(pattern, other)]
    others.sort(key=lambda other: (-_share(pattern, other), other.path))
    chosen = [other for other in others[:_MOST_FILES] if _share(pattern, other) >= _LEAST_SHARE]
    chosen += [other for other in others if _stem(other.path) == _stem(home)][:_MOST_FILES]
    mentioning = [other for other in others if _mentions(other, name)][:_MOST_NAMESAKE_FILES]
    chosen += [other for other in mentioning if name and other.named(name)]
    return [candidate for other in dict.fromkeys(chosen) for candidate in resemblances(pattern, other)]


def has_bearing(pattern: Pattern, source: Source) -> bool:
    """If not, the file cannot affect either search of this module."""
    return (
        _share(pattern, source) >= _LEAST_SHARE
        or _stem(source.path) == _stem(pattern.anchor.file_path)
        or _mentions(source, pattern.anchor.symbol)
    )


def _share(pattern: Pattern, source: Source) -> float:
    """How much of the span's text, by its unmasked lines, is somewhere in the file."""
    weights, shared = pattern.key_weights, [one for one in pattern.key_hashes if one in source.key_hashes]
    return sum(map(weights.__getitem__, shared)) / sum(weights.values()) if shared else 0


def _mentions(source: Source, name: str | None) -> bool:
    return bool(name) and all(part in source.text for part in reversed((name or "").split(".")))


@cache
def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].lstrip("_")
