"""Runs a small function on known arguments, as helpers that join paths or prefix a table need.

Text, lists, tuples and dicts are Python's own. Anything else is passed along, and nothing is decided by it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import fold_each, is_small
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import (
    UNKNOWN,
    Arguments,
    Closure,
    Opaque,
    Table,
    Values,
    at_position,
    inexact,
    pair,
)
from lsp_server.engine.resolve.symbols import Class, Const, Lib, const

_MOST_STEPS = 50_000
_MOST_PARTS = 20_000
_NAMES = (Op.GLOBAL, Op.IMPORT, Op.LOAD_CELL)
_IGNORED = (Op.BIND, Op.JUMP, Op.MAY_RAISE, Op.UNDEFINED, Op.FREE)
_FOLDED = (Op.UNARY, Op.BINARY, Op.COMPARE, Op.CONCAT, Op.FORMAT, Op.SLICE)
_NOT_RUN = frozenset((Op.FUNCTION, Op.CLASS, Op.NEW_CELL, Op.STORE_ATTRIBUTE, Op.STORE_GLOBAL, Op.YIELD))
_PLAIN_TEMPLATE = re.compile(r"(?:[^{}]|\{\{|\}\}|\{\w*\})*")
_CONTAINER_METHODS = frozenset(("append", "extend", "insert", "copy", "get", "items", "keys", "values"))
_BUILT_IN: dict[str, Callable[..., Any]] = {
    "list": list,
    "tuple": tuple,
    "len": len,
    "enumerate": lambda *given: list(enumerate(*given)),
    "reversed": lambda given: list(reversed(given)),
    "zip": lambda *given: list(zip(*given, strict=False)),
}


class Undecided(Exception):
    """The run needs something that is not known."""


class _Held(Struct, frozen=True):
    values: Values


def returned(evaluator: Evaluator) -> Values | None:
    """None where the function cannot be run on what its evaluator knows."""
    run = _Run()
    try:
        result = abstract(_bounded(run.function(evaluator, None)))
    except (Undecided, ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
        return None
    table = result[0] if result else None
    if run.has_gaps and isinstance(table, Table):
        return (inexact([*table.items, UNKNOWN], is_mapping=table.is_mapping),)
    return None if run.has_gaps else result


def folded(op: Op, name: str, operands: Sequence[Any], labels: Sequence[str] = ()) -> Any:
    """Of plain values. It raises `Undecided` where the folder gives up."""
    if op is Op.FORMAT and name == "s":
        name = ""
    if op is Op.METHOD and name == "format" and _PLAIN_TEMPLATE.fullmatch(str(operands[0])):
        given = list(zip(labels, operands[1:], strict=True))
        try:
            text = operands[0].format(*(one for label, one in given if not label), **dict(given))
        except (LookupError, ValueError, AttributeError) as error:
            raise Undecided from error
        results = [text] if is_small(text) else None
    else:
        results = None if any(labels) else fold_each(op, name, [(one,) for one in operands], 1)
    if results is None:
        raise Undecided
    return results[0]


def abstract(value: Any) -> Values:
    if isinstance(value, _Held):
        return value.values
    if isinstance(value, dict):
        return (Table(tuple(pair(abstract(key), abstract(one)) for key, one in value.items()), True),)
    return (Table(tuple(map(abstract, value))),) if isinstance(value, list | tuple) else (const(value),)


def _parts(value: Any) -> list[Any]:
    """With all that it holds. A list may hold another many times, or itself, so that has a limit."""
    found = [value]
    for one in found:
        found += (
            [*one, *one.values()] if isinstance(one, dict) else one if isinstance(one, list | tuple) else ()
        )
        if len(found) > _MOST_PARTS:
            raise Undecided
    return found


def _is_plain(value: Any) -> bool:
    return not any(isinstance(one, _Held | dict) for one in _parts(value))


class _Run:
    def __init__(self) -> None:
        self._steps = 0
        self.has_gaps = False
        """A table was taken without the rows that are not known."""

    def function(self, evaluator: Evaluator, given: list[Any] | None) -> Any:
        body = evaluator.body
        if not body.blocks or body.is_async or any(one.op in _NOT_RUN for one in body.instructions):
            raise Undecided
        values = dict(enumerate(given or map(self._concrete, dict(evaluator.environment)[evaluator.unit])))
        loops: dict[int, Iterator[Any]] = {}
        current: dict[int, Any] = {}
        number, before = 0, -1
        while True:
            block = body.blocks[number]
            if block.phis:
                edge = block.predecessors.index(before)
                values |= {index: values.get(body.instructions[index].args[edge]) for index in block.phis}
            choice = 0
            for index in block.body:
                one = body.instructions[index]
                self._step()
                if one.op in _IGNORED or one.op is Op.PARAMETER:
                    continue
                if one.op in _NAMES:
                    values[index] = self._concrete(evaluator.value(index))
                    continue
                operands = [values[arg] for arg in one.args]
                if one.op is Op.RETURN:
                    return operands[0]
                if one.op is Op.BRANCH:
                    choice = 0 if _is_true(operands[0]) else 1
                elif one.op is Op.HAS_NEXT:
                    if before < number or index not in loops:  # It is entered, and not continued.
                        loops[index] = iter(operands[0])
                    current[one.args[0]] = element = next(loops[index], Undecided)
                    values[index] = element is not Undecided
                elif one.op is Op.ELEMENT:
                    values[index] = current[one.args[0]]
                else:
                    values[index] = self._computed(evaluator, index, operands)
            before, number = number, block.successors[choice]

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Undecided

    def _computed(self, evaluator: Evaluator, index: int, operands: list[Any]) -> Any:
        one = evaluator.code[index]
        match one.op:
            case Op.CONSTANT:
                return one.value
            case Op.BUILD if not one.labels:
                if one.name == "dict":
                    return dict(zip(operands[::2], operands[1::2], strict=True))
                return tuple(operands) if one.name == "tuple" else operands
            case Op.BUILD if one.name != "dict":
                return _spread(one.labels, operands)
            case Op.ATTRIBUTE if isinstance(operands[0], _Held):
                return self._concrete(evaluator.member(operands[0].values, one.name))
            case Op.UNPACK if not one.name:
                return operands[0][one.position]
            case Op.ITEM if not isinstance(operands[1], _Held):
                return operands[0][operands[1]]
            case Op.STORE_ITEM:
                operands[0][operands[1]] = operands[2]
                return None
            case Op.DELETE if not one.name:
                del operands[0][operands[1]]
                return None
            case Op.CALL | Op.METHOD:
                return self._called(evaluator, index, operands)
            case Op.BINARY if one.name in ("+", "+=") and all(isinstance(x, list | tuple) for x in operands):
                return _bounded([*operands[0], *operands[1]])
            case Op.SLICE if isinstance(operands[0], list | tuple):
                return operands[0][slice(*operands[1:])]
        if one.op in _FOLDED and _is_plain(operands):
            return folded(one.op, one.name, operands)
        raise Undecided

    def _called(self, evaluator: Evaluator, index: int, operands: list[Any]) -> Any:
        call, (first, *given) = evaluator.code[index], operands
        if not isinstance(first, _Held):
            if isinstance(first, list | dict) and call.name in _CONTAINER_METHODS and not any(call.labels):
                result = getattr(first, call.name)(*given)
                if len(first) > _MOST_PARTS:
                    raise Undecided
                return list(result) if call.name in ("items", "keys", "values") else result
            if not _is_plain(operands):
                raise Undecided
            return folded(call.op, call.name, operands, call.labels)
        callees = evaluator.member(first.values, call.name) if call.op is Op.METHOD else first.values
        known = [one for one in callees if not isinstance(one, Opaque)]
        callee = known[0] if len(known) == 1 else None
        if isinstance(callee, Lib) and callee.name in _BUILT_IN and not any(call.labels):
            return _BUILT_IN[callee.name](*given)
        arguments = _arguments(call.labels, _bounded(given))
        if isinstance(callee, Closure) and (inner := evaluator.enter(callee, arguments)):
            # It may change a list in place, so it must get the list itself.
            is_whole = not (callee.receiver or any(call.labels)) and len(given) == len(inner.body.parameters)
            is_whole = is_whole and all(one.kind == "either" for one in inner.body.parameters)
            return self.function(inner, given if is_whole else None)
        return self._concrete(evaluator.result(callees, first.values, arguments, (evaluator.unit, index)))

    def _concrete(self, values: Values) -> Any:
        self._step()
        known = [one for one in values if not isinstance(one, Opaque)]
        only = known[0] if len(known) == 1 else None
        if isinstance(only, Const) and (len(values) == 1 or isinstance(only.value, str)):
            return only.value
        if not isinstance(only, Table):
            return _Held(values)
        if only.is_exact and only.is_mapping:
            return {
                self._concrete(at_position(one, 0)): self._concrete(at_position(one, 1)) for one in only.items
            }
        if only.is_exact:
            return [self._concrete(item) for item in only.items]
        # The order of rows does not matter, as that of pieces of text would.
        rows = [atom for item in only.items for atom in item]
        if only.is_mapping or any(isinstance(row, Const) for row in rows):
            return _Held(values)
        self.has_gaps = True
        return [self._concrete((row,)) for row in rows if isinstance(row, Table) or _is_call(row)]


def _is_call(atom: object) -> bool:
    return isinstance(atom, Lib) and atom.instance


def _is_true(value: Any) -> bool:
    if isinstance(value, _Held) and not all(isinstance(one, Closure | Class) for one in value.values):
        raise Undecided
    return bool(value)


def _bounded(value: Any) -> Any:
    return _parts(value)[0]


def _spread(labels: Sequence[str], given: list[Any]) -> Any:
    parts = zip(labels, given, strict=True)
    return _bounded(
        [item for label, one in parts if label in ("", "*") for item in (one if label else [one])]
    )


def _arguments(labels: Sequence[str], given: list[Any]) -> Arguments:
    keywords: dict[str, Any] = {}
    for label, one in zip(labels, given, strict=True):
        keywords |= one if label == "**" else {} if label in ("", "*") else {label: one}
    return Arguments(
        tuple(map(abstract, _spread(labels, given))),
        tuple((key, abstract(one)) for key, one in keywords.items()),
    )
