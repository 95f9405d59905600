"""The lowered files, and the inputs through which every query reads them."""

import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Literal

from msgspec.structs import replace

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine import ir
from lsp_server.engine.facts import Options
from lsp_server.engine.ir import pickling
from lsp_server.engine.ir.memo import Input, Memo, recorded_arguments, tracked_input
from lsp_server.engine.ir.modules import Modules
from lsp_server.engine.ir.places import Places, place_of
from lsp_server.engine.ir.records import Records
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.bindings import NameBindings, ScopeBindings, scope_of
from lsp_server.engine.resolve.kept_objects import kept_items
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.tables import declared_tables, reverse_relations, table_key
from lsp_server.engine.resolve.text_index import TextIndex
from lsp_server.workspace.snapshot import kind_of

Listing = Literal[
    "path",
    "top_level",
    "page",
    "method",
    "subclass",
    "stored",
    "filter",
    "decorated",
    "table",
    "reverse_relation",
    "kept",
    "portion",
]
"""path: what is at a path without its extension. top_level: the paths of that last name. page: the
templates of that file name. method, subclass: the classes with a method, or a base, of that name.
stored: the files that assign an attribute of that name. filter: the functions that page templates know by it.
decorated: the functions that have a decorator of that last name. table: the classes that may be stored
under that key. reverse_relation: those that add an attribute of that name to another. kept: the functions
that keep an object under that key. portion: each file, with its folder or module whose path ends so."""


class OutOfTime(Cancelled):
    pass


class Program:
    def __init__(self, library: Library, options: Options) -> None:
        self.library = library
        self.options = options
        self.memo = Memo(self)
        self.reporter: Reporter = SILENT
        self.modules = Modules()
        """Asking a restored program for a file's IR decodes it."""
        self.function_counts: dict[str, int] = {}
        self.errors: dict[str, list[tuple[int, str]]] = {}
        """Of the files that did not parse in full."""
        self.python_files: tuple[str, ...] = ()
        """In order."""
        self.listings: dict[tuple[Listing, str], set[Any]] = defaultdict(set)
        self.text_index = TextIndex(self)
        """Brought up to date only for proofs, which alone read it."""
        self.facts: dict[Hashable, Any] = {}
        self.solved = 0
        self.strict = bool(os.environ.get("CLAIMANT_STRICT"))
        """Whether an internal error is raised, and not reported as a gap. For tests."""
        self._scopes: dict[str, dict[str, ScopeBindings]] = defaultdict(dict)
        self._encoded_listings = b""

    def update(self, changes: Mapping[str, ir.Module | None]) -> None:
        """Replace, add or (for None) remove files."""
        relisted: dict[tuple[Listing, str], set[Hashable]] = defaultdict(set)
        for path, new in changes.items():
            for listing, name, entry in set(_listed(path, self.modules.get(path))) ^ set(_listed(path, new)):
                relisted[listing, name].add(entry)
        is_same_files = all(new and path in self.modules for path, new in changes.items())
        with self.memo.changing(self._inputs_of(changes, relisted)):
            for path, new in changes.items():
                self._replace(path, new)
            self._relist(relisted)
            if not is_same_files:
                self._list_python_files()

    def _inputs_of(
        self, changes: Mapping[str, ir.Module | None], relisted: Iterable[tuple[Listing, str]]
    ) -> Iterator[Input]:
        for path, new in changes.items():
            yield from ((query, path) for query in _OF_FILE)
            old = self.modules.get(path)
            was, now = old.functions if old else {}, new.functions if new else {}
            for key in was.keys() | now.keys():
                if was.get(key) is not now.get(key):
                    unit = Unit(path, key)
                    yield from ((query, unit) for query in _OF_UNIT)
                    before, after = self.scope_now(unit), scope_of(new, key)
                    for name in {*_names_in(before), *_names_in(after)} if before != after else ():
                        if _of_name(before, name) != _of_name(after, name):
                            yield name_bindings, unit, name
        for listing, name in relisted:
            yield listed, listing, name
            if listing == "path":
                yield path_kind, name

    def _replace(self, path: str, new: ir.Module | None) -> None:
        for by_path in (self.modules.entries, self._scopes, self.function_counts, self.errors):
            by_path.pop(path, None)
        if new is not None:
            self.modules[path], self.function_counts[path] = new, len(new.functions)
            if new.errors:
                self.errors[path] = new.errors

    def _relist(self, toggled: Mapping[tuple[Listing, str], set[Hashable]]) -> None:
        for key, entries in toggled.items():
            self.listings[key] ^= entries
            if not self.listings[key]:
                del self.listings[key]
            self._encoded_listings = b""

    def _list_python_files(self) -> None:
        self.python_files = tuple(sorted(path for path in self.modules if kind_of(path) == "python"))

    def scope_now(self, unit: Unit) -> ScopeBindings:
        """For the inputs. A query asks one of them."""
        known = self._scopes[unit.path]
        if unit.name not in known:
            known[unit.name] = scope_of(self.modules.get(unit.path), unit.name)
        return known[unit.name]

    def stored_rows(self) -> dict[str, bytes]:
        """All that the inputs read, but for the IR. The memo's records must be up to date."""
        self._encoded_listings = self._encoded_listings or pickling.dumps(self.listings)
        facts = {key: self.facts[key] for (key,) in recorded_arguments(self, fact) if key in self.facts}
        return {
            "files": pickling.dumps((self.function_counts, self.errors)),
            "listings": self._encoded_listings,
            "facts": pickling.dumps(facts),
            "text index": pickling.dumps(self.text_index.state()),
        }

    def restore(
        self, rows: Mapping[str, bytes], records: Records, modules: Mapping[str, ir.Module | bytes]
    ) -> None:
        """Of a new program. A stored file that `modules` lacks is removed."""
        self.function_counts, self.errors = pickling.loads(rows["files"])
        self.listings, self._encoded_listings = pickling.loads(rows["listings"]), rows["listings"]
        self.facts = pickling.loads(rows["facts"])
        self.text_index.restore(pickling.loads(rows["text index"]))
        self.modules.entries.update(modules)
        self._list_python_files()
        self.memo.restore(records)
        if lost := self.function_counts.keys() - modules.keys():
            self._remove_without_ir(lost)

    def _remove_without_ir(self, paths: set[str]) -> None:
        """With nothing to compare, whatever was read from these files counts as changed."""
        self.memo.forget_recorded(
            (query, *arguments)
            for query in (*_OF_FILE, *_OF_UNIT, name_bindings)
            for path in paths
            for arguments in recorded_arguments(self, query, path)
        )
        relisted = {
            key: gone
            for key, entries in self.listings.items()
            if (gone := {one for one in entries if (one if isinstance(one, str) else one[0]) in paths})
        }
        with self.memo.changing(self._inputs_of({}, relisted)):
            for path in paths:
                self._replace(path, None)
            self._relist(relisted)

    def adopt(self, records: Records) -> None:
        """What another process has worked out from the same files, and from no facts."""
        self.memo.restore(records)
        self.memo.forget_recorded([(fact, key) for key in self.facts])

    def learn(self, key: Hashable, value: object) -> None:
        if self.facts.get(key) != value:
            with self.memo.changing([(fact, key)]):
                self.facts[key] = value
                if value is None:
                    del self.facts[key]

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


@tracked_input
def places_of(program: Program, path: str) -> dict[str, Places]:
    """Nearly every edit of the file changes these."""
    return module.places if (module := program.modules.get(path)) else {}


@tracked_input
def has_errors(program: Program, path: str) -> bool:
    return path in program.errors


@tracked_input
def functions_of(program: Program, path: str) -> dict[str, ir.Function]:
    return module.functions if (module := program.modules.get(path)) else {}


def instructions_of(program: Program, path: str) -> Iterator[ir.Instruction]:
    return (one for body in functions_of(program, path).values() for one in body.instructions)


@tracked_input
def function(program: Program, unit: Unit) -> ir.Function | None:
    return _body(program, unit)


def instructions(program: Program, unit: Unit) -> list[ir.Instruction]:
    """Empty if there is no such function."""
    return body.instructions if (body := function(program, unit)) else []


@tracked_input
def signature(program: Program, unit: Unit) -> ir.Function | None:
    """The function without its body, for readers that an edit inside it should not disturb."""
    found = _body(program, unit)
    return replace(found, instructions=[], blocks=[]) if found else None


@tracked_input
def scope(program: Program, unit: Unit) -> ScopeBindings:
    """Any new function or import changes it. A reader of one name asks `name_bindings`."""
    return program.scope_now(unit)


@tracked_input
def name_bindings(program: Program, unit: Unit, name: str) -> NameBindings:
    return _of_name(program.scope_now(unit), name)


@tracked_input
def star_imports(program: Program, path: str) -> tuple[str, ...]:
    return tuple(module.star_imports) if (module := program.modules.get(path)) else ()


@tracked_input
def imports_of(program: Program, path: str) -> frozenset[str]:
    """The top-level names of what a file imports."""
    module = program.modules.get(path)
    return frozenset(name.partition(".")[0] for name in module.imported) if module else frozenset()


@tracked_input
def imported_modules(program: Program, path: str) -> tuple[str, ...]:
    """Their whole names, with any leading dots."""
    return tuple(module.imported) if (module := program.modules.get(path)) else ()


@tracked_input
def listed(program: Program, listing: Listing, name: str) -> tuple[Any, ...]:
    return tuple(sorted(program.listings.get((listing, name), ())))


@tracked_input
def path_kind(program: Program, base: str) -> Literal["package", "module", "folder"] | None:
    files = program.listings.get(("path", base), ())
    if f"{base}/__init__.py".lstrip("/") in files:
        return "package"
    return "module" if f"{base}.py" in files else "folder" if files else None


@tracked_input
def fact(program: Program, key: Hashable) -> Any:
    return program.facts.get(key)


_OF_FILE = (functions_of, imports_of, imported_modules, star_imports, places_of, has_errors)
_OF_UNIT = (function, signature, scope)


def _names_in(own: ScopeBindings) -> tuple[str, ...]:
    return (*own.bindings, *own.rebound, *own.assigners)


def _of_name(own: ScopeBindings, name: str) -> NameBindings:
    return NameBindings(own.bindings.get(name, ()), name in own.rebound, own.assigners.get(name, ()))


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
        yield "portion", "/".join(base.split("/")[-2:]), (path, base)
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
        for name, _ in kept_items(body.instructions):
            yield "kept", name, Unit(path, key)
        if body.kind == "class":
            yield from _tables_of(Unit(path, key), body)
            for parent in body.bases:
                named = parent.parts[0] if parent.kind == "subscript" else parent
                yield "subclass", named.name.rpartition(".")[2], Unit(path, key)
        elif body.parent and (owner := module.functions.get(body.parent)) and owner.kind == "class":
            yield "method", Unit(path, key).short_name, Unit(path, body.parent)


def _tables_of(unit: Unit, body: ir.Function) -> Iterator[tuple[Listing, str, Hashable]]:
    owner = Unit(unit.path, body.parent) if unit.short_name == "Meta" and body.parent else unit
    for name in (*[unit.short_name] * bool(body.bases), *declared_tables(body)):
        yield "table", table_key(name), owner
    for name in reverse_relations(body):
        yield "reverse_relation", name, unit
