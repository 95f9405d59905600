"""Which route of an earlier commit each of today's routes was."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.routes.earlier import EarlierRoute
from lsp_server.engine.api import RouteInfo

_DEFINITION = re.compile(r"\s*(?:async\s+def|def|class)\s")


class Endpoint(NamedTuple):
    """One method of a route, since a change may split a route or join two."""

    method: str
    route: RouteInfo
    file_now: str

    @property
    def path(self) -> str | None:
        return self.route.key.path

    @property
    def handler(self) -> str:
        return self.route.key.handler

    @property
    def name_in_file(self) -> str:
        """The handler's name without its module's."""
        module = self.route.span.file_path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        return f".{self.handler}".partition(f".{module}.")[2] or self.handler.rpartition(".")[2]


class Matching(NamedTuple):
    was: dict[Endpoint, Endpoint]
    """From today's to the earlier."""
    now: list[Endpoint]
    then: list[Endpoint]


def match_routes(earlier: Sequence[EarlierRoute], routes: Sequence[RouteInfo], sources: Sources) -> Matching:
    """The handler counts before the path: a new public page may take the path that a guarded one has left."""
    then = [
        Endpoint(method, each.route, each.file_now) for each in earlier for method in each.route.key.methods
    ]
    now = [Endpoint(method, route, route.span.file_path) for route in routes for method in route.key.methods]
    shared = _shared_handlers(then, now, sources)
    keys: list[Callable[[Endpoint], Hashable]] = [
        lambda one: (one.method, one.path, one.handler, one.file_now),
        lambda one: (one.method, one.path, one.handler),
        lambda one: one.path and (one.method, one.path, one.name_in_file),
        lambda one: one.handler not in shared and (one.method, one.handler),
        lambda one: one.handler not in shared and (one.method, one.file_now, one.name_in_file),
        lambda one: one.path and (one.method, one.path, one.route.framework),
        lambda one: (one.path, one.handler),
    ]
    was: dict[Endpoint, Endpoint] = {}
    for key in keys:
        _pair(was, then, now, key)
    _pair_across_methods(was, then, now)
    return Matching(was, now, then)


def _pair(
    was: dict[Endpoint, Endpoint],
    then: list[Endpoint],
    now: list[Endpoint],
    key: Callable[[Endpoint], Hashable],
) -> None:
    taken = set(was.values())
    candidates = defaultdict(list)
    for old in then:
        if old not in taken and (name := key(old)):
            candidates[name].append(old)
    for new in now if candidates else ():
        if new not in was and (alike := candidates.get(key(new))):
            was[new] = _likeliest(new, alike)


def _pair_across_methods(was: dict[Endpoint, Endpoint], then: list[Endpoint], now: list[Endpoint]) -> None:
    """A function that takes any method becomes a class with a handler for each, or the reverse."""
    taken = set(was.values())
    by_path = defaultdict(list)
    for old in then:
        if old not in taken and old.path:
            by_path[old.path].append(old)
    for new in now:
        alike = [old for old in by_path.get(new.path or "", ()) if "ANY" in (old.method, new.method)]
        if alike and new not in was:
            was[new] = _likeliest(new, alike)


def _likeliest(new: Endpoint, alike: list[Endpoint]) -> Endpoint:
    """Where several fit, one that raises no alarm."""
    return max(alike, key=lambda old: (old.route.exposure is new.route.exposure, old.route.exposure.rank))


def _shared_handlers(then: list[Endpoint], now: list[Endpoint], sources: Sources) -> set[str]:
    """A library's view, or one that open and guarded routes have in common, does not identify a route."""
    exposures = defaultdict(set)
    for old in then:
        exposures[old.handler, old.method].add(old.route.exposure)
    own = {new.handler for new in now if _is_defined_here(new.route, sources)}
    mixed = {handler for (handler, _), seen in exposures.items() if len(seen) > 1}
    return mixed | {new.handler for new in now} - own


def _is_defined_here(route: RouteInfo, sources: Sources) -> bool:
    source = sources(route.span.file_path)
    lines = source.lines[route.span.start_line - 1 : route.span.start_line] if source else []
    return any(map(_DEFINITION.match, lines))
