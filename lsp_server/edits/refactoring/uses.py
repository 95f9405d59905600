"""Every place that uses a symbol of a module or of a function, through imports and re-exports."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_server.edits.refactoring.change import Caveat, Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.scopes import bound_name
from lsp_server.edits.refactoring.source import Source, dotted
from lsp_server.edits.refactoring.standard import is_distinctive
from lsp_server.engine.api import Namespace, Unit


class Use(NamedTuple):
    source: Source
    node: ast.AST

    @property
    def call(self) -> ast.Call | None:
        parent = self.source.index.parent[self.node]
        return parent if isinstance(parent, ast.Call) and parent.func is self.node else None

    @property
    def is_read(self) -> bool:
        return isinstance(self.node, ast.Name | ast.Attribute) and isinstance(self.node.ctx, ast.Load)


@dataclass
class Uses:
    symbols: list[Symbol] = field(default_factory=list)
    """Each scope's variable of that name that stands for it, its own included."""
    code: list[Use] = field(default_factory=list)
    """Whatever reads, binds or declares one of `symbols`."""
    imports: list[Use] = field(default_factory=list)
    guessed: list[Use] = field(default_factory=list)
    """Those of `code` that are taken for uses by their name alone."""
    homes: set[str] = field(default_factory=set)
    """The modules that hold it, if only by a star import."""
    is_unique: bool = False
    """Whether nothing else is likely to have an attribute of that name."""
    rivals: list[Caveat] = field(default_factory=list)
    """Where something out of sight may take its place."""

    @property
    def is_read(self) -> bool:
        return bool(self.imports) or any(use.is_read for use in self.code)


class Carriers:
    """The modules that hold a symbol under its own name."""

    def __init__(self, codebase: Codebase, symbol: Symbol) -> None:
        self._codebase, self._name = codebase, symbol.name
        self._known = {symbol.source.path: True} if symbol.scope.parent is None else {}

    def __contains__(self, path: str | None) -> bool:
        if path is None or path not in self._codebase.program.modules:
            return False
        if path not in self._known:
            self._known[path] = False
            self._known[path] = bool(self.stars(path)) or self._imports_it(path)
        return self._known[path]

    def stars(self, path: str) -> list[str]:
        """The files from which a star import brings it."""
        modules = self._codebase.program.modules
        starred = modules[path].star_imports if path in modules else ()
        files = (self._codebase.imported_file(path, module) for module in starred)
        return [
            file
            for file in files
            if file and file in self and _is_exported(self._codebase.source(file), self._name)
        ]

    def _imports_it(self, path: str) -> bool:
        if self._name not in self._codebase.snapshot.files[path].text:
            return False
        source = self._codebase.source(path)
        bindings = source.index.module.bindings.get(self._name, ())
        return any(isinstance(node, ast.alias) and self.is_source_of(source, node) for node in bindings)

    def is_source_of(self, source: Source, alias: ast.alias) -> bool:
        return alias.name == self._name and self._codebase.import_source(source, alias) in self

    def holds(self, source: Source, receiver: ast.expr) -> bool | None:
        """Whether an expression is such a module. None where that is not known."""
        kinds = types_of(self._codebase, source, receiver)
        return any(self._codebase.resolver.file_of(kind.atom) in self for kind in kinds) if kinds else None


def find_uses(codebase: Codebase, symbol: Symbol, change: Change) -> Uses:
    name, uses = symbol.name, Uses()
    if symbol.scope.parent:
        _add_variable(uses, symbol)
        return uses
    carriers, doubts, has_namesake = Carriers(codebase, symbol), [], False
    for source in codebase.mentioning(name, change):
        index = source.index
        scopes = [index.module] if source.path in carriers else []
        for alias in index.imports:
            if carriers.is_source_of(source, alias):
                uses.imports.append(Use(source, alias))
                scopes += [index.scope[alias].owner(name)] if bound_name(alias) == name else []
            elif alias.name == name and _is_ambiguous(codebase, source, alias):
                change.breaking.append(
                    source.caveat(alias, f"this import of `{name}` could mean several files")
                )
            elif alias.name == name:
                holder = codebase.import_source(source, alias)
                change.breaking += _forwarded(codebase, Use(source, alias), name, [holder])
        for scope in dict.fromkeys(scopes):
            _add_variable(uses, Symbol(source, scope, name))
        own = {one.scope for one in uses.symbols}
        has_namesake |= any(name in scope.bindings and scope not in own for scope in index.inner.values())
        for attribute in index.attributes.get(name, ()):
            has_namesake |= isinstance(attribute.ctx, ast.Store) and dotted(attribute.value) == "self"
            if (verdict := carriers.holds(source, attribute.value)) is None:
                receiver = dotted(attribute.value) or "an expression"
                doubt = f"`.{name}` is read from {receiver}, which could be the module; it is left alone"
                doubts.append(source.caveat(attribute, doubt))
            elif verdict:
                uses.code.append(Use(source, attribute))
            elif isinstance(attribute.ctx, ast.Load):
                holders = (
                    codebase.resolver.file_of(one.atom) for one in types_of(codebase, source, attribute.value)
                )
                change.breaking += _forwarded(codebase, Use(source, attribute), name, holders)
    starring = (path for path, module in codebase.program.modules.items() if module.star_imports)
    uses.homes = {one.source.path for one in uses.symbols if not one.scope.parent}
    uses.homes |= {path for path in starring if path in carriers}
    change.unknowns += doubts
    uses.is_unique = not has_namesake and is_distinctive(name)
    change.breaking += doubts if uses.is_unique else ()
    return uses


def find_uses_by_any_name(codebase: Codebase, symbol: Symbol, change: Change) -> Uses:
    """Also under the names that `import ... as` gives it."""
    uses, symbols = Uses(), [symbol]
    for one in symbols:
        found = find_uses(codebase, one, change)
        uses.symbols += found.symbols
        uses.code += found.code
        uses.imports += found.imports
        uses.homes |= found.homes
        uses.is_unique |= found.is_unique
        for source, alias in found.imports:
            other = bound_name(alias) or one.name
            renamed = Symbol(source, source.index.scope[alias].owner(other), other)
            if other != one.name and renamed not in symbols:
                symbols.append(renamed)
    uses.code = list(dict.fromkeys(uses.code))
    return uses


def _add_variable(uses: Uses, symbol: Symbol) -> None:
    source, name = symbol.source, symbol.name
    uses.symbols.append(symbol)
    nodes = source.index.variables.get(name, ())
    uses.code += [Use(source, node) for node in nodes if source.owner(node, name) is symbol.scope]


def _forwarded(codebase: Codebase, use: Use, name: str, holders: Iterable[str | None]) -> Iterator[Caveat]:
    """A module whose text does not bind a name gets it at run time, as from a lazy `__getattr__`."""
    for path in filter(None, holders):
        package = Namespace(path.removesuffix("__init__.py").rstrip("/"))
        resolver = codebase.resolver
        if not (resolver.members((package,), name) or resolver.defined(Unit(path, ""), name)):
            yield use.source.caveat(use.node, f"{path} does not define `{name}`, so it may hand on this one")


def _is_ambiguous(codebase: Codebase, source: Source, alias: ast.alias) -> bool:
    statement = source.index.parent[alias]
    if not isinstance(statement, ast.ImportFrom) or statement.level or not statement.module:
        return False
    return not codebase.resolver.imported(source.path, statement.module.partition(".")[0])


def is_in_all(source: Source, node: ast.AST) -> bool:
    """Whether a node is in a statement that sets or extends `__all__`."""
    statement = source.statement_of(node)
    return any(source.statement_of(one) is statement for one in source.index.variables.get("__all__", ()))


def is_starred(codebase: Codebase, path: str, name: str, within: tuple[str, ...] = ()) -> bool:
    """Whether a star import is sure to bring a name. `is_global` also counts what `__all__` holds back."""
    module = codebase.program.modules.get(path)
    for starred in module.star_imports if module and path not in within else ():
        if (file := codebase.imported_file(path, starred)) and _is_exported(codebase.source(file), name):
            is_bound = name in codebase.source(file).index.module.bindings
            if is_bound or is_starred(codebase, file, name, (*within, path)):
                return True
    return False


def _is_exported(source: Source, name: str) -> bool:
    if not (lists := source.index.module.bindings.get("__all__")):
        return not name.startswith("_")
    if any(node.value == name and is_in_all(source, node) for node in source.index.strings):
        return True
    values = (getattr(source.statement_of(node), "value", None) for node in lists)
    is_spelled_out = all(isinstance(value, ast.List | ast.Tuple) and value.elts for value in values)
    return not is_spelled_out and not name.startswith("_")


def is_global(codebase: Codebase, source: Source, name: str) -> bool:
    """Whether the module binds a name, if only by a star import."""
    module = Unit(source.path, "")
    return name in source.index.module.bindings or bool(codebase.resolver.defined(module, name))
