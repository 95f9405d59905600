"""Constant folding, within bounds that keep hostile arithmetic cheap."""

import base64
import html
import operator
import posixpath
import shlex
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import product, takewhile
from math import prod
from typing import Any, Final
from urllib import parse

from lsp_server.engine.ir import Op

VARIES: Final = object()
FOLDED = frozenset((Op.BINARY, Op.UNARY, Op.COMPARE, Op.CONCAT, Op.ITEM, Op.SLICE, Op.METHOD))
MAX_FOLDED = 4096
"""Bits of a number, characters of a string, or items of a tuple."""
_FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError)

SPECIAL_NAMES = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor", "@": "matmul",
}  # fmt: skip
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda one, many: one in many,
    "not in": lambda one, many: one not in many,
}
NUMERIC_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "abs": abs,
    "ord": ord,
    "round": round,
}
"""With one argument, these are folded as UNARY operators."""
_UNARY: dict[str, Callable[[Any], Any]] = {
    "not": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    **NUMERIC_FUNCTIONS,
}

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "base64.b64decode": base64.b64decode,
    "base64.b64encode": base64.b64encode,
    "base64.urlsafe_b64decode": base64.urlsafe_b64decode,
    "base64.urlsafe_b64encode": base64.urlsafe_b64encode,
    "html.escape": html.escape,
    "len": len,
    "os.path.join": posixpath.join,
    "shlex.quote": shlex.quote,
    "shlex.split": shlex.split,
    "textwrap.dedent": textwrap.dedent,
    "urllib.parse.quote": parse.quote,
    "urllib.parse.quote_plus": parse.quote_plus,
    "urllib.parse.unquote": parse.unquote,
    "urllib.parse.unquote_plus": parse.unquote_plus,
}
# The others take a width or a table, so their results have no bound.
_METHODS = frozenset(name for name in (*dir(str), "decode") if not name.startswith("_")) - {
    "center", "expandtabs", "format", "format_map", "ljust", "maketrans", "rjust", "translate", "zfill",
}  # fmt: skip
_ENCODINGS = ("utf-8", "utf8", "ascii", "latin-1")
"""To look up any other may import a module."""


def fold(op: Op, name: str, operands: Sequence[Any]) -> Any:
    """What an instruction yields, or `VARIES` where that is large, mutable or unsure, or it would raise.

    For a CALL, `name` is the library function's, and `operands` are its arguments.
    """
    results = fold_each(op, name, [(operand,) for operand in operands], 1)
    return VARIES if results is None or isinstance(results[0], list) else results[0]


def fold_each(op: Op, name: str, choices: Sequence[Sequence[Any]], limit: int) -> list[Any] | None:
    """Its result for each combination of the operands' `choices`. A method such as `split` gives a list.

    None if there is no combination or more than `limit`, or if one of them cannot be folded.
    """
    if not 0 < prod(map(len, choices)) <= limit:
        return None
    try:
        results = [_apply(op, name, operands) for operands in product(*choices)]
    except _FAILURES:
        return None
    are_small = (
        len(one) <= MAX_FOLDED if isinstance(one, list | tuple) else is_small(one) for one in results
    )
    return results if all(are_small) else None


def _apply(op: Op, name: str, operands: Sequence[Any]) -> Any:
    if op is Op.CONCAT:
        return "".join(map(str, operands))
    first, *rest = operands
    match op:
        case Op.UNARY:
            return _UNARY[name](first)
        case Op.COMPARE if name in ("is", "is not"):
            if any(isinstance(operand, bool | None) for operand in operands):
                return (first is rest[0]) == (name == "is")
        # Python 2 takes b"a" and "a" for equal.
        case Op.COMPARE if not {bytes, str} <= set(map(type, operands)):
            return _COMPARISONS[name](first, rest[0])
        case Op.BINARY if name in ("%", "%=") and isinstance(first, str | bytes):
            if not _has_width(first):
                return first % rest[0]
        case Op.BINARY:
            return _operator_for(name.removesuffix("="))(first, rest[0])
        case Op.FORMAT if not name and len(rest[0]) <= 3:  # A longer specification may have a huge width.
            return format(first, rest[0])
        case Op.CALL if name in _FUNCTIONS:
            return _FUNCTIONS[name](*operands)
        case Op.ITEM:
            return first[rest[0]]
        case Op.SLICE:
            return first[slice(*rest)]
        case Op.METHOD if name in _METHODS and isinstance(first, str | bytes) and is_small(first):
            if name not in ("encode", "decode") or all(one in _ENCODINGS for one in rest):
                return getattr(first, name)(*rest)
    return VARIES


def _has_width(template: str | bytes) -> bool:
    return any(character.isdigit() or character == "*" for character in str(template))


def _operator_for(symbol: str) -> Callable[[Any, Any], Any]:
    """It raises one of `_FAILURES` where the result would be huge."""
    function = getattr(operator, f"__{SPECIAL_NAMES[symbol]}__")

    def apply(left: Any, right: Any) -> Any:
        sizes = [abs(one) for one in (left, right) if isinstance(one, int)]
        is_huge_power = symbol in ("**", "<<") and isinstance(right, int) and abs(right) > MAX_FOLDED // 16
        is_huge_text = symbol == "*" and len(sizes) == 1 and sizes[0] > MAX_FOLDED
        if is_huge_power or is_huge_text or (symbol == "%" and isinstance(left, str | bytes)):
            raise OverflowError
        return function(left, right)

    return apply


def is_small(value: object) -> bool:
    if isinstance(value, str | bytes):
        return len(value) <= MAX_FOLDED
    if isinstance(value, int):
        return value.bit_length() <= MAX_FOLDED
    return value is None or (isinstance(value, float) and value == value)


def common_start(texts: Iterable[str]) -> str:
    ordered = sorted(texts)
    return "".join(
        one
        for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(ordered[0], ordered[-1], strict=False))
    )
