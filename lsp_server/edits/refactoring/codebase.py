"""The files that an operation works on, with the engine's knowledge of what their names mean."""

import ast
import contextlib
import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from lsp_server.contracts.errors import ErrorCode
from lsp_server.edits.refactoring.change import Caveat, Change, Refusal
from lsp_server.edits.refactoring.scopes import Function, NameScope
from lsp_server.edits.refactoring.source import Source, Unparsed, dotted, stores, word
from lsp_server.engine.api import Lib, Meaning, Namespace, Program, Resolver, Unit
from lsp_server.workspace.snapshot import Snapshot, kind_of


@dataclass(frozen=True)
class Symbol:
    """One name in one scope, however often it is bound there."""

    source: Source
    scope: NameScope
    name: str

    @property
    def bindings(self) -> list[ast.AST]:
        return self.scope.bindings.get(self.name, [])

    @property
    def functions(self) -> list[Function]:
        return [node for node in self.bindings if isinstance(node, Function)]


class Codebase:
    def __init__(self, snapshot: Snapshot, program: Program, unread: Mapping[str, str]) -> None:
        """`unread` is the text of files that can name code but are not analysed, such as stubs."""
        self.snapshot, self.program, self.unread = snapshot, program, unread
        self.resolver = Resolver(program, self._annotations)
        self.paths = sorted(path for path in snapshot.files if kind_of(path) == "python")
        self._sources: dict[str, Source] = {}
        self._stored: dict[str, list[Source]] = {}
        self._mentioned: dict[str, dict[str, re.Match[str]]] = {}

    def with_text(self, path: str, text: str) -> "Codebase":
        """For a text with the same functions, classes and imports, so that the program still holds."""
        other = Codebase(self.snapshot.with_texts({path: text}), self.program, self.unread)
        other._sources = {name: source for name, source in self._sources.items() if name != path}
        return other

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path, self.snapshot.files[path].text)
        return self._sources[path]

    def mentioning(self, name: str, change: Change, *, within_strings: bool = False) -> Iterator[Source]:
        """`within_strings` asks only for files where the word may end a string."""
        if name not in self._mentioned:
            texts, search = self.snapshot.files, word(name).search
            self._mentioned[name] = {
                path: found for path in self.paths if (found := search(texts[path].text))
            }
        for path, found in self._mentioned[name].items():
            if within_strings and f'{name}"' not in found.string and f"{name}'" not in found.string:
                continue
            try:
                yield self.source(path)
            except Unparsed as error:
                change.breaking.append(
                    caveat_at(path, found.string, found.start(), error.message.rstrip("."))
                )

    def storing(self, name: str) -> list[Source]:
        """The files that seem to assign an attribute of that name on something other than `self`."""
        if name not in self._stored:
            search = re.compile(rf"\.{re.escape(name)}(?<!self\.{re.escape(name)}) *=(?!=)").search
            self._stored[name] = []
            for path in (path for path in self.paths if search(self.snapshot.files[path].text)):
                with contextlib.suppress(Unparsed):
                    self._stored[name].append(self.source(path))
        return self._stored[name]

    def imported_file(self, importer: str, module: str) -> str | None:
        return next(map(self.resolver.file_of, self.resolver.imported(importer, module)), None)

    def unit(self, source: Source, scope: NameScope) -> Unit:
        """The engine's name for the nearest function or class."""
        key = ""
        for outer in reversed(list(scope.outward())):
            if isinstance(node := outer.node, Function | ast.ClassDef) and outer.parent:
                twins = outer.parent.owner(node.name).bindings[node.name]
                number = [twin for twin in twins if isinstance(twin, Function | ast.ClassDef)].index(node) + 1
                key = f"{key}.{node.name}".lstrip(".") + (f"#{number}" if number > 1 else "")
        return Unit(source.path, key)

    def scope(self, unit: Unit) -> NameScope | None:
        source = self.source(unit.path)
        named = (
            one for one in source.index.inner.values() if getattr(one.node, "name", "") == unit.short_name
        )
        return next((scope for scope in named if self.unit(source, scope) == unit), None)

    def _annotations(self, owner: Unit, name: str) -> Iterator[tuple[Unit, str]]:
        file = self.snapshot.files.get(owner.path)
        if file is None or not re.search(rf"{re.escape(name)}[\s\\)]*:", file.text):
            return
        with contextlib.suppress(Unparsed):
            source = self.source(owner.path)
            scope = self.scope(owner) if owner.name else source.index.module
            if scope is None:
                return
            for node in stores(source, scope, name) if scope.is_class else scope.bindings.get(name, ()):
                if isinstance(parent := source.index.parent[node], ast.AnnAssign):
                    yield self.unit(source, source.index.scope[node]), ast.unparse(parent.annotation)

    def meaning(self, source: Source, node: ast.AST, name: str = "") -> Meaning:
        """Of a dotted name, or of `name` as read at the node. Empty where it takes data flow to know."""
        name = name or dotted(node)
        owner = source.index.scope[node].owner(name.partition(".")[0])
        if not name or not isinstance(owner.node, ast.Module | ast.ClassDef | Function):
            return ()
        meaning = self.resolver.name(self.unit(source, owner), name)
        if meaning or owner.parent or not f"/{source.path}".endswith("/__init__.py"):
            return meaning
        # Importing from a submodule also binds its name in the package.
        return self.resolver.members((Namespace(source.path.rpartition("/")[0]),), *name.split("."))

    def find(self, target: str) -> Symbol | Source:
        """What a dotted name defines: a symbol, or a whole module."""
        parts = target.split(".")
        for cut in range(len(parts), -1, -1):
            found = [
                place
                for path in self._files_named(parts[:cut], parts[-1])
                if (place := self._descend(self.source(path), parts[cut:], follow=cut > 0))
            ]
            exact = [
                one for one in found if self.resolver.module_name(_path_of(one)) == ".".join(parts[:cut])
            ]
            if len(found := list(dict.fromkeys(exact or found))) == 1:
                return found[0]
            if found:
                files = ", ".join(map(_path_of, found[:5]))
                raise Refusal(f"{target} is in several files: {files}.", "Start the name with its folders.")
        near = difflib.get_close_matches(target, self._definitions(), n=3)
        fix = (
            f"Did you mean {' or '.join(near)}?" if near else "Give its dotted name, starting at its package."
        )
        raise Refusal(f"The workspace does not define {target}.", fix, code=ErrorCode.NOT_FOUND)

    def _files_named(self, parts: list[str], short_name: str) -> list[str]:
        if not parts:
            modules = self.program.modules
            return [
                path
                for path in self.paths
                if path in modules and any(key.endswith(short_name) for key in modules[path].functions)
            ]
        tail = "/" + "/".join(parts)
        return [path for path in self.paths if f"/{path}".endswith((f"{tail}.py", f"{tail}/__init__.py"))]

    def _descend(self, source: Source, parts: list[str], *, follow: bool) -> Symbol | Source | None:
        found: Symbol | Source = source
        scopes = [source.index.module]
        for name in parts:
            scope = next((one for one in reversed(scopes) if name in one.bindings), None)
            if scope is None:
                return None
            found = Symbol(source, scope, name)
            found = self._origin(found) if follow else found
            if all(isinstance(node, ast.alias) for node in found.bindings):
                return None
            source = found.source
            scopes = [source.index.inner[node] for node in found.bindings if node in source.index.inner]
        return found

    def _origin(self, symbol: Symbol) -> Symbol:
        """Through re-exports."""
        seen = set()
        while symbol not in seen and len(symbol.bindings) == 1:
            seen.add(symbol)
            alias = symbol.bindings[0]
            if not isinstance(alias, ast.alias) or alias.name != symbol.name:
                break
            if path := self.import_source(symbol.source, alias):
                source = self.source(path)
                symbol = Symbol(source, source.index.module, symbol.name)
        return symbol

    def imported(self, source: Source, alias: ast.alias) -> Meaning:
        """What an import binds."""
        statement = source.index.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
            return self.resolver.imported(source.path, module, alias.name)
        module = alias.name if alias.asname else alias.name.partition(".")[0]
        return self.resolver.imported(source.path, module)

    def import_source(self, source: Source, alias: ast.alias) -> str | None:
        """The file that a `from` import takes a name from."""
        statement = source.index.parent[alias]
        if not isinstance(statement, ast.ImportFrom):
            return None
        return self.imported_file(source.path, "." * statement.level + (statement.module or ""))

    def _definitions(self) -> list[str]:
        modules = self.program.modules
        return [
            f"{self.resolver.module_name(path)}.{key}"
            for path in self.paths
            for key in (modules[path].functions if path in modules else ())
            if key.replace(".", "").isidentifier()
        ]


def hidden_roots(program: Program) -> list[str]:
    """Where the workspace is itself a library that the engine has a model of, its tests import the model.

    With these as source roots, they import the workspace's package.
    """
    roots, resolver = set(), Resolver(program)
    for name in program.library.packages:
        for path in program.listings.get(("top_level", name), ()):
            importers = (other for other in program.modules if name in resolver.top_level_imports(other))
            if resolver.module_name(path) == name and any(
                isinstance(found, Lib)
                for other in importers
                if other != path
                for found in resolver.imported(other, name)
            ):
                roots.add(path.removesuffix("/__init__.py").rpartition("/")[0])
    return sorted(roots)


def caveat_at(path: str, text: str, offset: int, caveat: str) -> Caveat:
    return Caveat(path, text.count("\n", 0, offset) + 1, caveat)


def _path_of(place: Symbol | Source) -> str:
    return place.path if isinstance(place, Source) else place.source.path
