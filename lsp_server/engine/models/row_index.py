"""Finds the rows for a name."""

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from lsp_server.engine.models.aliases import Aliases
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Names


class Fact(NamedTuple):
    slot: str
    """The field of a `Behaviour` that takes the row."""
    row: Any
    mask: int
    is_users: bool


class RowIndex:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._exact: dict[str, list[Fact]] = defaultdict(list)
        self._globs: dict[str, list[tuple[str, Fact]]] = defaultdict(list)
        self._guesses: dict[str, list[Fact]] = defaultdict(list)

    def add(self, names: Names, fact: Fact) -> None:
        for name in spelled_out(names):
            owner, _, last = name.rpartition(".")
            if owner == "*" and not fact.is_users:
                self._guesses[last].append(fact)
            elif "*" in name or "?" in name:
                glob = name.replace("[", "[[]")
                self._globs["*" if "*" in last or "?" in last else last].append((glob, fact))
            else:
                self._exact[self._aliases.of(name)].append(fact)

    def named(self, name: str) -> list[Fact]:
        globs = (*self._globs.get(name.rpartition(".")[2], ()), *self._globs.get("*", ()))
        return [*self._exact.get(name, ()), *(fact for glob, fact in globs if fnmatchcase(name, glob))]

    def guessed(self, method: str) -> list[Fact]:
        """Those for a receiver of unknown type."""
        return self._guesses.get(method, [])
