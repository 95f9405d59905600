"""Binding the input in a query as parameters."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from lsp_server.edits.quick_fixes.drivers import Driver, driver_of
from lsp_server.edits.quick_fixes.site import Rewrite, SinkCall, TextEdit, Unsupported
from lsp_server.edits.quick_fixes.sql_syntax import Kind, Statement, numeric_columns
from lsp_server.edits.quick_fixes.strings import Hole, Part
from lsp_server.edits.quick_fixes.templates import Reading, Splice, Template, is_pure
from lsp_server.edits.quick_fixes.values import INPUT, UNKNOWN, Type
from lsp_server.edits.refactoring.change import Change


class _Binding(NamedTuple):
    """The template's items from `start` up to `end`, which become one parameter."""

    start: int
    end: int
    kind: Kind


def bind_parameters(site: SinkCall) -> Rewrite:
    call = site.call
    # A bracket of the argument's own would turn the two arguments into one tuple.
    if len(call.args) != 1 or call.keywords or _closing_brackets(site) != 1:
        raise Unsupported
    driver, template = driver_of(site), Template(site, call.args[0])
    columns = numeric_columns(_schemas(site))
    bindings = template.agreed(partial(_bindings, template, driver, columns))
    if not bindings:
        raise Unsupported
    edits = partial(_edits, site, template, driver)
    numbers = [one for one in bindings if one.kind != "text"]
    return Rewrite(
        "Bind the value as a SQL parameter" if len(bindings) == 1 else "Bind the values as SQL parameters",
        edits(bindings),
        partial=tuple(edits([one for one in bindings if one != spared]) for spared in numbers),
    )


def _closing_brackets(site: SinkCall) -> int:
    source = site.source
    return source.text.count(")", source.end(site.call.args[0]), source.end(site.call))


def _schemas(site: SinkCall) -> Iterator[str]:
    for keyword in ("TABLE", "table"):
        for source in site.codebase.mentioning(keyword, Change()):
            yield from (str(literal.value) for literal in source.index.strings)


def _bindings(
    template: Template, driver: Driver, columns: frozenset[str], reading: Reading
) -> list[_Binding]:
    bindings = [
        _Binding(*template.extent(reading, place.start, place.end), place.kind)
        for place in Statement(reading.text).places(columns)
    ]
    if driver.percent == "%":
        return bindings
    if driver.percent is None and "%%" in reading.text:
        raise Unsupported
    for character, index in zip(reading.text, reading.origins, strict=True):
        # Only a `%` that is written in the query itself can be doubled.
        can_double = driver.percent and template.items[index] == "%"
        if character in ("%", INPUT, UNKNOWN) and not can_double and not _is_bound(index, bindings):
            raise Unsupported
    return bindings


def _is_bound(index: int, bindings: Sequence[_Binding]) -> bool:
    return any(one.start <= index < one.end for one in bindings)


def _edits(
    site: SinkCall, template: Template, driver: Driver, bindings: Sequence[_Binding]
) -> tuple[TextEdit, ...]:
    splices = [Splice(one.start, one.end, [driver.placeholder]) for one in bindings]
    splices += [
        Splice(index, index + 1, [driver.percent or "%"])
        for index, item in enumerate(template.items)
        if item == "%" and not _is_bound(index, bindings)
    ]
    query = template.spliced(splices)
    codes = [
        _text(template, one) if one.kind == "text" else _number(site, template, driver, one)
        for one in bindings
    ]
    parameters = f"({', '.join(codes)}{',' * (len(codes) == 1)})"
    argument, assignment = site.call.args[0], template.assignment
    needs_decimal = driver.fraction != "float" and any(one.kind == "number" for one in bindings)
    edits = site.importing("decimal", template.expression) if needs_decimal else []
    if assignment is None:
        return (*edits, site.replace(argument, f"{query}, {parameters}"))
    if not _can_wait(site, template, bindings):
        if not isinstance(assignment, ast.Assign) or not _can_convert_early(template, bindings):
            raise Unsupported
        name = _unused_name(site)
        edits.append(site.append(assignment.targets[0], f", {name}"))
        query, parameters = f"{query}, {parameters}", name
    return (*edits, site.replace(template.expression, query), site.append(argument, f", {parameters}"))


def _text(template: Template, binding: _Binding) -> str:
    """The code for what the literal holds."""
    first, *items, last = template.items[binding.start : binding.end]
    if (first, last) != ("'", "'"):
        raise Unsupported
    parts: list[Part] = []
    is_escape = False
    for item in items:
        # A quote in a value is SQL: it ends the literal, or the program has doubled it.
        value = template.values.get(item) if isinstance(item, Hole) else None
        if isinstance(item, Hole) and (value is None or re.search(r"['\\]", "".join(value.texts))):
            raise Unsupported
        is_escape = item == "'" and not is_escape
        parts += [item] * (not is_escape)
    match parts:
        case [Hole() as only]:
            return ast.unparse(template.as_text(only))
    return template.code(parts)


def _number(site: SinkCall, template: Template, driver: Driver, binding: _Binding) -> str:
    """The code for the number that the database read. Text would compare and sort differently."""
    hole, value = template.input_at(binding.start)
    is_numeral = all(re.fullmatch(rf"{INPUT}|-?\d+(\.\d+)?|None|", text) for text in value.texts)
    if not is_numeral or (binding.kind == "integer" and "." in "".join(value.texts)):
        raise Unsupported
    site.require_builtins("int", "float")
    text = hole.value if value.types in Type.TEXT | Type.NONE else template.as_text(hole)
    code = ast.unparse(text)
    if binding.kind == "integer":
        return f"int({code})"
    # JSON's `true` is read by the database, and by neither conversion.
    if driver.fraction is None or Type.ANY in value.types or not is_pure(hole):
        raise Unsupported
    strip = ast.unparse(ast.Attribute(template.as_text(hole), "strip"))
    return f'int({code}) if {strip}(" +-").isdigit() else {driver.fraction}({code})'


def _can_wait(site: SinkCall, template: Template, bindings: Sequence[_Binding]) -> bool:
    """Whether the values are the same at the call as where the query was built."""
    source, between = site.source, template.statements_between()

    def is_stable(hole: Hole) -> bool:
        if not isinstance(hole.value, ast.Name) or Type.ANY in template.values[hole].types:
            return False
        owner = source.owner(hole.value, hole.value.id)
        return owner is source.index.scope[site.call] and not any(
            source.index.scope[binding] is not owner
            or any(one in between for one in source.ancestors(binding))
            for binding in owner.bindings.get(hole.value.id, ())
        )

    items = [item for one in bindings for item in template.items[one.start : one.end]]
    return all(is_stable(item) for item in items if isinstance(item, Hole))


def _can_convert_early(template: Template, bindings: Sequence[_Binding]) -> bool:
    """What is no number raised at the call. No branch or handler may come between that and the conversion."""
    nodes = [node for statement in template.statements_between() for node in ast.walk(statement)]
    straight = ast.Assign | ast.AnnAssign | ast.Expr | ast.Return | ast.With | ast.AsyncWith
    is_straight = all(isinstance(node, straight) for node in nodes if isinstance(node, ast.stmt))
    return is_straight or all(one.kind == "text" for one in bindings)


def _unused_name(site: SinkCall) -> str:
    names = (f"parameters{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not site.source.index.variables.get(name))
