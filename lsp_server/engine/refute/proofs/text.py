"""What is certain about strings and numbers that are made from others."""

import re
import string
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

from lsp_server.engine.ir import Op, folding
from lsp_server.engine.refute.proofs.domain import (
    MAX_ALTERNATIVES,
    TOO_MANY,
    Contents,
    Exact,
    Hole,
    Integer,
    Known,
    Mapping,
    Sequence,
    Text,
    Unknown,
    any_element,
    any_of,
    as_text,
    exact,
    first_unknown,
    hole,
    is_integer,
    is_string,
    one_of,
    options_of,
)

_FOLDED_METHODS = re.compile(
    r"lower|upper|casefold|title|capitalize|[lr]?strip|remove(pre|suf)fix|replace|(en|de)code"
    r"|r?split|r?partition|splitlines"
)
_INTEGER_OPERATORS = ("+", "-", "*", "//", "%")
_DECIMAL_FORMAT = re.compile(r"(0\d)?d")
_PERCENT_FIELD = re.compile(r"%(?:\((\w+)\))?(.?)", re.DOTALL)
_NO_ENTITY = re.compile(r"[^\w&#;]+")
_ODD_FORMAT = Unknown("the format is not a plain one")
ODD_OPERATION = "a value comes from an operation that is not followed"


def folded(op: Op, name: str, operands: list[Known]) -> Known | None:
    """The result for constants. A list or a tuple is given as a `Sequence`."""
    choices = [[option.value for option in options_of(operand)] for operand in operands]
    if (results := folding.fold_each(op, name, choices, MAX_ALTERNATIVES)) is None:
        return None
    is_firm = all(isinstance(operand, Exact) and operand.is_firm for operand in operands)
    if all(isinstance(result, list | tuple) for result in results):
        return any_of(
            Sequence(type(result).__name__, tuple(exact(item, is_firm) for item in result))
            for result in results
        )
    return exact(results[0]) if is_firm else one_of(map(exact, results))


def concatenated(parts: list[Known]) -> Known:
    """Each part is turned into text first."""
    if constant := folded(Op.CONCAT, "", parts):
        return constant
    whole = Text(frozenset({""}))
    for part in map(as_text, parts):
        if isinstance(part, Unknown):
            return part
        if len(whole.patterns) * len(part.patterns) > MAX_ALTERNATIVES:
            return TOO_MANY
        patterns = frozenset(start + end for start in whole.patterns for end in part.patterns)
        if not all(map(folding.is_small, patterns)):
            return Unknown("the text is too long to follow")
        whole = Text(patterns, whole.repeated | part.repeated)
    return whole


def binary(symbol: str, left: Known, right: Known) -> Known:
    if symbol == "%" and is_string(left):
        return _for_each_template(left, lambda template: _percent_parts(template, right))
    if constant := folded(Op.BINARY, symbol, [left, right]):
        return constant
    if is_integer(left) and is_integer(right) and symbol in _INTEGER_OPERATORS:
        return Integer()
    if symbol == "+" and is_string(left) and is_string(right):
        return concatenated([left, right])
    if symbol == "*" and is_string(left) and isinstance(right, Integer):
        return _followed_by_any_number(exact(""), left)
    return first_unknown((left, right), ODD_OPERATION)


def formatted(value: Known, specification: Known, conversion: str) -> Known:
    if not isinstance(specification, Exact) or conversion not in ("", "s"):
        return first_unknown([value], _ODD_FORMAT.reason)
    if specification.value == "":
        return concatenated([value])
    if is_integer(value) and not conversion and _DECIMAL_FORMAT.fullmatch(str(specification.value)):
        return folded(Op.FORMAT, "", [value, specification]) or as_text(value)
    return first_unknown([value], _ODD_FORMAT.reason)


def method(receiver: Known, name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    if name == "format" and is_string(receiver):
        arguments = {
            label or str(n): value for n, (label, value) in enumerate(zip(labels, given, strict=True))
        }
        return _for_each_template(receiver, lambda template: _format_parts(template, arguments))
    if any(labels):
        return None
    if name == "join" and len(given) == 1 and is_string(receiver):
        return _joined(receiver, given[0])
    if name == "replace" and len(given) == 2 and receiver == hole(Hole.HTML_ESCAPED):
        return _replaced_in_escaped(*given)
    return folded(Op.METHOD, name, [receiver, *given]) if _FOLDED_METHODS.fullmatch(name) else None


def _replaced_in_escaped(old: Known, new: Known) -> Known | None:
    """What lies between the matches is still escaped, unless a match can be part of an entity."""
    if not (isinstance(old, Exact) and isinstance(old.value, str) and _NO_ENTITY.fullmatch(old.value)):
        return None
    escaped = hole(Hole.HTML_ESCAPED)
    return _followed_by_any_number(escaped, concatenated([new, escaped])) if is_string(new) else None


def _for_each_template(templates: Known, parts_of: Callable[[str], Iterator[Known]]) -> Known:
    results = (concatenated([*parts_of(str(template.value))]) for template in options_of(templates))
    return any_of(results) or Unknown("the format itself is not a constant")


def _percent_parts(template: str, operand: Known) -> Iterator[Known]:
    is_tuple = isinstance(operand, Sequence) and operand.kind == "tuple" and not operand.rest
    positional = list(operand.items) if isinstance(operand, Sequence) and is_tuple else [operand]
    named = dict(operand.entries) if isinstance(operand, Mapping) and operand.kind == "dict" else {}
    pieces = _PERCENT_FIELD.split(template)
    yield exact(pieces[0])
    for key, conversion, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if conversion == "%" and not key:
            yield exact("%")
        else:
            value = named.get(key) if key else positional.pop(0) if positional else None
            if conversion in ("d", "i"):
                # Python raises unless it is given a number.
                yield value if value and is_integer(value) else hole(Hole.INTEGER)
            else:
                yield value if value and conversion == "s" else first_unknown([operand], _ODD_FORMAT.reason)
        yield exact(after)


def _format_parts(template: str, arguments: dict[str, Known]) -> Iterator[Known]:
    positions = map(str, count())
    try:
        fields = list(string.Formatter().parse(template))
    except ValueError:
        yield _ODD_FORMAT
        return
    for before, name, specification, conversion in fields:
        yield exact(before)
        if name is not None:
            value = arguments.get(name or next(positions), _ODD_FORMAT)
            yield formatted(value, exact(specification), conversion or "")


def _joined(separator: Known, given: Known) -> Known | None:
    items = _items_of(given)
    if items is None or not isinstance(separator, Exact):
        return None
    if items.rest is None:
        return concatenated([part for item in items.items for part in (separator, item)][1:])
    start = _joined(separator, replace(items, items=items.items or (items.rest,), rest=None))
    assert start is not None
    whole = _followed_by_any_number(start, concatenated([separator, items.rest]))
    return whole if items.items else any_of([whole, exact("")])


def _items_of(value: Known) -> Sequence | None:
    if isinstance(value, Contents):
        return value if isinstance(value, Sequence) else Sequence("list", (), any_element(value))
    # As in `",".join("?" * count)`.
    if isinstance(value, Text) and value.repeated == set("".join(value.patterns)) == {"?"}:
        return Sequence("list", (), exact("?"))
    return None


def _followed_by_any_number(start: Known, fragment: Known) -> Known:
    whole = any_of(as_text(concatenated([start, *[fragment] * times])) for times in range(3))
    fragments = as_text(fragment)
    if isinstance(whole, Text) and isinstance(fragments, Text):
        return replace(whole, repeated=whole.repeated | fragments.patterns)
    return first_unknown((start, fragment), TOO_MANY.reason)
