"""The language-neutral form that front ends produce and solvers read: a CFG in SSA.

An instruction's index in its function names the value that it yields. Nothing in a `Function`
depends on where it stands in its file, so moving code about re-solves nothing: places are kept
beside it, in `Module.places`.
"""

from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from lsp_server.engine.ir.places import Places

Constant = None | bool | int | float | str | bytes

# msgspec decodes no union that holds both `str` and `bytes`, though msgpack tells them apart.
if TYPE_CHECKING:
    _StoredConstant = Constant
else:
    _StoredConstant = Any


class Op(IntEnum):
    """Each comment gives `args`, then the other fields that the operation uses."""

    CONSTANT = 0  # (); value; name: see `type_mark`
    UNKNOWN = 1  # (*operands): some value made from these. A matched "field" has its position as value
    # A "kept" one stands for a default or a class's keyword, so that the value shows as used.
    UNDEFINED = 2  # (): a variable that has no value on this path
    PARAMETER = 3  # (); value: its index
    PHI = 4  # one operand for each of the block's predecessors, in their order
    BIND = 5  # (value); name: a variable is assigned. Yields nothing; later reads use `value` itself
    GLOBAL = 6  # (); name: of this module, a star import or the built-ins
    STORE_GLOBAL = 7  # (value); name: one of `Module.rebound`
    NEW_CELL = 8  # (); name: a variable that inner functions share. Made once, in the entry block
    FREE = 9  # (); value: an index into `Function.free`. Yields the cell, in the entry block
    LOAD_CELL = 10  # (cell)
    STORE_CELL = 11  # (cell, value)
    IMPORT = 12  # (); name: the module, with its leading dots; value: the member taken from it, or None
    FUNCTION = 13  # (*cells), one for each of its `free`; name: its key in `Module.functions`
    CLASS = 14  # (); name: the key of its body
    DECORATE = 15  # (decorator, definition)
    ATTRIBUTE = 16  # (object); name
    STORE_ATTRIBUTE = 17  # (object, value); name
    ITEM = 18  # (container, key)
    STORE_ITEM = 19  # (container, key, value); a slice as the key is UNKNOWN
    DELETE = 20  # (container, key), or (object) with name
    SLICE = 21  # (container, start, stop, step); a missing bound is the constant None
    CALL = 22  # (callee, *arguments); labels: for each argument "", "*", "**" or its keyword
    METHOD = 23  # (receiver, *arguments); name; labels as for CALL
    BINARY = 24  # (left, right); name: the operator, such as "+", or "+=" where it works in place
    UNARY = 25  # (operand); name: "not", "-", "+" or "~"
    COMPARE = 26  # (left, right); name: "==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"
    CONCAT = 27  # (*parts): each is turned into text, and they are joined
    FORMAT = 28  # (value, specification); name: the conversion "r", "s", "a" or ""
    BUILD = 29  # (*elements); name: "list", "tuple", "set" or "dict"; labels: see below
    HAS_NEXT = 30  # (iterable): whether a loop goes round again
    ELEMENT = 31  # (iterable): the element of this round
    UNPACK = 32  # (iterable); value: the position, negative after a starred target
    ENTER = 33  # (manager): what `with` binds
    SWALLOWS = 34  # (manager): whether it suppresses the exception that left its body
    CAUGHT = 35  # (*classes): the exception that a handler binds
    YIELD = 36  # (value): yields what is sent in
    EMIT = 37  # (value): a page template writes it. name: escaping, "default", "on" or "off"
    RENDER = 38  # (template's name, variables): a page template includes or extends another
    # The last instruction of each block, and no other, is one of these.
    JUMP = 39  # (); one successor. name: "break" or "continue" where one was written
    BRANCH = 40  # (condition); successors: if true, if false. name: "assert" for an assertion
    MAY_RAISE = 41  # (); successors: carry on, the handler
    RETURN = 42  # (value); name: "implicit" at the end of the body
    RAISE = 43  # (exception) or (); successors: the handler, if this function has one


# BUILD's labels are empty unless something is spread. Then there is one for each argument: "*" or "**"
# for what is spread, else "". A dict's other arguments alternate between key and value.

# Its value is "lazy" for a generator expression, whose loop really runs when it is read.
# RENDER's name is the escaping in force, as for EMIT. EMIT's labels are the places in the HTML that it
# writes to.


# From Python 3.14 an annotation is evaluated late, after the end of this file has replaced `Op`.
_StoredOp = Op
_StoredOp.__qualname__ = "_StoredOp"  # Pickle finds a class by its name.


class Instruction(Struct, array_like=True, omit_defaults=True, gc=False):
    op: _StoredOp
    args: tuple[int, ...] = ()
    name: str = ""
    value: _StoredConstant = None
    labels: tuple[str, ...] = ()

    @property
    def position(self) -> int:
        """The `value` of a PARAMETER, a FREE or an UNPACK."""
        assert isinstance(self.value, int)
        return self.value


def type_mark(value: Constant) -> str:
    """Python holds 1, 1.0 and True equal. With this name, an edit from one to another is a change."""
    return type(value).__name__ if isinstance(value, bool | float) else ""


class Block(Struct, array_like=True, omit_defaults=True, gc=False):
    phis: tuple[int, ...]
    body: tuple[int, ...]
    predecessors: tuple[int, ...]
    successors: tuple[int, ...]
    caught: tuple[str, ...] = ()
    """The exceptions that this function expects here, by their last names; "" stands for a bare `except`."""


class Expression(Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """A decorator, base class, annotation or default, in a form that can be read without running anything.

    name: `name` is dotted. literal: `value`. call: `parts` are the callee and its arguments, `labels` as
    for CALL. subscript: `parts` are the base and the indices. sequence: a list, a tuple or `A | B`.
    """

    kind: Literal["name", "literal", "call", "subscript", "sequence", "other"]
    name: str = ""
    value: _StoredConstant = None
    parts: tuple["Expression", ...] = ()
    labels: tuple[str, ...] = ()


class Parameter(Struct, array_like=True, omit_defaults=True, gc=False):
    name: str
    kind: Literal["positional", "either", "keyword", "*", "**"] = "either"
    annotation: Expression | None = None
    default: Expression | None = None
    default_cell: int = -1
    """Where a nested function's default is not a literal, the index in `free` of a cell that holds it."""


class Function(Struct, array_like=True, gc=False):
    """A function, a lambda, the body of a class or the body of a module."""

    name: str
    """Its key: dotted from the top of the file, "" for the module; a later twin ends in `#2`, `#3`."""
    kind: Literal["module", "class", "function", "lambda"]
    parent: str | None
    parameters: list[Parameter]
    """Instruction `i` is the PARAMETER for `parameters[i]`."""
    instructions: list[Instruction]
    blocks: list[Block]
    """The entry comes first, and the rest in reverse postorder; then those that nothing leads to."""
    free: list[tuple[str, str]] = []
    """The cells that it or its inner functions use, each as its owner's key and its name."""
    decorators: list[Expression] = []
    bases: list[Expression] = []
    fields: list[Parameter] = []
    """A class's annotated variables, in order, or what a module's `type` statements define."""
    returns: Expression | None = None
    is_generator: bool = False
    is_async: bool = False

    def users(self) -> dict[int, list[int]]:
        """For each value that is used, the instructions that use it, once for each operand."""
        users: dict[int, list[int]] = {}
        for index, instruction in enumerate(self.instructions):
            for operand in instruction.args:
                users.setdefault(operand, []).append(index)
        return users


class Origin(Struct, array_like=True, omit_defaults=True, gc=False):
    """The text that a function was lowered from, and what it adds to its module's lists."""

    digest: bytes
    line: int = 0
    imported: tuple[str, ...] = ()
    rebound: tuple[str, ...] = ()
    stored_attributes: tuple[str, ...] = ()


class Module(Struct, array_like=True, weakref=True):
    functions: dict[str, Function]
    places: dict[str, Places]
    star_imports: list[str] = []
    imported: list[str] = []
    """Every module that an import anywhere in the file names, with its leading dots."""
    rebound: list[str] = []
    """Module variables that a function declares `global` and assigns. They are never in SSA."""
    stored_attributes: list[str] = []
    """Every `name` in `x.name = ...`, `del x.name` or `setattr(x, "name", ...)`, unless `x` is `self`."""
    errors: list[tuple[int, str]] = []
    """The line and description of each part that did not parse."""
    origins: dict[str, Origin] = {}
    """Of the functions that the file's next version may take over as they are. Only front ends read it."""


if not TYPE_CHECKING:
    # Looking a member up on an enum is four times slower than on a plain class, and solvers do little else.
    Op = type("Op", (), dict(Op.__members__))
