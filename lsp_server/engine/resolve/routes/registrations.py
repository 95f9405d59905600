"""What each file registers with a framework, by decorators and by calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_index import entry_index
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.models.loading import choices, fits, spelled_out
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import last_name, markers
from lsp_server.engine.resolve.program import Program, functions_of, imports_of, listed, path_kind, signature
from lsp_server.engine.resolve.routes.components import components_of
from lsp_server.engine.resolve.routes.conventions import imports_fit, unrouted_row
from lsp_server.engine.resolve.routes.converters import converters_in
from lsp_server.engine.resolve.routes.evaluation import Evaluator, variable_values, written
from lsp_server.engine.resolve.routes.handlers import Handler
from lsp_server.engine.resolve.routes.mentions import undecorated, with_aliases
from lsp_server.engine.resolve.routes.own_names import described_names
from lsp_server.engine.resolve.routes.providers import providers_in
from lsp_server.engine.resolve.routes.sites import callee_name, is_decoration, names_of_helper, sites_in
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    Arguments,
    Closure,
    Made,
    Object,
    Opaque,
    Table,
    Values,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Lib, Unit, Variable

_DEEPEST_TABLE = 3

_Pick = Callable[[Sequence[int | str]], Values]
"""Gives the argument that a row means."""


class Registration(NamedTuple):
    unit: Unit
    """The function or class that is registered."""
    handler: Handler
    place: tuple[Unit, int] | None = None
    """The instruction that registers it, or that calls the helper which does. None in a description."""


class Registrations(NamedTuple):
    found: tuple[Registration, ...] = ()
    helpers: tuple[Unit, ...] = ()
    """Functions that register what they are given, or with what they are given."""
    views: tuple[Registration, ...] = ()
    """Functions that count as handlers by convention, unless something uses them."""
    disables_escaping: bool = False
    converters: tuple[tuple[str, Unit], ...] = ()
    providers: tuple[tuple[str, tuple[Unit, ...]], ...] = ()


_NOTHING = Registrations()


@remembered(on_cycle=_NOTHING, persistent=True)
def registrations_in(program: Program, path: str, helpers: tuple[Unit, ...]) -> Registrations:
    """Calls to `helpers` are followed."""
    bodies = functions_of(program, path)
    if not bodies:
        return _NOTHING
    wanted = _wanted(program, path, bodies[""], helpers)
    parts = [
        _in_function(program, Unit(path, key), wanted, helpers)
        for key, body in bodies.items()
        if _sites(program, body, wanted) or any(_markers(body, wanted)) or _marks(program, body)
    ]
    views = tuple(
        Registration(Unit(path, key), Handler(row, (None,), is_assumed=True))
        for key, body in bodies.items()
        if body.parent == "" and (row := unrouted_row(program, Unit(path, key), body)) is not None
    )
    found = Registrations(
        tuple(one for part in parts for one in part.found),
        tuple(one for part in parts for one in part.helpers),
        views,
        any(part.disables_escaping for part in parts),
        tuple(converters_in(program, path, bodies)),
        tuple(providers_in(program, path, bodies)),
    )
    return _NOTHING if found == _NOTHING else found


def _wanted(program: Program, path: str, module: ir.Function, helpers: tuple[Unit, ...]) -> frozenset[str]:
    """The last names of the calls that may register something in this file."""
    library, imported = program.library, imports_of(program, path)
    found = set(library.registering_methods).union(*map(names_of_helper, helpers))
    # A name as common as `get` deserves a look only where its package is at hand.
    at_hand = imported | _own_packages(program)
    found.update(name for name, packages in library.registering_functions.items() if packages & at_hand)
    for entry in library.entries:
        if entry.any_method and imports_fit(program, path, entry):
            found.update(spelled_out(entry.any_method))
    found.update(
        str(one.value)
        for one in module.instructions
        if one.op is Op.IMPORT and one.value in library.registering_functions
    )
    if not imported.isdisjoint(library.registering_constructors):
        found.add("__init__")
    return with_aliases(module, found)


@remembered()
def _own_packages(program: Program) -> frozenset[str]:
    """Those with a registering function that the workspace holds, which a relative import may reach."""
    packages = frozenset().union(*program.library.registering_functions.values())
    return frozenset(one for one in packages if path_kind(program, one) or listed(program, "top_level", one))


def _marks(program: Program, body: ir.Function) -> list[int]:
    """The assignments such as `index.exposed = True`."""
    by_marker, code = entry_index(program.library).by_marker, body.instructions
    return [
        index
        for index, one in enumerate(code)
        if one.name in by_marker and one.op is Op.STORE_ATTRIBUTE and code[one.args[1]].value
    ]


def _sites(program: Program, body: ir.Function, wanted: frozenset[str]) -> list[int]:
    return sites_in(body, wanted, program.library.entry_decorators)


def _markers(body: ir.Function, wanted: frozenset[str]) -> Iterator[tuple[int, ir.Expression]]:
    """Calls in annotations, which have no instructions."""
    for position, parameter in enumerate(body.parameters):
        for marker in markers(parameter) if parameter.annotation else ():
            if marker is not parameter.default and last_name(marker) in wanted:
                yield position, marker


@remembered(on_cycle=_NOTHING)
def _in_function(
    program: Program, unit: Unit, wanted: frozenset[str], helpers: tuple[Unit, ...]
) -> Registrations:
    evaluator, scan = Evaluator(program, unit), _Scan(program, wanted, helpers)
    for index in _sites(program, evaluator.body, wanted):
        scan.place = (unit, index)
        scan.site(evaluator, index)
    for position, marker in _markers(evaluator.body, wanted):
        scan.place = (unit, position)
        scan.marker(names.enclosing(unit, evaluator.body), marker)
    for index in _marks(program, evaluator.body):
        scan.place = (unit, index)
        scan.mark(evaluator, index)
    return Registrations(tuple(scan.found), (unit,) if scan.needs_callers else (), (), scan.disables_escaping)


class _Scan:
    def __init__(self, program: Program, wanted: frozenset[str], helpers: tuple[Unit, ...]) -> None:
        self._program, self._library = program, program.library
        self._wanted, self._helpers = wanted, helpers
        self._entered: set[Evaluator] = set()
        self.place: tuple[Unit, int] | None = None
        self.found: dict[Registration, None] = {}
        self.needs_callers = False
        self.disables_escaping = False

    def site(self, evaluator: Evaluator, index: int) -> None:
        one = evaluator.code[index]
        for each in evaluator.rounds(one.args):
            (self._decoration if is_decoration(evaluator.code, one) else self._call)(each, index)
            for callee in each.called(index) if self._helpers else ():
                inner = each.enter(callee, each.arguments(index))
                if inner and inner.unit in self._helpers and inner not in self._entered:
                    self._entered.add(inner)
                    self._follow(inner)

    def marker(self, within: Unit, call: ir.Expression) -> None:
        callee, *given = (written(self._program, within, part) for part in call.parts)
        labelled = list(zip(call.labels, given, strict=True))
        pick = Arguments([one for label, one in labelled if not label], labelled).pick
        for name in (one.name for one in callee if isinstance(one, Lib)):
            for entry, _ in rows.registers if (rows := self._library.behaviour(name)) else ():
                self._register(entry, pick)

    def mark(self, evaluator: Evaluator, index: int) -> None:
        store = evaluator.code[index]
        for entry in entry_index(self._library).by_marker[store.name]:
            for one in evaluator.value(store.args[0]):
                if isinstance(one, Closure | Class | Object):
                    self._add(one.unit, Handler(self._library.row_of(entry)))

    def _follow(self, helper: Evaluator) -> None:
        path = helper.unit.path
        wanted = _wanted(self._program, path, Evaluator(self._program, Unit(path, "")).body, self._helpers)
        for index in _sites(self._program, helper.body, wanted):
            self.site(helper, index)

    def _call(self, evaluator: Evaluator, index: int) -> None:
        spellings, is_open = self._spellings(evaluator, index)
        for rows in filter(None, map(self._library.behaviour, spellings)):
            if rows.call and rows.call.escaping_argument:
                setting = evaluator.argument(index, [rows.call.escaping_argument])
                self.disables_escaping |= bool(setting) and all(
                    isinstance(one, Const) and not one.value for one in setting
                )
            entries = [
                entry
                for entry, _ in rows.registers
                if not rows.guessed or imports_fit(self._program, evaluator.unit.path, entry)
            ]
            if entries:
                break
        else:
            entries = self._of_any_method(evaluator, index)
            self.needs_callers |= is_open and evaluator.code[index].name in self._library.registering_methods
        for entry in entries:
            self._register(entry, partial(evaluator.argument, index))

    def _of_any_method(self, evaluator: Evaluator, index: int) -> list[Entry]:
        """Unless the receiver is known to be something else, such as an executor with its own `submit`."""
        call = evaluator.code[index]
        entries = entry_index(self._library).by_method.get(call.name, ()) if call.op is Op.METHOD else ()
        return [
            entry
            for entry in entries
            if imports_fit(self._program, evaluator.unit.path, entry)
            and any(_may_belong_to(evaluator, entry, one) for one in evaluator.value(call.args[0]))
        ]

    def _register(self, entry: Entry, pick: _Pick) -> None:
        given = union(pick([one]) for one in choices(entry.handler))
        bound = _bound_in(given)
        for route in strings(pick(choices(entry.route))):
            for target, own_route in self._handlers(given, route, _DEEPEST_TABLE):
                handler = self._handler(entry, (own_route,), pick)._replace(bound=bound)
                for unit in _units_of(self._program, target):
                    self._add(unit, handler)

    def _handlers(
        self, values: Values, route: str | None, depth: int
    ) -> Iterator[tuple[Closure | Class | Object, str | None]]:
        """Looks into tables of `(pattern, handler)`."""
        self.needs_callers |= UNBOUND[0] in values
        for one in values:
            if isinstance(one, Closure | Class | Object):
                yield one, route
            elif isinstance(one, Table) and depth:
                is_row = one.is_exact and len(one.items) > 1 and not one.is_mapping
                is_row = is_row and any(strings(one.items[0]))
                for own in strings(one.items[0]) if is_row else (route,):
                    for item in one.items[1:2] if is_row else one.items:
                        yield from self._handlers(item, own, depth - 1)

    def _decoration(self, evaluator: Evaluator, index: int) -> None:
        code = evaluator.code
        decorator, definition = code[index].args
        name = callee_name(code, code[decorator])
        by_method = self._of_any_method(evaluator, decorator)
        if name not in self._library.entry_decorators and not by_method:
            return
        spellings, is_open = self._spellings(evaluator, decorator)
        pick = partial(evaluator.argument, decorator)
        defined = evaluator.value(undecorated(code, definition))
        for unit in [one.unit for one in defined if isinstance(one, Class)]:
            for entry in self._library.class_decorators.get(name, ()):
                routes = strings(pick(choices(entry.route)))
                self._add(unit, self._handler(entry, routes, pick))
        for rows in filter(None, map(self._library.behaviour, spellings)):
            for entry, _ in rows.decorates:
                patterns = strings(pick(choices(entry.route))) if choices(entry.route) else ()
                if not rows.guessed or (
                    imports_fit(self._program, evaluator.unit.path, entry)
                    and all((route or "/").startswith("/") for route in patterns)
                ):
                    self.needs_callers |= UNBOUND[0] in defined
                    for one in defined:
                        if isinstance(one, Closure) or (isinstance(one, Class) and entry.methods):
                            self._add(one.unit, self._handler(entry, patterns, pick))
                    return
        for entry in by_method:
            for unit in [one.unit for one in defined if isinstance(one, Closure)]:
                self._add(unit, self._handler(entry, (), pick))
        self.needs_callers |= is_open and any(isinstance(one, Closure) for one in defined)

    def _spellings(self, evaluator: Evaluator, index: int) -> tuple[list[str], bool]:
        """The rows' names for what is called there, and whether a caller may know a better one."""
        code = evaluator.code
        one = code[index]
        if one.op is Op.CALL:
            index = one.args[0]
            one = code[index]
        if one.op is not Op.METHOD and one.op is not Op.ATTRIBUTE:
            return self._names(evaluator.value(index)), False
        owners = evaluator.value(one.args[0])
        spellings = [name for owner in owners for name in evaluator.library_members(owner, one.name)]
        spellings += self._names(evaluator.member(owners, one.name))
        for owner in [owner.unit for owner in owners if isinstance(owner, Object | Class)]:
            for ancestor in classes.ancestors(self._program, owner):
                spellings += described_names(self._program, ancestor, one.name)
        spellings = [name.removesuffix(".__init__") for name in dict.fromkeys(spellings)]
        spellings.sort(key=lambda name: not (rows := self._library.behaviour(name)) or rows.guessed)
        return [*spellings, f"{UNRESOLVED}.{one.name}"], UNBOUND[0] in owners

    def _names(self, callees: Values) -> list[str]:
        own = [one.unit for one in callees if isinstance(one, Closure | Class)]
        described = [name for unit in own for name in described_names(self._program, unit)]
        return [one.name for one in callees if isinstance(one, Lib)] + described

    def _handler(self, entry: Entry, routes: tuple[str | None, ...], pick: _Pick) -> Handler:
        given = pick(choices(entry.html_with.argument)) if entry.html_with else ()
        types = [one.name for one in given if isinstance(one, Lib)] + list(filter(None, strings(given)))
        types += [
            base
            for one in given
            if isinstance(one, Class)
            for base in classes.library_bases(self._program, one.unit)
        ]
        pages = strings(pick(choices(entry.renders.template))) if entry.renders else ()
        return Handler(
            self._library.row_of(entry),
            routes,
            entry.html_with is not None and any(name in entry.html_with.values for name in types),
            # Pyramid may put a package before a template's name.
            tuple(page.rpartition(":")[2] for page in pages if page),
            components=components_of(pick(choices(argument)) for argument in entry.components),
        )

    def _add(self, unit: Unit, handler: Handler) -> None:
        self.found[Registration(unit, handler, self.place)] = None


def _may_belong_to(evaluator: Evaluator, entry: Entry, receiver: Atom) -> bool:
    if isinstance(receiver, Lib | Object | Class):
        return any(
            fits(entry.imports, one.partition(".")[0]) for one in evaluator.library_members(receiver, "")
        )
    return isinstance(receiver, Opaque)


def _bound_in(handlers: Values) -> tuple[int | str, ...]:
    for one in handlers:
        if isinstance(one, Made) and one.callee == "functools.partial":
            return (*range(len(one.arguments.positional) - 1), *(key for key, _ in one.arguments.keywords))
    return ()


def _units_of(program: Program, handler: Closure | Class | Object) -> list[Unit]:
    """With the wrappers that its decorators make, and for a bound method with those that override it."""
    unit, units = handler.unit, [handler.unit]
    head = signature(program, unit)
    if head is None or not isinstance(handler, Closure):
        return units
    if head.decorators:
        held = variable_values(program, Variable(names.enclosing(unit, head), unit.short_name))
        units += [one.unit for one in held if isinstance(one, Closure)]
    for owner in (one.unit for one in handler.receiver if isinstance(one, Object | Class)):
        for heir in classes.descendants(program, owner):
            units += [one.unit for one in names.defined(program, heir, unit.short_name) if type(one) is Func]
    return units
