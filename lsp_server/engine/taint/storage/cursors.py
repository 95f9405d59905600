"""The rows that each of a function's cursors holds: those of the statement that it ran last."""

from collections.abc import Hashable

from lsp_server.engine.ir import Op
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.values import ANYTHING, NOTHING, UNKNOWN, Ref, Value
from lsp_server.engine.taint.python import objects, records

FETCHING = frozenset(("fetchone", "fetchall", "fetchmany"))
_CURSORS = Ref("cursors")


def keep(frame: Frame, row: Value | None) -> None:
    """At a call that runs a statement. None for one whose rows are not known."""
    call = frame.body.instructions[frame.index]
    if call.op is Op.METHOD and (row or _CURSORS.address in frame.initial):
        frame.initial.setdefault(_CURSORS.address, HeapObject(ANYTHING, {}))
        # Most drivers return the cursor too.
        for key in (_key(frame, call.args[0]), frame.index):
            objects.write(frame, Value((_CURSORS,)), [key], row or UNKNOWN)


def row_of(frame: Frame, cursor: int) -> Value:
    row = frame.deref(_CURSORS).fields.get(_key(frame, cursor), NOTHING)
    return Value(tuple([atom for atom in row.atoms if type(atom) is Ref]))


def fetched(frame: Frame, name: str, result: Value) -> Value:
    row = row_of(frame, frame.body.instructions[frame.index].args[0])
    if not row.atoms:
        return result
    return records.typed(frame, result, row if name == "fetchone" else objects.collection(frame, row))


def _key(frame: Frame, cursor: int) -> Hashable:
    """A variable of a module or an attribute is read anew each time."""
    one = frame.body.instructions[cursor]
    return one.name if one.op in (Op.ATTRIBUTE, Op.GLOBAL) else cursor
