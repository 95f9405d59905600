"""Finds the rows that one instruction stands for."""

from collections.abc import Callable, Sequence

from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import fits, spelled_out
from lsp_server.engine.models.routers import Registering, RouteRow, router_rows, short
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import Code
from lsp_server.engine.resolve.program import imports_of
from lsp_server.engine.resolve.routes.assignments import ADDS_ONE, assignments
from lsp_server.engine.resolve.routes.declared import connexion, graphql, rest_framework, socketio
from lsp_server.engine.resolve.routes.declared.atoms import Built, Member, Traced
from lsp_server.engine.resolve.routes.declared.calls import Call, call_at, text, texts
from lsp_server.engine.resolve.routes.declared.kinds import makes_router, row_of
from lsp_server.engine.resolve.routes.declared.layers import items_in
from lsp_server.engine.resolve.routes.declared.reader import Position, Reader
from lsp_server.engine.resolve.routes.declared.records import (
    Route,
    Router,
)
from lsp_server.engine.resolve.routes.declared.routers import Found, router_of, untraced, whole_body
from lsp_server.engine.resolve.routes.mentions import undecorated, written_name
from lsp_server.engine.resolve.routes.sites import is_decoration
from lsp_server.engine.resolve.routes.values import Made, Object, Opaque, Super, Values
from lsp_server.engine.resolve.symbols import Atom, Const, Lib, Unit, const

METHODS: dict[str, tuple[str, Callable[[Reader, Found, Call], None]]] = {
    "register": ("rest_framework.{router,nested}", rest_framework.register),
    "register_namespace": ("socketio.server", socketio.register_namespace),
    "on_namespace": ("socketio.server", socketio.register_namespace),
    "add_api": ("connexion.app", connexion.add_api),
}
"""Those that rows cannot describe, each with the kind of its router."""
CONSTRUCTORS: dict[str, Callable[[Reader, Found], None]] = {
    "graphene.schema": graphql.graphene_schema,
    "strawberry.schema": graphql.strawberry_schema,
}

_APPLICATION_NAMES = ("app", "application")


class Instruction:
    def __init__(self, reader: Reader, index: int) -> None:
        self._reader, self._tracer, self._index = reader, reader.tracer, index
        self._code, self._place = reader.tracer.code, (reader.tracer.unit, index)

    def read(self) -> None:
        one = self._code[self._index]
        if one.op is Op.STORE_ATTRIBUTE:
            self._attribute(one.name, one.args[0], [self._tracer.value(one.args[1])])
        elif is_decoration(self._code, one):
            self._decoration(*one.args)
        elif (
            one.op is Op.METHOD
            and (held := self._code[one.args[0]]).name in router_rows().attributes
            and held.op is Op.ATTRIBUTE
        ):
            added = self._tracer.value(one.args[-1])
            self._attribute(held.name, held.args[0], [added] if one.name in ADDS_ONE else items_in(added))
        else:
            self._call()

    def _attribute(self, name: str, owner: int, added: list[Values]) -> None:
        call = Call(self._tracer, name, self._place)
        for row, receiver in self._rows_for(owner, router_rows().attributes[name], call):
            for values in added:
                self._reader.apply(row, receiver, call, values)

    def _decoration(self, decorator: int, definition: int) -> None:
        tracer, rows, written = self._tracer, router_rows(), self._code[decorator]
        subject = tracer.value(undecorated(self._code, definition))
        if written.op in (Op.METHOD, Op.ATTRIBUTE) and written.name in rows.decorators:
            call = call_at(tracer, decorator, written.name)._replace(place=self._place)
            # A subclass's own method may pass other arguments on to the library.
            is_own = any(isinstance(one, Object) for one in tracer.value(written.args[0]))
            if is_own and self._by_value(decorator, subject):
                return
            if applied := self._rows_for(written.args[0], rows.decorators[written.name], call):
                for row, receiver in applied:
                    self._reader.apply(row, receiver, call, subject)
                return
        self._by_value(decorator, subject)

    def _by_value(self, decorator: int, subject: Values) -> bool:
        """Also through an alias, or a function that returns a router's decorator."""
        rows, is_found = router_rows(), False
        for atom in self._tracer.value(decorator):
            called = atom.called if isinstance(atom, Traced) else atom
            call = Call(
                self._tracer, "", self._place, *([atom.arguments] if isinstance(atom, Traced) else [])
            )
            if isinstance(called, Member) and called.owner:
                receiver = router_of(self._tracer, called.owner, self._place)
                for row in rows.decorators.get(called.attribute, ()) if receiver else ():
                    if receiver and fits(row.on, receiver.row.name):
                        self._reader.apply(row, receiver, call._replace(name=called.attribute), subject)
                        is_found = True
            elif type(called) is Lib:
                self._direct(called, call, subject)
        return is_found

    def _direct(self, callee: Lib, call: Call, subject: Values) -> None:
        rows = router_rows()
        if row := rows.direct.get(short(callee.name)):
            kind = rows.routers[spelled_out(row.on)[0]]
            # Bottle keeps one application for all such calls, and any other makes its own.
            origin = whole_body(Unit(kind.name, "")) if row.decorator else (self._place,)
            call = call._replace(name=callee.name.rpartition(".")[2])
            self._reader.route(row, Position(kind, Router(kind.name, origin)), call, subject)

    def _call(self) -> None:
        tracer, rows, one = self._tracer, router_rows(), self._code[self._index]
        call = call_at(tracer, self._index, one.name)
        if one.op is Op.METHOD:
            for row, receiver in self._rows_for(one.args[0], rows.methods.get(one.name, []), call):
                if not isinstance(row, RouteRow) or not all(
                    isinstance(x, Const) for x in call.pick(row.view)
                ):
                    self._reader.apply(row, receiver, call)
            if one.name in METHODS:
                kind, read = METHODS[one.name]
                for receiver in self._reader.routers(tracer.value(one.args[0]), self._place):
                    if fits(kind, receiver.row.name):
                        read(self._reader, receiver, call)
            if (
                one.name in rows.decorators
                and self._index in assignments(tracer.program, tracer.unit).returned
            ):
                # Its callers use what it returns as a decorator.
                self._reader.is_open |= one.name == "route" or any(
                    row_of(tracer.program, x) for x in tracer.value(one.args[0])
                )
        self._constructor(call)

    def _constructor(self, call: Call) -> None:
        tracer, rows, one = self._tracer, router_rows(), self._code[self._index]
        made: Values
        if one.op is Op.METHOD and one.name == "__init__":
            made = tuple(
                x for x in tracer.value(one.args[0]) if isinstance(x, Super) and type(x.receiver) is Object
            )
        else:
            callees = tracer.called(self._index)
            for callee in (x for x in callees if type(x) is Lib):
                self._direct(callee, call, ())
            is_maker = one.name in rows.makers or any(makes_router(tracer.program, x) for x in callees)
            made = tracer.value(self._index) if is_maker else ()
        for atom in made:
            found = router_of(tracer, atom, self._place) if isinstance(atom, Traced | Built | Super) else None
            if found and not found.row.is_inline:
                self._reader.constructed(found, atom.called if isinstance(atom, Traced) else None)
                if read := CONSTRUCTORS.get(found.row.name):
                    read(self._reader, found)
        if one.name == "__init__":
            # What a class's constructor is given is better known where an instance is made.
            own = self._reader.found
            own[:] = [x._replace(is_stray=True) if isinstance(x, Route) else x for x in own]

    def _rows_for(
        self, owner: int, rows: Sequence[Registering], call: Call
    ) -> list[tuple[Registering, Found]]:
        if not rows:
            return []
        owners = self._tracer.value(owner)
        receivers = self._reader.routers(owners, self._place)
        if not receivers and all(isinstance(one, Opaque) or one == const(None) for one in owners):
            return self._guessed(owner, rows, call)
        if not receivers and self._code[self._index].op is Op.DECORATE and any(map(self._is_foreign, owners)):
            # A library that has no row may derive its router from a framework's.
            routes = [
                row for row in rows if isinstance(row, RouteRow) and text(call.pick(row.path))[:1] == "/"
            ]
            return self._guessed(owner, routes, call)
        return [(row, one) for one in receivers for row in rows if fits(row.on, one.row.name)]

    def _is_foreign(self, atom: Atom) -> bool:
        if isinstance(atom, Object):
            return bool(classes.library_bases(self._tracer.program, atom.unit))
        return isinstance(atom, Made | Member)

    def _guessed(
        self, owner: int, rows: Sequence[Registering], call: Call
    ) -> list[tuple[Registering, Found]]:
        """For a receiver of unknown type, by the method's name and the file's imports."""
        known, written = router_rows(), self._code[owner]
        imported = imports_of(self._tracer.program, self._tracer.unit.path)
        code = Code(self._tracer.program, self._tracer.unit, self._tracer.body)
        name = code.variable_name(owner) or written_name(written)
        if written.op is Op.LOAD_CELL:
            cell = self._code[written.args[0]]
            name = cell.name or self._tracer.body.free[cell.position][1]
        is_application = name.lower().rpartition("_")[2] in _APPLICATION_NAMES
        for row in rows:
            kinds = [known.routers[kind] for kind in spelled_out(row.on)]
            kinds = [kind for kind in kinds if row.is_distinctive or known.packages[kind.name] & imported]
            paths = texts(call.pick(row.path)) if isinstance(row, RouteRow) and not row.is_named else ()
            if kinds and all((path or "/").startswith("/") for path in paths):
                kind = next((one for one in kinds if one.is_application == is_application), None)
                found = untraced(self._tracer, kind or kinds[0], self._place)
                return [(row, found)]
        return []
