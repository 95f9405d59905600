"""From a name that somebody wrote to the symbols that it may mean."""

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.engine.api import Unit
from lsp_server.retrieval.graph import Graph

_NEAREST = 5


def symbols_named(graph: Graph, name: str, field: str) -> list[Unit]:
    """A dotted name or any tail of one, a file, or `file.py::Class.method`."""
    wanted = name.strip().removesuffix("()")
    path, _, inner = wanted.replace("\\", "/").removeprefix("./").partition("::")
    if (unit := Unit(path, inner.replace("::", "."))) in graph.symbols:
        return [unit]
    last = wanted.rpartition(".")[2]
    possible = [unit for unit in graph.symbols if last in (unit.name or unit.path)]
    found = [unit for unit in possible if graph.name(unit) == wanted] or [
        unit for unit in possible if _spelled_out(unit).endswith(f".{wanted}")
    ]
    if found := found or _re_exported(graph, wanted):
        return found
    nearest = _nearest(graph, wanted)
    raise ClaimantError(
        f"No function, class, module or module's variable is named {name!r}.",
        f"The nearest names are {', '.join(nearest)}." if nearest else "The snapshot has no Python code.",
        code=ErrorCode.NOT_FOUND,
        field=field,
        hint_schema={"nearest_names": nearest},
    )


def _spelled_out(unit: Unit) -> str:
    module = f"/{unit.path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return f"{module}.{unit.name}".rstrip(".")


def _re_exported(graph: Graph, wanted: str) -> list[Unit]:
    """Such as `flask.Flask.run`, where the package imports what another module defines."""
    found = []
    for path in graph.files:
        if wanted.startswith(prefix := graph.name(Unit(path, "")) + "."):
            inner = wanted.removeprefix(prefix)
            for edge in graph.edges[Unit(path, "")]:
                if edge.is_forward and edge.to.name == inner.partition(".")[0]:
                    found.append(Unit(edge.to.path, inner))
    return [unit for unit in dict.fromkeys(found) if unit in graph.symbols]


def _nearest(graph: Graph, wanted: str) -> list[str]:
    from rapidfuzz.fuzz import ratio

    wanted = wanted.lower().replace(".py::", ".").replace("/", ".")
    parts = wanted.split(".")

    def unlikeness(name: str) -> tuple[float, str]:
        tail = name.lower().split(".")[-len(parts) :]
        return -ratio(wanted, ".".join(tail)) - ratio(parts[-1], tail[-1]), name

    return sorted(set(map(graph.name, graph.symbols)), key=unlikeness)[:_NEAREST]
