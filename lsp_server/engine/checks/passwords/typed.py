"""Finds the values of a function that are a password as someone typed it."""

import re
from collections.abc import Mapping
from typing import Literal

from lsp_server.engine.checks.passwords.records import PROTECTING, hashes_field
from lsp_server.engine.checks.requests import is_from_request
from lsp_server.engine.checks.vocabulary import Naming
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.symbols import Instance
from lsp_server.redaction.names import words_of

Origin = int | Literal["request"]
"""The request, or the position of a parameter."""

_TYPED = re.compile(
    r"_(?:(?:new|plain|raw|clear|user|login|account|admin|input|given)_)?(?:password|passwd|pwd|pw|pass)_(?:(?:plain|raw|text|input)_)?"
)
_READS = frozenset((Op.PARAMETER, Op.ATTRIBUTE, Op.ITEM, Op.METHOD))
_KEEPING = frozenset(("strip", "lstrip", "rstrip", "lower", "encode", "decode", "get_secret_value"))
_WRAPPING = frozenset(("str", "bytes", "b64encode", "escape"))
"""None of these hides it."""


def typed_passwords(code: Code, naming: Naming, bodies: Mapping[int, Origin]) -> dict[int, Origin]:
    found: dict[int, Origin] = {}
    for index, one in enumerate(code.instructions):
        if one.op in _READS and (origin := _origin(code, naming, index, bodies)) is not None:
            found[index] = origin
    # A phi may come after its users.
    for _ in range(2 if found else 0):
        for index in range(len(code.instructions)):
            copied = [found[operand] for operand in _copied(code, naming, index) if operand in found]
            if copied:
                found.setdefault(index, copied[0])
    return found


def typed_bodies(code: Code, naming: Naming) -> dict[int, Origin]:
    """The parameters that are records with a typed password among their fields, as a request's body is."""
    program, found = code.program, dict[int, Origin]()
    for index, parameter in enumerate(code.body.parameters):
        record = code.meaning(index) if parameter.annotation else None
        if not isinstance(record, Instance):
            continue
        fields = [
            field.name for _, field in classes.record_fields(program, record.unit) if _is_typed(field.name)
        ]
        if fields and not hashes_field(program, record.unit, fields[0]):
            found[index] = "request" if is_from_request(code, naming, index) else index
    return found


def _origin(code: Code, naming: Naming, index: int, bodies: Mapping[int, Origin]) -> Origin | None:
    one, name = code.instructions[index], naming.origin(index)
    if not _is_typed(name) or _is_replaced(code, index, name):
        return None
    if (
        one.op is Op.ATTRIBUTE
        and one.args[0] < len(code.body.parameters)
        and isinstance(code.meaning(one.args[0]), Instance)
    ):
        return bodies.get(one.args[0])
    if is_from_request(code, naming, index):
        return "request"
    return index if one.op is Op.PARAMETER else None


def _is_typed(name: str) -> bool:
    return bool(_TYPED.fullmatch(words_of(name)))


def _is_replaced(code: Code, index: int, name: str) -> bool:
    """As by `data["password"] = hashed(data["password"])` before it."""
    instructions, holder = code.instructions, code.instructions[index].args[:1]
    return any(
        one.args[:1] == holder and name in (one.name, instructions[one.args[1]].value)
        for one in instructions[:index]
        if one.op in (Op.STORE_ATTRIBUTE, Op.STORE_ITEM)
    )


def _copied(code: Code, naming: Naming, index: int) -> tuple[int, ...]:
    """The operands that the instruction gives back in a readable form."""
    one = code.instructions[index]
    if one.op is Op.PHI:
        # Where one branch hashes it, the other is for a value that was hashed already.
        calls = (arg for arg in one.args if code.instructions[arg].op in CALLS)
        return () if any(PROTECTING.search(naming.of_callee(call)) for call in calls) else one.args
    if one.op is Op.ATTRIBUTE and one.name in ("data", "value"):
        return one.args
    if one.op is Op.ITEM and code.instructions[one.args[1]].value == 0:
        return one.args[:1]
    if one.op is Op.METHOD and one.name in _KEEPING:
        return one.args[:1]
    return one.args[1:2] if one.op in CALLS and naming.of_callee(index) in _WRAPPING else ()
