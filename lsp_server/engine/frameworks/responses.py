"""How web frameworks spell a response, its body and its content type."""

from itertools import product

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.handlers import rows_of_class
from lsp_server.engine.resolve.routes.mentions import written_name
from lsp_server.engine.resolve.symbols import Atom, Lib, Unit

BODY_FIELDS = ("body", "content", "data", "text")
CONTENT_TYPE = "content_type"
"""The keyword and the attribute."""
DATA_BY_DEFAULT = (Lib("falcon.Response", instance=True), Lib("web.AsgiSend", instance=True))
"""What is sent through these is no page unless the handler says so."""


def is_response(kind: Atom) -> bool:
    return isinstance(kind, Lib) and kind.name.endswith("Response")


def sets_content_type(code: list[Instruction], index: int) -> bool:
    """On the response that the framework keeps. The type is the instruction's last operand."""
    one = code[index]
    if one.op is Op.METHOD and len(one.args) == 3:
        sets_it = one.name.endswith("header") and _is_header_name(code[one.args[1]])
    elif one.op is Op.STORE_ITEM:
        headers = code[one.args[0]]
        owner = code[headers.args[0]] if (headers.op, headers.name) == (Op.ATTRIBUTE, "headers") else None
        sets_it = bool(owner and written_name(owner) == "response") and _is_header_name(code[one.args[1]])
    else:
        sets_it = (one.op, one.name) == (Op.STORE_ATTRIBUTE, CONTENT_TYPE)
    # A response that this function made is another one.
    return sets_it and code[one.args[0]].op not in (Op.CALL, Op.METHOD)


def lists_content_type(code: list[Instruction], index: int) -> bool:
    """As a pair among WSGI's or ASGI's headers. The type is the instruction's last operand."""
    one = code[index]
    return one.op is Op.BUILD and len(one.args) == 2 and _is_header_name(code[one.args[0]])


def _is_header_name(one: Instruction) -> bool:
    return isinstance(one.value, str | bytes) and one.value.lower() in ("content-type", b"content-type")


@remembered()
def default_content_type(program: Program, handler: Unit) -> str | None:
    """What a class's hooks set before each request. Empty where that is not one literal."""
    hooks = [name for row in rows_of_class(program, handler) for name in program.library.entries[row].hooks]
    owners = classes.ancestors(program, handler)
    for name, owner in product(reversed(hooks), owners):
        hook = function(program, Unit(owner.path, f"{owner.name}.{name}"))
        code = hook.instructions if hook else []
        setters = [index for index in range(len(code)) if sets_content_type(code, index)]
        if hook and setters:
            given = code[code[setters[-1]].args[-1]]
            is_certain = given.op is Op.CONSTANT and setters[-1] in hook.blocks[0].body
            return str(given.value) if is_certain else ""
    return None
