"""What stands before a dot, as far as constructors and annotations tell."""

import ast
import builtins
import contextlib
import re
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.scopes import Function, NameScope, parameters_of
from lsp_server.edits.refactoring.source import Source, Unparsed, dotted, last_name, parse
from lsp_server.engine.api import Atom, Class, Func, Lib, Namespace, Unit, Variable, class_member, lineage

_MOST_STEPS = 6
_SEQUENCES = ("list", "sequence", "deque")
_MAPPINGS = ("dict", "mapping")
_STANDS_IN = re.compile("Mock|Proxy|Lazy")
_LITERALS = {
    ast.JoinedStr: "str", ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Set: "set",
    ast.SetComp: "set", ast.Dict: "dict", ast.DictComp: "dict",
}  # fmt: skip
_PROPERTIES = ("property", "cached_property")
_KEEP_THE_RESULT = frozenset({
    *_PROPERTIES, "abstractmethod", "cache", "classmethod", "final", "fixture", "lru_cache", "override",
    "staticmethod",
})  # fmt: skip
_OPEN_TYPES = ("typing.", "typing_extensions.", "collections.abc.", "object", "type")


class Kind(NamedTuple):
    atom: Atom
    is_instance: bool = False


Kinds = list[Kind]
"""Alternatives. Empty where any of them is not known."""


def kinds_of(codebase: Codebase, source: Source, node: ast.AST, steps: int = _MOST_STEPS) -> Kinds:
    if not steps:
        return []
    if isinstance(node, ast.Constant):
        return [Kind(Lib("object" if node.value is None else type(node.value).__name__), True)]
    if type(node) in _LITERALS:
        return [Kind(Lib(_LITERALS[type(node)]), True)]
    meaning = codebase.meaning(source, node)
    if meaning and all(isinstance(atom, Namespace | Class | Func | Lib) for atom in meaning):
        return [Kind(atom) for atom in meaning]
    if isinstance(node, ast.Name):
        bindings = source.owner(node, node.id).bindings.get(node.id, ())
        return _all(_bound(codebase, source, binding, steps - 1) for binding in bindings)
    if isinstance(node, ast.Attribute):
        owners = kinds_of(codebase, source, node.value, steps - 1)
        if node.attr == "__class__":
            return [Kind(owner.atom) for owner in owners]
        return _all(_field(codebase, owner.atom, node.attr, steps - 1) for owner in owners)
    if isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        return _elements(codebase, source, node.value, (*_SEQUENCES, *_MAPPINGS), steps - 1)
    if isinstance(node, ast.IfExp | ast.BoolOp):
        sides = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        return _all(kinds_of(codebase, source, side, steps - 1) for side in sides)
    return _returned(codebase, source, node, steps - 1) if isinstance(node, ast.Call) else []


def class_around(source: Source, node: ast.AST) -> NameScope | None:
    return next((scope for scope in source.index.scope[node].outward() if scope.is_class), None)


def _all(alternatives: Iterable[Kinds]) -> Kinds:
    found: Kinds = []
    for kinds in alternatives:
        if not kinds:
            return []
        found += kinds
    return found


def _bound(codebase: Codebase, source: Source, binding: ast.AST, steps: int) -> Kinds:
    parent = source.index.parent[binding]
    if isinstance(binding, ast.arg):
        return kinds_of_parameter(codebase, source, binding) or _fixture(codebase, source, binding, steps)
    if isinstance(binding, ast.ExceptHandler) and binding.type:
        caught = binding.type.elts if isinstance(binding.type, ast.Tuple) else [binding.type]
        return _all(_annotated(codebase, source, one, binding) for one in caught)
    if isinstance(binding, ast.FunctionDef) and set(map(last_name, binding.decorator_list)) & {*_PROPERTIES}:
        return _results(codebase, source, binding, steps)
    if isinstance(binding, ast.alias):
        return _all(
            _declared(codebase, atom) if isinstance(atom, Variable) else [Kind(atom)]
            for atom in codebase.imported(source, binding)
        )
    if isinstance(parent, ast.AnnAssign):
        return _annotated(codebase, source, parent.annotation, parent.annotation)
    if isinstance(parent, ast.Assign | ast.NamedExpr):
        return kinds_of(codebase, source, parent.value, steps)
    if isinstance(parent, ast.For | ast.comprehension):
        return _elements(codebase, source, parent.iter, (*_SEQUENCES, "set", "iterable"), steps)
    if isinstance(parent, ast.withitem):
        managers = kinds_of(codebase, source, parent.context_expr, steps)
        return managers if all(_enters_itself(codebase, manager.atom) for manager in managers) else []
    return []


def _declared(codebase: Codebase, variable: Variable) -> Kinds:
    """By its annotation alone, since any module may assign it."""
    with contextlib.suppress(Unparsed):
        home = codebase.source(variable.owner.path)
        for binding in home.index.module.bindings.get(variable.name, ()):
            if isinstance(parent := home.index.parent[binding], ast.AnnAssign):
                return _annotated(codebase, home, parent.annotation, parent.annotation)
    return []


def _fixture(codebase: Codebase, source: Source, parameter: ast.arg, steps: int) -> Kinds:
    """What pytest gives a test for a parameter: the result of the nearest fixture of that name."""
    scope = source.index.scope[parameter]
    decorators = getattr(scope.node, "decorator_list", ())
    is_test = getattr(scope.node, "name", "").startswith("test") or "fixture" in map(last_name, decorators)
    if not is_test or any(re.search(rf"\b{parameter.arg}\b", ast.unparse(one)) for one in decorators):
        return []
    homes, folder = [(source, one) for one in scope.outward() if one is not scope], source.path
    while folder:
        folder = folder.rpartition("/")[0]
        if (path := f"{folder}/conftest.py".lstrip("/")) in codebase.snapshot.files:
            with contextlib.suppress(Unparsed):
                homes.append((codebase.source(path), codebase.source(path).index.module))
    for home, holder in homes:
        for node in holder.bindings.get(parameter.arg, ()):
            if node is not scope.node:
                is_fixture = "fixture" in map(last_name, getattr(node, "decorator_list", ()))
                return _results(codebase, home, node, steps) if is_fixture else []
    return []


def _elements(
    codebase: Codebase, source: Source, node: ast.AST, containers: tuple[str, ...], steps: int
) -> Kinds:
    """What a variable or an attribute holds, where it is annotated as one of the containers."""
    places: list[tuple[Source, ast.AST]] = []
    if isinstance(node, ast.Name):
        places = [(source, one) for one in source.owner(node, node.id).bindings.get(node.id, ())]
    elif isinstance(node, ast.Attribute):
        owners = [kind.atom for kind in kinds_of(codebase, source, node.value, steps)]
        if len(owners) == 1 and isinstance(owners[0], Class):
            places = _members(codebase, owners[0].unit, node.attr)
    for home, binding in places:
        annotation = getattr(binding, "annotation", getattr(home.index.parent[binding], "annotation", None))
        if isinstance(annotation, ast.Subscript) and last_name(annotation.value).lower() in containers:
            inner = annotation.slice
            return _annotated(
                codebase, home, inner.elts[-1] if isinstance(inner, ast.Tuple) else inner, annotation
            )
    return []


def _enters_itself(codebase: Codebase, manager: Atom) -> bool:
    if not isinstance(manager, Class):
        return manager == Lib("open")
    returns = [
        node
        for name in ("__enter__", "__aenter__")
        for _, binding in _members(codebase, manager.unit, name)
        for node in ast.walk(binding)
        if isinstance(node, ast.Return)
    ]
    return bool(returns) and all(node.value and dotted(node.value) == "self" for node in returns)


def kinds_of_parameter(codebase: Codebase, source: Source, parameter: ast.arg) -> Kinds:
    scope = source.index.scope[parameter]
    function = scope.node
    if not isinstance(function, Function) or parameter in (function.args.vararg, function.args.kwarg):
        return []
    decorators = set(map(last_name, function.decorator_list))
    is_first = parameters_of(function.args)[0] is parameter
    if is_first and scope.parent and scope.parent.is_class and "staticmethod" not in decorators:
        is_class = "classmethod" in decorators or function.name in ("__new__", "__init_subclass__")
        return [Kind(Class(codebase.unit(source, scope.parent)), not is_class)]
    return _annotated(codebase, source, parameter.annotation, function)


def _annotated(codebase: Codebase, source: Source, annotation: ast.expr | None, place: ast.AST) -> Kinds:
    parts: list[ast.expr] = []
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        try:
            parts = [parse(source.path, annotation.value, "eval").body]
        except Unparsed:
            return []
    elif isinstance(annotation, ast.Constant):
        return [Kind(Lib("object"), True)]
    elif isinstance(annotation, ast.BinOp):
        parts = [annotation.left, annotation.right]
    elif isinstance(annotation, ast.Subscript):
        inner = annotation.slice.elts if isinstance(annotation.slice, ast.Tuple) else [annotation.slice]
        if last_name(annotation.value) in ("type", "Type"):
            return [Kind(kind.atom) for kind in _annotated(codebase, source, inner[0], place)]
        is_wrapper = last_name(annotation.value) in ("Optional", "Union", "ClassVar", "Final")
        parts = inner if is_wrapper else [annotation.value]
    elif annotation and last_name(annotation) == "Self" and (scope := class_around(source, place)):
        return [Kind(Class(codebase.unit(source, scope)), True)]
    elif annotation and (name := dotted(annotation)):
        return _all([Kind(atom, True)] * _is_closed(atom) for atom in codebase.meaning(source, place, name))
    return _all(_annotated(codebase, source, part, place) for part in parts)


def _is_closed(atom: Atom) -> bool:
    """Whether an annotation says which class a value has, and not only what it can do."""
    if isinstance(atom, Lib):
        return not atom.name.startswith(_OPEN_TYPES) and atom.name != "types.ModuleType"
    return isinstance(atom, Class)


def _members(codebase: Codebase, unit: Unit, name: str) -> list[tuple[Source, ast.AST]]:
    """What binds an attribute in the bodies of a class and its ancestors, or on `self` in their methods."""
    found: list[tuple[Source, ast.AST]] = []
    for ancestor in lineage(codebase.program, unit):
        if isinstance(ancestor, Class) and (scope := codebase.scope(ancestor.unit)):
            source = codebase.source(ancestor.unit.path)
            found += [
                (source, node) for node in (*scope.bindings.get(name, ()), *stores(source, scope, name))
            ]
    return found


def stores(source: Source, scope: NameScope, name: str) -> list[ast.Attribute]:
    """Each `self.name = ...` in a class."""
    return [
        node
        for node in source.index.attributes.get(name, ())
        if isinstance(node.ctx, ast.Store)
        and dotted(node.value) in ("self", "cls")
        and class_around(source, node) is scope
    ]


def _other_stores(codebase: Codebase, name: str, unit: Unit) -> Iterator[tuple[Source, ast.AST]]:
    """What subclasses bind to an attribute, and what is assigned to one of that name from outside."""
    for subclass in codebase.descendants(unit):
        if name in codebase.snapshot.files[subclass.path].text and (scope := codebase.scope(subclass)):
            source = codebase.source(subclass.path)
            yield from (
                (source, one) for one in (*scope.bindings.get(name, ()), *stores(source, scope, name))
            )
    for source in codebase.storing(name):
        for node in source.index.attributes.get(name, ()):
            if isinstance(node.ctx, ast.Store) and dotted(node.value) not in ("self", "cls"):
                yield source, node


def _field(codebase: Codebase, owner: Atom, name: str, steps: int) -> Kinds:
    if isinstance(owner, Class):
        members = _members(codebase, owner.unit, name)
        declared = [one for one in members if isinstance(one[0].index.parent[one[1]], ast.AnnAssign)]
        members = declared or (members and [*members, *_other_stores(codebase, name, owner.unit)])
        members = [
            one for one in members if "setter" not in map(last_name, getattr(one[1], "decorator_list", ()))
        ]
    elif path := codebase.file_of(owner):
        source = codebase.source(path)
        members = [(source, node) for node in source.index.module.bindings.get(name, ())]
    else:
        return []
    kinds = _all(_bound(codebase, source, binding, steps) for source, binding in members)
    # A library's field in a class body, such as a foreign key, yields some other object.
    is_field = any(source.index.scope[binding].is_class for source, binding in members)
    return [] if is_field and any(is_third_party(kind.atom) for kind in kinds) else kinds


def is_third_party(atom: Atom) -> bool:
    top = atom.name.partition(".")[0] if isinstance(atom, Lib) else "builtins"
    return top not in sys.stdlib_module_names and not hasattr(builtins, top)


def _returned(codebase: Codebase, source: Source, call: ast.Call, steps: int) -> Kinds:
    if dotted(call.func) == "super" and (scope := class_around(source, call)):
        return [Kind(Class(codebase.unit(source, scope)), True)]
    if dotted(call.func) == "type" and len(call.args) == 1:
        return [Kind(kind.atom) for kind in kinds_of(codebase, source, call.args[0], steps)]
    if last_name(call) == "cast" and len(call.args) == 2 and _is_from_typing(codebase, source, call.func):
        return _annotated(codebase, source, call.args[0], call)
    callees = callees_of(codebase, source, call, steps)
    return _all([] if kind.is_instance else _result(codebase, kind.atom, steps) for kind in callees)


def _is_from_typing(codebase: Codebase, source: Source, node: ast.expr) -> bool:
    return any(
        isinstance(atom, Lib) and atom.name.startswith("typing") for atom in codebase.meaning(source, node)
    )


def callees_of(codebase: Codebase, source: Source, call: ast.Call, steps: int = _MOST_STEPS) -> Kinds:
    callees = kinds_of(codebase, source, call.func, steps)
    if callees or not isinstance(call.func, ast.Attribute):
        return callees
    owners = [kind.atom for kind in kinds_of(codebase, source, call.func.value, steps)]
    found = [
        class_member(codebase.program, atom.unit, call.func.attr, None) if isinstance(atom, Class) else None
        for atom in owners
        if atom != Lib("object")
    ]
    return _all([Kind(atom) for atom in member.meaning] if member else [] for member in found)


def _results(codebase: Codebase, source: Source, function: ast.AST, steps: int) -> Kinds:
    if not isinstance(function, ast.FunctionDef):
        return []
    decorators = set(map(last_name, function.decorator_list))
    own = [
        node for node in ast.walk(function) if source.index.scope.get(node) is source.index.inner[function]
    ]
    yields = [node for node in own if isinstance(node, ast.Yield | ast.YieldFrom)]
    if yields and "fixture" in decorators:
        values = (node.value if isinstance(node, ast.Yield) else None for node in yields)
        return _all(kinds_of(codebase, source, value, steps) if value else [] for value in values)
    if function.returns and not yields:
        return _annotated(codebase, source, function.returns, function)
    if yields or not decorators <= _KEEP_THE_RESULT:
        return []
    returned = (node.value for node in own if isinstance(node, ast.Return))
    return _all(kinds_of(codebase, source, value, steps) for value in returned if value)


def _result(codebase: Codebase, callee: Atom, steps: int) -> Kinds:
    if isinstance(callee, Func) and (scope := codebase.scope(callee.unit)):
        return _results(codebase, codebase.source(callee.unit.path), scope.node, steps)
    if isinstance(callee, Lib):
        is_type = callee.name.rpartition(".")[2][:1].isupper() or isinstance(
            vars(builtins).get(callee.name), type
        )
        is_known = is_type and not _STANDS_IN.search(callee.name)
        return [Kind(callee, True)] if is_known or callee.name == "open" else []
    return [Kind(callee, True)] if isinstance(callee, Class) and _makes_itself(codebase, callee.unit) else []


def _makes_itself(codebase: Codebase, unit: Unit) -> bool:
    """Whether calling the class is sure to give one of its own, which `__new__` need not."""
    for source, method in _members(codebase, unit, "__new__"):
        for node in ast.walk(method):
            if isinstance(node, ast.Return) and node.value:
                values = [node.value]
                if isinstance(node.value, ast.Name):
                    bindings = source.owner(node.value, node.value.id).bindings.get(node.value.id, ())
                    values = [getattr(source.index.parent[one], "value", node.value) for one in bindings]
                if any(isinstance(one, ast.Call) and last_name(one) != "__new__" for one in values):
                    return False
    return True
