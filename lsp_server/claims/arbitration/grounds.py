"""The statements that a person's decision about a path may rest on."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from lsp_server.claims.arbitration.statements import Outline, Statement
from lsp_server.contracts.spans import Span

_BINDERS = frozenset({"=", ":=", "+=", "%=", "|="})
_CHECKS = frozenset({"if", "elif", "while", "match", "case"})
_SELVES = frozenset({"self", "cls"})
_FIELD_NAME = re.compile(r"\{\s*((?:self\.)?\w+)")


def lines_by_file(spans: Iterable[Span]) -> dict[str, tuple[int, ...]]:
    lines: dict[str, list[int]] = defaultdict(list)
    for span in spans:
        lines[span.file_path] += range(span.start_line, span.end_line + 1)
    return {path: tuple(dict.fromkeys(numbers)) for path, numbers in lines.items()}


def grounds_of(outline: Outline, steps: Iterable[int]) -> list[str]:
    """For each function that these statements are in, the text of the statements that bear on them."""
    return [
        "\n".join(" ".join(statement.tokens) for statement in statements)
        for statements in grounds_by_function(outline, steps).values()
    ]


def grounds_by_function(outline: Outline, steps: Iterable[int]) -> dict[int | None, list[Statement]]:
    steps_by_function: dict[int | None, set[int]] = defaultdict(set)
    for index in steps:
        steps_by_function[_function_of(outline, index)].add(index)
    return {function: _bearing_on(outline, function, own) for function, own in steps_by_function.items()}


def _bearing_on(outline: Outline, function: int | None, steps: set[int]) -> list[Statement]:
    """The steps, and all that could be a person's reason to call them safe.

    That is what sets or checks their variables, the conditions that they run under, the
    function's decorators, and the module's constants that any of these name.
    """
    statements = outline.statements
    first = 0 if function is None else function + 1
    body = [index for index in range(first, max(steps)) if _function_of(outline, index) == function]
    variables = {name for index in body for name in _bound_by(statements[index])}
    chosen = steps | {above for index in steps for above in _ancestors(outline, index) if above >= first}
    if function is not None:
        variables |= _names_in(statements[function])
        chosen |= _decorators(outline, function)
    watched = variables & {name for index in steps for name in _names_in(statements[index])}
    checks = set()
    for index in reversed(body):
        statement = statements[index]
        if watched & _names_in(statement):
            chosen.add(index)
            if statement.tokens[0] in _CHECKS:
                checks.add(index)
            if watched & _bound_by(statement):
                watched |= variables & _names_in(statement)
    chosen |= {index for index in body if statements[index].parent in checks}
    named = {name for index in chosen for name in _names_in(statements[index])} - variables
    constants = [s for s in statements if s.parent is None and s.tokens[0] in named and _bound_by(s)]
    return [*constants, *(statements[index] for index in sorted(chosen))]


def _ancestors(outline: Outline, index: int) -> Iterable[int]:
    while (parent := outline.statements[index].parent) is not None:
        yield (index := parent)


def _function_of(outline: Outline, index: int) -> int | None:
    around = (index, *_ancestors(outline, index))
    return next((at for at in around if "def" in outline.statements[at].tokens[:2]), None)


def _decorators(outline: Outline, function: int) -> set[int]:
    first = function
    while first and outline.statements[first - 1].tokens[0] == "@":
        first -= 1
    return set(range(first, function))


def _names_in(statement: Statement) -> set[str]:
    """Its variables, and the attributes of `self` as `self.name`."""
    tokens = ("", "", *statement.tokens)
    names = set()
    for owner, previous, token in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.isidentifier() and (previous != "." or owner in _SELVES):
            names.add(f"self.{token}" if previous == "." else token)
        elif token.startswith('"') and previous.lower() in ("f", "rf", "fr"):
            names.update(_FIELD_NAME.findall(token))
    return names - _SELVES


def _bound_by(statement: Statement) -> set[str]:
    tokens = statement.tokens
    bound = {name for word, name in pairwise(tokens) if word == "as"}
    bound |= {name for name, word in pairwise(tokens) if word == ":="}
    ends = {"in"} if "for" in tokens[:2] else _BINDERS
    depth = 0
    for at, token in enumerate(tokens):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token in ends and not depth:
            return bound | _names_in(Statement(0, 0, tokens[:at], None)) - {"for", "async"}
    return bound
