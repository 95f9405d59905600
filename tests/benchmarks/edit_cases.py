"""Seeded operations that a person might ask for. They are chosen with `ast`, not by the code under test.

The kinds take turns, and each is drawn evenly from the candidates of all the packages, tests aside:

rename_symbol       any function, method or class, and any module's constant, but no `__special__` name
add_parameter       with a default, to any function or method but a property or a `__special__` one
remove_parameter    from the same functions and from `__init__`: any parameter but `self` that the body does
                    not read, by name or by `locals()`, unless it is a stub's or a namesake reads it
change_return_type  any function or method
extract_function    any one to four statements of a block, with no `return`, `yield`, `break` or `continue`
inline_function     any function or method of up to five statements that the package calls, unless it shares
                    its name with another, is decorated or a generator, or takes `*args` or `**kwargs`

Nothing else is left out. Callbacks, hooks, recursion and dynamic dispatch are all among them.
"""

import ast
import itertools
import random
from collections import defaultdict

KINDS = (
    "rename_symbol",
    "add_parameter",
    "remove_parameter",
    "change_return_type",
    "extract_function",
    "inline_function",
)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
YIELDS = (ast.Yield, ast.YieldFrom)
JUMPS = (ast.Return, *YIELDS, ast.Break, ast.Continue)
NOT_THE_PACKAGE = {"tests", "test", "docs", "doc", "examples", "bench", "benchmarks", "performance", "extras"}


def seeded_operations(roots, count, seed):
    """(root, operation). Fails if a kind has too few candidates for its share."""
    pools = {kind: [] for kind in KINDS}
    for root in roots:
        for kind, target, params in dict.fromkeys(candidates(root)):
            pools[kind].append((root, {"type": kind, "target": target, "params": dict(params)}))
    for kind, pool in pools.items():
        random.Random(f"{seed} {kind}").shuffle(pool)
        if len(pool) * len(KINDS) < count:
            raise SystemExit(f"Only {len(pool)} candidates for {kind}. Give more packages.")
    return list(itertools.islice(itertools.chain.from_iterable(zip(*pools.values(), strict=False)), count))


def candidates(root):
    def case(kind, target, **params):
        return kind, target, tuple(params.items())

    trees = {
        ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
            path.read_bytes()
        )
        for path in sorted(root.rglob("*.py"))
        if (path.parent / "__init__.py").exists() and not NOT_THE_PACKAGE & set(path.relative_to(root).parts)
    }
    calls = [node.func for tree in trees.values() for node in ast.walk(tree) if isinstance(node, ast.Call)]
    called = {getattr(callee, "id", None) or getattr(callee, "attr", None) for callee in calls}
    every = [found for module, tree in trees.items() for found in definitions(module, tree)]
    namesakes = defaultdict(list)
    for _, node, _ in every:
        namesakes[node.name] += [node] * isinstance(node, FUNCTIONS)
    for module, tree in trees.items():
        for name in constants(tree):
            yield case("rename_symbol", f"{module}.{name}", new_name=f"{name}_RENAMED")
    for target, node, is_method in every:
        is_special = node.name.startswith("__")
        if not is_special:
            yield case("rename_symbol", target, new_name=f"{node.name}_renamed")
        if not isinstance(node, FUNCTIONS):
            continue
        yield case("change_return_type", target, return_type="object")
        for first, last in ranges(node):
            yield case("extract_function", target, name="extracted", start_line=first, end_line=last)
        decorators = " ".join(map(ast.unparse, node.decorator_list))
        if (is_special and node.name != "__init__") or "property" in decorators or "setter" in decorators:
            continue
        others = [] if is_special else namesakes[node.name]
        for name in parameters(node)[is_method and "staticmethod" not in decorators :]:
            if not is_stub(node) and not any(reads(one, name) for one in (node, *others)):
                yield case("remove_parameter", target, name=name)
        if not is_special:
            yield case("add_parameter", target, name="added", default="None", annotation="object")
        if node.name in called and others == [node] and is_small(node):
            yield case("inline_function", target)


def definitions(prefix, holder):
    for node in holder.body:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            yield f"{prefix}.{node.name}", node, isinstance(holder, ast.ClassDef)
        if isinstance(node, ast.ClassDef):
            yield from definitions(f"{prefix}.{node.name}", node)


def constants(tree):
    assigned = (node for node in tree.body if isinstance(node, ast.Assign | ast.AnnAssign))
    targets = (target for node in assigned for target in getattr(node, "targets", None) or [node.target])
    return [target.id for target in targets if isinstance(target, ast.Name) and target.id.isupper()]


def body_of(function):
    return function.body[ast.get_docstring(function) is not None :]


def holds(statements, kinds):
    return any(isinstance(node, kinds) for one in statements for node in ast.walk(one))


def ranges(function):
    inner = (node for statement in function.body for node in ast.walk(statement))
    blocks = [
        node.body for node in inner if isinstance(node, ast.If | ast.For | ast.While | ast.With | ast.Try)
    ]
    for block in (body_of(function), *blocks):
        for start, length in itertools.product(range(len(block)), range(1, 5)):
            run = block[start : start + length]
            if len(run) == length and not holds(run, JUMPS):
                decorators = getattr(run[0], "decorator_list", [])
                yield (decorators or run)[0].lineno, run[-1].end_lineno


def parameters(function):
    return [one.arg for one in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def reads(function, name):
    return any(getattr(node, "id", "") in (name, "locals") for one in function.body for node in ast.walk(one))


def is_stub(function):
    return all(
        isinstance(one, ast.Pass | ast.Raise) or ast.unparse(one) == "..." for one in body_of(function)
    )


def is_small(function):
    body = body_of(function)
    is_plain = not (function.decorator_list or function.args.vararg or function.args.kwarg)
    return is_plain and 0 < len(body) <= 5 and not holds(body, YIELDS)
