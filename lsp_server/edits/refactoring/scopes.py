"""Python's scoping rules, over one file's syntax tree."""

import ast
from collections import defaultdict
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class NameScope:
    def __init__(self, node: ast.AST, parent: "NameScope | None") -> None:
        self.node, self.parent = node, parent
        self.module: NameScope = parent.module if parent else self
        self.is_class = isinstance(node, ast.ClassDef)
        self.bindings: dict[str, list[ast.AST]] = {}
        self.declared: dict[str, ast.Global | ast.Nonlocal] = {}

    def outward(self) -> Iterator["NameScope"]:
        scope: NameScope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def owner(self, name: str) -> "NameScope":
        """Whose variable a name is, when read here. A built-in counts as the module's."""
        for scope in self.outward():
            if scope.is_class and scope is not self:
                continue
            if isinstance(scope.declared.get(name), ast.Global):
                break
            if name in scope.bindings and name not in scope.declared:
                return scope
        return self.module


class Index:
    """Each node's parent and scope, and where each name is spelled."""

    def __init__(self, tree: ast.Module) -> None:
        self.module = NameScope(tree, None)
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, NameScope] = {tree: self.module}
        """Where a node is evaluated; for a parameter or a `:=` target, where it is bound."""
        self.inner: dict[ast.AST, NameScope] = {tree: self.module}
        self.variables: dict[str, list[ast.AST]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.keywords: dict[str, list[ast.Call | ast.MatchClass]] = defaultdict(list)
        self.imports: list[ast.alias] = []
        self.strings: list[ast.Constant] = []
        self._visit(tree)
        for scope in self.inner.values():
            for name in scope.declared:
                if scope.parent and (moved := scope.bindings.pop(name, None)):
                    scope.owner(name).bindings.setdefault(name, []).extend(moved)

    def _visit(self, tree: ast.Module) -> None:
        pending: list[ast.AST] = [tree]
        parents, scopes = self.parent, self.scope
        while pending:
            node = pending.pop()
            scope = scopes[node]
            if type(node) is ast.Name:
                self._note(node, node.id, binds=type(node.ctx) is not ast.Load)
                continue
            if type(node) is ast.Constant:
                if isinstance(node.value, str):
                    self.strings.append(node)
                continue
            if type(node) is ast.Attribute:
                self.attributes[node.attr].append(node)
                children: list[ast.AST] = [node.value]
            else:
                children = _children(node)
                if type(node) in _SPECIAL:
                    scope = self._enter(node, scope)
            for child in reversed(children):
                parents[child] = node
                scopes.setdefault(child, scope)
                pending.append(child)

    def _enter(self, node: ast.AST, scope: NameScope) -> NameScope:
        """Notes what a node binds, and returns the scope of the children that it gives no other."""
        if isinstance(node, Function | ast.Lambda | ast.ClassDef):
            inner = self.inner[node] = NameScope(node, scope)
            self.scope.update(dict.fromkeys(node.body if isinstance(node.body, list) else [node.body], inner))
            if not isinstance(node, ast.ClassDef):
                self.scope.update(dict.fromkeys(parameters_of(node.args), inner))
        elif isinstance(node, Comprehension):
            self.scope[node.generators[0].iter] = scope
            inner = self.inner[node] = NameScope(node, scope)
            return inner
        elif isinstance(node, ast.NamedExpr):
            self.scope[node.target] = next(
                outer for outer in scope.outward() if not isinstance(outer.node, Comprehension)
            )
        elif isinstance(node, ast.Global | ast.Nonlocal):
            for declared in node.names:
                scope.declared[declared] = node
                self._note(node, declared, binds=False)
        elif isinstance(node, ast.alias):
            self.imports.append(node)
        elif isinstance(node, ast.MatchClass):
            for attribute in node.kwd_attrs:
                self.keywords[attribute].append(node)
        elif isinstance(node, ast.keyword) and node.arg and isinstance(call := self.parent[node], ast.Call):
            self.keywords[node.arg].append(call)
        if name := bound_name(node):
            self._note(node, name, binds=True)
        return (scope.parent or scope) if isinstance(node, ast.arg) else scope

    def _note(self, node: ast.AST, name: str, *, binds: bool) -> None:
        self.variables[name].append(node)
        if binds:
            self.scope[node].bindings.setdefault(name, []).append(node)


_SPECIAL = frozenset({
    ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp,
    ast.GeneratorExp, ast.NamedExpr, ast.Global, ast.Nonlocal, ast.alias, ast.arg, ast.ExceptHandler,
    ast.MatchAs, ast.MatchStar, ast.MatchMapping, ast.MatchClass, ast.keyword,
})  # fmt: skip


_BRANCHES: dict[type, tuple[str, ...]] = {}


def _children(node: ast.AST) -> list[ast.AST]:
    """Faster than `iter_child_nodes`, and without contexts and operators, which have no place."""
    if (fields := _BRANCHES.get(type(node))) is None:
        fields = _BRANCHES[type(node)] = tuple(one for one in node._fields if one not in ("ctx", "op", "ops"))
    children: list[ast.AST] = []
    for field in fields:
        value = getattr(node, field, None)
        if type(value) is list:
            children += [one for one in value if isinstance(one, ast.AST)]
        elif isinstance(value, ast.AST):
            children.append(value)
    return children


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, Function | ast.ClassDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.arg):
        return node.arg
    return node.rest if isinstance(node, ast.MatchMapping) else None


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    """In the order in which they are written."""
    every = [
        *arguments.posonlyargs,
        *arguments.args,
        arguments.vararg,
        *arguments.kwonlyargs,
        arguments.kwarg,
    ]
    return [parameter for parameter in every if parameter]


def defaults_of(arguments: ast.arguments) -> dict[str, ast.expr]:
    positional = reversed([*arguments.posonlyargs, *arguments.args])
    pairs = [
        *zip(positional, reversed(arguments.defaults), strict=False),
        *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
    ]
    return {parameter.arg: default for parameter, default in pairs if default}
