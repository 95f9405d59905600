"""Places where a name stands for a symbol only part of the time, so that no spelling of it is safe."""

import ast
import builtins
from collections.abc import Iterator
from functools import partial

from lsp_server.edits.refactoring.change import Caveat
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.source import Source
from lsp_server.edits.refactoring.uses import Carriers, Uses, is_starred


def other_meanings(codebase: Codebase, symbol: Symbol, uses: Uses) -> Iterator[Caveat]:
    """Of a module's symbol."""
    carriers, name = Carriers(codebase, symbol), symbol.name
    for one in uses.symbols:
        source = one.source
        if one.scope.is_class:
            yield source.caveat(one.bindings[0], f"this makes `{name}` an attribute of the class as well")
        elif one.bindings and not one.scope.parent and not carriers.stars(source.path):
            if _is_starred_later(codebase, one):
                yield source.caveat(one.bindings[0], f"a star import brings another `{name}` to this module")
            if hasattr(builtins, name) or is_starred(codebase, source.path, name):
                yield from _read_before_it_is_bound(one)


def _is_starred_later(codebase: Codebase, symbol: Symbol) -> bool:
    source = symbol.source
    first = min(map(source.start, symbol.bindings))
    is_followed = any(alias.name == "*" and source.start(alias) > first for alias in source.index.imports)
    return is_followed and is_starred(codebase, source.path, symbol.name)


def _read_before_it_is_bound(symbol: Symbol) -> Iterator[Caveat]:
    """As in `open = logged(open)`, which first reads the built-in."""
    source, index = symbol.source, symbol.source.index
    if any(index.scope[binding] is not index.module for binding in symbol.bindings):
        return
    bound_at = min(map(partial(_bound_at, source), symbol.bindings))
    for node in index.variables.get(symbol.name, ()):
        is_read = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        if is_read and index.scope[node] is index.module and source.start(node) < bound_at:
            yield source.caveat(node, f"`{symbol.name}` is not yet bound here, so it means something else")


def _bound_at(source: Source, binding: ast.AST) -> int:
    statement = source.statement_of(binding)
    is_whole = isinstance(statement, ast.Assign | ast.AnnAssign) or statement is binding
    return source.end(statement if is_whole else binding)
