"""Tracebacks and the texts of exceptions that are sent in responses."""

from fnmatch import fnmatchcase

from lsp_server.engine.checks.disclosure import outlets
from lsp_server.engine.checks.disclosure.contents import Contents, Origin, Shown, Subject
from lsp_server.engine.checks.disclosure.outlets import Disclosure
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Function, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.engine.resolve.written import name_of

_TYPE = "error_exposure"
_ONLY_TEXT = "it holds no traceback"
_ERROR_HOOKS = ("errorhandler", "app_errorhandler", "exception_handler", "exception")
_ABOUT_TRACEBACKS = ("traceback", "format_exc", "format_tb", "format_stack", "exc_info")
_ANY_ERROR = ("Exception", "BaseException")
_PARTS = frozenset(
    (
        "args",
        "message",
        "msg",
        "reason",
        "strerror",
        "stderr",
        "output",
        "orig",
        "__dict__",
        "__cause__",
        "replace",
    )
)


@remembered()
def sent_errors(program: Program, unit: Unit) -> tuple[Disclosure, ...]:
    if (body := function(program, unit)) is None:
        return ()
    is_handler = bool(handlers_of(program, unit)) or _takes_any_error(body)
    if not (is_handler or _may_hold_an_error(body)):
        return ()
    contents = Contents(Code(program, unit, body), _SUBJECT)
    found = outlets.disclosures(contents, _SUBJECT)
    for index, shown in _results(contents) if is_handler else ():
        found += [Disclosure(origin, unit, index) for origin in shown.origins]
    return tuple(found)


def report(reporting: Reporting, found: list[Disclosure]) -> list[Finding]:
    return outlets.findings(reporting, _TYPE, found)


def _may_hold_an_error(body: Function) -> bool:
    return any(one.op is Op.CAUGHT or one.name.startswith(_ABOUT_TRACEBACKS) for one in body.instructions)


def _results(contents: Contents) -> list[tuple[int, Shown]]:
    ends = [
        (index, one)
        for index, one in enumerate(contents.code.instructions)
        if one.op in (Op.RETURN, Op.YIELD)
    ]
    return [(index, contents.shown(one.args[0], index)) for index, one in ends if one.args]


@remembered(on_cycle=Shown())
def _returned(program: Program, unit: Unit) -> Shown:
    """A handler's own result is reported in that handler."""
    code = None if handlers_of(program, unit) else code_of(program, unit)
    results = [shown for _, shown in _results(Contents(code, _SUBJECT))] if code else []
    return Shown(
        tuple({origin: None for shown in results for origin in shown.origins}),
        tuple({position: None for shown in results for position in shown.parameters}),
    )


def _origin_at(contents: Contents, index: int, label: str) -> Origin | None:
    code, one = contents.code, contents.code.instructions[index]
    is_traceback = False
    if one.op in CALLS:
        rows = contents.rows(index)
        sources = [row for row, mask in (rows.call_sources if rows else ()) if contents.is_ours(mask)]
        if not sources:
            return None
        is_traceback = not any(row.partial for row in sources)
    elif one.op is Op.PARAMETER:
        if index != len(code.body.parameters) - 1 or not _takes_any_error(code.body):
            return None
    elif one.op is not Op.CAUGHT or (
        one.args and all(_is_for_the_caller(contents, kind) for kind in one.args)
    ):
        return None
    is_for_debugging = _tests_debug_mode(code)
    return Origin(
        code.unit,
        index,
        "a traceback" if is_traceback else "an exception's text",
        "" if is_traceback else _ONLY_TEXT,
        "the function's test of debug mode does not hold it back" if is_for_debugging else "",
        is_for_debugging,
    )


def _is_for_the_caller(contents: Contents, kind: int) -> bool:
    """The application writes the messages of its own exceptions, and a validator's are meant to be read."""
    code = contents.code
    if code.instructions[kind].op is Op.BUILD:
        return all(_is_for_the_caller(contents, one) for one in code.instructions[kind].args)
    name = name_of(code.body, kind)
    is_listed = any(fnmatchcase(name, glob) for glob in contents.template.other_names)
    return is_listed or isinstance(code.meaning(kind), Class)


def _takes_any_error(body: Function) -> bool:
    calls = [one.parts for one in body.decorators if one.kind == "call" and len(one.parts) > 1]
    return any(
        callee.name.rpartition(".")[2] in _ERROR_HOOKS and first.name in _ANY_ERROR
        for callee, first, *_ in calls
    )


def _tests_debug_mode(code: Code) -> bool:
    tests = [one.args[0] for one in code.instructions if one.op is Op.BRANCH]
    operands = [*tests, *[operand for test in tests for operand in code.instructions[test].args]]
    return any(
        "debug" in f"{name_of(code.body, one)} {code.instructions[one].value!r}".lower() for one in operands
    )


_SUBJECT = Subject(_TYPE, _origin_at, _PARTS, lambda code, unit: _returned(code.program, unit))
