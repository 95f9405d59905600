"""What one instruction declares, with the helpers that it calls."""

from collections.abc import Callable, Iterator, Sequence

from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.routers import router_rows, short
from lsp_server.engine.resolve.routes.declared.calls import call_at
from lsp_server.engine.resolve.routes.declared.instructions import Instruction
from lsp_server.engine.resolve.routes.declared.layers import registered_at
from lsp_server.engine.resolve.routes.declared.reader import Position, Reader
from lsp_server.engine.resolve.routes.declared.records import (
    Declaration,
    Mount,
    Route,
    Router,
    Site,
    Step,
    Untraced,
)
from lsp_server.engine.resolve.routes.declared.routers import whole_body
from lsp_server.engine.resolve.routes.declared.tracing import Tracer, makes_anew
from lsp_server.engine.resolve.routes.declared.views import views_in
from lsp_server.engine.resolve.routes.values import Closure, Object, Place
from lsp_server.engine.resolve.symbols import Class, Lib, Unit

_OpenIn = Callable[[Unit], Sequence[int]]


def sites_at(tracer: Tracer, index: int, open_in: _OpenIn | None) -> Iterator[Site]:
    """`open_in` gives the instructions of a function that its caller may know more about."""
    place, found, is_open = (tracer.unit, index), [], False
    for each in tracer.rounds(tracer.code[index].args):
        reader = Reader(each)
        Instruction(reader, index).read()
        found += reader.found
        is_open |= reader.is_open
        if open_in and each.code[index].op in (Op.CALL, Op.METHOD, Op.DECORATE):
            yield from _followed(each, index, open_in)
    if found or is_open:
        yield Site((place,), tuple(dict.fromkeys(found)), is_open)


def strays_at(tracer: Tracer, index: int) -> Iterator[Route]:
    """An entry for a table, in case the table is put together in a way that is not followed."""
    rows, place = router_rows(), (tracer.unit, index)
    for callee in tracer.called(index):
        if type(callee) is Lib and (row := rows.entries.get(short(callee.name))):
            kind = rows.routers[spelled_out(row.on)[0]]
            at = Position(kind, Router(kind.name, whole_body(tracer.unit)), (Step((None,)),))
            reader = Reader(tracer)
            reader.route(row, at, call_at(tracer, index, callee.name.rpartition(".")[2]))
            routes = (one for one in reader.found if isinstance(one, Route) and one.endpoint.place == place)
            yield from (one._replace(is_stray=True) for one in routes)


def _followed(tracer: Tracer, index: int, open_in: _OpenIn) -> Iterator[Site]:
    place = (tracer.unit, index)
    for callee in tracer.called(index):
        body = tracer.member((Object(callee.unit),), "__init__")[0] if isinstance(callee, Class) else callee
        sites = open_in(body.unit) if isinstance(body, Closure) else ()
        inner = tracer.entered(callee, tracer.arguments(index), place) if sites else None
        if inner is None or not tracer.budget.spend(len(sites)):
            continue
        given, call = _views_given(inner), tracer.call_at(place) if makes_anew(inner) else ()
        for at in sites:
            for site in [*sites_at(inner, at, open_in)] or [Site(((inner.unit, at),), ())]:
                found = (_as_called(tracer, one, inner.unit, call, place, given) for one in site.declarations)
                yield Site((place, *site.chain), tuple(found), site.is_open)


def _views_given(helper: Tracer) -> set[Unit]:
    views = (view for values in dict(helper.environment)[helper.unit] for view in views_in(values))
    return {view.target.unit for view in views if isinstance(view.target, Closure | Class)}


def _as_called(
    tracer: Tracer, one: Declaration, helper: Unit, call: tuple[Place, ...], place: Place, given: set[Unit]
) -> Declaration:
    """The helper's own routers become those of this call, and a view that it is given is registered here."""

    def stamped(router: Router) -> Router:
        return router._replace(origin=router.origin + call) if router.origin[-1][0] == helper else router

    if isinstance(one, Untraced):
        return one
    one = one._replace(router=stamped(one.router))
    if isinstance(one, Mount):
        return one._replace(child=stamped(one.child))
    if isinstance(one, Route) and given & {one.endpoint.handler, one.endpoint.view_class}:
        return one._replace(endpoint=registered_at(tracer.program, one.endpoint, place))
    return one
