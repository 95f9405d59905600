"""Whether a module's table is fixed, so that it can serve as an allow-list."""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.slots import Storage
from lsp_server.engine.taint.domain.values import Value

_ADDERS = frozenset(("add", "append", "extend", "insert", "setdefault", "update"))


def may_grow(frame: Frame, table: Value) -> bool:
    """Whether a function adds to it, in its own file or in the current one."""
    places = [obj.slot for obj in frame.pointees(table) if type(obj.slot) is Storage and obj.slot.path]
    return any(
        _is_added_to(frame.program, path, str(place.path[-1]))
        for place in places
        for path in (place.owner.path, frame.unit.path)
    )


@remembered(on_cycle=False, persistent=True)
def _is_added_to(program: Program, path: str, name: str) -> bool:
    return any(
        (one.op is Op.STORE_ITEM or (one.op is Op.METHOD and one.name in _ADDERS))
        and body.instructions[one.args[0]].name == name
        for body in functions_of(program, path).values()
        if body.kind not in ("module", "class")
        for one in body.instructions
    )
