"""Whether the values that some code gives meet the tests of a row about settings."""

import re
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from lsp_server.engine.checks.values import Value, members
from lsp_server.engine.ir import Op
from lsp_server.engine.models.library import Library
from lsp_server.engine.models.setting_rows import Setting, SettingTest

LookUp = Callable[[SettingTest], Value | None]


class Match(NamedTuple):
    is_fallback: bool = False
    """It holds only where the environment gives no other value."""


def matched(row: Setting, own: Value | None, look_up: LookUp, *, is_open: bool = False) -> Match | None:
    """`own` is the value of the row's setting. With `is_open`, one that is not seen may still be given."""
    found = [_met(row, own, is_open) if row.name else Match()]
    found += [_met(test, look_up(test), is_open) for test in row.also if found[0]]
    if not all(found) or any(_may_hold(test, look_up(test)) for test in row.unless):
        return None
    return Match(any(match.is_fallback for match in found if match))


def usual_name(library: Library, dotted: str) -> str:
    """As the resolver spells it, with the alias of each of its parts applied."""
    return reduce(library.member, dotted.split("."), "")


def _met(test: SettingTest, value: Value | None, is_open: bool) -> Match | None:
    if value is None:
        return Match() if test.absent and not is_open else None
    if not (test.values or test.matches or test.below or test.none or test.empty):
        return None if test.absent else Match()
    elements = members(value)
    if test.empty and not elements and not _is_filled_later(value):
        return Match(value.is_fallback)
    fitting = [each for each in elements[: 1 if test.first else None] if _fits(test, each)]
    return Match(all(each.is_fallback for each in fitting)) if fitting else None


def _may_hold(test: SettingTest, value: Value | None) -> bool:
    is_unknown = value is not None and not all(
        each.is_constant or each.library_name for each in members(value)
    )
    return is_unknown or _met(test, value, is_open=False) is not None


def _fits(test: SettingTest, value: Value) -> bool:
    if (text := value.text) is not None:
        is_listed = any(isinstance(one, str) and one.lower() == text.lower() for one in test.values)
        return is_listed or bool(test.matches and re.fullmatch(test.matches, text, re.DOTALL))
    if not value.is_constant:
        library, name = value.code.program.library, value.library_name
        return bool(name) and any(
            isinstance(one, str) and usual_name(library, one) == name for one in test.values
        )
    constant = value.instruction.value
    if constant is None:
        return test.none
    return constant in test.values or (type(constant) is int and 0 < constant < (test.below or 0))


def _is_filled_later(value: Value) -> bool:
    return any(one.op is Op.METHOD and one.args[0] == value.at for one in value.code.instructions)
