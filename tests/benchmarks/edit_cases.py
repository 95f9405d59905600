"""Seeded operations that a person might ask for. They are chosen with `ast`, not by the code under test.

A parameter is offered for removal only if no function of that name reads it. Real code has few such, so
that kind may run out before the others."""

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
JUMPS = (ast.Return, ast.Yield, ast.YieldFrom, ast.Break, ast.Continue)
NOT_THE_PACKAGE = {"tests", "test", "docs", "doc", "examples", "bench", "benchmarks", "performance", "extras"}


def seeded_operations(roots, count, seed):
    """(root, operation), with the kinds in turn. Each is drawn evenly from all packages' candidates."""
    pools = {kind: [] for kind in KINDS}
    for root in roots:
        for kind, target, params in candidates(root):
            pools[kind].append((root, {"type": kind, "target": target, "params": params}))
    for pool in pools.values():
        random.Random(seed).shuffle(pool)
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*pools.values()))
    return list(itertools.islice(filter(None, in_turn), count))


def candidates(root):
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
    for _, node in every:
        namesakes[node.name] += [node] * isinstance(node, FUNCTIONS)
    for target, node in every:
        is_special = node.name.startswith("__")
        if not is_special:
            yield "rename_symbol", target, {"new_name": f"{node.name}_renamed"}
        if not isinstance(node, FUNCTIONS):
            continue
        yield "change_return_type", target, {"return_type": "object"}
        for first, last in ranges(node):
            yield "extract_function", target, {"name": "extracted", "start_line": first, "end_line": last}
        if is_special or any(
            "property" in ast.unparse(one) or "setter" in ast.unparse(one) for one in node.decorator_list
        ):
            continue
        yield "add_parameter", target, {"name": "added", "default": "None", "annotation": "object"}
        for name in unused_parameters(node):
            if all(name in unused_parameters(other) or is_stub(other) for other in namesakes[node.name]):
                yield "remove_parameter", target, {"name": name}
        if node.name in called and namesakes[node.name] == [node] and is_small(node):
            yield "inline_function", target, {}


def definitions(prefix, holder):
    for node in holder.body:
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            yield f"{prefix}.{node.name}", node
        if isinstance(node, ast.ClassDef):
            yield from definitions(f"{prefix}.{node.name}", node)


def body_of(function):
    return function.body[ast.get_docstring(function) is not None :]


def ranges(function):
    """One to four statements of a block, with no jump among them."""
    inner = (node for statement in function.body for node in ast.walk(statement))
    blocks = [
        node.body for node in inner if isinstance(node, ast.If | ast.For | ast.While | ast.With | ast.Try)
    ]
    for block in (body_of(function), *blocks):
        for start, length in itertools.product(range(len(block)), range(1, 5)):
            run = block[start : start + length]
            if len(run) == length and not any(
                isinstance(node, JUMPS) for one in run for node in ast.walk(one)
            ):
                decorators = getattr(run[0], "decorator_list", [])
                yield (decorators or run)[0].lineno, run[-1].end_lineno


def unused_parameters(function):
    """Of a function that does something: a stub's parameters are its interface."""
    names = {node.id for one in function.body for node in ast.walk(one) if isinstance(node, ast.Name)}
    parameters = [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]
    return (
        [] if is_stub(function) else [one.arg for one in parameters if one.arg not in {*names, "self", "cls"}]
    )


def is_stub(function):
    return all(
        isinstance(one, ast.Pass | ast.Raise) or ast.unparse(one) == "..." for one in body_of(function)
    )


def is_small(function):
    """Undecorated, with plain parameters, up to three statements, and no jump but a last `return`."""
    body = body_of(function)
    jumps = [
        node for one in body for node in ast.walk(one) if isinstance(node, JUMPS) and node is not body[-1]
    ]
    is_plain = not (function.decorator_list or function.args.vararg or function.args.kwarg)
    return is_plain and 0 < len(body) <= 3 and not jumps
