"""The layers that a registration's arguments and a handler's decorators give."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.routers import LayerArgument, LayerKind, RouteRow, router_rows, short
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, instructions, signature
from lsp_server.engine.resolve.routes.declared.atoms import Returned, Traced, unmarked
from lsp_server.engine.resolve.routes.declared.calls import Call
from lsp_server.engine.resolve.routes.declared.kinds import row_of
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.mentions import undecorated
from lsp_server.engine.resolve.routes.values import (
    UNKNOWN,
    Closure,
    Object,
    Opaque,
    Place,
    Table,
    Values,
    library_name,
    union,
)
from lsp_server.engine.resolve.symbols import Class, Const, Lib, Unit

_NO_WRAPPERS = ("staticmethod", "classmethod")
_NOT_GIVEN = "NOT_SET"


def layer(kind: LayerKind, values: Values, place: Place, name: str = "") -> Layer:
    """`Depends(x)` and `Middleware(x)` stand for `x`."""
    found: list[Values] = []
    for one in unmarked(values):
        if isinstance(one, Traced) and short(one.callee) in router_rows().holders:
            found = [
                given_to_middleware(
                    one.arguments.pick([0, "dependency", "cls"]), dict(one.arguments.keywords)
                )
            ]
            place = one.place or place
            break
        found.append((one,))
    known = unmarked(union(found)) or UNKNOWN
    return Layer(kind, name or _name_of(known), known, place)


def given_to_middleware(middleware: Values, keywords: dict[str, Values]) -> Values:
    """Starlette's base class only calls its `dispatch`."""
    is_base = any(isinstance(one, Lib) and one.name.endswith(".BaseHTTPMiddleware") for one in middleware)
    return keywords.get("dispatch", middleware) if is_base else middleware


def layers_given(
    call: Call, rows: Sequence[LayerArgument]
) -> tuple[tuple[Layer, ...], tuple[LayerKind, ...]]:
    """With the kinds of the outer layers that they replace."""
    layers: list[Layer] = []
    drops: list[LayerKind] = []
    for row in rows:
        values = call.pick(row.argument)
        if all(isinstance(one, Lib) and one.name.endswith(_NOT_GIVEN) for one in values):
            continue
        items = items_in(values)
        if row.replaces:
            drops.append(row.kind)
            items = [union(items)] if items else []
        layers += [
            layer(row.kind, one, call.place) for one in (items[::-1] if row.innermost_first else items)
        ]
    return tuple(layers), tuple(drops)


def items_in(values: Values) -> list[Values]:
    """Of a list, or of one item that is given without a list."""
    items = [item for one in values if isinstance(one, Table) for item in one.items]
    single = tuple(one for one in values if not isinstance(one, Table | Const))
    return [*dict.fromkeys(items), *([single] if single else [])]


def decorators_of(tracer: Tracer, handler: Closure) -> list[Layer]:
    """Outermost first, without those that route it. Each one's place is its decoration."""
    head = signature(tracer.program, handler.unit)
    if head is None or not head.decorators:
        return []
    outer = tracer.within(names.enclosing(handler.unit, head), handler.environment)
    indices = _decorations(tracer.program, outer.unit).get(handler.unit.name, ())
    return [
        layer("wrapper", outer.value(outer.code[index].args[0]), (outer.unit, index), name)
        for index, name in zip(reversed(indices), map(classes.decorator_name, head.decorators), strict=False)
        if name not in _NO_WRAPPERS and not _routes(outer, outer.code[outer.code[index].args[0]])
    ]


def registered_at(program: Program, endpoint: Endpoint, place: Place) -> Endpoint:
    """If that is a decoration of its handler, the decorators above it wrap something that nobody serves."""
    (unit, index), handler = place, endpoint.handler
    own = _decorations(program, unit).get(handler.name, ()) if handler and handler.path == unit.path else ()
    if handler is None or index not in own:
        return endpoint._replace(place=place)
    above = [(unit, other) for other in own if other > index]
    head = signature(program, handler)
    name = classes.decorator_name(head.decorators[len(above)]) if head else ""
    itself = [one for one in endpoint.layers if (one.place, one.name) == (place, name)]
    return endpoint._replace(
        place=place,
        layers=tuple(one for one in endpoint.layers if one.place not in above and one not in itself),
        unapplied=(*endpoint.unapplied, *(one for one in endpoint.layers if one.place in above)),
    )


def made_by(layers: Iterable[Layer], wanted: Iterable[str]) -> tuple[Layer, Lib] | None:
    """The first that is one of these names of a library, or a call of one."""
    for one in layers:
        for atom in one.values:
            if isinstance(atom, Lib) and short(library_name(atom)) in wanted:
                return one, atom
    return None


def _routes(tracer: Tracer, decorator: ir.Instruction) -> bool:
    if decorator.op is Op.CALL:
        decorator = tracer.code[decorator.args[0]]
    rows = router_rows()
    name = str(decorator.value) if decorator.op is Op.IMPORT else decorator.name
    if not any(isinstance(row, RouteRow) for row in rows.decorators.get(name, ())):
        return False
    if decorator.op not in (Op.METHOD, Op.ATTRIBUTE):
        meaning = names.global_name(tracer.program, tracer.unit.path, name)
        return any(isinstance(one, Lib) and short(one.name) in rows.direct for one in meaning)
    return any(
        isinstance(one, Opaque)
        or row_of(tracer.program, one)
        or (type(one) is Lib and f"{one.name}.{name}" in rows.direct)
        for one in tracer.value(decorator.args[0])
    )


@remembered()
def _decorations(program: Program, unit: Unit) -> dict[str, list[int]]:
    """By the key of each definition in this body, innermost first."""
    found = defaultdict(list)
    code = instructions(program, unit)
    for index, one in enumerate(code):
        if one.op is Op.DECORATE:
            found[code[undecorated(code, index)].name].append(index)
    return dict(found)


def _name_of(values: Values) -> str:
    for one in values:
        if isinstance(one, Returned):
            return Unit("", one.unit.name.rpartition(".")[0]).short_name  # What was called to make it.
        if isinstance(one, Closure | Class | Object):
            return one.unit.short_name
        if isinstance(one, Lib):
            return library_name(one).replace("()", "").rpartition(".")[2]
    return "?"
