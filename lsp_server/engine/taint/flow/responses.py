"""What of a response a browser reads as a page."""

from lsp_server.engine.frameworks.responses import (
    BODY_FIELDS,
    CONTENT_TYPE,
    default_content_type,
    is_response,
    sets_content_type,
)
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Class, Lib
from lsp_server.engine.taint.flow import objects
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import DICT, LIST, TUPLE, Thing
from lsp_server.engine.taint.flow.taint import Mark, Taints
from lsp_server.engine.taint.flow.values import Value, only_string


def is_declared_as_data(frame: Frame) -> bool:
    """Whether every way here has just set a content type other than HTML on the current response."""
    blocks, code = frame.body.blocks, frame.body.instructions
    made = code[code[frame.index].args[0]] if code[frame.index].args else code[frame.index]
    if code[frame.index].op is not Op.RETURN and CONTENT_TYPE in made.labels:
        kind = only_string(frame.values[made.args[1 + made.labels.index(CONTENT_TYPE)]])
        return "html" not in (kind or "html")
    pending = [number for number, block in enumerate(blocks) if frame.index in block.body]
    for number in pending:
        body = blocks[number].body
        before = body[: body.index(frame.index)] if frame.index in body else body
        declared = next(filter(None, (_content_type(frame, index) for index in reversed(before))), None)
        if not declared and number == 0:
            declared = default_type(frame) or "html"
        if declared and any(kind in declared.lower() for kind in ("html", "xml")):
            return False
        if not declared:
            pending += [one for one in blocks[number].predecessors if one not in pending]
    return True


def default_type(frame: Frame) -> str | None:
    """What the handler's class sets before each request. Empty where that is not one literal."""
    owner = classes.class_of_method(frame.program, frame.unit, frame.body)
    return default_content_type(frame.program, owner) if owner else None


def _content_type(frame: Frame, index: int) -> str | None:
    code = frame.body.instructions
    if not sets_content_type(code, index):
        return None
    return only_string(frame.values[code[index].args[-1]]) or "html"


def has_data_header(frame: Frame, values: list[Value]) -> bool:
    """Whether one of these is a mapping of headers with a content type other than HTML."""
    return any(
        str(key).lower() == "content-type" and "html" not in (only_string(one) or "html")
        for value in values
        for headers in frame.things(value)
        for key, one in headers.fields.items()
    )


def body(frame: Frame, value: Value) -> Taints:
    """Of `body, status, headers` the first, unless the headers say it is not HTML. A dict is JSON."""
    taints = () if value.atoms in ((DICT,), (LIST,)) else value.taints
    taints = tuple(taint for taint in taints if not taint.status.marks & Mark.IN_EXCEPTION)
    for thing in frame.things(value):
        if thing.kind == TUPLE and not has_data_header(frame, [thing.contents()]):
            first = objects.read(frame, thing, 0)
            taints += () if DICT in first.atoms else first.taints
        elif (
            thing.kind not in (DICT, LIST, TUPLE)
            and not isinstance(thing.kind, Class)
            # A response's body was looked at when it was made, and its headers are no part of that.
            and not is_response(thing.kind)
        ):
            taints += tuple(taint for part in _shown_parts(thing) for taint in frame.deep_taints(part))
    return taints


def _shown_parts(thing: Thing) -> list[Value]:
    """An object that is filled by key or by attribute is no text, though it may be a response."""
    parts = [part for key, part in thing.fields.items() if not isinstance(key, str) or key in BODY_FIELDS]
    is_unknown = not isinstance(thing.kind, Lib) or thing.kind.name.endswith("()")
    return parts if is_unknown and thing.keys.atoms else [*parts, thing.rest]
