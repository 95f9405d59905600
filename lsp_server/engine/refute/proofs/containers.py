"""What is certain about containers. None means that an operation is not understood."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs.domain import (
    NONE,
    Box,
    Contents,
    Exact,
    Known,
    Made,
    Mapping,
    OwnPath,
    Scalar,
    Sequence,
    Symbol,
    Unknown,
    any_element,
    any_key,
    any_of,
    any_value,
    exact,
    is_integer,
    is_mutable,
)
from lsp_server.engine.refute.proofs.frame import Frame

_NESTED = Unknown("a container inside a container is not followed")


def step(frame: Frame, index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    op, seen = instruction.op, frame.seen[index]
    if op is Op.BUILD:
        return _built(frame, index, instruction, operands)
    if op is Op.BINARY:
        return _combined(frame, index, instruction.name, operands[0], *seen)
    contents = seen[0] if seen else None
    if not (isinstance(contents, Sequence) or (isinstance(contents, Mapping) and contents.kind == "dict")):
        return None
    match op:
        case Op.ITEM:
            return _item(contents, seen[1])
        case Op.UNPACK if isinstance(contents, Sequence):
            return _item(contents, exact(instruction.value))
        case Op.ELEMENT:
            return any_element(contents) or exact("", is_firm=False)
        case Op.STORE_ITEM if isinstance(operands[0], Box) and isinstance(contents, Mapping):
            key, value = _held(frame, operands[1]), _held(frame, operands[2])
            frame.boxes[operands[0].address] = _with_entry(contents, key, value)
            return NONE
    return None


def method(frame: Frame, receiver: Known, name: str, given: list[Known]) -> Known | None:
    contents = frame.opened(receiver)
    if isinstance(contents, Mapping) and contents.kind == "dict" and name == "get" and given:
        return any_of([_item(contents, given[0]), _held(frame, given[1]) if len(given) > 1 else NONE])
    if not isinstance(receiver, Box):
        return None
    if isinstance(contents, Mapping) and contents.kind == "ConfigParser":
        return _config_method(frame, receiver, contents, name, given)
    return (
        _sequence_method(frame, receiver, contents, name, given) if isinstance(contents, Sequence) else None
    )


def boxed(frame: Frame, index: int, value: Known) -> Known:
    """No older container of this instruction is still followed: one that outlives a round passes a phi."""
    if not (isinstance(value, Contents) and is_mutable(value)):
        return value
    frame.boxes[index] = value
    return Box(index)


def _sequence_method(
    frame: Frame, box: Box, contents: Sequence, name: str, given: list[Known]
) -> Known | None:
    if name in ("append", "add") and len(given) == 1:
        frame.boxes[box.address] = _followed_by(contents, _sequence(contents.kind, [_held(frame, given[0])]))
        return NONE
    if name == "extend" and len(given) == 1 and isinstance(other := frame.opened(given[0]), Sequence):
        frame.boxes[box.address] = _followed_by(contents, other)
        return NONE
    if name == "pop" and (position := _position(contents, given[0] if given else exact(-1))) is not None:
        items = list(contents.items)
        taken = items.pop(position)
        frame.boxes[box.address] = Sequence(contents.kind, tuple(items), contents.rest)
        return taken
    return None


def _config_method(frame: Frame, box: Box, contents: Mapping, name: str, given: list[Known]) -> Known | None:
    """A `ConfigParser` ignores the case of an option, and expands `%(other)s` in what it gives."""
    words = [str(one.value) for one in given[:2] if isinstance(one, Exact) and one.is_firm]
    if name == "add_section" and len(words) == len(given) == 1:
        return NONE
    if len(words) != 2:
        return None
    key, held = (words[0], words[1].lower()), dict(contents.entries)
    if name == "set" and len(given) == 3:
        frame.boxes[box.address] = Mapping(
            contents.kind, tuple((held | {key: _held(frame, given[2])}).items())
        )
        return NONE
    value = held.get(key) if name == "get" and len(given) == 2 else None
    return value if isinstance(value, Exact) and "%" not in str(value.value) else None


def _built(frame: Frame, index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    if instruction.labels:
        return None
    values = [_held(frame, operand) for operand in operands]
    if instruction.name != "dict":
        return boxed(frame, index, _sequence(instruction.name, values))
    contents = Mapping("dict", ())
    for key, value in zip(values[::2], values[1::2], strict=True):
        contents = _with_entry(contents, key, value)
    return boxed(frame, index, contents)


def _combined(
    frame: Frame, index: int, symbol: str, target: Known, left: Known, right: Known
) -> Known | None:
    if not isinstance(left, Sequence):
        return None
    if symbol == "*" and is_integer(right):
        return boxed(frame, index, Sequence(left.kind, (), any_value(left)))
    if symbol not in ("+", "+=") or not isinstance(right, Sequence):
        return None
    if symbol == "+=" and isinstance(target, Box):
        frame.boxes[target.address] = _followed_by(left, right)
        return target
    return boxed(frame, index, _followed_by(left, right)) if symbol == "+" or left.kind == "tuple" else None


def _item(contents: Contents, key: Known) -> Known:
    if isinstance(contents, Sequence):
        if (position := _position(contents, key)) is not None:
            return contents.items[position]
        if not is_integer(key):
            return Unknown("the index may be a slice")
    elif isinstance(key, Exact) and key.is_firm and (found := dict(contents.entries).get(key.value)):
        return found
    return any_value(contents) or Unknown("the container may be empty")


def _position(contents: Sequence, key: Known) -> int | None:
    if not (isinstance(key, Exact) and key.is_firm and isinstance(key.value, int)):
        return None
    lowest = 0 if contents.rest else -len(contents.items)
    return key.value if lowest <= key.value < len(contents.items) else None


def _with_entry(contents: Mapping, key: Known, value: Known) -> Mapping:
    if isinstance(key, Exact) and key.is_firm and not contents.rest:
        return Mapping("dict", tuple((dict(contents.entries) | {key.value: value}).items()))
    keys, values = any_of([any_key(contents), key]), any_of([any_value(contents), value])
    assert keys and values
    return Mapping("dict", (), (keys, values))


def _held(frame: Frame, value: Known) -> Known:
    frame.let_escape([value])
    return value if isinstance(value, Scalar | Symbol | Unknown | OwnPath | Made) else _NESTED


def _sequence(kind: str, values: list[Known]) -> Sequence:
    return Sequence(kind, (), any_of(values)) if kind == "set" else Sequence(kind, tuple(values))


def _followed_by(first: Sequence, second: Sequence) -> Sequence:
    if first.rest:
        return Sequence(first.kind, first.items, any_of([first.rest, any_value(second)]))
    return Sequence(first.kind, first.items + second.items, second.rest)
