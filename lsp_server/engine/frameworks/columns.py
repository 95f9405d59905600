"""The fields that a model of Django or SQLAlchemy, or a record, declares to hold no free text."""

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.annotations import alternatives, last_name
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Unit

_COLUMNS = ("Column", "mapped_column")


@remembered(on_cycle=frozenset(), persistent=True)
def closed_columns(program: Program, model: Unit) -> frozenset[str]:
    closed, found = program.library.closed_types, dict[str, bool]()
    for owner in reversed(classes.ancestors(program, model)):
        if (body := function(program, owner)) is None:
            continue
        code = body.instructions
        found |= {one.name: _type_of(code, one.args[0]) in closed for one in code if one.op is Op.BIND}
        for field in body.fields:
            kinds = alternatives(field.annotation) if field.annotation else []
            kinds = [kind.parts[-1] if last_name(kind) == "Mapped" else kind for kind in kinds]
            found[field.name] = bool(kinds) and all(last_name(kind) in closed for kind in kinds)
    return frozenset(name for name, is_closed in found.items() if is_closed)


def _type_of(code: list[Instruction], index: int) -> str:
    """Of `IntegerField()`, `Column(Integer)` or `Column("name", db.Integer())`."""
    one = code[index]
    name = written_callee(code, one)
    if name not in _COLUMNS or one.op not in CALLS:
        return name
    return next((_type_of(code, given) for given in one.args[1:] if code[given].op is not Op.CONSTANT), "")
