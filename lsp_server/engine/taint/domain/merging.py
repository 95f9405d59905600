"""Keeps the data in each value small, without losing any.

Where data of many origins meets, it flows into a node that is named after that site, and the value holds only
the node. To the search, a node is a place of storage. Data from parameters differs from caller to caller, so
it is put back in place of the node when the function has been solved.
"""

from collections import defaultdict, deque
from collections.abc import Hashable

from msgspec.structs import replace

from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.results import Flow, Store
from lsp_server.engine.taint.domain.slots import MERGED, Parameter, Storage
from lsp_server.engine.taint.domain.status import Mark, Status, widest
from lsp_server.engine.taint.domain.taint import (
    MAX_TAINTS,
    Origin,
    Taint,
    Taints,
    cut_to,
    extended,
    is_input,
    with_contents,
)
from lsp_server.engine.taint.domain.values import Value, with_taints

MAX_ORIGINS = 4
MAX_ALIASES = 4


class MergeNodes:
    def __init__(self, unit: Unit, library: Library) -> None:
        self._unit, self._library = unit, library
        self._nodes: dict[Hashable, Taint] = {}
        self._inputs: dict[Storage, dict[Hashable, Taint]] = defaultdict(dict)
        self._parameters: dict[Storage, Taints] | None = None

    def bounded(self, value: Value, *site: Hashable) -> Value:
        taints = value.taints
        if len(taints) < 2 or (len(taints) <= MAX_ORIGINS and site not in self._nodes):
            return value
        aliases = [taint for taint in taints if taint.status.marks & Mark.ALIAS][:MAX_ALIASES]
        others = (
            [taint for taint in taints if not any(taint is alias for alias in aliases)] if aliases else taints
        )
        node = self._nodes.get(site)
        # Once a value has the node of its site, all else goes into that, so that loops settle.
        if len(others) <= MAX_ORIGINS and not (node and any(one.origin == node.origin for one in others)):
            return value
        merged = (*aliases, self.merged(tuple(others), site))
        return value if merged == taints else with_taints(value, merged)

    def merged(self, taints: Taints, site: Hashable) -> Taint:
        node = self._nodes.get(site)
        place = Storage(self._unit, False, (MERGED, site))
        inputs = self._inputs[place]
        for taint in with_contents(taints):
            if taint.origin != place or taint.trace:
                inputs.setdefault((taint.origin, taint.status, taint.doubted), taint)
        if node is None or not node.status.marks & Mark.UNTRUSTED:
            has_input = any(is_input(one) and not one.status.marks & Mark.LOCAL for one in taints)
            if node is None or has_input:
                node = self._nodes[site] = Taint(place, Status(marks=Mark.UNTRUSTED * has_input), site, ())
        return node

    def flows(self) -> list[Flow]:
        """Into the nodes, from sources and from storage."""
        return [
            (taint, Store(place, True))
            for place, inputs in self._inputs.items()
            for taint in inputs.values()
            if type(taint.origin) is not Parameter
        ]

    def parameters_in(self, taint: Taint) -> Taints:
        """If its origin is one of these nodes, the data from parameters that it stands for."""
        if self._parameters is None:
            self._parameters = self._closure()
        return self._after(self._parameters.get(taint.origin, ()), taint) if self._parameters else ()  # type: ignore[arg-type]

    def _closure(self) -> dict[Storage, Taints]:
        """Of each parameter's slot, a node has one taint that assumes nothing at most, and one that does."""
        found: dict[Storage, dict[Hashable, Taint]] = defaultdict(dict)
        onward: dict[Origin, list[tuple[Taint, Storage]]] = defaultdict(list)
        pending: deque[tuple[Taint, Storage]] = deque()
        for place, inputs in self._inputs.items():
            for taint in inputs.values():
                (pending if type(taint.origin) is Parameter else onward[taint.origin]).append((taint, place))
        while pending:
            taint, place = pending.popleft()
            known = found[place]
            if len(known) >= MAX_TAINTS and (taint.origin, taint.doubted) not in known:
                taint = cut_to(taint, 0)
            if (rival := known.setdefault(key := (taint.origin, taint.doubted), taint)) is not taint:
                if (status := widest(rival.status, taint.status)) == rival.status:
                    continue
                taint = known[key] = replace(taint if status == taint.status else rival, status=status)
            pending += [
                (one, to) for edge, to in onward.get(place, ()) for one in self._after((taint,), edge)
            ]
        return {place: tuple(known.values()) for place, known in found.items()}

    def _after(self, taints: Taints, edge: Taint) -> Taints:
        return tuple(
            [
                Taint(
                    one.origin,
                    status,
                    edge.identity,
                    extended(one.trace, edge.trace),
                    one.doubted or edge.doubted,
                )
                for one in taints
                if (status := one.status.then(edge.status, self._library))
            ]
        )
