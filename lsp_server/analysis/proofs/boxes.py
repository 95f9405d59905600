"""What is certain about containers. None means that an operation is not understood."""

from typing import TYPE_CHECKING

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.proofs import text
from lsp_server.analysis.proofs.domain import (
    Box,
    Clean,
    Contents,
    Exact,
    Known,
    Unsafe,
    any_element,
    any_key,
    any_of,
    any_value,
    exact,
    reworked,
)

if TYPE_CHECKING:
    from lsp_server.analysis.proofs.run import Run

_SETTINGS = "settings"
_NOTHING = exact(None)
_SPELLING = Unsafe("input may choose among single characters")
_NESTED = Unsafe("a container inside a container is not followed")


def step(run: "Run", index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    op, seen = instruction.op, run.seen[index]
    if op is Op.BUILD:
        return _built(run, index, instruction, operands)
    if op is Op.BINARY:
        return _combined(run, index, instruction.name, operands, seen)
    if op in (Op.ITEM, Op.SLICE) and isinstance(seen[0], Exact | Clean):
        cut = (lambda whole, at: whole[at]) if op is Op.ITEM else (lambda whole, *ends: whole[slice(*ends)])
        # An index that an attacker chooses could spell anything from the characters of a literal.
        return text.folded(cut, seen) or (
            reworked(seen[:1]) if all(isinstance(one, Exact) for one in seen[1:]) else None
        )
    if not seen or not isinstance(contents := seen[0], Contents) or contents.kind == _SETTINGS:
        return None
    match op:
        case Op.ITEM:
            return _item(run, contents, seen[1])
        case Op.UNPACK if contents.kind in ("list", "tuple"):
            return _item(run, contents, exact(instruction.value))
        case Op.ELEMENT:
            if run.prover.can_spell_harm(contents):
                return _SPELLING
            return any_element(contents) or exact("", is_firm=False)
        case Op.STORE_ITEM if isinstance(operands[0], Box) and contents.kind == "dict":
            value, key = _held(run, operands[2]), _held(run, operands[1])
            if contents.items is not None and isinstance(key, Exact) and key.is_firm:
                changed = Contents("dict", tuple((dict(contents.items) | {key.value: value}).items()))
            else:
                changed = Contents(
                    "dict", None, any_of([any_value(contents), value]), any_of([any_key(contents), key])
                )
            run.boxes[operands[0].address] = changed
            return _NOTHING
    return None


def method(run: "Run", index: int, receiver: Known, name: str, given: list[Known]) -> Known | None:
    contents = run.opened(receiver)
    if not isinstance(contents, Contents):
        return None
    if contents.kind == _SETTINGS and isinstance(receiver, Box):
        return _setting(run, receiver, contents, name, given)
    if contents.kind == "dict":
        if name == "get" and given:
            return any_of(
                [_item(run, contents, given[0]), _held(run, given[1]) if len(given) > 1 else _NOTHING]
            )
        return None
    if not isinstance(receiver, Box):
        return None
    values = [value for _, value in contents.items] if contents.items is not None else None
    if name in ("append", "add") and len(given) == 1:
        more = _sequence(contents.kind, [_held(run, given[0])])
        run.boxes[receiver.address] = _followed_by(contents, more)
        return _NOTHING
    if name == "extend" and len(given) == 1 and isinstance(other := run.opened(given[0]), Contents):
        run.boxes[receiver.address] = _followed_by(contents, other)
        return _NOTHING
    position = given[0] if given else exact(-1)
    if (
        (
            name == "pop"
            and contents.kind == "list"
            and values
            and isinstance(position, Exact)
            and position.is_firm
        )
        and isinstance(position.value, int)
        and -len(values) <= position.value < len(values)
    ):
        taken = values.pop(position.value)
        run.boxes[receiver.address] = _sequence("list", values)
        return taken
    return None


def settings(run: "Run", index: int) -> Box:
    return boxed(run, index, Contents(_SETTINGS, ()))


def _setting(run: "Run", box: Box, contents: Contents, name: str, given: list[Known]) -> Known | None:
    """A `ConfigParser` ignores the case of an option, and expands `%(other)s` in what it gives."""
    words = [
        one.value
        for one in given[:2]
        if isinstance(one, Exact) and one.is_firm and isinstance(one.value, str)
    ]
    if name == "add_section" and len(words) == len(given) == 1:
        return _NOTHING
    if len(words) != 2 or contents.items is None:
        return None
    key, held = (words[0], words[1].lower()), dict(contents.items)
    if name == "set" and len(given) == 3:
        run.boxes[box.address] = Contents(_SETTINGS, tuple((held | {key: _held(run, given[2])}).items()))
        return _NOTHING
    value = held.get(key) if name == "get" and len(given) == 2 else None
    return value if isinstance(value, Exact) and "%" not in str(value.value) else None


def _built(run: "Run", index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    kind = instruction.name
    if instruction.labels or (instruction.value == "lazy" and not _is_used_at_once(run.body, index)):
        return None
    values = [_held(run, operand) for operand in operands]
    if kind != "dict":
        contents = _sequence(kind, values)
    elif len(keys := [key.value for key in values[::2] if isinstance(key, Exact) and key.is_firm]) * 2 == len(
        values
    ):
        contents = Contents(kind, tuple(dict(zip(keys, values[1::2], strict=True)).items()))
    else:
        contents = Contents(kind, None, any_of([*values[1::2]]), any_of([*values[::2]]))
    return contents if kind == "tuple" else boxed(run, index, contents)


def _is_used_at_once(body: ir.Function, index: int) -> bool:
    """A generator that is kept for later reads its variables as they are then."""
    return all(one.op in (Op.CALL, Op.METHOD) for one in body.instructions if index in one.args)


def boxed(run: "Run", index: int, contents: Contents) -> Box:
    """No older container of this instruction is still followed: one that outlives a round passes a phi."""
    run.boxes[index] = contents
    return Box(index)


def _combined(run: "Run", index: int, symbol: str, operands: list[Known], seen: list[Known]) -> Known | None:
    left, right = seen
    if symbol.startswith("%") and isinstance(left, Exact | Clean) and (given := text.percent_operands(right)):
        return text.interpolated(
            left,
            given,
            "%s"
            if isinstance(right, Contents) and right.items is not None and right.kind == "tuple"
            else "%?",
        )
    if symbol == "*" and isinstance(left, Contents) and isinstance(right, Exact | Clean):
        return boxed(run, index, Contents(left.kind, None, any_value(left)))
    if not (symbol.startswith("+") and isinstance(left, Contents) and isinstance(right, Contents)):
        return None
    if symbol == "+=" and isinstance(operands[0], Box):
        run.boxes[operands[0].address] = _followed_by(left, right)
        return operands[0]
    return boxed(run, index, _followed_by(left, right)) if symbol == "+" or left.kind == "tuple" else None


def _item(run: "Run", contents: Contents, key: Known) -> Known:
    if contents.items is not None and isinstance(key, Exact) and key.is_firm:
        position = key.value
        if contents.kind != "dict" and isinstance(position, int) and position < 0:
            position += len(contents.items)
        if (found := dict(contents.items).get(position)) is not None:
            return found
    value = any_value(contents) or Unsafe("the container may be empty")
    if not isinstance(key, Exact) and run.prover.can_spell_harm(contents):
        return _SPELLING
    return value


def _held(run: "Run", value: Known) -> Known:
    run.let_escape([value])
    return value if isinstance(value, Exact | Clean | Unsafe) else _NESTED


def _sequence(kind: str, values: list[Known]) -> Contents:
    return (
        Contents(kind, None, any_of([*values])) if kind == "set" else Contents(kind, tuple(enumerate(values)))
    )


def _followed_by(first: Contents, second: Contents) -> Contents:
    if first.items is None or second.items is None or second.kind == "dict":
        return Contents(first.kind, None, any_of([any_value(first), any_element(second)]))
    return _sequence(first.kind, [value for _, value in (*first.items, *second.items)])
