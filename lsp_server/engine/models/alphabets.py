"""What a regular expression lets through, read from its structure. It is never run."""

import re
import string
import warnings
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

# The standard library has no public parser for its own patterns.
_PARSER: Any = import_module("re._parser")

ASCII = frozenset(map(chr, range(128)))
_CATEGORIES = {
    "DIGIT": frozenset(string.digits),
    "WORD": frozenset(string.ascii_letters + string.digits + "_"),
    "SPACE": frozenset(string.whitespace),
}


class Alphabet(NamedTuple):
    characters: frozenset[str]
    """The ASCII characters that a match can hold."""
    starts: bool
    """Every match is anchored at the start."""
    ends: bool
    allows_final_newline: bool
    """It ends in `$`, which also matches before a last line break."""
    prefix: str
    """The text that every match starts with."""
    single: frozenset[str] | None
    """Where the pattern is one class of characters, repeated or not: that class."""
    groups: tuple[tuple[int | str, frozenset[str]], ...] = ()
    """The characters of the outermost groups, by number and by name."""
    after_prefix: frozenset[str] = frozenset()
    """One of these follows the prefix. Empty where that is not known."""
    refuses_dash: bool = False
    """A look-ahead keeps it from starting with a dash."""
    has_suffix: bool = False
    """It ends in one of a few literal texts."""


def parse(pattern: str, flags: int = 0) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _PARSER.parse(pattern, flags)


@lru_cache(maxsize=512)
def alphabet_of(pattern: str, multiline: bool = False) -> Alphabet | None:
    try:
        parsed = parse(pattern)
        items = list(parsed)
        by_line = multiline or bool(parsed.state.flags & re.MULTILINE)
        starts = _anchored(items, 0, ("AT_BEGINNING_STRING",) + ("AT_BEGINNING",) * (not by_line))
        strict = _anchored(items, -1, ("AT_END_STRING",))
        ends = _anchored(items, -1, ("AT_END_STRING",) + ("AT_END",) * (not by_line))
        groups = {
            one[0]: characters_in(one[-1]) for code, one in items if code.name == "SUBPATTERN" and one[0]
        }
        groups |= {
            name: groups[number] for name, number in parsed.state.groupdict.items() if number in groups
        }
        return Alphabet(
            characters_in(items),
            starts,
            ends,
            ends and not strict,
            _prefix(items),
            _single(items),
            tuple(groups.items()),
            _after_prefix(items),
            _refuses_dash(items),
            _ends_in_literal(items),
        )
    except (re.error, OverflowError, RecursionError):
        return None


def characters_in(items: Any) -> frozenset[str]:
    found: frozenset[str] = frozenset()
    for code, operand in items:
        match code.name:
            case "LITERAL":
                found |= {chr(operand)}
            case "NOT_LITERAL":
                found |= ASCII - {chr(operand)}
            case "RANGE":
                found |= {chr(point) for point in range(operand[0], min(operand[1], 127) + 1)}
            case "CATEGORY":
                named = _CATEGORIES[operand.name.rpartition("_")[2]]
                found |= ASCII - named if "NOT" in operand.name else named
            case "IN" if operand[0][0].name == "NEGATE":
                found |= ASCII - characters_in(operand[1:])
            case "IN" | "ATOMIC_GROUP":
                found |= characters_in(operand)
            case "BRANCH":
                found = found.union(*map(characters_in, operand[1]))
            case "SUBPATTERN" | "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                found |= characters_in(operand[-1])
            case "AT" | "ASSERT" | "ASSERT_NOT":
                pass
            case _:
                return ASCII
    return found


def _anchored(items: Any, end: int, anchors: tuple[str, ...]) -> bool:
    if not len(items):
        return False
    code, operand = items[end]
    if code.name == "BRANCH":
        return all(_anchored(branch, end, anchors) for branch in operand[1])
    if code.name == "SUBPATTERN":
        return _anchored(operand[-1], end, anchors)
    return code.name == "AT" and operand.name in anchors


def _prefix(items: list[Any]) -> str:
    prefix = ""
    for code, operand in items:
        if code.name == "LITERAL":
            prefix += chr(operand)
        elif code.name != "AT":
            break
    return prefix


def _after_prefix(items: list[Any]) -> frozenset[str]:
    for code, operand in items:
        if code.name == "MAX_REPEAT" and operand[0]:
            inner = list(operand[-1])
            return characters_in(inner) if [one.name for one, _ in inner] == ["IN"] else frozenset()
        if code.name not in ("LITERAL", "AT"):
            return characters_in([(code, operand)]) if code.name == "IN" else frozenset()
    return frozenset()


def _refuses_dash(items: list[Any]) -> bool:
    return any(
        code.name == "ASSERT_NOT" and operand[0] > 0 and "-" in (_single(list(operand[1])) or ())
        for code, operand in _without_anchors(items)[:1]
    )


def _without_anchors(items: list[Any]) -> list[Any]:
    return [item for item in items if item[0].name != "AT"]


def _ends_in_literal(items: list[Any]) -> bool:
    if not (items := _without_anchors(items)):
        return False
    code, operand = items[-1]
    if code.name == "BRANCH":
        return all(_ends_in_literal(list(branch)) for branch in operand[1])
    if code.name == "SUBPATTERN" or (code.name == "MAX_REPEAT" and operand[1] == 1):
        return _ends_in_literal(list(operand[-1]))
    return bool(code.name == "LITERAL")


def _single(items: list[Any]) -> frozenset[str] | None:
    if len(items) != 1:
        return None
    code, operand = items[0]
    if code.name == "SUBPATTERN" or (code.name == "MAX_REPEAT" and operand[0] <= 1):
        return _single(list(operand[-1]))
    return characters_in(items) if code.name in ("IN", "LITERAL", "NOT_LITERAL") else None
