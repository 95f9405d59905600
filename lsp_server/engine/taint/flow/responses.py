"""What of a response a browser reads as a page."""

from itertools import product

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit
from lsp_server.engine.taint.flow import objects
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import DICT, LIST, TUPLE, Thing
from lsp_server.engine.taint.flow.taint import Mark, Taints
from lsp_server.engine.taint.flow.values import Value, only_string

_BODY_FIELDS = ("body", "content", "data", "text")
_RUN_BEFORE_HANDLERS = ("set_default_headers", "initialize", "prepare")
"""Tornado's hooks, in the order in which it calls them."""


def is_declared_as_data(frame: Frame) -> bool:
    """Whether every way here has just set a content type other than HTML on the current response."""
    blocks, code = frame.body.blocks, frame.body.instructions
    made = code[code[frame.index].args[0]] if code[frame.index].args else code[frame.index]
    if code[frame.index].op is not Op.RETURN and "content_type" in made.labels:
        kind = only_string(frame.values[made.args[1 + made.labels.index("content_type")]])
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
    return _default_type_of(frame.program, owner) if owner else None


@remembered()
def _default_type_of(program: Program, handler: Unit) -> str | None:
    if not any(base.startswith("tornado.") for base in classes.library_bases(program, handler)):
        return None
    owners = [atom.unit for atom in classes.lineage(program, handler) if isinstance(atom, Class)]
    for name, owner in product(reversed(_RUN_BEFORE_HANDLERS), owners):
        hook = function(program, Unit(owner.path, f"{owner.name}.{name}"))
        code = hook.instructions if hook else []
        setters = [index for index in range(len(code)) if _sets_content_type(code, index)]
        if hook and setters:
            given = code[code[setters[-1]].args[-1]]
            is_certain = given.op is Op.CONSTANT and setters[-1] in hook.blocks[0].body
            return str(given.value) if is_certain else ""
    return None


def _content_type(frame: Frame, index: int) -> str | None:
    code = frame.body.instructions
    if not _sets_content_type(code, index):
        return None
    return only_string(frame.values[code[index].args[-1]]) or "html"


def _sets_content_type(code: list[Instruction], index: int) -> bool:
    one = code[index]
    if one.op is Op.METHOD and len(one.args) == 3:
        sets_it = one.name.endswith("header") and str(code[one.args[1]].value).lower() == "content-type"
    else:
        sets_it = (one.op, one.name) == (Op.STORE_ATTRIBUTE, "content_type")
    # A response that this function made is another than the one that its framework keeps.
    return sets_it and code[one.args[0]].op not in (Op.CALL, Op.METHOD)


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
            and not _is_response(thing.kind)
        ):
            taints += tuple(taint for part in _shown_parts(thing) for taint in frame.deep_taints(part))
    return taints


def _shown_parts(thing: Thing) -> list[Value]:
    """An object that is filled by key or by attribute is no text, though it may be a response."""
    parts = [part for key, part in thing.fields.items() if not isinstance(key, str) or key in _BODY_FIELDS]
    is_unknown = not isinstance(thing.kind, Lib) or thing.kind.name.endswith("()")
    return parts if is_unknown and thing.keys.atoms else [*parts, thing.rest]


def _is_response(kind: Atom) -> bool:
    """Its body was looked at when it was made, and its headers are no part of that."""
    return isinstance(kind, Lib) and kind.name.endswith("Response")
