"""Likeness by whole identifiers. Code that names the same rare attribute or callee is seldom unrelated."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import log, sqrt

from lsp_server.engine.api import Unit
from lsp_server.retrieval.symbols import Symbol

_PROSE_OR_IDENTIFIER = re.compile(r'""".*?"""|#[^\n]*|([^\W\d]\w+)', re.DOTALL)


class Identifiers:
    """Not for use by two threads at once."""

    def __init__(self) -> None:
        self._files: dict[str, Sequence[Symbol]] = {}
        self._named: dict[Unit, tuple[str, ...]] = {}
        self._users: Counter[str] = Counter()

    def update(self, files: Mapping[str, Sequence[Symbol]]) -> None:
        for path in [path for path, symbols in self._files.items() if files.get(path) is not symbols]:
            for symbol in self._files.pop(path):
                self._users.subtract(self._named.pop(symbol.unit))
        for path in files.keys() - self._files.keys():
            self._files[path] = files[path]
            for symbol in files[path]:
                found = dict.fromkeys(_PROSE_OR_IDENTIFIER.findall(symbol.text))
                named = self._named[symbol.unit] = tuple(map(sys.intern, filter(None, found)))
                self._users.update(named)

    def cosines(self, seeds: Iterable[Unit], others: Iterable[Unit]) -> dict[Unit, float]:
        """Between the identifiers of the seeds and those of each other, weighed by their rarity."""

        def weight(name: str) -> float:
            return log(len(self._named) / self._users[name]) ** 2

        wanted = {name: weight(name) for seed in seeds for name in self._named[seed]}
        total, found = sum(wanted.values()), {}
        for unit in others:
            if shared := sum(wanted.get(name, 0) for name in self._named[unit]):
                found[unit] = shared / sqrt(total * sum(map(weight, self._named[unit])))
        return found
