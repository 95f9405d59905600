"""What of a response a browser reads as a page."""

from collections.abc import Callable, Iterator

from lsp_server.engine.frameworks.responses import (
    BODY_FIELDS,
    CONTENT_TYPE,
    DATA_BY_DEFAULT,
    default_content_type,
    is_response,
    lists_content_type,
    sets_content_type,
)
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Class, Lib, Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, TUPLE, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, lacking
from lsp_server.engine.taint.domain.values import Value, only_constant, only_string
from lsp_server.engine.taint.python import objects

_Declares = Callable[[list[Instruction], int], bool]


def is_declared_as_data(frame: Frame) -> bool:
    """Whether every way here has just set a content type other than HTML on the current response."""
    code = frame.body.instructions
    if code[frame.index].op is not Op.RETURN and _is_data_by_default(frame):
        return not is_declared_as_markup(frame)
    made = code[code[frame.index].args[0]] if code[frame.index].args else code[frame.index]
    if code[frame.index].op is not Op.RETURN and CONTENT_TYPE in made.labels:
        kind = only_string(frame.values[made.args[1 + made.labels.index(CONTENT_TYPE)]])
        return "html" not in (kind or "html")
    default = default_type(frame) or "html"
    if not _sets_any_content_type(frame.program, frame.unit):
        return not _is_markup(default)
    return not any(_is_markup(one or default) for one in _declared_before(frame, sets_content_type))


def is_declared_as_markup(frame: Frame) -> bool:
    """For a body that is no page by default. A response that is being filled may get its type afterwards."""
    code = frame.body.instructions
    if code[frame.index].op is not Op.STORE_ATTRIBUTE:
        declared = _declared_before(frame, lists_content_type)
    elif not (declared := list(_declared_after(frame))):
        declared = _declared_before(frame, sets_content_type)
    return any(one is not None and "html" in one.lower() for one in declared)


def _is_data_by_default(frame: Frame) -> bool:
    return bool(frame.operands) and any(
        one in DATA_BY_DEFAULT
        for one in (*frame.operands[0].atoms, *(obj.kind for obj in frame.pointees(frame.operands[0])))
    )


def _declared_before(frame: Frame, declares: _Declares) -> list[str | None]:
    """The last content type on each way here, or None for a way that declares none."""
    blocks, code = frame.body.blocks, frame.body.instructions
    found: list[str | None] = []
    pending = [frame.block_of[frame.index]]
    seen = set(pending)
    for number in pending:
        body = blocks[number].body
        before = body[: body.index(frame.index)] if frame.index in body else body
        last = next((index for index in reversed(before) if declares(code, index)), None)
        if last is not None or number == 0:
            found.append(None if last is None else _content_type(frame, last))
        else:
            pending += [one for one in blocks[number].predecessors if one not in seen]
            seen.update(blocks[number].predecessors)
    return found


def _declared_after(frame: Frame) -> Iterator[str | None]:
    """These instructions have not run yet, so only a literal or a library's constant tells the type."""
    blocks, code = frame.body.blocks, frame.body.instructions
    pending = [frame.block_of[frame.index]]
    for number in pending:
        for index in blocks[number].body:
            if index > frame.index and sets_content_type(code, index):
                given = code[code[index].args[-1]]
                yield str(given.value or given.name)
        pending += [one for one in blocks[number].successors if one not in pending]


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


def _content_type(frame: Frame, index: int) -> str:
    given = frame.values[frame.body.instructions[index].args[-1]]
    frame.need(given, Need.LITERAL | Need.ALWAYS)
    return _text_of(given) or "html"


def _text_of(value: Value) -> str | None:
    known = only_constant(value)
    return known.value.decode("latin-1") if known and isinstance(known.value, bytes) else only_string(value)


def items_named(frame: Frame, value: Value, name: str) -> list[Value]:
    """By a name in lower case: of a mapping or a list of pairs, or of a message's `headers`."""
    found = []
    headers = [obj.fields["headers"] for obj in frame.pointees(value) if "headers" in obj.fields]
    for obj in [obj for one in (value, *headers) for obj in frame.pointees(one)]:
        for key, item in (*obj.fields.items(), (None, obj.rest)):
            if str(key).lower() == name:
                found.append(item)
            elif obj.kind in (LIST, TUPLE):
                pairs = [one.fields for one in frame.pointees(item) if one.fields.keys() == {0, 1}]
                found += [pair[1] for pair in pairs if (_text_of(pair[0]) or "").lower() == name]
    return found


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
