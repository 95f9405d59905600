"""Guards that stand on the way to a route: on its connection, or where it is mounted."""

from collections.abc import Iterator

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.claims.routes import Route
from lsp_server.engine.access.route_facts import Guard

_CONNECT = "connect"
_OPENERS = (".connect", ".websocket_connect", ".on_connect", ".open")
_GRAPHQL = frozenset(("QUERY", "MUTATION", "SUBSCRIPTION"))


def with_transports(routes: list[Route]) -> list[Route]:
    found = dict((*_of_events(routes), *_of_resolvers(routes), *_of_unmounted(routes), *_of_messages(routes)))
    return [_behind(found[route], route) if found.get(route) else route for route in routes]


def _of_events(routes: list[Route]) -> Iterator[tuple[Route, tuple[Guard, ...]]]:
    """Socket.IO's, whose paths are a namespace and a name. They need a connection to that namespace."""
    events = {one: (one.key.path or "").rpartition("/") for one in routes if one.key.methods == ("EVENT",)}
    connections = {namespace: one for one, (namespace, _, name) in events.items() if name == _CONNECT}
    for event, (namespace, _, name) in events.items():
        if name != _CONNECT and namespace in connections:
            yield event, connections[namespace].facts.guards


def _of_messages(routes: list[Route]) -> Iterator[tuple[Route, tuple[Guard, ...]]]:
    """A class that serves a WebSocket gets messages only after it has accepted the connection."""
    sockets = [one for one in routes if one.key.methods == ("WEBSOCKET",) and one.endpoint.view_class]
    openers = {
        (one.endpoint.view_class, one.key.path): one for one in sockets if one.key.handler.endswith(_OPENERS)
    }
    for route in sockets:
        opener = openers.get((route.endpoint.view_class, route.key.path), route)
        if opener.facts.guards and opener is not route:
            yield route, opener.facts.guards


def _of_resolvers(routes: list[Route]) -> Iterator[tuple[Route, tuple[Guard, ...]]]:
    resolvers = [one for one in routes if not _GRAPHQL.isdisjoint(one.key.methods)]
    views = [one for one in routes if "graphql" in one.key.handler.lower()] if resolvers else []
    widest = max(
        (one for one in views if one not in resolvers), key=lambda one: one.exposure.rank, default=None
    )
    for resolver in resolvers:
        yield (
            resolver,
            widest.facts.guards if widest else _unseen(resolver, "the view that serves the schema"),
        )


def _of_unmounted(routes: list[Route]) -> Iterator[tuple[Route, tuple[Guard, ...]]]:
    unmounted = [
        one for one in routes if not one.endpoint.application and _GRAPHQL.isdisjoint(one.key.methods)
    ]
    # Where some routes ask for a sign-in themselves, their router does not.
    open_routers = {one.endpoint.router for one in unmounted if one.exposure is Exposure.USER}
    for route in (one for one in unmounted if one.endpoint.router not in open_routers):
        yield route, _unseen(route, "where its router is mounted")


def _unseen(route: Route, name: str) -> tuple[Guard, ...]:
    guard = Guard(name, route.endpoint.place, Exposure.UNKNOWN, "that was not found")
    return () if route.facts.guards else (guard,)


def _behind(guards: tuple[Guard, ...], route: Route) -> Route:
    guards = tuple(dict.fromkeys(guards + route.facts.guards))
    exposure = min((one.exposure for one in guards), key=lambda one: one.rank)
    return Route(route.endpoint, route.configuration, route.facts._replace(exposure=exposure, guards=guards))
