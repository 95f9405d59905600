"""Puts the declarations of all files together, from each application down to its routes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from lsp_server.engine.models.routers import Join, router_rows
from lsp_server.engine.resolve.routes.declared.records import (
    SOME_APPLICATION,
    Declaration,
    Hook,
    Mount,
    Origin,
    Route,
    Router,
    Step,
    Untraced,
)
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.values import UNKNOWN

_MOST_PATHS = 16
"""Of one route under one chain of mounts."""
_MOST_MOUNTS = 10_000
"""Under one application. Routers that each include the next twice would otherwise never end."""

_Declaration = Route | Mount | Hook
_Way = tuple[tuple[Step, tuple[Hook, ...]], ...]


def assembled(declarations: Sequence[Declaration]) -> tuple[Endpoint, ...]:
    routers = _Routers([one for one in dict.fromkeys(declarations) if isinstance(one, _Declaration)])
    untraced = {one.framework for one in declarations if isinstance(one, Untraced)}
    found: dict[object, Endpoint] = {}
    for key, endpoint in routers.endpoints(untraced):
        found.setdefault(key, endpoint)
    # One table may be reached both through an application and, as a variable, on its own.
    mounted = {(one.place, one.handler) for one in found.values() if one.application}
    kept = (one for one in found.values() if one.application or (one.place, one.handler) not in mounted)
    return tuple(sorted(kept, key=lambda one: (one.path is None, one.path or "", one.methods, one.place)))


class _Routers:
    def __init__(self, declarations: list[_Declaration]) -> None:
        declarations = _without_strays(_with_applications(declarations))
        self._declared: dict[Origin, list[_Declaration]] = defaultdict(list)
        self._known: dict[Origin, Router] = {}
        for one in declarations:
            self._declared[one.router.origin].append(one)
        children = [one.child for one in declarations if isinstance(one, Mount)]
        for router in (*children, *(one.router for one in declarations)):
            self._known.setdefault(router.origin, router)
        self._mounted = {child.origin for child in children}
        self._instances: dict[Origin, list[Router]] = defaultdict(list)
        for router in self._known.values():
            for origin in _general(router):
                self._instances[origin].append(router)

    def endpoints(self, untraced: set[str]) -> Iterator[tuple[object, Endpoint]]:
        """Each with a key that is equal for the copies which several calls of one factory make."""
        for root in self._known.values():
            if root.origin in self._instances or not self._mounted.isdisjoint((root.origin, *_general(root))):
                continue
            row = router_rows().routers[root.kind]
            application = _name(root.origin) if row.is_application and root.origin != SOME_APPLICATION else ""
            start: _Way = (
                ((Step((None,)), ()),) if row.framework in untraced and not row.is_application else ()
            )
            for router, way in islice(self._walk(root, start, ()), _MOST_MOUNTS):
                for route in (one for one in self._of(router) if isinstance(one, Route)):
                    for one in _whole(route, way, router.origin, application):
                        places = tuple(layer.place for layer in one.layers)
                        yield (
                            (
                                root.origin[0],
                                *one[:2],
                                one.handler,
                                one.view_class,
                                one.library_view,
                                one.place,
                                places,
                            ),
                            one,
                        )

    def _walk(self, router: Router, way: _Way, above: tuple[Origin, ...]) -> Iterator[tuple[Router, _Way]]:
        hooks = [one for one in self._of(router) if isinstance(one, Hook) and not one.is_for_application]
        if router_rows().routers[router.kind].is_application or not above:
            hooks += self._application_hooks(router, {router.origin})
        way = (*way, (router.step, tuple(hooks)))
        yield router, way
        above = (*above, router.origin)
        for mount, child in self._children(router):
            if child.origin not in above:
                yield from self._walk(child, (*way, *((step, ()) for step in mount.steps)), above)

    def _application_hooks(self, router: Router, seen: set[Origin]) -> list[Hook]:
        found = [one for one in self._of(router) if isinstance(one, Hook) and one.is_for_application]
        for _, child in self._children(router):
            if child.origin not in seen and not router_rows().routers[child.kind].is_application:
                seen.add(child.origin)
                found += self._application_hooks(child, seen)
        return found

    def _of(self, router: Router) -> list[_Declaration]:
        return [
            one for origin in (*_general(router), router.origin) for one in self._declared.get(origin, ())
        ]

    def _children(self, router: Router) -> Iterator[tuple[Mount, Router]]:
        for mount in (one for one in self._of(router) if isinstance(one, Mount)):
            child, parent = mount.child, mount.router.origin
            # What a factory makes beside its router comes out of the same calls.
            if router.origin[: len(parent)] == parent and child.origin[-1][0] == parent[-1][0]:
                longer = child.origin + router.origin[len(parent) :]
                child = child._replace(origin=longer) if longer in self._known else child
            instances = [
                one
                for one in self._instances.get(child.origin, ())
                if one.origin not in self._mounted and one.origin not in self._instances
            ]
            yield from ((mount, one._replace(step=child.step)) for one in instances or [child])


def _general(router: Router) -> list[Origin]:
    """The other origins whose declarations hold for it."""
    return [*reversed(router.classes), *(router.origin[:end] for end in range(1, len(router.origin)))]


def _with_applications(declarations: list[_Declaration]) -> list[_Declaration]:
    """An application that is not traced is the only one of its kind. Of several, each may have its hooks."""
    made: dict[str, dict[Origin, Router]] = defaultdict(dict)
    for router in (one.router for one in declarations if one.router.origin != SOME_APPLICATION):
        if router.origin[0][1] >= 0:
            made[router.kind].setdefault(router.origin[:1], router._replace(origin=router.origin[:1]))
    found: list[_Declaration] = []
    for one in declarations:
        candidates = list(made[one.router.kind].values()) if one.router.origin == SOME_APPLICATION else []
        if len(candidates) == 1:
            one = one._replace(router=candidates[0])
        elif isinstance(one, Hook):
            doubtful = one.layer._replace(values=UNKNOWN)
            found += [one._replace(router=router, layer=doubtful) for router in candidates]
        found.append(one)
    return found


def _without_strays(declarations: list[_Declaration]) -> list[_Declaration]:
    taken = {one.endpoint.place for one in declarations if isinstance(one, Route) and not one.is_stray}
    return [
        one
        for one in declarations
        if not (isinstance(one, Route) and one.is_stray and one.endpoint.place in taken)
    ]


def _whole(route: Route, way: _Way, origin: Origin, application: str) -> Iterator[Endpoint]:
    own = route.endpoint
    way = (*way, *((step, ()) for step in route.steps))
    steps = [step for step, _ in way]
    innermost = next((step.table for step in reversed(route.steps) if step.table), ())
    own = own._replace(
        name=".".join((*(step.label for step in steps if step.label), own.name)) if own.name else "",
        router=_name(innermost or origin),
        application=application,
        layers=(*_layers(way, own), *own.layers),
    )
    yield from [own] if route.is_named else (own._replace(path=path) for path in _paths(steps, own.path))


def _layers(way: _Way, endpoint: Endpoint) -> list[Layer]:
    protocol = "websocket" if endpoint.methods == ("WEBSOCKET",) else "http"
    found: list[Layer] = []
    for step, hooks in way:
        if step.drops:
            found = [one for one in found if one.kind not in step.drops]
        by_order: dict[str, list[Layer]] = {"outermost": [], "early": [], "last": []}
        for hook in (one for one in hooks if one.only in ("", protocol)):
            by_order[hook.order].append(hook.layer)
        found += (*reversed(by_order["outermost"]), *by_order["early"], *step.layers, *by_order["last"])
    return found


def _paths(steps: Sequence[Step], own: str | None) -> list[str | None]:
    paths = [own]
    for step in reversed(steps):
        paths = [_joined(prefix, step.join, path) for prefix in step.prefixes for path in paths][:_MOST_PATHS]
    return [path if path is None or path.startswith("/") else f"/{path}" for path in dict.fromkeys(paths)]


def _joined(prefix: str | None, join: Join, path: str | None) -> str | None:
    if prefix is None or path is None:
        return None
    match join:
        case "slash" if prefix:
            return f"{prefix.rstrip('/')}/{path.lstrip('/')}" if path else prefix
        case "trimmed":
            return prefix.rstrip("/") + path
        case "relative":
            return prefix + path.lstrip("/")
    return prefix + path


def _name(origin: Origin) -> str:
    return " ".join(f"{unit.path}:{unit.name}:{index}" for unit, index in origin)
