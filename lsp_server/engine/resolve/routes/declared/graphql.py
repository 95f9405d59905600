"""The fields of the root types of a Graphene or a Strawberry schema."""

from collections.abc import Iterator

from lsp_server.engine.models.routers import short
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import scope
from lsp_server.engine.resolve.routes.declared.atoms import Built, Member, Traced
from lsp_server.engine.resolve.routes.declared.calls import Call, is_false, text
from lsp_server.engine.resolve.routes.declared.layers import decorators_of, items_in, layer, made_by
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Route
from lsp_server.engine.resolve.routes.declared.routers import Found
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.views import View, endpoints_of, provider_of, views_in
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.values import Arguments, Closure, Made, Values, union
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit

_ROOTS = ("query", "mutation", "subscription")
_MUTATORS = ("mutate", "mutate_and_get_payload", "perform_mutate")
_STRAWBERRY_FIELDS = tuple(
    f"{package}.{name}"
    for package in ("strawberry", "strawberry_django")
    for name in ("field", "mutation", "subscription", "connection")
)


def graphene_schema(reader: Reader, schema: Found) -> None:
    tracer = reader.tracer
    keeps_names = is_false(schema.constructor.pick("auto_camelcase"))
    for method, root in _root_types(reader, schema.constructor):
        for name, field in _members(tracer, root):
            if not isinstance(field, Traced | Built) or not _is_graphene_field(tracer, field):
                continue
            given = dict(field.arguments.keywords)
            path = text(given.get("name", ())) or _spelled(name, keeps_names)
            views, owner = _graphene_resolvers(tracer, root, name, field)
            route = Endpoint(
                (method,), path, "graphene", field.place or schema.constructor.place, None, owner
            )
            _declare(reader, schema, views, route)


def strawberry_schema(reader: Reader, schema: Found) -> None:
    tracer, call = reader.tracer, schema.constructor
    keeps_names = any(
        isinstance(one, Made) and is_false(one.arguments.pick(["auto_camel_case"]))
        for one in call.pick("config")
    )
    for method, root in _root_types(reader, call):
        for name, field in _members(tracer, root):
            place, views = call.place, []
            if isinstance(field, Closure) and (
                found := made_by(decorators_of(tracer, field), _STRAWBERRY_FIELDS)
            ):
                place, views, field = found[0].place, [View(field)], found[1]
            elif isinstance(field, Made) and short(field.callee) in _STRAWBERRY_FIELDS:
                place = field.place or place
                views = views_in(field.arguments.pick([0, "resolver"])) or [View(field)]
            given = field.arguments if isinstance(field, Made) else Arguments()
            checks = items_in(given.pick(["permission_classes"]))
            route = Endpoint(
                (method,),
                text(given.pick(["name"])) or _spelled(name, keeps_names),
                "strawberry",
                place,
                None,
                root.unit if isinstance(root, Class) else None,
                layers=(
                    *(layer("middleware", one, place) for one in items_in(given.pick(["extensions"]))),
                    *(layer("permission", one, place) for one in checks),
                ),
            )
            _declare(reader, schema, views, route)


def _declare(reader: Reader, schema: Found, views: list[View], route: Endpoint) -> None:
    for view in views:
        found = endpoints_of(reader.tracer, view, route, has_own_methods=True)
        reader.found += [Route(schema.router, (), one, is_named=True) for one in found]


def _root_types(reader: Reader, call: Call) -> Iterator[tuple[str, Atom]]:
    for position, name in enumerate(_ROOTS):
        yield from ((name.upper(), one) for one in _merged(reader.needs(call.pick([position, name]))))


def _merged(values: Values) -> Iterator[Atom]:
    """Strawberry's tools make a type from other types, or from functions."""
    for one in values:
        if isinstance(one, Made) and short(one.callee) in (
            "strawberry.merge_types",
            "strawberry.create_type",
        ):
            yield from _merged(union(items_in(one.arguments.pick([1, "types", "fields"]))))
        elif isinstance(one, Class | Closure):
            yield one


def _members(tracer: Tracer, root: Atom) -> Iterator[tuple[str, Atom]]:
    if isinstance(root, Closure):
        yield root.unit.short_name, root
    elif isinstance(root, Class):
        ancestors = classes.ancestors(tracer.program, root.unit)
        for name in dict.fromkeys(name for one in ancestors for name in scope(tracer.program, one).bindings):
            yield name, tracer.member((root,), name)[0]


def _is_graphene_field(tracer: Tracer, field: Traced | Built) -> bool:
    libraries = (
        [field.callee] if isinstance(field, Traced) else classes.library_bases(tracer.program, field.unit)
    )
    return any(name.startswith(("graphene", "graphql_jwt")) or name.endswith(".Field") for name in libraries)


def _graphene_resolvers(
    tracer: Tracer, root: Atom, name: str, field: Traced | Built
) -> tuple[list[View], Unit | None]:
    """With the class that they are methods of."""
    called = field.called if isinstance(field, Traced) else None
    own = [(root, f"subscribe_{name}"), (root, f"resolve_{name}")]
    if isinstance(called, Member) and isinstance(called.owner, Class):
        own = [*((called.owner, method) for method in _MUTATORS), *own]
    if given := views_in(dict(field.arguments.keywords).get("resolver", ())):
        return given, None
    for owner, method in own:
        if isinstance(owner, Class) and (found := provider_of(tracer, owner, method)):
            return found, owner.unit
    owner = own[0][0]
    library = (
        field.callee if isinstance(field, Traced) else classes.library_bases(tracer.program, field.unit)[0]
    )
    return [View(Lib(library))], owner.unit if isinstance(owner, Class) else None


def _spelled(name: str, keeps_names: bool) -> str:
    first, *rest = name.split("_")
    return name if keeps_names else first + "".join(one.capitalize() or "_" for one in rest)
