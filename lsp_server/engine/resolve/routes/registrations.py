"""What each file registers with a framework, by decorators and by calls."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import last_name, markers
from lsp_server.engine.resolve.program import Program, functions_of, imports_of, signature
from lsp_server.engine.resolve.routes.converters import converters_in
from lsp_server.engine.resolve.routes.evaluation import Evaluator, variable_values, written
from lsp_server.engine.resolve.routes.handlers import Handler, imports_fit, unrouted_row
from lsp_server.engine.resolve.routes.mentions import undecorated, with_aliases
from lsp_server.engine.resolve.routes.sites import callee_name, is_decoration, names_of_helper, sites_in
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    Arguments,
    Closure,
    Object,
    Table,
    Values,
    strings,
)
from lsp_server.engine.resolve.symbols import Class, Const, Func, Lib, Unit, Variable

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
        if _sites(program, body, wanted) or any(_markers(body, wanted))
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
    )
    return _NOTHING if found == _NOTHING else found


def _wanted(program: Program, path: str, module: ir.Function, helpers: tuple[Unit, ...]) -> frozenset[str]:
    """The last names of the calls that may register something in this file."""
    library, imported = program.library, imports_of(program, path)
    found = set(library.registering_methods).union(*map(names_of_helper, helpers))
    # A name as common as `get` deserves a look only where its package is at hand.
    found.update(name for name, packages in library.registering_functions.items() if packages & imported)
    found.update(
        str(one.value)
        for one in module.instructions
        if one.op is Op.IMPORT and one.value in library.registering_functions
    )
    if not imported.isdisjoint(library.registering_constructors):
        found.add("__init__")
    return with_aliases(module, found)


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
            for entry, _ in rows.registers:
                if not rows.guessed or imports_fit(self._program, evaluator.unit.path, entry):
                    self._register(entry, partial(evaluator.argument, index))
                    return
        self.needs_callers |= is_open and evaluator.code[index].name in self._library.registering_methods

    def _register(self, entry: Entry, pick: _Pick) -> None:
        given = pick(choices(entry.handler))
        for route in strings(pick(choices(entry.route))):
            for closure, own_route in self._handlers(given, route, _DEEPEST_TABLE):
                for unit in _units_of(self._program, closure):
                    self._add(unit, self._handler(entry, (own_route,), pick))

    def _handlers(
        self, values: Values, route: str | None, depth: int
    ) -> Iterator[tuple[Closure | Class, str | None]]:
        """Looks into tables of `(pattern, handler)`."""
        self.needs_callers |= UNBOUND[0] in values
        for one in values:
            if isinstance(one, Closure | Class):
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
        if name not in self._library.entry_decorators:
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
                        if isinstance(one, Closure):
                            self._add(one.unit, self._handler(entry, patterns, pick))
                    return
        self.needs_callers |= is_open and any(isinstance(one, Closure) for one in defined)

    def _spellings(self, evaluator: Evaluator, index: int) -> tuple[list[str], bool]:
        """The libraries' names for what is called there, and whether a caller may know a better one."""
        code = evaluator.code
        one = code[index]
        if one.op is Op.CALL:
            index = one.args[0]
            one = code[index]
        if one.op is not Op.METHOD and one.op is not Op.ATTRIBUTE:
            return [atom.name for atom in evaluator.value(index) if isinstance(atom, Lib)], False
        owners = evaluator.value(one.args[0])
        spellings = [name for owner in owners for name in evaluator.library_members(owner, one.name)]
        spellings += [atom.name for atom in evaluator.member(owners, one.name) if isinstance(atom, Lib)]
        spellings = [name.removesuffix(".__init__") for name in dict.fromkeys(spellings)]
        spellings.sort(key=lambda name: not (rows := self._library.behaviour(name)) or rows.guessed)
        return [*spellings, f"{UNRESOLVED}.{one.name}"], UNBOUND[0] in owners

    def _handler(self, entry: Entry, routes: tuple[str | None, ...], pick: _Pick) -> Handler:
        given = pick(choices(entry.html_with.argument)) if entry.html_with else ()
        types = [one.name for one in given if isinstance(one, Lib)]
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
            tuple(filter(None, pages)),
        )

    def _add(self, unit: Unit, handler: Handler) -> None:
        self.found[Registration(unit, handler, self.place)] = None


def _units_of(program: Program, handler: Closure | Class) -> list[Unit]:
    """With the wrappers that its decorators make, and for a bound method with those that override it."""
    unit, units = handler.unit, [handler.unit]
    head = signature(program, unit)
    if head is None or isinstance(handler, Class):
        return units
    if head.decorators:
        held = variable_values(program, Variable(names.enclosing(unit, head), unit.short_name))
        units += [one.unit for one in held if isinstance(one, Closure)]
    for owner in (one.unit for one in handler.receiver if isinstance(one, Object | Class)):
        for heir in classes.descendants(program, owner):
            units += [one.unit for one in names.defined(program, heir, unit.short_name) if type(one) is Func]
    return units
