"""Seeded edits inside a program's own functions, each of which changes a data flow.

Every edit also evaluates the input that it reads, so a diagnostic on a known line shows that it was analysed.
"""

import ast
import random
import warnings
from collections import Counter
from itertools import cycle
from typing import NamedTuple

from lsp_server.workspace.roles import is_production

_READ_INPUT = "from flask import request as probe_request; probe = probe_request.args['probe']"
_HTTP_METHODS = {"get", "post", "put", "patch", "delete"}
_FUNCTION = ast.FunctionDef | ast.AsyncFunctionDef


class Edit(NamedTuple):
    title: str
    file: str
    before: str
    after: str
    sink_line: int
    """From 0, in `after`."""

    def is_shown_by(self, diagnostics):
        """By our claim, with its path. A linter's has none."""
        return any(
            one["range"]["start"]["line"] == self.sink_line and one.get("relatedInformation")
            for one in diagnostics
        )


class _Function(NamedTuple):
    file: str
    text: str
    node: ast.FunctionDef | ast.AsyncFunctionDef

    @property
    def parameters(self):
        return [one.arg for one in ast.walk(self.node.args) if isinstance(one, ast.arg)]

    @property
    def is_handler(self):
        decorators = (ast.unparse(one.func) for one in self.node.decorator_list if isinstance(one, ast.Call))
        is_routed = any(name.rpartition(".")[2] in {"route", *_HTTP_METHODS} for name in decorators)
        return is_routed or self.node.name in _HTTP_METHODS or self.parameters[:1] == ["request"]

    def edited(self, title, statement):
        """With the statement at the top of its body."""
        first = _first_statement(self.node)
        lines, at = self.text.split("\n"), _first_line(first) - 1
        indent = lines[at][: first.col_offset]
        added = [indent + line for line in (_READ_INPUT, "eval(probe)", statement)]
        after = "\n".join([*lines[:at], *added, *lines[at:]])
        return Edit(f"{self.node.name} in {self.file} {title}", self.file, self.text, after, at + 1)


class Edits:
    def __init__(self, texts, seed):
        """`texts` has the Python files, by name."""
        self._seed = seed
        self._trees = {
            name: tree for name, text in texts.items() if is_production(name) and (tree := _parsed(text))
        }
        self._functions = [
            _Function(name, texts[name], node)
            for name, tree in self._trees.items()
            for node in _functions_in(tree)
            if _first_statement(node) and _first_statement(node).lineno > _last_line_of_header(node)
        ]

    def of_flows(self, count):
        """In handlers, much-called helpers and any other functions, in turn."""
        chance = random.Random(self._seed)
        handlers = [one for one in self._functions if one.is_handler]
        groups = [handlers, self._most_called(count), self._functions]
        shuffled = [chance.sample(group, len(group)) for group in groups]
        chosen = dict.fromkeys(
            group[index] for index in range(count) for group in shuffled if index < len(group)
        )
        changes = cycle([_passing_to_a_sink, _returning_input])
        return [change(function) for function, change in zip(list(chosen)[:count], changes, strict=False)]

    def of_globals(self, count):
        """Input is stored in the `count` globals, and the `count` fields of globals, that are read most."""
        assigned = {file: _assigned_names(tree) for file, tree in self._trees.items()}
        anywhere = set().union(*assigned.values())
        visible = {
            file: assigned[file] | (_imported_names(tree) & anywhere) for file, tree in self._trees.items()
        }
        variables, fields = Counter(), Counter()
        for file, tree in self._trees.items():
            called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
            for node in set(ast.walk(tree)) - called:
                match node:
                    case ast.Name(name, ast.Load()) if name in visible[file]:
                        variables[name] += 1
                    case ast.Attribute(ast.Name(name), field, ast.Load()) if name in visible[file]:
                        fields[name, field] += 1
        rebinding = (
            function.edited(f"stores input in {name}", f"global {name}; {name} = probe")
            for name in _ranked(variables)
            if (function := self._function_that_sees(name, assigned))
        )
        mutating = (
            function.edited(f"stores input in {name}.{field}", f"{name}.{field} = probe")
            for name, field in _ranked(fields)
            if (function := self._function_that_sees(name, visible))
        )
        return [edit for edits in (rebinding, mutating) for _, edit in zip(range(count), edits, strict=False)]

    def spans(self, count):
        """Selectors of whole functions, to pin."""
        chosen = random.Random(self._seed).sample(self._functions, min(count, len(self._functions)))
        return [f"{file}::{node.lineno},{min(node.end_lineno, node.lineno + 40)}" for file, _, node in chosen]

    def _most_called(self, count):
        """Among the names that one function alone has, and no built-in type's method."""
        calls = Counter(
            getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            for tree in self._trees.values()
            for node in ast.walk(tree)
            if isinstance(node, ast.Call)
        )
        namesakes = Counter(one.node.name for one in self._functions)
        namesakes.update(name for kind in (str, list, dict, set) for name in dir(kind))
        unique = [one for one in self._functions if namesakes[one.node.name] == 1]
        return sorted(unique, key=lambda one: -calls[one.node.name])[:count]

    def _function_that_sees(self, name, names_by_file):
        return next(
            (
                one
                for one in self._functions
                if name in names_by_file[one.file] and name not in _local_names(one)
            ),
            None,
        )


def _passing_to_a_sink(function):
    passed = next((name for name in function.parameters if name not in ("self", "cls")), "probe")
    return function.edited(f"passes {passed} to a sink", f"exec({passed})")


def _returning_input(function):
    return function.edited("returns input", "if probe_request.is_secure: return probe")


def _parsed(text):
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError):
            return None


def _functions_in(scope):
    for node in scope.body:
        if isinstance(node, _FUNCTION):
            yield node
        if isinstance(node, _FUNCTION | ast.ClassDef):
            yield from _functions_in(node)


def _first_statement(function):
    return next(iter(function.body[ast.get_docstring(function) is not None :]), None)


def _first_line(statement):
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def _last_line_of_header(function):
    parts = [*ast.walk(function.args), function.returns]
    return max([function.lineno, *(getattr(part, "end_lineno", 0) for part in parts)])


def _assigned_names(tree):
    targets = (target for node in tree.body if isinstance(node, ast.Assign) for target in node.targets)
    return {target.id for target in targets if isinstance(target, ast.Name)}


def _imported_names(tree):
    return {alias.name for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names}


def _local_names(function):
    names = (node for node in ast.walk(function.node) if isinstance(node, ast.Name))
    return {*function.parameters, *(node.id for node in names if isinstance(node.ctx, ast.Store))}


def _ranked(counts):
    return sorted(counts, key=lambda key: (-counts[key], key))
