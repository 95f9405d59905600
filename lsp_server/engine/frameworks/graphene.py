"""What Graphene gives resolvers and mutations."""

from lsp_server.engine.frameworks.closed_types import makes_closed_type
from lsp_server.engine.frameworks.shapes import Closed, Shape, Text
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.program import Program, instructions
from lsp_server.engine.resolve.symbols import Unit


def argument(program: Program, owner: Unit, method: str, name: str) -> Shape:
    """A resolver's arguments are keywords of a field. A mutation's are variables of an inner class."""
    is_closed = []
    for key in (owner.name, f"{owner.name}.Arguments", f"{owner.name}.Input"):
        code = instructions(program, Unit(owner.path, key))
        for one in code:
            given = [index for label, index in zip(one.labels, one.args[1:], strict=False) if label == name]
            if one.op is Op.BIND and one.name == name and not method.startswith("resolve_"):
                given = [one.args[0]]
            is_closed += [makes_closed_type(program, code, index) for index in given]
    return Closed() if is_closed and all(is_closed) else Text()
