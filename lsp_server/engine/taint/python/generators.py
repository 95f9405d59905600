"""What passes into a generator through `send`. Its body is solved whole, so that goes through storage."""

from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import GENERATOR, HeapObject
from lsp_server.engine.taint.domain.slots import Storage
from lsp_server.engine.taint.domain.values import UNKNOWN, Value
from lsp_server.engine.taint.python import containers, objects


def create(frame: Frame) -> Value:
    """The generator that the current function gives. Having no keys, it keeps that function there."""
    return frame.new(HeapObject(GENERATOR, {}, rest=frame.yielded, keys=Value((Func(frame.unit),))))


def sent(frame: Frame) -> Value:
    return (
        objects.with_slot(frame, UNKNOWN, _sent_storage(frame.unit))
        if frame.index in frame.users
        else UNKNOWN
    )


def send(frame: Frame, generator: Value, arguments: Arguments) -> Value:
    for atom in [atom for obj in frame.pointees(generator) for atom in obj.keys.atoms]:
        if isinstance(atom, Func):
            frame.store(_sent_storage(atom.unit), arguments.get(0) or UNKNOWN)
    return containers.element(frame, generator)


def _sent_storage(unit: Unit) -> Storage:
    return Storage(unit, False, ("<sent>",))
