"""What an annotation says, read without running it."""

from lsp_server.engine import ir
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Atom, Class, Instance, Lib, Unit, Variable

_WRAPPERS = frozenset(("Optional", "Union", "Annotated", "Final", "ClassVar", "Required", "NotRequired"))
_NO_HINTS = ("typing.", "typing_extensions.", "collections.abc.")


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


def markers(declared: ir.Parameter) -> list[ir.Expression]:
    """The calls that describe a parameter: its default, its annotation, and those inside `Annotated`."""
    annotation = declared.annotation
    inner = annotation.parts[2:] if annotation and last_name(annotation) == "Annotated" else ()
    return [one for one in (declared.default, *inner, annotation) if one and one.kind == "call"]


def aliased(program: Program, within: Unit, annotation: ir.Expression) -> tuple[Unit, ir.Expression] | None:
    """For the name of an alias such as `Slug = Annotated[str, ...]`, its module and what it stands for."""
    named = alternatives(annotation)
    meaning = (
        names.dotted_name(program, within, named[0].name)
        if len(named) == 1 and named[0].kind == "name"
        else ()
    )
    if len(meaning) != 1 or not isinstance(alias := meaning[0], Variable):
        return None
    body = function(program, alias.owner)
    code, declared = (body.instructions, body.fields if body.kind == "module" else []) if body else ([], [])
    if stated := next((one.annotation for one in declared if one.name == alias.name), None):
        return alias.owner, stated
    bound = [one.args[0] for one in code if (one.op, one.name) == (ir.Op.BIND, alias.name)]
    return (
        (alias.owner, _described(code, bound[0]))
        if len(bound) == 1 and code[bound[0]].op is ir.Op.ITEM
        else None
    )


def _described(code: list[ir.Instruction], index: int) -> ir.Expression:
    one = code[index]
    if one.op is ir.Op.CONSTANT:
        return ir.Expression("literal", value=one.value)
    if one.op in (ir.Op.GLOBAL, ir.Op.IMPORT, ir.Op.FUNCTION, ir.Op.CLASS):
        return ir.Expression("name", str(one.value or one.name))
    if one.op not in (ir.Op.ATTRIBUTE, ir.Op.CALL, ir.Op.METHOD, ir.Op.ITEM):
        return ir.Expression("other")
    indices = (
        code[one.args[1]].args
        if one.op is ir.Op.ITEM and code[one.args[1]].op is ir.Op.BUILD
        else one.args[1:]
    )
    head, *parts = (_described(code, part) for part in (one.args[0], *indices))
    if one.op in (ir.Op.ATTRIBUTE, ir.Op.METHOD):
        head = ir.Expression("name", f"{head.name}.{one.name}")
    if one.op is ir.Op.ATTRIBUTE:
        return head
    return ir.Expression(
        "subscript" if one.op is ir.Op.ITEM else "call", parts=(head, *parts), labels=one.labels
    )
