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
from lsp_server.engine.taint.domain.taint import restated, with_contents
from lsp_server.engine.taint.domain.values import (
    UNKNOWN,
    Value,
    constant,
    only_constant,
    only_string,
    pattern_of,
)
from lsp_server.engine.taint.python import objects, protection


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
        return objects.sequence(
            frame, (piece, UNKNOWN, rest) if name == "partition" else (rest, UNKNOWN, piece)
        )
    count = known.value if (known := only_constant(limit)) else None
    if limit is None or (name == "rsplit" and count and _only_last_is_used(frame)):
        # One step up is no piece of a path, but a loop over all the pieces can take many.
        is_all_of_a_path = separator == "/" and not _only_last_is_used(frame)
        return objects.collection(frame, rest if is_all_of_a_path else piece)
    if not count or piece is rest:
        return objects.collection(frame, rest)
    first, others = (piece, rest) if name == "split" else (rest, piece)
    return frame.new(HeapObject(LIST, {0: first}, others))


def words(frame: Frame, text: Value) -> Value:
    """The words before the first unknown part are known, such as the program of a command line."""
    frame.need_marks(text.taints, Need.TEXT)
    start = (pattern_of(text.atoms[0]) or "").partition(HOLE)[0] if len(text.atoms) == 1 else ""
    known = re.sub(r"\S*$", "", re.split(r"""['"\\]""", start)[0]).split()
    fields: dict[Hashable, Value] = dict(enumerate(map(constant, known)))
    return frame.new(HeapObject(LIST, fields, Value(UNKNOWN.atoms, with_contents(text.taints))))


def _only_last_is_used(frame: Frame) -> bool:
    code = frame.body.instructions
    return all(
        one.op is Op.ITEM and (code[one.args[1]].value == -1 or code[one.args[1]].name == "-")
        for one in map(code.__getitem__, frame.users.get(frame.index, ()))
    )
