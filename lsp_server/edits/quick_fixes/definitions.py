"""One step back from an expression: the assignments, arguments and returns that can give it its value."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.edits.quick_fixes.site import Unsupported
from lsp_server.edits.refactoring.calls import Callers, callers_of, is_spread, positional_names
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.scopes import Function, defaults_of
from lsp_server.edits.refactoring.source import Source, dotted
from lsp_server.engine.api import Func, Variable

_LOOPS = ast.For | ast.AsyncFor | ast.While | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_MUTATORS = frozenset(("update", "setdefault", "append", "extend", "insert", "__setitem__"))


class Definition(NamedTuple):
    source: Source
    node: ast.expr | ast.arg | ast.withitem


def definitions(codebase: Codebase, source: Source, node: ast.AST) -> list[Definition]:
    """Of a variable, a parameter, or a call of a function of the workspace. None is left out."""
    match node:
        case ast.Name() if not _is_imported(source, node):
            found = _assigned(Symbol(source, source.owner(node, node.id), node.id), codebase, node)
        case ast.Name() | ast.Attribute():
            found = _of_another_module(codebase, source, node)
        case ast.arg():
            found = list(_arguments(codebase, source, node))
        case ast.Call():
            found = list(_returned(codebase, source, node))
        case _:
            found = []
    if not found:
        raise Unsupported
    return found


def stored(codebase: Codebase, attribute: str) -> list[Definition]:
    """What the workspace assigns to an attribute of that name, on any object."""
    return [
        Definition(source, _value_of(source, node))
        for source in codebase.mentioning(attribute, Change())
        for node in source.index.attributes.get(attribute, ())
        if isinstance(node.ctx, ast.Store)
    ]


def function_of(source: Source, parameter: ast.arg) -> Function:
    function = source.index.scope[parameter].node
    if not isinstance(function, Function) or parameter in (function.args.vararg, function.args.kwarg):
        raise Unsupported
    return function


def callers(codebase: Codebase, source: Source, function: Function) -> Callers:
    change = Change()
    found = callers_of(codebase, Symbol(source, source.owner(function, function.name), function.name), change)
    if change.breaking:
        raise Unsupported
    return found


def _is_imported(source: Source, name: ast.Name) -> bool:
    bindings = source.owner(name, name.id).bindings.get(name.id, ())
    return all(isinstance(one, ast.alias) for one in bindings)


def _of_another_module(codebase: Codebase, source: Source, node: ast.expr) -> list[Definition]:
    match codebase.meaning(source, node):
        case (Variable(owner=owner, name=name),) if not owner.name:
            home = codebase.source(owner.path)
            return _assigned(Symbol(home, home.index.module, name), codebase)
    return []


def _assigned(variable: Symbol, codebase: Codebase, read: ast.Name | None = None) -> list[Definition]:
    source = variable.source
    is_global = variable.scope.parent is None
    if (is_global and codebase.storing(variable.name)) or _is_mutated(variable):
        raise Unsupported
    return [
        Definition(source, _value_of(source, binding))
        for binding in variable.bindings
        if read is None or _can_reach(variable, binding, read)
    ]


def _is_mutated(variable: Symbol) -> bool:
    source = variable.source
    for node in source.index.variables[variable.name]:
        if source.owner(node, variable.name) is variable.scope:
            while isinstance(node := source.index.parent[node], ast.Attribute | ast.Subscript):
                if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in _MUTATORS:
                    return True
    return False


def _can_reach(variable: Symbol, binding: ast.AST, read: ast.Name) -> bool:
    """In straight code, a read sees no later assignment, nor the one that it is a part of."""
    source, scopes = variable.source, variable.source.index.scope
    statement, reader = source.statement_of(binding), source.statement_of(read)
    is_straight = scopes[binding] is scopes[read] is variable.scope and not any(
        isinstance(outer, _LOOPS) for outer in source.ancestors(read)
    )
    is_plain = isinstance(source.index.parent[binding], ast.Assign | ast.AnnAssign | ast.AugAssign)
    return not (is_straight and is_plain and source.start(statement) >= source.start(reader))


def _value_of(source: Source, target: ast.AST) -> ast.expr | ast.arg | ast.withitem:
    if isinstance(target, ast.arg):
        return target
    match parent := source.index.parent[target]:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.NamedExpr(value=value):
            return value
        case ast.withitem():
            return parent
        case ast.Tuple(elts=targets) if isinstance(whole := _value_of(source, parent), ast.Tuple):
            has_star = any(isinstance(one, ast.Starred) for one in (*targets, *whole.elts))
            if not has_star and len(targets) == len(whole.elts):
                return next(value for one, value in zip(targets, whole.elts, strict=True) if one is target)
    raise Unsupported


def _arguments(codebase: Codebase, source: Source, parameter: ast.arg) -> Iterator[Definition]:
    function = function_of(source, parameter)
    found = callers(codebase, source, function)
    # A decorator may change the arguments on their way in.
    if found.values or {*map(dotted, function.decorator_list)} - {"staticmethod", "classmethod"}:
        raise Unsupported
    for caller, call, implicit in found.calls:
        given = dict(zip(positional_names(function)[implicit:], call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        default = defaults_of(function.args).get(parameter.arg)
        if is_spread(call):
            raise Unsupported
        if parameter.arg in given:
            yield Definition(caller, given[parameter.arg])
        elif default:
            yield Definition(source, default)
        else:
            raise Unsupported


def _returned(codebase: Codebase, source: Source, call: ast.Call) -> Iterator[Definition]:
    for atom in codebase.meaning(source, call.func):
        scope = codebase.scope(atom.unit) if isinstance(atom, Func) else None
        if not (isinstance(atom, Func) and scope and isinstance(function := scope.node, Function)):
            raise Unsupported
        if function.decorator_list:
            raise Unsupported
        home = codebase.source(atom.unit.path)
        for node in ast.walk(function):
            if isinstance(node, ast.Yield | ast.YieldFrom):
                raise Unsupported
            if isinstance(node, ast.Return) and home.index.scope[node] is scope:
                yield Definition(home, node.value or ast.Constant(None))
        if not isinstance(function.body[-1], ast.Return | ast.Raise):
            yield Definition(home, ast.Constant(None))
