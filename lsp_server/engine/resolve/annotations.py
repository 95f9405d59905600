"""What an annotation says, read without running it."""

from lsp_server.engine import ir
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Atom, Class, Instance, Lib, Unit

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
