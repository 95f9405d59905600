"""The callers, callees, types and tests around a symbol."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from lsp_server.analysis.program.symbols import Unit
from lsp_server.retrieval.expansion import expand
from lsp_server.retrieval.graph import Edge, Graph
from lsp_server.retrieval.links import Tie
from lsp_server.retrieval.ranking import best
from lsp_server.retrieval.symbols import is_test
from lsp_server.retrieval.words import title

Role = Literal["caller", "callee", "type", "test", "override", "variable"]

_FAMILIES = ("calls", "inheritance")


class Neighbour(NamedTuple):
    unit: Unit
    role: Role
    reason: str
    is_guess: bool


def neighbours(graph: Graph, centre: Unit) -> list[Neighbour]:
    """The most central first. Tests are also found through one function between."""
    expansion = expand(graph, {centre: 1}, _FAMILIES, 2)
    scores = expansion.scores()
    routes = (expansion.route(unit)[1] for unit in best(scores, len(scores)) if unit != centre)
    return [found for route in routes for found in _along(graph, centre, route)]


def _along(graph: Graph, centre: Unit, route: list[Edge]) -> Iterator[Neighbour]:
    last, is_guess = route[-1], any(edge.tie is Tie.MAY_CALL for edge in route)
    is_testing = is_test(last.to.path) and not is_test(centre.path)
    steps = [*(edge.to for edge in route[-2::-1]), centre]
    said = ", which ".join(
        f"{edge.tie.backward if edge.is_forward else edge.tie.forward} {title(to)}"
        for edge, to in zip(reversed(route), steps, strict=True)
    )
    role: Role
    if is_testing and all(not edge.is_forward and edge.tie.family == "calls" for edge in route):
        role = "test"
    elif len(route) > 1:
        return
    elif last.tie is Tie.OVERRIDES:
        role = "override"
    elif graph.symbols[last.to].kind == "class":
        role = "type"
    elif graph.symbols[last.to].kind == "variable":
        role = "variable"
    else:
        role = "callee" if last.is_forward else "caller"
    yield Neighbour(last.to, role, f"{title(last.to)} {said}.", is_guess)
