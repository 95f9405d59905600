"""What each instruction of a function names, where that needs no data flow."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.assignments import cell_of
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Class, Func, Unit

_NAMING = frozenset((Op.GLOBAL, Op.ATTRIBUTE, Op.METHOD, Op.IMPORT, Op.FUNCTION, Op.CLASS, Op.LOAD_CELL))


def references(program: Program, unit: Unit, body: ir.Function) -> dict[int, Meaning]:
    """By instruction. For a METHOD it is what is called; a member of `self` is looked up in its class."""
    found: dict[int, Meaning] = {}
    own_class = classes.class_of_method(program, unit, body) if body.parameters and body.parent else None
    selves = {0} if own_class and classes.method_kind(body) != "static" else set()
    instructions = body.instructions
    globals_read: dict[str, Meaning] = {}
    for index, instruction in enumerate(instructions):
        if (op := instruction.op) not in _NAMING:
            continue
        meaning: Meaning = ()
        if op is Op.GLOBAL:
            if (name := instruction.name) not in globals_read:
                globals_read[name] = names.global_name(program, unit.path, name)
            meaning = globals_read[name]
        elif op is Op.ATTRIBUTE or op is Op.METHOD:
            base = instruction.args[0]
            if base in found and instructions[base].op is not Op.METHOD:
                for atom in found[base]:
                    meaning += classes.attribute(program, atom, instruction.name)
            elif own_class and (base in selves or _is_super(body, base)):
                after = None if base in selves else own_class
                meaning = (
                    member.meaning
                    if (member := classes.member(program, own_class, instruction.name, after))
                    else ()
                )
        elif op is Op.IMPORT:
            meaning = names.imported(program, unit.path, instruction.name, instruction.value)
        elif op is Op.FUNCTION:
            meaning = (Func(Unit(unit.path, instruction.name)),)
        elif op is Op.CLASS:
            meaning = (Class(Unit(unit.path, instruction.name)),)
        elif op is Op.LOAD_CELL:
            owner, name = cell_of(unit, body, instruction)
            if selves and owner == unit and name == body.parameters[0].name:
                selves.add(index)
            else:
                meaning = names.local_name(program, owner, name) or ()
        if meaning:
            found[index] = meaning
    return found


def _is_super(body: ir.Function, index: int) -> bool:
    call = body.instructions[index]
    return call.op is Op.CALL and body.instructions[call.args[0]].name == "super"
