"""From a word in an editor to the dotted name of what it stands for."""

import ast

from lsp_server.contracts.errors import ErrorCode
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.scopes import Function
from lsp_server.edits.refactoring.source import Source
from lsp_server.engine.api import Class


def module_target(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def target_at(codebase: Codebase, path: str, line: int, column: int, name: str) -> str:
    source = codebase.source(path)
    offset = source.line_start(line) + column
    for node in (*source.index.variables.get(name, ()), *source.index.attributes.get(name, ())):
        is_near = getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)
        if is_near and source.name_start(node, name) == offset:
            targets = (
                _of_attribute(codebase, source, node)
                if isinstance(node, ast.Attribute)
                else _of_variable(codebase, source, node, name)
            )
            if len(targets) == 1:
                return targets.pop()
    raise Refusal(
        f"It is not certain what `{name}` is at {path}:{line}.",
        "Put the cursor on its name where it is defined.",
        code=ErrorCode.NOT_FOUND,
    )


def _of_variable(codebase: Codebase, source: Source, node: ast.AST, name: str) -> set[str]:
    owner = source.owner(node, name)
    holders = [getattr(scope.node, "name", "") for scope in reversed([*owner.outward()]) if scope.parent]
    target = ".".join([module_target(source.path), *holders, name])
    if not isinstance(owner.node, ast.Module | ast.ClassDef | Function):
        return set()
    # Two functions of one name, such as a property's getter and setter, have variables of one dotted name.
    found = codebase.find(target)
    return (
        {target}
        if isinstance(found, Source) or not owner.parent or found == Symbol(source, owner, name)
        else set()
    )


def _of_attribute(codebase: Codebase, source: Source, node: ast.Attribute) -> set[str]:
    targets = set()
    for atom in (one.atom for one in types_of(codebase, source, node.value)):
        if path := codebase.resolver.file_of(atom):
            targets.add(f"{module_target(path)}.{node.attr}")
        elif isinstance(atom, Class) and (owner := codebase.resolver.definer(atom.unit, node.attr)):
            targets.add(f"{module_target(owner.path)}.{owner.name}.{node.attr}")
    return targets
