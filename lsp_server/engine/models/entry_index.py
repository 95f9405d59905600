"""The entry rows, by the names that make a definition or a call worth a closer look."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Names


class EntryIndex:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.by_method = _by_name(entries, "any_method")
        self.by_marker = _by_name(entries, "marker")
        self.by_parameter = _by_name(entries, "parameter")
        self.by_member = _by_name(entries, "reads")
        self.raw_paths = frozenset(_by_name(entries, "raw_paths"))
        self._signed = [entry for entry in entries if entry.signature and not entry.base]
        self._any_signature = _any_of(_signature(entry).pattern for entry in self._signed)
        bases = [name.rpartition(".")[2] for entry in entries for name in spelled_out(entry.base)]
        self._any_base = _any_of(map(_expression, bases))

    def with_signature(self, parameters: Sequence[str]) -> list[Entry]:
        """Those that ask for no base class."""
        if not self._any_signature.fullmatch(",".join(parameters)):
            return []
        return [entry for entry in self._signed if has_signature(entry, parameters)]

    def may_be_base(self, last_name: str) -> bool:
        return bool(self._any_base.fullmatch(last_name))


@lru_cache(maxsize=8)
def entry_index(library: Library) -> EntryIndex:
    return EntryIndex(library.entries)


def has_signature(entry: Entry, parameters: Sequence[str]) -> bool:
    return not entry.signature or bool(_signature(entry).fullmatch(",".join(parameters)))


def includes(globs: Names, name: str) -> bool:
    """Whether a row's names of functions include this one. A `*` alone stands for the public ones."""
    return bool(_compiled(globs if isinstance(globs, str) else tuple(globs)).fullmatch(name))


@cache
def _compiled(globs: str | tuple[str, ...]) -> re.Pattern[str]:
    spelled = spelled_out(globs if isinstance(globs, str) else list(globs))
    return _any_of("(?!_).+" if one == "*" else _expression(one) for one in spelled)


def _signature(entry: Entry) -> re.Pattern[str]:
    return _compiled_signature(tuple(one if isinstance(one, str) else tuple(one) for one in entry.signature))


@cache
def _compiled_signature(signature: tuple[str | tuple[str, ...], ...]) -> re.Pattern[str]:
    spelled = [spelled_out(one if isinstance(one, str) else list(one)) for one in signature]
    parts = ",".join(_any_of(map(_expression, names)).pattern for names in spelled)
    return re.compile(f"{parts}(?:,.*)?")


def _expression(glob: str) -> str:
    return re.escape(glob).replace(r"\*", r"\w*")


def _any_of(expressions: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"(?:{'|'.join(expressions) or '(?!)'})")


def _by_name(entries: Sequence[Entry], key: str) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        for name in filter(None, spelled_out(getattr(entry, key))):
            found[name].append(entry)
    return dict(found)
