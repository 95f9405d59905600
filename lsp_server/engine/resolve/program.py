"""The lowered files, and the inputs through which every query reads them."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, Literal

from msgspec.structs import replace

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine import ir
from lsp_server.engine.facts import Options
from lsp_server.engine.ir.memo import Memo, remembered, touch
from lsp_server.engine.ir.places import Places, place_of
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.bindings import ScopeBindings, scope_of
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.text_index import TextIndex
from lsp_server.workspace.snapshot import kind_of

Listing = Literal["path", "top_level", "page", "method", "subclass", "stored", "filter", "decorated"]
"""path: what is at a path without its extension. top_level: the paths of that last name. page: the
templates of that file name. method, subclass: the classes with a method, or a base, of that name.
stored: the files that assign an attribute of that name. filter: the functions that page templates know by it.
decorated: the functions that have a decorator of that last name."""


class OutOfTime(Cancelled):
    pass


class Program:
    def __init__(self, library: Library, options: Options) -> None:
        self.library = library
        self.options = options
        self.memo = Memo(self)
        self.reporter: Reporter = SILENT
        self.modules: dict[str, ir.Module] = {}
        self.python_files: tuple[str, ...] = ()
        """In order."""
        self.listings: dict[tuple[Listing, str], set[Any]] = defaultdict(set)
        self.text_index = TextIndex(self)
        """Brought up to date only for proofs, which alone read it."""
        self.facts: dict[Hashable, Any] = {}
        self.solved = 0
        self.newly_solved: set[object] = set()
        """The functions, each with its context, that were solved since the search last took note."""
        self.strict = bool(os.environ.get("CLAIMANT_STRICT"))
        """Whether an internal error is raised, and not reported as a gap. For tests."""

    def update(self, changes: Mapping[str, ir.Module | None]) -> None:
        """Replace, add or (for None) remove files."""
        relisted: set[tuple[Listing, str]] = set()
        units: set[Unit] = set()
        is_same_files = all(new and path in self.modules for path, new in changes.items())
        for path, new in changes.items():
            old = self.modules.pop(path, None)
            if new is not None:
                self.modules[path] = new
            before, after = set(_listed(path, old)), set(_listed(path, new))
            for listing, name, entry in before ^ after:
                self.listings[listing, name] ^= {entry}
                relisted.add((listing, name))
            was, now = old.functions if old else {}, new.functions if new else {}
            units.update(
                Unit(path, name) for name in was.keys() | now.keys() if was.get(name) is not now.get(name)
            )
        if not is_same_files:
            self.python_files = tuple(sorted(path for path in self.modules if kind_of(path) == "python"))
        for path in changes:
            for of_file in (functions_of, imports_of, places_of, has_errors):
                touch(self, of_file, path)
        for unit in units if self.memo.nodes else ():
            for query in (function, signature, scope):
                touch(self, query, unit)
        for listing, name in relisted:
            touch(self, listed, listing, name)
            touch(self, path_kind, name)
            if not self.listings[listing, name]:
                del self.listings[listing, name]

    def assume(self, facts: Mapping[Hashable, Any]) -> None:
        """Replace what is taken as known about the whole program."""
        for key in self.facts.keys() | facts.keys():
            self.learn(key, facts.get(key))

    def learn(self, key: Hashable, value: object) -> None:
        if self.facts.get(key) != value:
            self.facts[key] = value
            if value is None:
                del self.facts[key]
            touch(self, fact, key)

    def checkpoint(self) -> None:
        self.reporter.checkpoint()
        if self.reporter.is_out_of_time():
            raise OutOfTime

    def span(self, unit: Unit, index: int) -> Span:
        """Where an instruction is now. A query asks `places_of`."""
        assert self.memo.current is None
        return span_in(self.modules[unit.path].places, unit, index)

    def peek(self, unit: Unit) -> ir.Function | None:
        """For code outside any query, which needs no record of what it read."""
        assert self.memo.current is None
        return _body(self, unit)


def span_in(places: Mapping[str, Places], unit: Unit, index: int) -> Span:
    return Span(unit.path, *place_of(places[unit.name], index))


def _body(program: Program, unit: Unit) -> ir.Function | None:
    module = program.modules.get(unit.path)
    return module.functions.get(unit.name) if module else None


@remembered()
def places_of(program: Program, path: str) -> dict[str, Places]:
    """Nearly every edit of the file changes these."""
    return module.places if (module := program.modules.get(path)) else {}


@remembered()
def has_errors(program: Program, path: str) -> bool:
    return bool(module.errors) if (module := program.modules.get(path)) else False


@remembered()
def functions_of(program: Program, path: str) -> dict[str, ir.Function]:
    return module.functions if (module := program.modules.get(path)) else {}


@remembered()
def function(program: Program, unit: Unit) -> ir.Function | None:
    return _body(program, unit)


@remembered()
def signature(program: Program, unit: Unit) -> ir.Function | None:
    """The function without its body, for readers that an edit inside it should not disturb."""
    found = _body(program, unit)
    return replace(found, instructions=[], blocks=[]) if found else None


@remembered()
def scope(program: Program, unit: Unit) -> ScopeBindings:
    return scope_of(program.modules.get(unit.path), unit.name)


@remembered()
def imports_of(program: Program, path: str) -> frozenset[str]:
    """The top-level names of what a file imports."""
    module = program.modules.get(path)
    return frozenset(name.partition(".")[0] for name in module.imported) if module else frozenset()


@remembered()
def listed(program: Program, listing: Listing, name: str) -> tuple[Any, ...]:
    return tuple(sorted(program.listings.get((listing, name), ())))


@remembered()
def path_kind(program: Program, base: str) -> Literal["package", "module", "folder"] | None:
    files = program.listings.get(("path", base), ())
    if f"{base}/__init__.py".lstrip("/") in files:
        return "package"
    return "module" if f"{base}.py" in files else "folder" if files else None


@remembered()
def fact(program: Program, key: Hashable) -> Any:
    return program.facts.get(key)


def _listed(path: str, module: ir.Module | None) -> Iterator[tuple[Listing, str, Hashable]]:
    if module is None:
        return
    if kind_of(path) == "template":
        yield "page", path.rpartition("/")[2], path
        return
    base = path.removesuffix(".py")
    yield "top_level", base.removesuffix("/__init__").rpartition("/")[2], path
    while base:
        yield "path", base, path
        base = base.rpartition("/")[0]
    if path == "__init__.py":
        yield "path", "", path
    for name in module.stored_attributes:
        yield "stored", name, path
    for key, body in module.functions.items():
        for decorator in body.decorators:
            callee, *given = decorator.parts if decorator.kind == "call" else (decorator,)
            yield "decorated", callee.name.rpartition(".")[2], Unit(path, key)
            if callee.name.endswith((".filter", "template_filter")):
                known_as = next((one.value for one in given if isinstance(one.value, str)), None)
                yield "filter", known_as or Unit(path, key).short_name, Unit(path, key)
        if body.kind == "class":
            for parent in body.bases:
                named = parent.parts[0] if parent.kind == "subscript" else parent
                yield "subclass", named.name.rpartition(".")[2], Unit(path, key)
        elif body.parent and (owner := module.functions.get(body.parent)) and owner.kind == "class":
            yield "method", Unit(path, key).short_name, Unit(path, body.parent)
