"""Defaults, decorators and annotations as values."""

from lsp_server.engine import ir
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Atom, Class, Instance, Lib, Unit, Variable
from lsp_server.engine.taint.flow import attributes, variables
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.values import UNKNOWN, Value, constant

_WRAPPERS = frozenset(("Optional", "Union", "Annotated", "Final", "ClassVar", "Required", "NotRequired"))


def evaluate(frame: Frame, within: Unit, expression: ir.Expression) -> Value:
    if expression.kind == "literal":
        return constant(expression.value)
    if expression.kind != "name":
        return UNKNOWN
    first, *rest = expression.name.split(".")
    value = variables.value_of(frame, names.visible_name(frame.program, within, first))
    for name in rest:
        value = attributes.load(frame, value, name)
    return value


def alternatives(annotation: ir.Expression) -> list[ir.Expression]:
    """The types that an annotation allows, without None and without wrappers such as `Optional`."""
    if annotation.kind == "sequence":
        return [one for part in annotation.parts for one in alternatives(part)]
    if annotation.kind == "subscript" and (wrapper := last_name(annotation)) in _WRAPPERS:
        inner = annotation.parts[1:2] if wrapper == "Annotated" else annotation.parts[1:]
        return [one for part in inner for one in alternatives(part)]
    return [] if annotation.kind == "literal" else [annotation]


def last_name(expression: ir.Expression) -> str:
    return head_name(expression).rpartition(".")[2]


def head_name(expression: ir.Expression) -> str:
    """What is called or subscripted, or else the name itself."""
    return expression.parts[0].name if expression.kind in ("call", "subscript") else expression.name


def annotated_types(program: Program, within: Unit, annotation: ir.Expression | None) -> tuple[Atom, ...]:
    """An annotation is a hint for resolving calls. It never makes data safe."""
    atoms: list[Atom] = []
    for one in alternatives(annotation) if annotation else ():
        for atom in names.dotted_name(program, within, head_name(one)):
            if isinstance(atom, Class):
                atoms.append(Instance(atom.unit))
            elif isinstance(atom, Lib) and "." in atom.name and not atom.name.startswith(_NO_HINTS):
                atoms.append(Lib(atom.name, instance=True))
    return tuple(atoms)


def with_hint(program: Program, within: Unit, annotation: ir.Expression | None, value: Value) -> Value:
    if annotation is None or value.atoms != UNKNOWN.atoms:
        return value
    return Value(annotated_types(program, within, annotation) or value.atoms, value.taints)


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
    code = body.instructions if (body := function(program, atom.owner)) else []
    bound = [one.args[0] for one in code if (one.op, one.name) == (ir.Op.BIND, atom.name)]
    return bool(bound) and all(makes_closed_type(program, code, index) for index in bound)


_WRAPPING_VALUES = ("Annotated", "Optional", "Argument", "NonNull", "List", "list")
_NO_HINTS = ("typing.", "typing_extensions.", "collections.abc.")
