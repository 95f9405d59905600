"""What an instruction does with a value that may be None."""

from collections.abc import Container

from lsp_server.engine.ir import Block, Op
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.exits import is_known_to_return

_NONE_HAS = frozenset(
    ("__class__", "__doc__", "__eq__", "__ne__", "__hash__", "__new__", "__repr__", "__str__")
)
_ARITHMETIC = frozenset(("+", "-", "*", "/", "//", "+=", "-=", "*=", "/=", "//="))
_OF_THE_FIRST = {
    Op.ATTRIBUTE: "its attribute `{name}` is read",
    Op.METHOD: "its method `{name}` is called",
    Op.STORE_ATTRIBUTE: "its attribute `{name}` is assigned",
    Op.ITEM: "it is indexed",
    Op.SLICE: "it is sliced",
    Op.STORE_ITEM: "an item of it is assigned",
    Op.DELETE: "a part of it is deleted",
    Op.HAS_NEXT: "it is iterated over",
    Op.UNPACK: "it is unpacked",
    Op.ENTER: "it is used in `with`",
}
_DEREFERENCING = frozenset((*_OF_THE_FIRST, Op.CALL, Op.BINARY, Op.COMPARE))
_CATCH_ALL = frozenset(("", "Exception", "BaseException"))


def dereferenced(code: Code, index: int) -> tuple[int, ...]:
    """The operands for which None makes it raise."""
    instruction = code.instructions[index]
    op, args = instruction.op, instruction.args
    if op in _OF_THE_FIRST:
        return () if instruction.name in _NONE_HAS else args[:1]
    if op is Op.CALL:
        callee = code.instructions[args[0]]
        return args[1:] if callee.name == "len" and callee.op is Op.GLOBAL else args[:1]
    if op is Op.BINARY and instruction.name in _ARITHMETIC:
        return args
    return args[1:] if op is Op.COMPARE and instruction.name in ("in", "not in") else ()


def may_dereference(code: Code) -> bool:
    return not _DEREFERENCING.isdisjoint([instruction.op for instruction in code.instructions])


def all_dereferences(code: Code, values: Container[int]) -> list[tuple[int, int]]:
    """Each instruction that dereferences one of these, with the one."""
    return [
        (index, value)
        for index, instruction in enumerate(code.instructions)
        if instruction.op in _DEREFERENCING
        for value in instruction.args[:2]
        if value in values and value in dereferenced(code, index)
    ]


def describe_use(code: Code, index: int, value: int) -> str:
    instruction = code.instructions[index]
    if instruction.op is Op.CALL:
        return "it is called" if value == instruction.args[0] else "its length is taken"
    return _OF_THE_FIRST.get(instruction.op, "it is an operand of `{name}`").format(name=instruction.name)


def is_expected_to_fail(code: Code, index: int) -> bool:
    """Whether a handler around it catches what None would raise."""
    caught = code.body.blocks[code.block_of[index]].caught
    by_attribute = code.instructions[index].op in (Op.ATTRIBUTE, Op.METHOD, Op.STORE_ATTRIBUTE)
    return ("AttributeError" if by_attribute else "TypeError") in caught or not _CATCH_ALL.isdisjoint(caught)


def is_selective(block: Block) -> bool:
    """Whether the handlers around it are for named exceptions only."""
    return bool(block.caught) and _CATCH_ALL.isdisjoint(block.caught)


def may_vet(code: Code, index: int, value: int) -> bool:
    """Whether a None may not get past it: it is dereferenced, or handed to a check such as `require(x)`."""
    if value in dereferenced(code, index):
        return True
    is_statement = code.instructions[index].op in CALLS and index not in code.used
    return is_statement and not is_known_to_return(code, index)
