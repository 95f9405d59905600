"""Files as places that data passes through within one function."""

from collections.abc import Hashable

from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, restated
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NONE,
    NOTHING,
    UNKNOWN,
    Ref,
    Text,
    Value,
    only_constant,
    pattern_of,
)
from lsp_server.engine.taint.library import propagation
from lsp_server.engine.taint.python import objects, placement, protection, splitting, strings

_FILE_SYSTEM = Ref("disk")
_FILE = Lib("io.File", instance=True)


def opened(frame: Frame, name: str, arguments: Arguments) -> Value:
    path = arguments.get([0, "file"]) or UNKNOWN
    content = frame.deref(_FILE_SYSTEM).fields.get(_name_of(frame, path), NOTHING)
    return frame.new(HeapObject(_FILE, {"name": Value(path.atoms)}, frame.current(content)))


def saved(frame: Frame, name: str, arguments: Arguments) -> Value:
    """An upload is written to a path."""
    path, upload = arguments.get([0, "dst"]), arguments.receiver or UNKNOWN
    if path and upload.taints:
        frame.initial.setdefault(_FILE_SYSTEM.address, HeapObject(ANYTHING, {}))
        content = Value(UNKNOWN.atoms, frame.derived(upload.taints, "saved to a file"))
        objects.write(frame, Value((_FILE_SYSTEM,)), [_name_of(frame, path)], content)
    return NONE


def joined(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Keeps how the path ends, which tells what kind of file it is."""
    taints = restated(_segments(frame, name, arguments), unmarks=Mark.RESOLVED_PATH)
    spellings = [strings.as_text(frame, Value(part.atoms)).atoms for part in arguments.positional]
    parts = [pattern_of(atoms[0]) or "" if len(atoms) == 1 else HOLE for atoms in spellings]
    return Value((Text("/".join([HOLE, *parts[1:], *[HOLE] * bool(arguments.more)])),), taints)


def path_object(frame: Frame, name: str, arguments: Arguments) -> Value:
    taints = restated(_segments(frame, name, arguments), unmarks=Mark.RESOLVED_PATH)
    return Value((Lib("pathlib.Path", instance=True),), taints)


def _segments(frame: Frame, name: str, arguments: Arguments) -> Taints:
    """Each but the last is a folder."""
    *folders, last = [*filter(None, [arguments.receiver]), *arguments.values()] or [UNKNOWN]
    folders += [last] if last is arguments.more else []
    inner = [placement.placed_in(frame.library, frame.deep_taints(one), "folder") for one in folders]
    parts = [*[Value(UNKNOWN.atoms, taints) for taints in inner], *([] if last is arguments.more else [last])]
    return propagation.passed_through(frame, name, parts)


def split(frame: Frame, name: str, arguments: Arguments) -> Value:
    """The second part is the base name, or its extension, which is never `..`."""
    taints = frame.derived(frame.all_taints(arguments.values()), "split here")
    shape = "file name" if name.endswith("splitext") else "segment"
    tail = protection.protected(frame, taints, protection.without(frame, "/", shape))
    return splitting.pieces(frame, Value(UNKNOWN.atoms, taints), Value(UNKNOWN.atoms, tail))


def _name_of(frame: Frame, path: Value) -> Hashable:
    """The same constant, or the same variable."""
    operands = zip(frame.body.instructions[frame.index].args, frame.operands, strict=False)
    return only_constant(path) or next((index for index, one in operands if one is path), None)
