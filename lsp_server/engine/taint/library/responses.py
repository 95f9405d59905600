"""What of a response a browser reads as a page."""

from lsp_server.engine.frameworks.responses import (
    BODY_FIELDS,
    CONTENT_TYPE,
    default_content_type,
    is_response,
    sets_content_type,
)
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Class, Lib, Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, TUPLE, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, lacking
from lsp_server.engine.taint.domain.values import Value, only_string
from lsp_server.engine.taint.python import objects


def is_declared_as_data(frame: Frame) -> bool:
    """Whether every way here has just set a content type other than HTML on the current response."""
    blocks, code = frame.body.blocks, frame.body.instructions
    made = code[code[frame.index].args[0]] if code[frame.index].args else code[frame.index]
    if code[frame.index].op is not Op.RETURN and CONTENT_TYPE in made.labels:
        kind = only_string(frame.values[made.args[1 + made.labels.index(CONTENT_TYPE)]])
        return "html" not in (kind or "html")
    if not _sets_any_content_type(frame.program, frame.unit):
        return not _is_markup(default_type(frame) or "html")
    pending = [frame.block_of[frame.index]]
    seen = set(pending)
    for number in pending:
        body = blocks[number].body
        before = body[: body.index(frame.index)] if frame.index in body else body
        declared = next(filter(None, (_content_type(frame, index) for index in reversed(before))), None)
        if not declared and number == 0:
            declared = default_type(frame) or "html"
        if declared and _is_markup(declared):
            return False
        if not declared:
            pending += [one for one in blocks[number].predecessors if one not in seen]
            seen.update(blocks[number].predecessors)
    return True


def _is_markup(content_type: str) -> bool:
    return any(kind in content_type.lower() for kind in ("html", "xml"))


@remembered()
def _sets_any_content_type(program: Program, unit: Unit) -> bool:
    code = found.instructions if (found := function(program, unit)) else []
    return any(sets_content_type(code, index) for index in range(len(code)))


def default_type(frame: Frame) -> str | None:
    """What the handler's class sets before each request. Empty where that is not one literal."""
    owner = classes.class_of_method(frame.program, frame.unit, frame.body)
    return default_content_type(frame.program, owner) if owner else None


def _content_type(frame: Frame, index: int) -> str | None:
    code = frame.body.instructions
    if not sets_content_type(code, index):
        return None
    frame.need(frame.values[code[index].args[-1]], Need.LITERAL | Need.ALWAYS)
    return only_string(frame.values[code[index].args[-1]]) or "html"


def has_data_header(frame: Frame, values: list[Value]) -> bool:
    """Whether one of these is a mapping of headers with a content type other than HTML."""
    return any(
        str(key).lower() == "content-type" and "html" not in (only_string(one) or "html")
        for value in values
        for headers in frame.pointees(value)
        for key, one in headers.fields.items()
    )


def body(frame: Frame, value: Value) -> Taints:
    """Of `body, status, headers` the first, unless the headers say it is not HTML. A dict is JSON."""
    taints = () if value.atoms in ((DICT,), (LIST,)) else value.taints
    # What was taken from all the parts of a dict is still in that dict.
    taints = lacking(lacking(taints, Mark.WIDENED) if DICT in value.atoms else taints, Mark.IN_EXCEPTION)
    for obj in frame.pointees(value):
        if obj.kind == TUPLE and not has_data_header(frame, [obj.contents()]):
            first = objects.read(frame, obj, 0)
            taints += () if DICT in first.atoms else first.taints
        elif (
            obj.kind not in (DICT, LIST, TUPLE)
            and not isinstance(obj.kind, Class)
            # A response's body was looked at when it was made, and its headers are no part of that.
            and not is_response(obj.kind)
        ):
            taints += tuple(taint for part in _shown_parts(obj) for taint in frame.deep_taints(part))
    return taints


def _shown_parts(obj: HeapObject) -> list[Value]:
    """An object that is filled by key or by attribute is no text, though it may be a response."""
    parts = [part for key, part in obj.fields.items() if not isinstance(key, str) or key in BODY_FIELDS]
    is_unknown = not isinstance(obj.kind, Lib) or obj.kind.name.endswith("()")
    return parts if is_unknown and obj.keys.atoms else [*parts, obj.rest]
