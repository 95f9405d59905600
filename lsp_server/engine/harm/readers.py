"""Who calls a function or reads a variable."""

from lsp_server.engine import ir
from lsp_server.engine.checks.callees import typed_edges
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.resolve.routes.mentions import names_read, written_name
from lsp_server.engine.resolve.symbols import Func, Unit, Variable


def spelling_of(target: Func | Variable) -> str:
    """The name that code must have in order to refer to it."""
    if isinstance(target, Variable):
        return target.name
    owner = target.unit._replace(name=target.unit.name.removesuffix(".__init__"))
    return owner.short_name


@remembered(persistent=True)
def readers_in(program: Program, path: str, target: Func | Variable) -> tuple[tuple[Unit, int], ...]:
    """The instructions of a file that call it or refer to it."""
    bodies = functions_of(program, path)
    spellings = _spellings(bodies[""], spelling_of(target)) if bodies else frozenset[str]()
    return tuple(
        (Unit(path, key), index)
        for key in bodies
        if not spellings.isdisjoint(names_read(program, Unit(path, key)))
        for index in _reads_of(program, Unit(path, key), target)
    )


@remembered(persistent=True)
def attribute_readers(program: Program, attribute: Variable) -> tuple[tuple[Unit, int], ...]:
    """Where the methods of a class, of its ancestors and of its descendants read it from `self`."""
    owner, found = attribute.owner, []
    for relative in (*classes.ancestors(program, owner), *classes.descendants(program, owner)):
        for key, body in functions_of(program, relative.path).items():
            method = Unit(relative.path, key)
            if body.parent == relative.name and classes.receiver(program, method, body):
                found += [
                    (method, index)
                    for index, one in enumerate(body.instructions)
                    if one.op is Op.ATTRIBUTE and (one.name, one.args[0]) == (attribute.name, 0)
                ]
    return tuple(found)


def _spellings(module: ir.Function, name: str) -> frozenset[str]:
    """The name, and the module's variables that it is imported as or assigned to."""
    code = module.instructions
    bindings = (one for one in code if one.op is Op.BIND)
    return frozenset([name, *(one.name for one in bindings if written_name(code[one.args[0]]) == name)])


def _reads_of(program: Program, unit: Unit, target: Func | Variable) -> list[int]:
    return [edge.instruction for edge in typed_edges(program, unit) if edge.target == target]
