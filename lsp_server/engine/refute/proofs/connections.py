"""Which library made the object that a method is called on. Then the method is not the workspace's own."""

from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.refute.proofs.naming import library_name
from lsp_server.engine.refute.proofs.rows import allow_lists
from lsp_server.engine.resolve.assignments import cell_of, values_of
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Unit

_MOST_STEPS = 6


def connection_of(program: Program, unit: Unit, index: int) -> str:
    """The listed function that certainly made this connection, or this cursor's. Empty if none did."""
    for _ in range(_MOST_STEPS):
        body = function(program, unit)
        assert body is not None
        one = body.instructions[index]
        if one.op is Op.ENTER or (one.op is Op.METHOD and one.name == "cursor" and len(one.args) == 1):
            index = one.args[0]
        elif one.op is Op.LOAD_CELL and len(values := values_of(program, *cell_of(unit, body, one))) == 1:
            unit, index = values[0]
        elif one.op in CALLS:
            meaning = references(program, unit, body).get(index if one.op is Op.METHOD else one.args[0])
            allowed = allow_lists().sql
            # Another argument may name a class to make in its place.
            is_plain = one.labels.count("") <= 1 and allowed.connection_keywords >= set(one.labels) - {""}
            name = library_name(meaning)
            return name if is_plain and name in spelled_out(allowed.connections) else ""
        else:
            break
    return ""
