"""The functions that serve a view: through its wrappers, and for each method of a class."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lsp_server.engine.models.loading import fits, spelled_out
from lsp_server.engine.models.routers import ViewRow, router_rows, short
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.routes.declared.atoms import ClassView, Traced, Wrapped
from lsp_server.engine.resolve.routes.declared.calls import listed_texts, text
from lsp_server.engine.resolve.routes.declared.layers import (
    decorators_of,
    items_in,
    layer,
    made_by,
    registered_at,
)
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.values import (
    Arguments,
    Closure,
    Made,
    Object,
    Opaque,
    Place,
    Table,
    Values,
    at_position,
    library_name,
)
from lsp_server.engine.resolve.symbols import Atom, Class, Lib

ANY = ("ANY",)
VERBS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE")

_BY_VERB = tuple((verb.lower(), verb) for verb in VERBS)
_ALLOW_ANY = Lib("rest_framework.permissions.AllowAny")


class View(NamedTuple):
    target: Atom
    layers: tuple[Layer, ...] = ()
    arguments: Arguments = Arguments()
    """Of `as_view`."""
    is_class: bool = False


def views_in(values: Values) -> list[View]:
    """What is known best among the alternatives: the workspace's, or else a library's."""
    marks = [one for one in values if isinstance(one, Wrapped)]
    results = {atom for mark in marks for atom in mark.result}
    found = []
    for one in values:
        if isinstance(one, Wrapped):
            is_partial = one.wrapper == Lib("functools.partial")
            own = () if is_partial else (layer("wrapper", (one.wrapper,), one.place),)
            found += [view._replace(layers=own + view.layers) for view in views_in(one.view)]
        elif isinstance(one, ClassView):
            if one not in results:
                found.append(View(one.owner, policies(one.arguments, one.place), one.arguments, True))
        elif one not in results and isinstance(one, Traced) and (inner := _decorated_instance(one)):
            own = (layer("wrapper", (one.called,), one.place),) if one.called and one.place else ()
            found += [view._replace(layers=own + view.layers) for view in views_in(inner)]
        elif one not in results and isinstance(one, Closure | Class | Object | Lib | Opaque):
            found.append(View(one, is_class=isinstance(one, Class) or _is_library_view(one)))
    known = [one for one in found if not isinstance(one.target, Opaque)]
    return [one for one in known if not isinstance(one.target, Made)] or known or found[:1]


def _decorated_instance(result: Traced) -> Values:
    """A view that is an object, such as a feed, under one of Django's decorators."""
    given = result.arguments.pick([0]) if ".decorators." in result.callee else ()
    return tuple(one for one in given if isinstance(one, Object | Made))


def policies(arguments: Arguments, place: Place) -> tuple[Layer, ...]:
    """Those that REST framework takes in the place of the class's own. No permission class allows all."""
    given, found = dict(arguments.keywords), []
    if "authentication_classes" in given:
        found += [layer("authenticator", one, place) for one in items_in(given["authentication_classes"])]
    if "permission_classes" in given:
        found += [
            layer("permission", one, place)
            for one in items_in(given["permission_classes"]) or [(_ALLOW_ANY,)]
        ]
    return tuple(found)


def methods_in(values: Values) -> tuple[str, ...]:
    """Empty where none is given."""
    given = listed_texts(values)
    known = [one.upper() for one in given if one and one.isalpha()]
    return ordered(known) if len(known) == len(given) else ANY


def ordered(methods: Iterable[str]) -> tuple[str, ...]:
    distinct = set(methods)
    return (*(one for one in VERBS if one in distinct), *sorted(distinct.difference(VERBS)))


def endpoints_of(tracer: Tracer, view: View, route: Endpoint, *, has_own_methods: bool) -> Iterator[Endpoint]:
    """`route` has all that the registration says. Unless it `has_own_methods`, a class decides them."""
    route = route._replace(layers=route.layers + view.layers)
    if not view.is_class:
        yield _limited(_served_by(tracer, view.target, route))
        return
    allowed = route.methods if has_own_methods and route.methods != ANY else _allowed(tracer, view)
    yield from class_endpoints(tracer, view.target, route, _actions(view.arguments), allowed)


def class_endpoints(
    tracer: Tracer,
    owner: Atom,
    route: Endpoint,
    actions: Sequence[tuple[str, str]],
    allowed: tuple[str, ...] = (),
) -> Iterator[Endpoint]:
    """`actions` pairs each method of the class with what it serves. Without any, the base class says."""
    rows = [row for one in _lineage(tracer, owner) if isinstance(one, Lib) and (row := _row(one))]
    framework = next((row.framework for row in rows if row.framework), route.framework)
    route = route._replace(framework=framework, view_class=owner.unit if isinstance(owner, Class) else None)
    special = next((tuple(row.serves.items()) for row in rows if row.serves), ())
    served: dict[View, list[str]] = {}
    for name, verb in actions or special or _BY_VERB:
        verbs = [
            one
            for one in ((verb,) if verb else allowed or ("GET",))
            if special or not allowed or one in allowed
        ]
        for view in provider_of(tracer, owner, name) if verbs else ():
            served.setdefault(view, []).extend(verbs)
    if not served:
        verbs = [verb for _, verb in actions or special[:1] if verb] or list(allowed or ANY)
        served = dict.fromkeys(_fallback(tracer, owner, rows), verbs)
    for view, verbs in served.items():
        one = route._replace(methods=ordered(verbs), layers=route.layers + view.layers)
        yield _served_by(tracer, view.target, one)


def provider_of(tracer: Tracer, owner: Atom, name: str) -> list[View]:
    """The nearest definition of a method, in the workspace or in a library's class that has a row."""
    for ancestor in _lineage(tracer, owner):
        if isinstance(ancestor, Class) and names.defined(tracer.program, ancestor.unit, name):
            return views_in(tracer.member((ancestor,), name))
        if isinstance(ancestor, Lib) and (row := _row(ancestor)) and fits(row.provides, name):
            return [View(Lib(f"{ancestor.name}.{name}"))]
    return []


def _fallback(tracer: Tracer, owner: Atom, rows: list[ViewRow]) -> list[View]:
    for name in (*(name for row in rows for name in spelled_out(row.fallback)), "__call__"):
        if found := provider_of(tracer, owner, name):
            return found
    libraries = [one for one in _lineage(tracer, owner) if isinstance(one, Lib)]
    return [View(libraries[-1] if libraries else Opaque(False))]


def _served_by(tracer: Tracer, target: Atom, route: Endpoint) -> Endpoint:
    if isinstance(target, Object):
        route = route._replace(view_class=target.unit)
        target = _fallback(tracer, Class(target.unit), [])[0].target
    if isinstance(target, Lib):
        return route._replace(library_view=library_name(target))
    if not isinstance(target, Closure):
        return route
    route = route._replace(handler=target.unit, layers=(*route.layers, *decorators_of(tracer, target)))
    return registered_at(tracer.program, route, route.place)


def _limited(endpoint: Endpoint) -> Endpoint:
    limits = router_rows().method_limits
    if endpoint.methods != ANY or not (found := made_by(endpoint.layers, limits)):
        return endpoint
    atom = found[1]
    name = short(library_name(atom))
    given = atom.arguments.all() if isinstance(atom, Made) else ()
    framework = "rest_framework" if name.startswith("rest_framework.") else endpoint.framework
    return endpoint._replace(methods=limits[name] or methods_in(given) or ("GET",), framework=framework)


def allowed_by_class(tracer: Tracer, owner: Atom) -> tuple[str, ...]:
    for name in ("http_method_names", "methods"):
        if isinstance(owner, Class) and classes.member(tracer.program, owner.unit, name, None):
            methods = methods_in(tracer.member((owner,), name))
            return () if methods == ANY else methods
    return ()


def _allowed(tracer: Tracer, view: View) -> tuple[str, ...]:
    given = methods_in(dict(view.arguments.keywords).get("http_method_names", ()))
    return given if given not in ((), ANY) else allowed_by_class(tracer, view.target)


def _actions(arguments: Arguments) -> list[tuple[str, str]]:
    """Of a viewset's `as_view({"get": "list"})`."""
    tables = (one for one in arguments.pick([0, "actions"]) if isinstance(one, Table) and one.is_mapping)
    return [
        (text(at_position(item, 1)), text(at_position(item, 0)).upper())
        for one in tables
        for item in one.items
    ]


def _lineage(tracer: Tracer, owner: Atom) -> Sequence[Atom]:
    return classes.lineage(tracer.program, owner.unit) if isinstance(owner, Class) else [owner]


def _row(base: Lib) -> ViewRow | None:
    return router_rows().views.get(short(base.name))


def _is_library_view(atom: Atom) -> bool:
    return type(atom) is Lib and _row(atom) is not None
