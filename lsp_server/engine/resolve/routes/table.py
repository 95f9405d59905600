"""Gathers the registrations of all files, and sets them as the inputs that `handlers` reads."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping

from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.handlers import (
    CONVERTERS,
    HANDLERS,
    PROVIDERS,
    REGISTERED,
    UNESCAPED,
    Handler,
)
from lsp_server.engine.resolve.routes.mentions import is_used_in, names_in
from lsp_server.engine.resolve.routes.openapi import described_routes
from lsp_server.engine.resolve.routes.registrations import (
    Registration,
    Registrations,
    registrations_in,
)
from lsp_server.engine.resolve.routes.sites import names_of_helper
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.snapshot import SourceFile

_LONGEST_CHAIN_OF_HELPERS = 4
_KINDS = (HANDLERS, REGISTERED, CONVERTERS, PROVIDERS, UNESCAPED)
_NOTHING = Registrations()


class RouteTable:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._registrations_in = Answers(program, registrations_in, ())
        self.names = NameIndex(program, names_in)
        """`update` keeps it current."""
        self._parts: list[Registrations] = []
        self.registrations: tuple[Registration, ...] = ()
        self.inputs: dict[Hashable, object] = {}
        """They hold no places, so an edit that only moves a registration changes none."""

    def update(self, descriptions: Mapping[str, SourceFile]) -> None:
        """Call it after the program has changed, and before anything asks for a handler."""
        program = self._program
        self.names.is_current = False
        parts = [part for part in map(self._registrations_in, program.python_files) if part != _NOTHING]
        parts += self._through_helpers(parts)
        parts.append(Registrations(described_routes(program, descriptions)))
        parts.append(Registrations(self._unused_views(parts)))
        if parts == self._parts:
            return
        self.registrations = tuple(dict.fromkeys(one for part in parts for one in part.found))
        inputs = _inputs(self.registrations)
        if any(part.disables_escaping for part in parts):
            inputs[UNESCAPED, None] = True
        converters = {one for part in parts for one in part.converters}
        counts = Counter(name for name, _ in converters)
        inputs |= {(CONVERTERS, name): unit for name, unit in sorted(converters) if counts[name] == 1}
        inputs |= _providers(parts)
        # A program that was restored from disk has inputs that this table never set.
        before = [key for key in program.facts if isinstance(key, tuple) and key[0] in _KINDS]
        for key in {*before, *inputs}:
            program.learn(key, inputs.get(key))
        self._parts, self.inputs = parts, inputs

    def _through_helpers(self, direct: list[Registrations]) -> list[Registrations]:
        helpers: tuple[Unit, ...] = ()
        parts: list[Registrations] = []
        for _ in range(_LONGEST_CHAIN_OF_HELPERS):
            found = tuple(sorted({*helpers, *(one for part in (*direct, *parts) for one in part.helpers)}))
            if found == helpers:
                break
            helpers = found
            paths = self.names.having(name for helper in helpers for name in names_of_helper(helper))
            parts = [registrations_in(self._program, path, helpers) for path in paths]
        return parts

    def _unused_views(self, parts: list[Registrations]) -> tuple[Registration, ...]:
        views = {view.unit: view for part in parts for view in part.views}
        for one in (one for part in parts for one in part.found) if views else ():
            entry = self._program.library.entries[one.handler.row]
            if entry.request or entry.inputs != "none":
                views.pop(one.unit, None)
        return tuple(
            view
            for unit, view in views.items()
            if not any(is_used_in(self._program, path, unit) for path in self.names.having([unit.name]))
        )


def _providers(parts: Iterable[Registrations]) -> dict[Hashable, object]:
    found: dict[str, set[Unit]] = defaultdict(set)
    for name, units in (one for part in parts for one in part.providers):
        found[name].update(units)
    return {(PROVIDERS, name): tuple(sorted(units)) for name, units in found.items()}


def _inputs(registrations: Iterable[Registration]) -> dict[Hashable, object]:
    handlers: dict[Unit, set[Handler]] = defaultdict(set)
    units: dict[str, set[Unit]] = defaultdict(set)
    for unit, handler, _ in registrations:
        handlers[unit].add(handler)
        units[unit.path].add(unit)
    return {
        **{(HANDLERS, unit): tuple(sorted(found, key=repr)) for unit, found in handlers.items()},
        **{(REGISTERED, path): tuple(sorted(found)) for path, found in units.items()},
    }
