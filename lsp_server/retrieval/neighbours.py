"""The callers, callees, types and tests around a symbol."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from lsp_server.engine.api import LinkKind, Unit
from lsp_server.retrieval.expansion import expand
from lsp_server.retrieval.graph import Edge, Graph
from lsp_server.retrieval.ranking import best
from lsp_server.retrieval.words import title
from lsp_server.workspace.roles import is_test_file

Role = Literal["caller", "callee", "type", "test", "override", "variable", "member"]

_FAMILIES = ("calls", "inheritance")


class Neighbour(NamedTuple):
    unit: Unit
    role: Role
    reason: str
    is_guess: bool
    is_dependent: bool
    """Whether it refers to the centre, and so could break when that changes."""


def neighbours(graph: Graph, centre: Unit) -> list[Neighbour]:
    """The most central first. Tests are also found through a caller, and callers through a base method."""
    expansion = expand(graph, {centre: 1}, _FAMILIES, 2)
    scores = expansion.scores()
    found = []
    for unit in best(scores, len(scores), lambda unit: unit != centre):
        route = expansion.route(unit)[1]
        if role := _role(graph, centre, route):
            is_guess = any(edge.kind is LinkKind.MAY_CALL for edge in route)
            found.append(
                Neighbour(unit, role, _reason(graph, centre, route), is_guess, _refers_back(route[-1]))
            )
    return found


def _role(graph: Graph, centre: Unit, route: Sequence[Edge]) -> Role | None:
    first, last = route[0], route[-1]
    kind, is_by_base = graph.symbols[last.to].kind, first.kind is LinkKind.OVERRIDES and first.is_forward
    if _leads_to_user(last) and (is_by_base or _leads_to_user(first)):
        if is_test_file(last.to.path) and not is_test_file(centre.path):
            return "test"
        return "caller" if is_by_base or len(route) == 1 else None
    if len(route) > 1:
        return None
    if last.kind is LinkKind.OVERRIDES:
        return "override"
    if kind == "class":
        return "type"
    if last.kind is LinkKind.HAS_MEMBER:
        return "member"
    return "variable" if kind == "variable" else "callee"


def _leads_to_user(edge: Edge) -> bool:
    return edge.kind.family == "calls" and not edge.is_forward


def _refers_back(edge: Edge) -> bool:
    return not edge.is_forward and edge.kind is not LinkKind.HAS_MEMBER


def _reason(graph: Graph, centre: Unit, route: Sequence[Edge]) -> str:
    """Read from the far end, with names in full only where the short ones are alike."""
    units = [*(edge.to for edge in reversed(route)), centre]
    titles = list(map(title, units))
    names = [graph.name(unit) if titles.count(title(unit)) > 1 else title(unit) for unit in units]
    steps = []
    for edge, far, near, name in zip(reversed(route), units, units[1:], names[1:], strict=False):
        phrase = edge.kind.backward if edge.is_forward else edge.kind.forward
        if edge.kind is LinkKind.CALLS and graph.symbols[far if edge.is_forward else near].kind == "class":
            phrase = "is instantiated by" if edge.is_forward else "instantiates"
        steps.append(f"{phrase} {name}")
    return f"{names[0]} {', which '.join(steps)}."
