"""What operations on text, and the built-in functions that tables are made with, give."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import count, islice, product
from typing import Any

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.routes.declared import execution
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import (
    UNKNOWN,
    Arguments,
    Opaque,
    Table,
    Values,
    elements,
    inexact,
    opaque,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import Const, Lib, const

_MOST_TEXTS = 16


def of_built_in(evaluator: Evaluator, callee: Lib, arguments: Arguments) -> Values:
    """Empty for any other function."""
    first, given = arguments.pick([0]), arguments.positional
    match callee.name:
        case "list" | "tuple" if is_exact(first):
            return (Table(tuple(elements(first))),)
        case "enumerate" if len(given) == 1:
            numbers = ((const(number),) if is_exact(first) else UNKNOWN for number in count())
            return (inexact((Table(row),) for row in zip(numbers, elements(first), strict=False)),)
        case "zip" if given and all(map(is_exact, given)):
            return (Table(tuple((Table(row),) for row in zip(*map(elements, given), strict=False))),)
        case "getattr" if len(given) > 1 and None not in (wanted := strings(given[1])):
            found = union(evaluator.member(first, str(name)) for name in wanted)
            is_absent = all(isinstance(one, Opaque) for one in found)
            return union([found, arguments.pick([2])]) if is_absent else found
        case "importlib.import_module" if None not in (wanted := strings(first)):
            return union(
                names.imported(evaluator.program, evaluator.unit.path, str(x), None) or UNKNOWN
                for x in wanted
            )
        case "os.path.join" | "posixpath.join":
            return folded(ir.Instruction(Op.CALL, name="os.path.join"), given)
        case "str" if first and None not in strings(first):
            return first
    return ()


def is_exact(values: Values) -> bool:
    return len(values) == 1 and isinstance(values[0], Table) and values[0].is_exact


def _plain(values: Values, keeps_none: bool, is_item: bool = False) -> list[Any]:
    """The alternatives that can be folded."""
    found: list[Any] = []
    for one in values:
        if isinstance(one, Const) and (keeps_none or one.value is not None):
            found.append(one.value)
        elif isinstance(one, Table) and one.is_exact and not one.is_mapping and not is_item:
            found += islice(
                product(*(_plain(item, False, is_item=True) for item in one.items)), _MOST_TEXTS + 1
            )
    return found


def folded(one: ir.Instruction, operands: Sequence[Values]) -> Values:
    keeps_none = one.op in (Op.COMPARE, Op.UNARY, Op.SLICE)
    combinations = list(
        islice(product(*(_plain(values, keeps_none) for values in operands)), _MOST_TEXTS + 1)
    )
    found: list[Values] = []
    for combination in combinations if len(combinations) <= _MOST_TEXTS else ():
        with suppress(execution.Undecided):
            found.append(execution.abstract(execution.folded(one.op, one.name, combination, one.labels)))
    every = union(operands)
    is_whole = found and len(found) == len(combinations) and all(isinstance(x, Const | Table) for x in every)
    return union(found if is_whole else [*found, opaque(every)])
