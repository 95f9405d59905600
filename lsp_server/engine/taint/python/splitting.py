"""The pieces that a string is split into, and what each cannot hold."""

import re
from collections.abc import Hashable

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import LIST, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import projected, restated
from lsp_server.engine.taint.domain.values import (
    UNKNOWN,
    Value,
    constant,
    only_constant,
    only_string,
    pattern_of,
)
from lsp_server.engine.taint.python import objects, placement, protection


def split(frame: Frame, text: Value, name: str, arguments: Arguments) -> Value:
    given, limit = arguments.get([0, "sep"]), arguments.get([1, "maxsplit"])
    separator, taints = only_string(given), restated(text.taints, unmarks=Mark.RESOLVED_PATH)
    if name == "split" and limit is None and (given is None or separator == " "):
        return words(frame, Value(text.atoms, taints))
    piece = rest = Value(UNKNOWN.atoms, taints)
    if separator and len(separator) == 1:
        piece = Value(
            UNKNOWN.atoms, protection.protected(frame, taints, protection.without(frame, separator))
        )
    if name.endswith("partition"):
        return pieces(frame, *((piece, UNKNOWN, rest) if name == "partition" else (rest, UNKNOWN, piece)))
    count, used = known.value if (known := only_constant(limit)) else None, _positions_used(frame)
    if limit is None:
        # Several pieces can be joined again.
        return objects.collection(frame, piece if used and len(used) == 1 else rest)
    if not count or piece is rest or (name == "rsplit" and used == {-1}):
        return objects.collection(frame, piece if count else rest)
    first, others = (piece, rest) if name == "split" else (rest, piece if count == 1 else rest)
    return frame.new(HeapObject(LIST, {0: _numbered(frame, first, 0)}, others))


def pieces(frame: Frame, *values: Value) -> Value:
    """A tuple of the parts of one text. A test of one says nothing of the others."""
    return objects.sequence(frame, [_numbered(frame, one, position) for position, one in enumerate(values)])


def _numbered(frame: Frame, piece: Value, position: int) -> Value:
    return Value(piece.atoms, projected(piece.taints, position, (frame.index, position)))


def words(frame: Frame, text: Value) -> Value:
    """The words before the first unknown part are known, such as the program of a command line."""
    frame.need_marks(text.taints, Need.TEXT)
    start = (pattern_of(text.atoms[0]) or "").partition(HOLE)[0] if len(text.atoms) == 1 else ""
    known = re.sub(r"\S*$", "", re.split(r"""['"\\]""", start)[0]).split()
    fields: dict[Hashable, Value] = dict(enumerate(map(constant, known)))
    taints = placement.split_into_words(frame.library, text.taints)
    return frame.new(HeapObject(LIST, fields, Value(UNKNOWN.atoms, taints)))


def _positions_used(frame: Frame) -> set[object] | None:
    """Of the current instruction's result. None where it is used in any other way than by a literal index."""
    code, found = frame.body.instructions, set[object]()
    for user in [code[one] for one in frame.users.get(frame.index, ()) if code[one].op is not Op.BIND]:
        index = code[user.args[-1]]
        if user.op is Op.ITEM and index.op is Op.CONSTANT:
            found.add(index.value)
        elif user.op is Op.ITEM and index.name == "-" and code[index.args[-1]].value == 1:
            found.add(-1)
        else:
            return None
    return found
