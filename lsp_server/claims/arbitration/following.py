"""Which of today's subjects a stored decision is about, after its code has moved or been renamed."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeVar

from lsp_server.contracts.baseline import SubjectMark
from lsp_server.engine.api import Subject
from lsp_server.workspace.snapshot import SourceFile

_Record = TypeVar("_Record")


class Key(NamedTuple):
    """Two claims have the same subject when these are equal."""

    type: str
    file_path: str
    symbol: str
    text: str
    """Of the sink. In a stored key, a digest of it."""
    ordinal: int
    variant: str = ""

    @classmethod
    def of(cls, claim_type: str, subject: Subject) -> "Key":
        return cls(claim_type, subject.span.file_path, subject.symbol, subject.sink_text, subject.ordinal)

    @classmethod
    def marked(cls, mark: SubjectMark) -> "Key":
        return cls(mark.type, mark.file_path, mark.symbol, mark.text_digest, mark.ordinal, mark.variant)


class Files(NamedTuple):
    text_of: Callable[[str], SourceFile | None]
    is_gone: Callable[[str], bool]


def follow_records(
    records: Sequence[tuple[Key, _Record]],
    present: Collection[Key],
    fits: Callable[[_Record, Key], bool],
    files: Files,
) -> Mapping[Key, _Record]:
    """The record of each subject that has one. It may no longer fit, which the caller can then say.

    A record goes to one subject only, so a copy of known code is not known. Earlier records go first.
    """
    matched: dict[Key, _Record] = {}
    stale: dict[Key, _Record] = {}
    unmatched = []
    for key, record in records:
        if key in matched or key in stale:
            continue
        if key in present and fits(record, key):
            matched[key] = record
        else:
            stale[key] = record
            unmatched.append((key, record))
    look_alikes: dict[tuple[str, str, str], list[Key]] = defaultdict(list)
    for key in sorted(key for key in present if key not in matched) if unmatched else ():
        look_alikes[key.type, key.text, key.variant].append(key)
    for old, record in unmatched:
        keys = look_alikes.get((old.type, old.text, old.variant), [])
        has_left = bool(keys) and _has_left(old, files)
        moves = (key for key in _likeliest_first(old, keys, has_left) if fits(record, key))
        if new := next(moves, None):
            keys.remove(new)
            matched[new] = stale.pop(old)
    return {key: record for key, record in stale.items() if key in present} | matched


def _likeliest_first(old: Key, keys: list[Key], has_left: bool) -> list[Key]:
    if not has_left:
        return [key for key in keys if (key.file_path, key.symbol) == (old.file_path, old.symbol)]
    return sorted(keys, key=lambda key: (key.symbol != old.symbol, key.file_path != old.file_path))


def _has_left(old: Key, files: Files) -> bool:
    """Whether the file or the function is gone. While both are there, a look-alike is other code."""
    source = files.text_of(old.file_path)
    if source is None:
        return files.is_gone(old.file_path)
    names = [name for name in old.symbol.split(".") if name.isidentifier()]
    return not all(re.search(rf"\b(?:def|class)\s+{name}\b", source.text) for name in names)
