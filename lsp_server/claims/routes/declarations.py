"""The guards and the public routes that the settings declare."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from lsp_server.claims.claimants.per_file import per_file
from lsp_server.contracts.routes import route_label
from lsp_server.contracts.settings import PublicRoute
from lsp_server.engine.api import DeclaredGuard, RouteInfo, RouteKey
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.wording import one_line

_CALLED = re.compile(r"(?<!def )(?<!class )\b(\w+)\(")
_IMPLIED_METHODS = frozenset({"HEAD", "OPTIONS"})


class _Pattern:
    def __init__(self, declared: PublicRoute) -> None:
        self.declared = declared
        self._methods, path = declared.methods_and_path
        # Paths hold regular expressions, so `*` is the only character with a meaning.
        self._glob = "".join(f"[{each}]" if each in "[?" else each for each in path)

    def methods_of(self, key: RouteKey) -> set[str]:
        """Those that it declares public."""
        if not self.has_path_of(key):
            return set()
        return {method for method in key.methods if not self._methods or method in self._methods}

    def has_path_of(self, key: RouteKey) -> bool:
        return fnmatchcase(f"({key.handler})" if key.path is None else key.path, self._glob)


class PublicRoutes:
    def __init__(self, declared: Iterable[PublicRoute]) -> None:
        self._patterns = list(map(_Pattern, declared))

    def reason_for(self, key: RouteKey) -> str | None:
        """Only if all its methods are public: a page that anyone may read is not one that anyone may edit."""
        matching = [(each, methods) for each in self._patterns if (methods := each.methods_of(key))]
        left = set(key.methods).difference(_IMPLIED_METHODS, *(methods for _, methods in matching))
        return (
            None
            if left or not matching
            else " ".join(dict.fromkeys(each.declared.why for each, _ in matching))
        )

    def notes(self, routes: Sequence[RouteInfo]) -> Iterator[str]:
        """About each declaration that has no effect."""
        for pattern in self._patterns:
            near = [route.key for route in routes if pattern.has_path_of(route.key)]
            if any(pattern.methods_of(key) and self.reason_for(key) for key in near):
                continue
            fix = (
                f"Name every method of {one_line(route_label(*near[0]))}, or give the path alone."
                if near
                else "`claimant routes` lists them."
            )
            yield f"`{one_line(pattern.declared.route)}` in `public_routes` matches no route. {fix}"


def unused_guard_notes(
    declared: Sequence[DeclaredGuard], routes: Sequence[RouteInfo], sources: Collection[SourceFile]
) -> Iterator[str]:
    """Not for one that is called somewhere, since a route names only the guard that calls it."""
    # A route names a guard as its code does, which may be with fewer parts than the declaration has.
    used = {guard.name.rpartition(".")[2] for route in routes for guard in route.guards} if declared else ()
    for guard in declared:
        last = guard.name.rpartition(".")[2]
        if not any(fnmatchcase(name, last) for name in used) and not any(
            _calls(one, last) for one in sources
        ):
            yield f"`{guard.name}` in `guards` guards no route. `claimant routes` lists each route's guards."


@per_file
def _calls(source: SourceFile, pattern: str) -> bool:
    return any(fnmatchcase(name, pattern) for name in _CALLED.findall(source.text))
