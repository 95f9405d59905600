"""Input that is written to a file, and read from it later.

The path then stands for the content, under `Mark.IN_FILE`, wherever it is passed or stored. For code that
builds the path again, the content is also stored under the path's folder.
"""

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, distinct, having, lacking, restated
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, with_taints
from lsp_server.engine.taint.python import objects
from lsp_server.engine.taint.storage.folders import OPENING, READING, path_operand, place_of

_WRITING = frozenset(("save", "write", "writelines", "write_bytes", "write_text", "copyfileobj"))
_TEMPORARY = "NamedTemporaryFile"
NAMES = OPENING | READING | _WRITING


def after_call(frame: Frame, name: str, receiver: Value, arguments: Arguments, result: Value) -> Value:
    if name in _WRITING:
        _write(frame, name, receiver, arguments)
        return result
    path = path_operand(frame.body.instructions, frame.index)
    content = () if path is None or frame.index not in frame.users else _content(frame, path)
    if not content:
        return result
    if frame.pointees(result):
        objects.add(frame, result, Value(UNKNOWN.atoms, content), once=False)
        return result
    return with_taints(result, distinct((*result.taints, *content)))


def _content(frame: Frame, path: int) -> Taints:
    held = restated(having(frame.read(path).taints, Mark.IN_FILE), unmarks=Mark.IN_FILE)
    if place := place_of(frame.body.instructions, path):
        held += (frame.slot(place),)
    return frame.derived(held, "read from the file")


def _write(frame: Frame, name: str, receiver: Value, arguments: Arguments) -> None:
    code = frame.body.instructions
    target, *given = code[frame.index].args
    if not given:
        return
    if name == "save":
        path, data = given[0], receiver
    elif name.startswith("write_"):
        path, data = target, arguments.first()
    else:
        opened = _opened_path(frame, given[-1] if name == "copyfileobj" else target)
        if opened is None:
            return
        path, data = opened, arguments.first()
    # Saving a model's instance writes no file, and so only the value's own data counts there.
    taints = lacking(data.taints if name == "save" else frame.deep_taints(data), Mark.STORED | Mark.LOCAL)
    if not (content := frame.derived(taints, "saved to a file")):
        return
    if place := place_of(code, path):
        frame.store(place, Value(UNKNOWN.atoms, content))
    before = frame.read(path)
    frame.values[path] = with_taints(
        before, distinct((*before.taints, *restated(content, marks=Mark.IN_FILE)))
    )
    frame.state.narrowed = {index: value for index, value in frame.state.narrowed.items() if index != path}


def _opened_path(frame: Frame, file: int) -> int | None:
    """The path from which this file object was opened. A temporary file stands for its own name."""
    code = frame.body.instructions
    call = code[file].args[0] if code[file].op is Op.ENTER else file
    name = written_callee(code, code[call]) if code[call].op in CALLS else ""
    return file if name == _TEMPORARY else path_operand(code, call) if name == "open" else None
