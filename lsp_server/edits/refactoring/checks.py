"""Questions about code that several operations ask."""

import ast
import keyword
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Symbol
from lsp_server.edits.refactoring.scopes import Function, NameScope
from lsp_server.edits.refactoring.source import Source, dotted, is_dunder, last_name

_TRANSPARENT_DECORATORS = frozenset({
    "abstractmethod", "asynccontextmanager", "cache", "cached_property", "classmethod", "contextmanager",
    "dataclass", "deleter", "final", "getter", "lru_cache", "overload", "override", "property", "setter",
    "staticmethod", "total_ordering", "wraps",
})  # fmt: skip
_EFFECTS = ast.Call | ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr | ast.comprehension | ast.Starred
_CONSUMERS = frozenset({
    "all", "any", "dict", "extend", "frozenset", "join", "list", "max", "min", "next", "set", "sorted", "sum",
    "tuple",
})  # fmt: skip
_SORTERS = ("max", "min", "sort", "sorted")
_FRAME_READERS = ("_getframe", "currentframe", "extract_stack", "format_stack", "print_stack")


def check_identifier(name: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or unicodedata.normalize("NFKC", name) != name:
        raise Refusal(f"{name!r} cannot be a name in Python.", "Use letters, digits and `_`, and no keyword.")
    if name.startswith("__"):
        raise Refusal(f"Python treats a name like {name} specially.", "Start it with at most one `_`.")


def functions_of(symbol: Symbol) -> list[Function]:
    """Every definition of a function: there are several with `@overload`, or under an `if`."""
    for node in symbol.bindings:
        if not isinstance(node, Function):
            reason = f"`{symbol.name}` is bound here to something other than a `def`"
            raise symbol.source.refusal(node, reason, "Name a function that only `def` binds.")
    return symbol.functions


def opaque_decorators(node: ast.AST) -> list[ast.expr]:
    """Those that may read a definition's name or signature, or call it in their own way."""
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return [one for one in decorators if last_name(one) not in _TRANSPARENT_DECORATORS]


def has_effects(node: ast.AST) -> bool:
    """Reading attributes and items, and operators, are taken to have none."""
    if isinstance(node, ast.Lambda):
        return has_effects(node.args)
    return isinstance(node, _EFFECTS) or any(map(has_effects, ast.iter_child_nodes(node)))


def is_deferred(source: Source, node: ast.AST, host: NameScope) -> bool:
    """Whether code may run later than where it stands in `host`."""
    for scope in source.index.scope[node].outward():
        if scope in host.outward():
            break
        parent = source.index.parent[scope.node]
        is_key = isinstance(parent, ast.keyword) and parent.arg == "key"
        call = source.index.parent[parent] if is_key else parent
        if isinstance(scope.node, ast.GeneratorExp):
            if not (last_name(call) in _CONSUMERS and getattr(call, "args", [])[:1] == [scope.node]):
                return True
        elif isinstance(scope.node, Function | ast.Lambda) and not (is_key and last_name(call) in _SORTERS):
            return True
    return False


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """As `walk`, but not into inner functions."""
    for node in nodes:
        yield node
        if not isinstance(node, Function | ast.Lambda):
            yield from own_nodes(ast.iter_child_nodes(node))


def reads_variables_by_name(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    callee = dotted(node.func)
    return (callee in ("locals", "vars", "dir") and not node.args) or (
        callee in ("eval", "exec") and len(node.args) == 1
    )


def refuse_variables_by_name(source: Source, function: ast.AST) -> None:
    for node in filter(reads_variables_by_name, ast.walk(function)):
        reason = f"`{last_name(node)}()` sees the function's variables by name"
        raise source.refusal(node, reason, "Name the variables that it needs.")


def reads_frames(node: ast.AST) -> bool:
    return last_name(node) in _FRAME_READERS or dotted(node) == "inspect.stack"


def refuse_moving(source: Source, nodes: Iterable[ast.AST]) -> None:
    """Some code means something else in another function."""
    for node in walk(nodes):
        name = last_name(node)
        if isinstance(node, ast.Global | ast.Nonlocal):
            what = f"`{type(node).__name__.lower()}`"
        elif reads_frames(node) or reads_variables_by_name(node):
            what = f"`{name}()`"
        elif isinstance(node, ast.keyword) and node.arg == "stacklevel":
            what = "`stacklevel`"
        else:
            continue
        raise source.refusal(node, f"{what} depends on the function that it is in", "Leave it in place.")


def tied_to_class(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """Private names, `__class__` and `super()`, which mean something else outside their class."""
    return [
        node
        for node in walk(nodes)
        if is_bare_super(node)
        or dotted(node) == "__class__"
        or (last_name(node).startswith("__") and not is_dunder(last_name(node)))
    ]


def is_bare_super(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and dotted(node.func) == "super" and not node.args


def tie_refusal(source: Source, node: ast.AST) -> Refusal:
    what = "super()" if is_bare_super(node) else last_name(node)
    return source.refusal(node, f"`{what}` depends on the method that it is in", "Leave it in place.")


def clash(source: Source, scope: NameScope, name: str) -> ast.AST | None:
    """A use of `name` that a new variable of that name in `scope` would take over."""
    outer = list(scope.outward())
    for node in source.index.variables.get(name, ()):
        if scope in source.index.scope[node].outward() and source.owner(node, name) in outer:
            return node
    return None


def fresh_name(source: Source, scope: NameScope, name: str, taken: Collection[str]) -> str:
    # At the top of a module, a public name would leak through star imports.
    base = name if scope.parent else f"_{name.lstrip('_')}"
    options = (base if number == 1 else f"{base}_{number}" for number in count(1))
    return next(one for one in options if one not in taken and not clash(source, scope, one))


def clash_refusal(source: Source, node: ast.AST, name: str) -> Refusal:
    return source.refusal(node, f"a name clash: `{name}` is already in use here", "Choose another name.")
