"""What passes into a generator through `send`. Its body is solved whole, so that is a lasting place."""

from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.engine.taint.flow import containers, objects
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import GENERATOR, Thing
from lsp_server.engine.taint.flow.taint import Home
from lsp_server.engine.taint.flow.values import UNKNOWN, Value


def made(frame: Frame) -> Value:
    """The generator that the current function gives. Having no keys, it keeps that function there."""
    return frame.new(Thing(GENERATOR, {}, rest=frame.yielded, keys=Value((Func(frame.unit),))))


def sent(frame: Frame) -> Value:
    return objects.with_shared(frame, UNKNOWN, _inbox(frame.unit))


def send(frame: Frame, generator: Value, arguments: Arguments) -> Value:
    for atom in [atom for thing in frame.things(generator) for atom in thing.keys.atoms]:
        if isinstance(atom, Func):
            frame.share(_inbox(atom.unit), arguments.get(0) or UNKNOWN)
    return containers.element(frame, generator)


def _inbox(unit: Unit) -> Home:
    return Home(unit, False, ("<sent>",))
