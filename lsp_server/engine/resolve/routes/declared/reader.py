"""Applies the rows to calls and to tables."""

import re
from typing import NamedTuple

from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.routers import (
    HookRow,
    MountRow,
    Registering,
    RouteRow,
    RouterRow,
    router_rows,
    short,
)
from lsp_server.engine.resolve import imports, names
from lsp_server.engine.resolve.routes.declared import naming
from lsp_server.engine.resolve.routes.declared.atoms import Built, ClassView, Member, Traced, Wrapped
from lsp_server.engine.resolve.routes.declared.calls import Call, listed_texts, text, texts
from lsp_server.engine.resolve.routes.declared.layers import given_to_middleware, layer, layers_given
from lsp_server.engine.resolve.routes.declared.records import (
    Declaration,
    Hook,
    Mount,
    Route,
    Router,
    Step,
    Untraced,
)
from lsp_server.engine.resolve.routes.declared.routers import Found, router_of, whole_body
from lsp_server.engine.resolve.routes.declared.tracing import Budget, Tracer
from lsp_server.engine.resolve.routes.declared.views import ANY, endpoints_of, methods_in, views_in
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Opaque,
    Place,
    Table,
    Values,
    at_position,
    callables,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib, Namespace

_ANCHORS = re.compile(r"^\^|(?<!\\)(\$|\\Z)$")
_DEEPEST_TABLE = 24
_PAIR = RouteRow(view=1, is_regex=True)


class Position(NamedTuple):
    """A router, and the way from it into the tables that it holds."""

    row: RouterRow
    router: Router
    steps: tuple[Step, ...] = ()

    def after(self, step: Step) -> "Position":
        return self._replace(steps=(*self.steps, step))


class Reader:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.found: list[Declaration] = []
        self.is_open = False
        """Something that it needed comes from a parameter."""
        self._depth, self._entries = 0, Budget()

    def needs(self, values: Values) -> Values:
        self.is_open |= UNBOUND[0] in values
        return values

    def routers(self, values: Values, place: Place) -> list[Found]:
        found = (router_of(self.tracer, one, place) for one in self.needs(values))
        return [one for one in found if one]

    def apply(self, row: Registering, receiver: Found, call: Call, subject: Values = ()) -> None:
        """`subject` is what is decorated, assigned or appended."""
        if isinstance(row, MountRow):
            self._mount(row, receiver, call, subject)
        elif isinstance(row, HookRow):
            self._hook(row, receiver.router, call, subject)
        elif isinstance(row, RouteRow):
            if row.methods_by_label:
                if not (method := row.methods_by_label.get(naming.label_of(receiver))):
                    return
                call = call._replace(name=method)
            for one in self.routers(call.pick(row.router), call.place) or [receiver]:
                self.route(row, Position(one.row, one.router), call, subject, naming.label_of(one))

    def constructed(self, made: Found, maker: Atom | None) -> None:
        """What its constructor's arguments declare. `maker` is what was called."""
        row, router, call = made
        owners = (
            (maker.owner,) if isinstance(maker, Member) and maker.owner and row.on else call.pick(row.parent)
        )
        self.found += [Mount(parent.router, (), router) for parent in self.routers(owners, call.place)]
        self.table(Position(row, router), call.pick(row.table), call.place)
        for route in router_rows().keywords:
            if route.on == row.name and (view := call.pick(route.keyword)):
                self.route(route, Position(row, router), call, view)

    def route(self, row: RouteRow, at: Position, call: Call, subject: Values = (), label: str = "") -> None:
        values = self.needs(subject or call.pick(row.view))
        paths = self._paths(row, call)
        if row.is_regex:
            paths = tuple(path and _ANCHORS.sub("", path) for path in paths)
        layers, drops = layers_given(call, row.layers)
        self.needs(union(one.values for one in layers))
        if not subject and self.table(at.after(Step(paths)), values, call.place, as_view=True):
            return
        given = methods_in(self.needs(call.pick(row.methods)))
        is_by_name = row.default_methods == ("name",) or row.methods_by_label
        methods = given or ((call.name.rpartition("_")[2].upper(),) if is_by_name else row.default_methods)
        steps = (*at.steps, Step(drops=(*row.drops, *drops))) if row.drops or drops else at.steps
        for view in views_in(values):
            if view.target == UNBOUND[0]:
                continue
            name = text(call.pick(row.name)) or naming.default_name(row, view, label)
            for path in naming.named_paths(row, call, view, paths) if row.is_named else paths:
                route = Endpoint(methods, path, at.row.framework, call.place, None, name=name, layers=layers)
                found = endpoints_of(self.tracer, view, route, has_own_methods=bool(given or is_by_name))
                self.found += [Route(at.router, steps, one, row.is_named) for one in found]

    def table(self, at: Position, values: Values, place: Place, *, as_view: bool = False) -> bool:
        """Declares the routes and routers in it, and says whether it is a table or a router at all."""
        if self._depth == _DEEPEST_TABLE or not self._entries.spend():
            return False
        self._depth += 1
        marks = [one for one in self.needs(values) if isinstance(one, Wrapped)]
        found = [
            self._entry(at, one, place, as_view) for one in values if not as_view or not _is_in(one, marks)
        ]
        self._depth -= 1
        return any(found)

    def _entry(self, at: Position, atom: Atom, place: Place, as_view: bool) -> bool:
        rows = router_rows()
        if isinstance(atom, Table):
            self._items(at, atom, place)
            return True
        if isinstance(atom, Traced) and (row := rows.entries.get(short(atom.callee))):
            self.route(
                row,
                at,
                Call(self.tracer, atom.callee.rpartition(".")[2], atom.place or place, atom.arguments),
            )
            return True
        if child := router_of(self.tracer, atom, place):
            self._child(at, child)
            return True
        if isinstance(atom, Namespace) and (module := imports.body_of(self.tracer.program, atom)):
            self.found.append(Mount(at.router, at.steps, Router("django.urls", whole_body(module))))
            return True
        if isinstance(atom, Wrapped):
            if any(router_of(self.tracer, one, place) for one in atom.result):
                return as_view and self.table(at, atom.result, place)
            wrapper = layer("wrapper", (atom.wrapper,), atom.place)
            return self.table(at.after(Step(layers=(wrapper,))), atom.view, place, as_view=True)
        if isinstance(atom, ClassView):
            return self.table(at, dict(atom.arguments.keywords).get("schema", ()), place)
        return self._around(at, atom, place)

    def _around(self, at: Position, atom: Atom, place: Place) -> bool:
        """A part of a router, such as its `urls`, or middleware that is given one."""
        called = atom.called if isinstance(atom, Traced) else atom
        if (
            isinstance(called, Member)
            and called.owner
            and (child := router_of(self.tracer, called.owner, place))
        ):
            self._child(at, child)
            return True
        if not isinstance(atom, Traced | Built):
            return False
        if not (isinstance(atom, Traced) and short(atom.callee) in router_rows().adapters):
            kind = Class(atom.unit) if isinstance(atom, Built) else Lib(atom.callee)
            at = at.after(Step(layers=(layer("middleware", (kind,), atom.place or place),)))
        inner = tuple(one for one in atom.arguments.pick([0, "app", "inner"]) if not isinstance(one, Table))
        return self.table(at, inner, place, as_view=True)

    def _items(self, at: Position, table: Table, place: Place) -> None:
        items = table.items
        if at.row.has_pairs and not table.is_mapping and _is_pair(table):
            path, view = items[:2] if table.is_exact else (UNKNOWN, callables(union(items)))
            self.route(_PAIR, at, Call(self.tracer, "", place, Arguments((path, view))))
            return
        for item in items:
            self.table(at, at_position(item, 1) if table.is_mapping else item, place)

    def _child(self, at: Position, child: Found) -> None:
        row, router, call = child
        self.needs(call.pick(row.prefix))
        if not row.is_inline:
            self.found.append(Mount(at.router, at.steps, router))
            return
        inside = at.after(router.step._replace(table=router.origin))
        values = self._imported(call.pick(row.table))
        self._hold(inside, values, call.place, row.takes_any_application)

    def _mount(self, row: MountRow, receiver: Found, call: Call, subject: Values) -> None:
        if choices(row.parent):
            parents = self.routers(call.pick(row.parent), call.place)
            self.found += [Mount(parent.router, (), receiver.router) for parent in parents]
            return
        prefixes = texts(self.needs(call.pick(row.prefix)))
        layers, drops = layers_given(call, row.layers)
        self.needs(union(one.values for one in layers))
        step = Step(
            ("",) if row.replaces_prefix else prefixes or ("",), row.join, "", layers, (*row.drops, *drops)
        )
        at = Position(receiver.row, receiver.router, (step,))
        values, first = self._imported(subject or call.pick(row.child)), len(self.found)
        self._hold(at, values, call.place, row.takes_any_application)
        if all(isinstance(one, Opaque) for one in values) and prefixes not in ((), ("",)):
            self.found.append(Untraced(receiver.row.framework))
        label = text(call.pick(row.label))
        for number, one in enumerate(self.found[first:], first):
            if isinstance(one, Mount):
                own = one.child.step
                own = own._replace(
                    prefixes=prefixes if row.replaces_prefix and prefixes else own.prefixes,
                    label=label or own.label,
                    layers=tuple(x for x in own.layers if x.kind not in drops),
                    drops=tuple(kind for kind in own.drops if kind not in drops),
                )
                self.found[number] = one._replace(child=one.child._replace(step=own))

    def _hook(self, row: HookRow, router: Router, call: Call, subject: Values) -> None:
        phase = text(call.pick(row.phase))
        values = self.needs(subject or call.pick(row.argument))
        if phase not in ("", "request", "before_request") or all(isinstance(one, Const) for one in values):
            return
        if row.kind == "middleware" and not subject:
            values = given_to_middleware(values, dict(call.arguments.keywords))
        layers = [layer(row.kind, values, call.place)]
        if row.kind == "hook" and any(isinstance(one, Wrapped) for one in values):
            # What is put around a hook runs for every route, as the hook does.
            layers = [
                one
                for view in views_in(values)
                for one in (*view.layers, layer("hook", (view.target,), call.place))
            ]
        self.found += [Hook(router, one, row.order, row.only, row.is_for_application) for one in layers]

    def _hold(self, at: Position, values: Values, place: Place, takes_any_application: bool) -> None:
        if self.table(at, values, place) or not takes_any_application:
            return
        route = Endpoint(ANY, "", at.row.framework, place, None)
        for view in (one for one in views_in(values) if one.target != UNBOUND[0]):
            found = endpoints_of(self.tracer, view, route, has_own_methods=False)
            self.found += [Route(at.router, at.steps, one) for one in found]

    def _paths(self, row: RouteRow, call: Call) -> tuple[str | None, ...]:
        if not choices(row.path):
            return (row.default_path,)
        given = call.from_position(int(choices(row.path)[0])) if row.has_more_paths else [call.pick(row.path)]
        return tuple(dict.fromkeys(path for one in given for path in listed_texts(self.needs(one)))) or (
            ("",) if row.is_named else (None,)
        )

    def _imported(self, values: Values) -> Values:
        """A dotted name stands for the module, or the router, that it names. It may come with a label."""
        found: list[Values] = []
        for one in values:
            if isinstance(one, Table) and one.is_exact and len(one.items) == 2 and text(one.items[1]):
                found.append(self._imported(one.items[0]))
            elif isinstance(one, Const) and isinstance(one.value, str):
                found.append(dotted(self.tracer, one.value))
            else:
                found.append((one,))
        return union(found)


def dotted(tracer: Tracer, name: str) -> Values:
    program, path = tracer.program, tracer.unit.path
    if not re.fullmatch(r"\w+(\.\w+)*", name):
        return ()
    if whole := names.imported(program, path, name, None):
        return whole
    module, _, last = name.rpartition(".")
    return tracer.member(names.imported(program, path, module, None), last) if module else ()


def _is_in(atom: Atom, marks: list[Wrapped]) -> bool:
    return any(atom in mark.result for mark in marks)


def _is_pair(table: Table) -> bool:
    if not table.is_exact:
        return bool(callables(union(table.items)))
    return len(table.items) > 1 and (strings(table.items[0]) != (None,) or bool(callables(table.items[1])))
