"""Code that admits every origin by hand. The options of CORS libraries are rows of `policy/settings.toml`."""

from collections.abc import Set

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.branches import Branches
from lsp_server.engine.checks.entries import Entry, entries_of
from lsp_server.engine.checks.values import code_in, operands_behind, value_of
from lsp_server.engine.checks.vocabulary import CONVERSIONS, Naming, has_one_of
from lsp_server.engine.ir import Op
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit

_ORIGIN = frozenset(("access-control-allow-origin", "access_control_allow_origin"))
_CREDENTIALS = frozenset(("access-control-allow-credentials", "access_control_allow_credentials"))
_HEADERS = _ORIGIN | _CREDENTIALS
_REQUEST_PARTS = ["request", "req", "headers", "header", "meta", "environ"]
_REPORTING = frozenset(("print", "debug", "info", "warning"))


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    return unit.short_name == "check_origin" or "-allow-origin" in " ".join(words).lower().replace("_", "-")


def open_origins(program: Program, unit: Unit) -> list[Pattern]:
    code = code_in(program, unit)
    if unit.short_name == "check_origin":
        return _open_sockets(code)
    entries = entries_of(code, _HEADERS)
    branches, bit = Branches(code), program.library.kinds["cors_misconfiguration"].bit
    entries = [entry for entry in entries if not branches.is_for_development(entry.at)]
    credentials = [entry for entry in entries if entry.name in _CREDENTIALS and _is_true(code, entry.value)]
    found = []
    for entry in entries:
        if entry.name not in _ORIGIN or not _is_reflected(code, entry):
            continue
        switch = next(filter(None, (branches.switch(each.at) for each in (entry, *credentials))), "")
        message, severity = "the request's origin is allowed whatever it is", Severity.LOW
        if credentials:
            message += ", with credentials, so any site can read a signed-in user's responses"
            severity = Severity.MEDIUM
        doubt = switch or "no caller has checked the origin"
        found.append(Pattern(bit, unit, entry.at, "", doubt, message, severity, is_heuristic=bool(switch)))
    return found


def _is_true(code: Code, index: int) -> bool:
    value = value_of(code, index)
    return value.is_constant and str(value.text or value.instruction.value).lower() == "true"


def _is_reflected(code: Code, entry: Entry) -> bool:
    """Whether it is the request's origin, which the function tests for nothing but its presence."""
    naming, instructions = Naming(code), code.instructions
    origins = {index for index in range(len(instructions)) if _is_origin(code, naming, index)}
    for index, one in enumerate(instructions):
        is_copy = one.op is Op.PHI or (one.op in CALLS and naming.of_callee(index) in CONVERSIONS)
        if is_copy and not origins.isdisjoint(one.args):
            origins.add(index)
    origins |= {index for index, one in enumerate(instructions) if one.op is Op.PHI and origins & {*one.args}}
    return entry.value in origins and not any(
        _may_check(code, naming, index)
        for index, one in enumerate(instructions)
        if index not in origins and index not in (entry.at, entry.holder) and not origins.isdisjoint(one.args)
    )


def _is_origin(code: Code, naming: Naming, index: int) -> bool:
    one = code.instructions[index]
    if one.op is Op.ATTRIBUTE:
        key = one.name
    elif one.op in (Op.ITEM, Op.METHOD) and len(one.args) > 1:
        key = value_of(code, one.args[1]).text or ""
    else:
        return False
    if key.lower() not in ("origin", "http_origin"):
        return False
    names = (one.name, *(name for each in operands_behind(code, one.args[0]) for name in naming.of(each)))
    return key == "HTTP_ORIGIN" or any(has_one_of(name, _REQUEST_PARTS) for name in names)


def _may_check(code: Code, naming: Naming, index: int) -> bool:
    one = code.instructions[index]
    if one.op is Op.COMPARE:
        return not code.is_comparison_with_none(one)
    return naming.of_callee(index) not in _REPORTING if one.op in CALLS else one.op in (Op.BUILD, Op.ITEM)


def _open_sockets(code: Code) -> list[Pattern]:
    """Browsers send cookies with a WebSocket's handshake, and leave it to the server to check the origin."""
    program, returns = code.program, [n for n, one in enumerate(code.instructions) if one.op is Op.RETURN]
    owner = classes.class_of_method(program, code.unit, code.body)
    if owner is None or "tornado.websocket.WebSocketHandler" not in classes.library_bases(program, owner):
        return []
    if (
        len(code.body.blocks) > 1
        or code.instructions[code.instructions[returns[0]].args[0]].value is not True
    ):
        return []
    doubt, message = (
        "the socket knows its user by a cookie",
        "any site can open this WebSocket as the visitor",
    )
    bit = program.library.kinds["cors_misconfiguration"].bit
    return [Pattern(bit, code.unit, returns[0], "", doubt, message, is_heuristic=True)]
