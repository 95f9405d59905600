"""Types that leave no free text in a value which has been validated against them."""

from lsp_server.engine import ir
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import alternatives, last_name
from lsp_server.engine.resolve.program import Program, instructions
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit, Variable

_WRAPPING_VALUES = ("Annotated", "Optional", "Argument", "NonNull", "List", "list")


def is_closed_type(program: Program, within: Unit, annotation: ir.Expression) -> bool:
    """Whether validating against it leaves no free text."""
    closed = program.library.closed_types
    for one in alternatives(annotation):
        if last_name(one) in closed:
            continue
        if one.kind == "subscript":
            if all(is_closed_type(program, within, inner) for inner in one.parts[1:]):
                continue
            return False
        meaning = names.dotted_name(program, within, one.name)
        if meaning and all(_is_closed_alias(program, atom) for atom in meaning):
            continue
        bases = [b for a in meaning if isinstance(a, Class) for b in classes.library_bases(program, a.unit)]
        if not any(base.startswith("enum.") for base in bases):
            return False
    return True


def makes_closed_type(program: Program, code: list[ir.Instruction], index: int) -> bool:
    """The same for a type that is written as a value, such as `Annotated[int, ...]` or `IntegerField()`."""
    one = code[index]
    is_applied = one.op in (ir.Op.CALL, ir.Op.ITEM)
    head = code[one.args[0]] if is_applied else one
    name = str(head.value or head.name) if head.op is ir.Op.IMPORT else head.name
    if name == "NewType" or name in _WRAPPING_VALUES:
        inner = one.args[1 + (name == "NewType") :][:1]
        inner = code[inner[0]].args[:1] if inner and code[inner[0]].op is ir.Op.BUILD else inner
        return bool(inner) and makes_closed_type(program, code, inner[0])
    return name in program.library.closed_types


def _is_closed_alias(program: Program, atom: Atom) -> bool:
    if not isinstance(atom, Variable):
        return isinstance(atom, Lib) and atom.name.rpartition(".")[2] in program.library.closed_types
    code = instructions(program, atom.owner)
    bound = [one.args[0] for one in code if (one.op, one.name) == (ir.Op.BIND, atom.name)]
    return bool(bound) and all(makes_closed_type(program, code, index) for index in bound)
