"""The routes that a router of REST framework makes for a viewset."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import scope, signature
from lsp_server.engine.resolve.routes.declared.calls import Call, is_false, text, texts
from lsp_server.engine.resolve.routes.declared.layers import decorators_of, made_by
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Route
from lsp_server.engine.resolve.routes.declared.routers import Found
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.views import (
    allowed_by_class,
    class_endpoints,
    methods_in,
    policies,
    provider_of,
)
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.values import Closure, Made
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit

_ACTION = ("rest_framework.action",)
_LIST = (("list", "GET"), ("create", "POST"))
_DETAIL = (("retrieve", "GET"), ("update", "PUT"), ("partial_update", "PATCH"), ("destroy", "DELETE"))


class _Rule(NamedTuple):
    is_detail: bool
    suffix: str | None
    name: str
    actions: tuple[tuple[str, str], ...]
    layers: tuple[Layer, ...] = ()


def register(reader: Reader, receiver: Found, call: Call) -> None:
    tracer = reader.tracer
    slash = "" if is_false(receiver.constructor.pick([0, "trailing_slash"])) else "/"
    is_regex = not is_false(receiver.constructor.pick([1, "use_regex_path"]))
    basename = text(call.pick([2, "basename"]))
    for viewset in (one for one in reader.needs(call.pick([1, "viewset"])) if type(one) in (Class, Lib)):
        allowed, lookup = allowed_by_class(tracer, viewset), _lookup(tracer, viewset, is_regex=is_regex)
        for prefix in texts(reader.needs(call.pick([0, "prefix"]))):
            for rule in _rules(tracer, viewset):
                actions = [one for one in rule.actions if not allowed or one[1] in allowed]
                parts = (prefix, lookup if rule.is_detail else "", rule.suffix)
                path = None if None in parts else "/".join(filter(None, parts))
                name = f"{basename}-{rule.name}" if basename else ""
                route = Endpoint(
                    (),
                    path and path + slash,
                    "rest_framework",
                    call.place,
                    None,
                    name=name,
                    layers=rule.layers,
                )
                for one in class_endpoints(tracer, viewset, route, actions) if actions else ():
                    layers = tuple(layer for layer in one.layers if not _is_routing(layer))
                    reader.found.append(Route(receiver.router, (), one._replace(layers=layers)))


def _rules(tracer: Tracer, viewset: Atom) -> Iterator[_Rule]:
    for is_detail, name, actions in ((False, "list", _LIST), (True, "detail", _DETAIL)):
        provided = tuple(one for one in actions if provider_of(tracer, viewset, one[0]))
        # A library's viewset that has no row may provide any of them.
        yield _Rule(is_detail, "", name, provided if isinstance(viewset, Class) else actions)
    methods = _decorated_methods(tracer, viewset.unit) if isinstance(viewset, Class) else {}
    for name, unit in methods.items():
        found = made_by(decorators_of(tracer, Closure(unit)), _ACTION)
        if found and isinstance(action := found[1], Made):
            given = Call(tracer, "", found[0].place, action.arguments)
            verbs = methods_in(given.pick([0, "methods"])) or ("GET",)
            yield _Rule(
                not is_false(given.pick([1, "detail"])),
                next(iter(texts(given.pick([2, "url_path"]))), name),
                text(given.pick([3, "url_name"])) or name.replace("_", "-"),
                (*((name, verb) for verb in verbs), *_mapped(tracer, name, methods)),
                policies(action.arguments, given.place),
            )


def _decorated_methods(tracer: Tracer, viewset: Unit) -> dict[str, Unit]:
    found: dict[str, Unit] = {}
    for ancestor in reversed(classes.ancestors(tracer.program, viewset)):
        for name, bindings in scope(tracer.program, ancestor).bindings.items():
            found.pop(name, None)
            unit = Unit(ancestor.path, bindings[-1].name)
            if (
                bindings[-1].kind == "function"
                and (head := signature(tracer.program, unit))
                and head.decorators
            ):
                found[name] = unit
    return found


def _mapped(tracer: Tracer, action: str, methods: dict[str, Unit]) -> Iterator[tuple[str, str]]:
    """Those that `@action.mapping.delete` adds to its route."""
    for name, unit in methods.items():
        head = signature(tracer.program, unit)
        for written in map(classes.decorator_name, head.decorators if head else ()):
            if written.startswith(f"{action}.mapping."):
                yield name, written.rpartition(".")[2].upper()


def _is_routing(layer: Layer) -> bool:
    return ".mapping." in layer.name or made_by([layer], _ACTION) is not None


def _lookup(tracer: Tracer, viewset: Atom, *, is_regex: bool) -> str:
    def declared(name: str) -> str:
        return text(tracer.member((viewset,), name))

    name = declared("lookup_url_kwarg") or declared("lookup_field") or "pk"
    if is_regex:
        return f"(?P<{name}>{declared('lookup_value_regex') or '[^/.]+'})"
    return f"<{declared('lookup_value_converter') or declared('lookup_value_regex') or 'str'}:{name}>"
