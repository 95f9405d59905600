"""The symbols of a snapshot, and the links between them in both directions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lsp_server.engine.api import Link, LinkKind, Unit
from lsp_server.retrieval.symbols import Symbol


class Edge(NamedTuple):
    to: Unit
    kind: LinkKind
    is_forward: bool
    weight: float

    @property
    def phrase(self) -> str:
        return self.kind.forward if self.is_forward else self.kind.backward


class Graph:
    def __init__(
        self, files: Mapping[str, Sequence[Symbol]], modules: Mapping[str, str], links: Iterable[Link]
    ) -> None:
        """`modules` gives each file's dotted name."""
        self.files = files
        self._modules = modules
        self.symbols = {symbol.unit: symbol for symbols in files.values() for symbol in symbols}
        self.edges: dict[Unit, list[Edge]] = {unit: [] for unit in self.symbols}
        self.degree: dict[Unit, float] = defaultdict(float)
        """The weight of all its edges."""
        for link in links:
            if link.source in self.symbols and link.target in self.symbols:
                self._add(*link)
        for unit in self.symbols:
            if unit.name:
                holder = Unit(unit.path, unit.name.rpartition(".")[0])
                self._add(holder, unit, LinkKind.HAS_MEMBER if holder.name else LinkKind.DEFINES, 1)

    def name(self, unit: Unit) -> str:
        """As it would be imported."""
        return f"{self._modules[unit.path]}.{unit.name}".strip(".")

    def within(self, path: str, start_line: int, end_line: int) -> list[Symbol]:
        """The symbols to which some of these lines belong. A class is left out for its methods."""
        touched = [
            symbol
            for symbol in self.files.get(path, ())
            if any(first <= end_line and start_line <= last for first, last in symbol.extents)
        ]
        holders = {symbol.unit.name.rpartition(".")[0] for symbol in touched if symbol.unit.name}
        return [one for one in touched if one.unit.name not in holders or start_line <= one.start_line]

    def _add(self, source: Unit, target: Unit, kind: LinkKind, share: float) -> None:
        weight = kind.strength * share
        self.edges[source].append(Edge(target, kind, True, weight))
        self.edges[target].append(Edge(source, kind, False, weight))
        self.degree[source] += weight
        self.degree[target] += weight
