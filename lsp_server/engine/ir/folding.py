"""Working out constants, within bounds that keep hostile arithmetic cheap."""

import operator
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any

MAX_FOLDED = 4096
"""Bits of a number, or characters of a string."""
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError, AttributeError)

SPECIAL_NAMES = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow",
    "<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor", "@": "matmul",
}  # fmt: skip
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda one, many: one in many,
    "not in": lambda one, many: one not in many,
}
UNARY: dict[str, Callable[[Any], Any]] = {
    "not": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
}


def operator_for(symbol: str) -> Callable[[Any, Any], Any]:
    """It raises one of `FAILURES` where the result would be huge."""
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
