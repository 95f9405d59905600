"""Stores that all requests share, such as a cache, and the objects that an application keeps."""

from collections.abc import Iterator

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.call_rows import Slot
from lsp_server.engine.resolve.code import code_of
from lsp_server.engine.resolve.kept_objects import kept_items
from lsp_server.engine.resolve.program import Program, listed
from lsp_server.engine.resolve.symbols import Instance
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import ANY_KEY, Storage, named_place
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, only_string, pattern_of
from lsp_server.engine.taint.python import containers, objects
from lsp_server.workspace.roles import is_production

_ANY_ENTRY = Assumption.WHOLE_OBJECT.that("it is read under the key that it was stored under")


def store(frame: Frame, slot: Slot, arguments: Arguments) -> None:
    value = arguments.get(slot.value) or UNKNOWN
    for place in _places(frame, slot, arguments):
        is_known = str(place.path[0]).strip(HOLE)
        frame.store(
            place, value, step=frame.step(f"stored in the {slot.place}", "" if is_known else _ANY_ENTRY)
        )


def load(frame: Frame, slot: Slot, arguments: Arguments, result: Value) -> Value:
    for place in _places(frame, slot, arguments):
        result = objects.with_slot(frame, result, place)
    return result


def _places(frame: Frame, slot: Slot, arguments: Arguments) -> Iterator[Storage]:
    """Keys that are built alike, such as `f"user:{number}"`, count as one."""
    first, *fields = [arguments.get(position) or UNKNOWN for position in slot.key or [0]]
    frame.need(first, Need.LITERAL | Need.TEXT)
    first = containers.element(frame, first) if frame.pointees(first) else first
    inner = [only_string(field) or ANY_KEY for field in fields if "mapping" not in arguments.keywords]
    for key in dict.fromkeys([pattern_of(atom) or HOLE for atom in first.atoms]):
        yield named_place(slot.place).at((key, *inner))


@remembered(on_cycle=(), persistent=True)
def kept_under(program: Program, key: str) -> tuple[Instance, ...]:
    """The instances that any function assigns to `config[key]`."""
    found = [
        code.meaning(value)
        for unit in listed(program, "kept", key)
        if is_production(unit.path) and (code := code_of(program, unit))
        for name, value in kept_items(code.instructions)
        if name == key
    ]
    return tuple(dict.fromkeys([atom for atom in found if isinstance(atom, Instance)]))
