"""Operations on constants, within limits that keep them cheap."""

from collections.abc import Sequence
from typing import Any, Final

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import COMPARISONS, FAILURES, MAX_FOLDED, UNARY, operator_for

VARIES: Final = object()
_METHODS = frozenset(
    ("lower", "upper", "strip", "lstrip", "rstrip", "startswith", "endswith", "find", "count")
)
FOLDED = frozenset((Op.BINARY, Op.UNARY, Op.COMPARE, Op.CONCAT, Op.ITEM, Op.SLICE, Op.METHOD))


def fold(op: Op, name: str, operands: Sequence[Any]) -> Any:
    """The result, or `VARIES` where it is too large, would raise, or is not the same on every Python."""
    try:
        result = _apply(op, name, operands)
    except FAILURES:
        return VARIES
    if isinstance(result, str | bytes | tuple):
        return result if len(result) <= MAX_FOLDED else VARIES
    if isinstance(result, int | float):
        return result if abs(result) < 2**63 else VARIES
    return result if result is None else VARIES


def _apply(op: Op, name: str, operands: Sequence[Any]) -> Any:
    first, *rest = operands
    match op:
        case Op.UNARY:
            return UNARY[name](first)
        case Op.COMPARE if name in ("is", "is not"):
            if not any(isinstance(operand, bool | None) for operand in operands):
                return VARIES
            return (first is rest[0]) == (name == "is")
        case Op.COMPARE:
            # Python 2 takes b"a" and "a" for equal.
            return VARIES if {bytes, str} <= set(map(type, operands)) else COMPARISONS[name](first, rest[0])
        case Op.BINARY if name in ("%", "%=") and isinstance(first, str | bytes):
            has_width = any(character.isdigit() or character == "*" for character in str(first))
            return VARIES if has_width else first % rest[0]
        case Op.BINARY:
            return operator_for(name.removesuffix("="))(first, rest[0])
        case Op.CONCAT:
            return "".join(map(str, operands))
        case Op.ITEM:
            return first[rest[0]]
        case Op.SLICE:
            return first[slice(*rest)]
        case Op.METHOD if name in _METHODS and isinstance(first, str):
            return getattr(first, name)(*rest)
    return VARIES
