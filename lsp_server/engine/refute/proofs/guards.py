"""What a condition proves about a value: that it is on an allow-list, or has only harmless characters."""

import re

from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs.domain import (
    NONE,
    Contents,
    Exact,
    Hole,
    Known,
    Symbol,
    Unknown,
    any_element,
    hole,
    infirm,
    options_of,
)
from lsp_server.engine.refute.proofs.frame import Frame
from lsp_server.engine.resolve.symbols import Lib

_TESTS = {
    "isdigit": Hole.DIGIT_STRING,
    "isdecimal": Hole.DIGIT_STRING,
    "isalnum": Hole.WORD,
    "isalpha": Hole.WORD,
}

_AT_LEAST_ONCE = r"(?:\+|\{[1-9]\d*(?:,\d*)?\})"
_DIGIT = r"(?:\\d|\[0-9\])"
_WORD_CHARACTER = r"(?:\\[dw]|\[-?(?:[a-z]-[a-z]|[A-Z]-[A-Z]|[0-9]-[0-9]|\\[dw-]|[A-Za-z0-9_])+-?\])"
_PATTERNS = {
    kind: re.compile(rf"\^?{one}(?:{_AT_LEAST_ONCE}|(?:{one}[*+])?)\$?")
    for kind, one in ((Hole.DIGIT_STRING, _DIGIT), (Hole.WORD, _WORD_CHARACTER))
}
"""The regular expressions, as they are written, that match only such input."""


def narrowed_by(frame: Frame, index: int, truth: bool) -> dict[int, Known]:
    """By instruction, what is known where the condition at `index` is `truth`."""
    found = _guarantee(frame, index, truth)
    return dict([found]) if found and isinstance(frame.read(found[0]), Unknown) else {}


def _guarantee(frame: Frame, index: int, truth: bool) -> tuple[int, Known] | None:
    test, seen = frame.body.instructions[index], frame.seen.get(index)
    if not seen:
        return None
    if (test.op, test.name) == (Op.UNARY, "not"):
        return _guarantee(frame, test.args[0], not truth)
    if test.op is Op.METHOD and truth:
        is_plain = test.name in _TESTS and not test.labels
        return (test.args[0], hole(_TESTS[test.name])) if is_plain else _matched(frame, index)
    if test.op is not Op.COMPARE:
        return None
    if test.name == ("is not" if truth else "is") and seen[1] == NONE:
        return _matched(frame, test.args[0])
    allowed: Known | None = None
    if test.name == ("==" if truth else "!="):
        allowed = seen[1]
    elif test.name == ("in" if truth else "not in") and isinstance(seen[1], Contents):
        allowed = any_element(seen[1])
    return (test.args[0], infirm(allowed)) if allowed and options_of(allowed) else None


def _matched(frame: Frame, index: int) -> tuple[int, Known] | None:
    call, seen = frame.body.instructions[index], frame.seen.get(index)
    if (call.op, call.name, call.labels) != (Op.METHOD, "fullmatch", ("", "")) or not seen:
        return None
    if seen[0] == Symbol(Lib("re")) and isinstance(seen[1], Exact) and isinstance(seen[1].value, str):
        for kind, pattern in _PATTERNS.items():
            if pattern.fullmatch(seen[1].value):
                return call.args[2], hole(kind)
    return None
