"""The ways in which a function gives a value to something with a name: a setting, an option or a header."""

from collections.abc import Container
from typing import NamedTuple

from lsp_server.engine.checks.values import pairs_of
from lsp_server.engine.checks.vocabulary import Naming
from lsp_server.engine.ir import Op
from lsp_server.engine.patterns import LITERALS
from lsp_server.engine.resolve.code import CALLS, Code

_SETTERS = frozenset(
    (
        "set",
        "add",
        "append",
        "setdefault",
        "set_header",
        "add_header",
        "send_header",
        "append_header",
        "setHeader",
    )
)
_NAMING = frozenset((Op.BIND, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.BUILD, *CALLS))


class Entry(NamedTuple):
    name: str
    value: int
    at: int
    """Where a claim about it stands."""
    holder: int | None
    """The table, object or call that has it. None for a variable."""


def entries_of(code: Code, wanted: Container[str]) -> list[Entry]:
    """In the order of the text. A header's name, which has a hyphen, is in lower case."""
    instructions, found = code.instructions, list[Entry]()
    has_variables = code.body.kind in ("module", "class")

    def add_keyed(key: int, value: int, at: int, holder: int) -> None:
        name = instructions[key].value
        if isinstance(name, bytes):
            name = name.decode("latin-1")
        if isinstance(name, str) and (name := name.lower() if "-" in name else name) in wanted:
            found.append(Entry(name, value, at, holder))

    for index, one in enumerate(instructions):
        if (op := one.op) not in _NAMING:
            continue
        if op is Op.BIND:
            # To import a setting does not set it.
            if has_variables and one.name in wanted and instructions[one.args[0]].value != one.name:
                found.append(Entry(one.name, one.args[0], index, None))
        elif op is Op.STORE_ATTRIBUTE:
            if one.name in wanted:
                found.append(Entry(one.name, one.args[1], index, one.args[0]))
        elif op is Op.STORE_ITEM:
            add_keyed(one.args[1], one.args[2], index, one.args[0])
        elif op is Op.BUILD:
            if one.name == "dict":
                for key, value in pairs_of(one):
                    add_keyed(key, value, key, index)
            elif one.name == "tuple" and len(one.args) == 2 and "-" in str(instructions[one.args[0]].value):
                add_keyed(one.args[0], one.args[1], index, index)
        elif one.name in _SETTERS and one.labels == ("", ""):
            add_keyed(one.args[1], one.args[2], index, one.args[0])
        elif any(one.labels):
            found += [
                Entry(label, value, place_of_argument(code, index, value), index)
                for label, value in zip(one.labels, one.args[1:], strict=True)
                if label in wanted
            ]
    return found


def place_of_argument(code: Code, call: int, value: int) -> int:
    """The argument itself if it is written in the call. A variable's value has its place elsewhere."""
    is_in_place = code.instructions[value].op in LITERALS and not code.variable_name(value)
    return value if is_in_place and value in code.instructions[call].args else call


def holder_names(code: Code, holder: int | None) -> list[str]:
    """What a table, an object or a call's result is known as, and the keys that it is stored under."""
    if holder is None:
        return []
    naming, one = Naming(code), code.instructions[holder]
    found = naming.of(one.args[0] if one.op is Op.METHOD else holder)
    for user in code.instructions:
        if holder not in user.args:
            continue
        if user.op is Op.STORE_ATTRIBUTE and user.args[1] == holder:
            found.append(user.name)
        elif user.op is Op.STORE_ITEM or (user.op, user.name) == (Op.BUILD, "dict"):
            pairs = [user.args[1:]] if user.op is Op.STORE_ITEM else pairs_of(user)
            found += [str(code.instructions[key].value) for key, value in pairs if value == holder]
        elif user.op in CALLS:
            found += [
                label for label, value in zip(user.labels, user.args[1:], strict=True) if value == holder
            ]
    return found
