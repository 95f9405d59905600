"""Which routes lead to a function, found backwards from it through the call graph."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.access.claims.routes import Route
from lsp_server.engine.facts import MOST_SHARED_SOURCES, MOST_SOURCES, NO_ROUTE, Access, Finding
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.calls import edges_at
from lsp_server.engine.resolve.inference import Inference
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program, functions_of, instructions, places_of, scope, span_in
from lsp_server.engine.resolve.routes.mentions import names_read, written_callee
from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import kind_of

_MOST_FUNCTIONS = 200
"""That are visited for one place."""


class _Reached(NamedTuple):
    routes: frozenset[Route] = frozenset()
    is_open: bool = False
    """Some chain of callers ends where we do not know who calls."""


def access_by(routes: Iterable[Route], *, is_open: bool = False) -> Access:
    ordered = sorted(set(routes), key=lambda one: (-one.exposure.rank, one.key.path or "~", one.key[::2]))
    if not ordered:
        return NO_ROUTE
    widest = ordered[0].exposure
    is_doubtful = is_open and widest.rank < Exposure.UNKNOWN.rank
    return Access(
        tuple(dict.fromkeys(one.key for one in ordered)), Exposure.UNKNOWN if is_doubtful else widest
    )


class Reach:
    """For one list of routes. `forget` must follow every change to the program."""

    def __init__(self, program: Program, texts: Texts, names: NameIndex, routes: Sequence[Route]) -> None:
        self._program, self._texts, self._names = program, texts, names
        self._served: dict[Unit, list[Route]] = defaultdict(list)
        self._by_class: dict[Unit, list[Route]] = defaultdict(list)
        for route in routes:
            for unit in filter(None, (route.endpoint.handler, *route.facts.functions)):
                self._served[unit].append(route)
            if route.endpoint.view_class:
                self._by_class[route.endpoint.view_class].append(route)
        self._callers: dict[Unit, list[Unit]] = {}
        self._reached: dict[Unit, _Reached] = {}

    def forget(self) -> None:
        self._callers, self._reached = {}, {}

    def of_finding(self, finding: Finding) -> Access:
        if not finding.paths:
            return self.at(finding.span)
        reached = [self._of_path(path) for path in finding.paths]
        is_shared = any(step.is_shared for path in finding.paths for step in path)
        # A finding with as many paths may have had others left out.
        is_cut = len(reached) >= (MOST_SHARED_SOURCES if is_shared else MOST_SOURCES)
        is_open = is_cut or any(one.is_open or not one.routes for one in reached)
        return access_by((route for one in reached for route in one.routes), is_open=is_open)

    def at(self, span: Span) -> Access:
        reached = self._of_span(span)
        return access_by(reached.routes, is_open=reached.is_open)

    def _of_path(self, path: tuple[PathStep, ...]) -> _Reached:
        """One request takes the input from its source to the sink, or to where it is stored."""
        steps = list(takewhile(lambda step: not step.is_shared, path)) or [path[0]]
        first, last = self._of_source(steps[0].span), None
        if first.routes and len(first.routes) > 1:
            last = self._of_span(steps[-1].span)
        if last and (both := first.routes & last.routes):
            return _Reached(both, first.is_open and last.is_open)
        return first

    def _of_source(self, span: Span) -> _Reached:
        """A parameter stands outside the body of its function, and so has the symbol around that."""
        owner = _parameters_in(self._program, span.file_path).get(span)
        return self._of_unit(owner) if owner else self._of_span(span)

    def _of_span(self, span: Span) -> _Reached:
        if kind_of(span.file_path) != "python":
            return _Reached()
        return self._of_unit(Unit(span.file_path, self._texts.subject(span).symbol))

    def _of_unit(self, start: Unit) -> _Reached:
        if start not in self._reached:
            self._reached[start] = self._search(start) if start.name else _Reached()
        return self._reached[start]

    def _search(self, start: Unit) -> _Reached:
        routes: set[Route] = set()
        pending, seen, is_open = [start], {start}, False
        for unit in pending:
            served = self._served.get(unit)
            callers = self._callers_of(unit)
            if not served and not callers:
                served = self._of_view_method(unit)
                is_open |= not served
            routes.update(served or ())
            pending += [one for one in callers if one not in seen]
            seen.update(callers)
            if len(seen) > _MOST_FUNCTIONS:
                return _Reached(frozenset(routes), True)
        return _Reached(frozenset(routes), is_open)

    def _of_view_method(self, unit: Unit) -> list[Route]:
        """The library calls it, as it does `form_valid`. A class's own body stands for its handlers."""
        owner = unit if unit in self._by_class else Unit(unit.path, unit.name.rpartition(".")[0])
        family = (owner, *classes.descendants(self._program, owner)) if owner.name else ()
        return [route for one in family for route in self._by_class.get(one, ())]

    def _callers_of(self, unit: Unit) -> list[Unit]:
        if unit not in self._callers:
            found: list[Unit] = []
            # The framework alone calls a `get`, and looking for that name would resolve most of the program.
            if not (unit in self._served and self._served[unit][0].endpoint.view_class):
                paths = filter(is_production, self._names.having([_called_name(unit)]))
                found = [one for path in {*paths, unit.path} for one in callers_in(self._program, path, unit)]
            if unit in self._served:
                # The function that defines and registers a handler does not call it.
                found = [one for one in found if not unit.name.startswith(f"{one.name}.")]
            self._callers[unit] = sorted(found)
        return self._callers[unit]


def _called_name(unit: Unit) -> str:
    parts = unit.name.split(".")
    return parts[-2].partition("#")[0] if parts[-1] == "__init__" and parts[1:] else unit.short_name


@remembered(on_cycle=(), persistent=True)
def callers_in(program: Program, path: str, callee: Unit) -> tuple[Unit, ...]:
    """The functions of a file that call it or refer to it."""
    name = _called_name(callee)
    spellings = frozenset([name, *(alias for alias, of in _aliases(program, path) if of == name)])
    units = (unit for unit, names in _names_by_function(program, path) if not spellings.isdisjoint(names))
    return tuple(unit for unit in units if callee in _callees(program, unit, spellings))


@remembered()
def _aliases(program: Program, path: str) -> tuple[tuple[str, str], ...]:
    bindings = scope(program, Unit(path, "")).bindings.items()
    found = (
        (name, (str(one.value), *one.attributes)[-1])
        for name, group in bindings
        for one in group
        if one.kind == "import"
    )
    return tuple((alias, name) for alias, name in found if alias != name)


@remembered()
def _names_by_function(program: Program, path: str) -> tuple[tuple[Unit, frozenset[str]], ...]:
    units = [
        Unit(path, key)
        for key, body in functions_of(program, path).items()
        if body.kind in ("function", "lambda")
    ]
    return tuple([(unit, names_read(program, unit)) for unit in units])


@remembered(on_cycle=frozenset())
def _callees(program: Program, unit: Unit, spellings: frozenset[str]) -> frozenset[Unit]:
    code = instructions(program, unit)
    named = (index for index, one in enumerate(code) if written_callee(code, one) in spellings)
    edges = edges_at(Inference(program), unit, named)
    return frozenset(edge.target.unit for edge in edges if isinstance(edge.target, Func))


@remembered()
def _parameters_in(program: Program, path: str) -> dict[Span, Unit]:
    places = places_of(program, path)
    return {
        span_in(places, Unit(path, key), position): Unit(path, key)
        for key, body in reversed(functions_of(program, path).items())
        for position in range(len(body.parameters))
    }
