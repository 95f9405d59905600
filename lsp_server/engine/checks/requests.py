"""Whether a value is taken from the request, as far as its own function shows."""

from lsp_server.engine.checks.vocabulary import CONVERSIONS, Naming
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.routes.handlers import handlers_of

_REQUESTS = frozenset((
    "request", "req", "cleaned_data", "validated_data", "get_argument", "get_body_argument", "get_cookie",
    "parse_args", "form",
))  # fmt: skip
_SERVERS_OWN = frozenset(
    ("user", "session", "app", "state", "settings", "registry", "auth", "project", "instance")
)
"""What the application hangs on a request or a form."""
_READS = frozenset((Op.ATTRIBUTE, Op.ITEM, Op.METHOD, Op.SLICE, Op.UNPACK, Op.ELEMENT))
_PARSERS = CONVERSIONS | {"loads", "dict", "parse_qs"}
_MOST_STEPS = 32


def is_from_request(code: Code, naming: Naming, value: int) -> bool:
    pending = [value]
    for index in pending:
        one = code.instructions[index]
        if one.op is Op.ATTRIBUTE and one.name in _SERVERS_OWN:
            continue
        if one.op is Op.PARAMETER and _is_handlers_input(code, index):
            return True
        is_named = one.name in _REQUESTS or not _REQUESTS.isdisjoint(naming.of(index))
        # A parser of the command line has `parse_args` too.
        if is_named and (one.name != "parse_args" or handlers_of(code.program, code.unit)):
            return True
        operands: tuple[int, ...] = ()
        if one.op is Op.PHI or (one.op in CALLS and naming.of_callee(index) in _PARSERS):
            operands = one.args
        elif one.op in _READS:
            operands = one.args[:1]
        if len(pending) < _MOST_STEPS:
            pending += [operand for operand in operands if operand not in pending]
    return False


def _is_handlers_input(code: Code, position: int) -> bool:
    """A dependency, such as the current user or a database, is not."""
    parameter = code.body.parameters[position]
    if parameter.name in ("self", "cls") or not handlers_of(code.program, code.unit):
        return False
    declared = [parameter.default, *(parameter.annotation.parts if parameter.annotation else ())]
    is_injected = any(
        one
        and one.kind == "call"
        and len(one.parts) > 1
        and one.parts[0].name.endswith(("Depends", "Security"))
        for one in declared
    )
    return not (is_injected or parameter.name.endswith(("current_user", "session", "db")))
