"""Reads a value where it is written, through the variables that are assigned only once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.assignments import cell_of, values_of
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, function, listed, name_bindings
from lsp_server.engine.resolve.routes.mentions import written_callee, written_name
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit, Variable

FALLBACK = "the environment gives no other value"
"""What a claim about a value with `is_fallback` assumes."""
_MOST_LINKS = 8
_MOST_OPERANDS = 64
_ENVIRONMENTS = frozenset(("getenv", "environ", "env", "config"))
"""As in `getenv(...)`, `environ.get(...)`, `env.list(...)` and `config(...)`."""
_TYPED_LOOK_UPS = frozenset(("get", "getenv", "config", "str", "bool", "int", "list", "tuple"))
_COLLECTIONS = frozenset(("list", "tuple", "set", "frozenset"))
_ENCODINGS = frozenset(
    ("encode", "bytes", "bytearray", "fromhex", "unhexlify", "a2b_hex", "b64decode", "urlsafe_b64decode")
)

_Place = tuple[Unit, int]


class Value(NamedTuple):
    code: Code
    at: int
    is_fallback: bool = False
    """It holds only where the environment gives no other."""

    @property
    def instruction(self) -> ir.Instruction:
        return self.code.instructions[self.at]

    @property
    def is_constant(self) -> bool:
        return self.instruction.op is Op.CONSTANT

    @property
    def text(self) -> str | None:
        value = self.instruction.value if self.is_constant else None
        return (
            value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else None
        )

    @property
    def library_name(self) -> str:
        """Of a library's constant or class, or of the class that it is an instance of."""
        meaning = self.code.meaning(self.at)
        return meaning.name if isinstance(meaning, Lib) else ""

    def operand(self, index: int) -> "Value":
        """Another value of the same function."""
        return value_of(self.code, index, is_fallback=self.is_fallback)


def code_in(program: Program, unit: Unit) -> Code:
    """Of a function that is known to exist."""
    body = function(program, unit)
    assert body is not None
    return Code(program, unit, body)


def value_of(code: Code, index: int, *, is_fallback: bool = False) -> Value:
    value = Value(code, index, is_fallback)
    for _ in range(_MOST_LINKS):
        if (earlier := _assigned(value) or fallback(value)) is None:
            break
        value = earlier
    return value


def fallback(value: Value) -> Value | None:
    """The default of a look-up in the environment."""
    one, code = value.instruction, value.code
    if one.op not in CALLS or (one.op is Op.METHOD and one.name not in _TYPED_LOOK_UPS):
        return None
    reader = (one.name, code.variable_name(one.args[0]), written_name(code.instructions[one.args[0]]))
    default = None if _ENVIRONMENTS.isdisjoint(reader) else argument(one, 1, "default")
    return None if default is None else Value(code, default, is_fallback=True)


def value_named(program: Program, variable: Variable) -> Value | None:
    """None unless one statement assigns it."""
    values = values_of(program, variable.owner, variable.name)
    code = code_of(program, values[0][0]) if len(values) == 1 else None
    return Value(code, values[0][1]) if code else None


def argument(call: ir.Instruction, position: int | None, *keywords: str) -> int | None:
    given = list(zip(call.labels, call.args[1:], strict=False))
    by_keyword = next((value for label, value in given if label in keywords), None)
    if by_keyword is not None or position is None or position >= len(given):
        return by_keyword
    return None if any(label for label, _ in given[: position + 1]) else given[position][1]


def members(value: Value) -> list[Value]:
    """The elements of a collection that is written out. Anything else is its own only member."""
    return _leaves(value, _collected)


class Items(NamedTuple):
    known: dict[str, Value]
    is_open: bool
    """Whether it may have other keys."""


def items(value: Value) -> Items:
    """Of a dictionary that is written out, with what the same function stores in it."""
    return _items(value, set())


def keywords(call: Value) -> Items:
    return _keywords(call, set())


def pairs_of(display: ir.Instruction) -> list[tuple[int, int]]:
    """The keys and values of a dictionary's display, without what is spread into it."""
    plain = [arg for n, arg in enumerate(display.args) if not (display.labels and display.labels[n])]
    return list(zip(plain[::2], plain[1::2], strict=False))


def is_fixed(value: Value) -> bool:
    """Whether it is made of literals alone, as `b"0" * 16` and `bytes.fromhex("00")` are."""
    leaves = _leaves(value, _combined)
    return bool(leaves) and all(
        leaf.instruction.value is not None if leaf.is_constant else leaf.library_name.endswith(".block_size")
        for leaf in leaves
    )


def operands_behind(code: Code, index: int) -> Iterator[int]:
    """The value, and then the nearest of those that it is computed from."""
    pending = [index]
    for value in pending:
        yield value
        if len(pending) < _MOST_OPERANDS:
            pending += [arg for arg in dict.fromkeys(code.instructions[value].args) if arg not in pending]


def _leaves(value: Value, parts_of: Callable[[Value], tuple[int, ...] | None]) -> list[Value]:
    """In the order of the text, each once."""
    found, pending, seen = list[Value](), [value], set[_Place]()
    while pending:
        each = pending.pop()
        if (each.code.unit, each.at) in seen:
            continue
        seen.add((each.code.unit, each.at))
        if (parts := parts_of(each)) is None:
            found.append(each)
        else:
            pending += map(each.operand, parts[::-1])
    return found


def _collected(value: Value) -> tuple[int, ...] | None:
    one = value.instruction
    if one.op is Op.BUILD:
        return None if one.name == "dict" else one.args
    if one.op is Op.BINARY and one.name in ("+", "+="):
        return None if any(value.operand(part).is_constant for part in one.args) else one.args
    callee = written_callee(value.code.instructions, one) if one.op in CALLS else ""
    if callee == "split" and one.op is Op.METHOD:
        return one.args[:1]
    return one.args[1:2] if (callee in _COLLECTIONS or callee == "compile") and one.labels else None


def _combined(value: Value) -> tuple[int, ...] | None:
    one = value.instruction
    if one.op in CALLS and written_callee(value.code.instructions, one) in _ENCODINGS:
        return (one.args if (one.op, one.name) == (Op.METHOD, "encode") else one.args[1:]) or None
    return (one.args or None) if one.op in (Op.BINARY, Op.BUILD, Op.CONCAT) else None


def _items(value: Value, seen: set[_Place]) -> Items:
    one, code = value.instruction, value.code
    is_call = one.op is Op.CALL and written_callee(code.instructions, one) == "dict"
    if (code.unit, value.at) in seen or not (is_call or (one.op, one.name) == (Op.BUILD, "dict")):
        return Items({}, True)
    seen.add((code.unit, value.at))
    known, is_open = _keywords(value, seen)
    stores = [
        each.args[1:] for each in code.instructions if each.op is Op.STORE_ITEM and each.args[0] == value.at
    ]
    for key, item in [*(() if is_call else pairs_of(one)), *stores]:
        if (name := value.operand(key).text) is not None:
            known[name] = value.operand(item)
        is_open |= name is None
    return Items(known, is_open)


def _keywords(value: Value, seen: set[_Place]) -> Items:
    """Of a call, or what is spread into a display."""
    known, is_open, one = dict[str, Value](), False, value.instruction
    for label, given in zip(one.labels, one.args[one.op in CALLS :], strict=False):
        if label == "**":
            spread = _items(value.operand(given), seen)
            known, is_open = known | spread.known, is_open or spread.is_open
        elif label.isidentifier():
            known[label] = value.operand(given)
    return Items(known, is_open)


def _assigned(value: Value) -> Value | None:
    code, one, program = value.code, value.instruction, value.code.program
    owner = code.meaning(one.args[0]) if one.op is Op.ATTRIBUTE else None
    meaning: names.Meaning = ()
    if one.op is Op.GLOBAL:
        meaning = names.global_name(program, code.unit.path, one.name)
    elif one.op is Op.IMPORT:
        meaning = names.imported(program, code.unit.path, one.name, one.value)
    elif one.op is Op.LOAD_CELL:
        meaning = (Variable(*cell_of(code.unit, code.body, one)),)
    elif owner is not None:
        meaning = classes.attribute(program, owner, one.name)
    if len(meaning) != 1 or not isinstance(variable := meaning[0], Variable):
        return None
    if one.op is not Op.LOAD_CELL and listed(program, "stored", variable.name):
        return None
    is_fallback = value.is_fallback
    if isinstance(owner, Class | Instance):
        family = (*classes.ancestors(program, owner.unit), *classes.descendants(program, owner.unit))
        if classes.overrides(program, owner.unit, one.name) or any(
            name_bindings(program, unit, one.name).assigners for unit in family
        ):
            return None
        # A record's field is only a default: its constructor takes another value.
        is_fallback |= any(field.name == one.name for _, field in classes.record_fields(program, owner.unit))
    found = value_named(program, variable)
    return found._replace(is_fallback=is_fallback) if found else None
