"""The transitive closure of dependencies, for items, pins or their ids."""

from collections.abc import Callable, Container, Hashable, Iterable
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def dependencies_first(
    wanted: Iterable[_Node], dependencies: Callable[[_Node], Iterable[_Node]], known: Container[_Node] = ()
) -> list[_Node]:
    """`wanted` in its order, each after all that it depends on, less what is `known`.

    A cycle is cut where it closes.
    """
    ordered: list[_Node] = []
    seen: set[_Node] = set()
    path: list[_Node] = []
    pending = [iter(wanted)]
    while pending:
        node = next((node for node in pending[-1] if node not in seen and node not in known), None)
        if node is not None:
            seen.add(node)
            path.append(node)
            pending.append(iter(dependencies(node)))
        else:
            pending.pop()
            ordered += [path.pop()] if path else []
    return ordered
