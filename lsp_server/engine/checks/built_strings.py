"""Sinks that are given a string with a variable part. Quick mode has nothing better to go by."""

from lsp_server.contracts.grades import Basis
from lsp_server.engine import ir
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.models.loading import choices
from lsp_server.engine.patterns import Pattern, pattern_findings
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Lib, Unit

_BUILDING = ((Op.BINARY, "+"), (Op.BINARY, "%"), (Op.METHOD, "format"))
_DOUBT = "a variable part is untrusted"
_MESSAGE = "{} is given a string built from variables"


@remembered()
def built_strings(program: Program, unit: Unit) -> tuple[Pattern, ...]:
    body = function(program, unit)
    built = {index for index, one in enumerate(body.instructions) if _is_built(body, one)} if body else set()
    if not (body and built):
        return ()
    library, named, found = program.library, references(program, unit, body), []
    for index, call in enumerate(body.instructions):
        if call.op not in CALLS or built.isdisjoint(call.args):
            continue
        meaning = named.get(index if call.op is Op.METHOD else call.args[0], ())
        name = meaning[0].name if meaning and isinstance(meaning[0], Lib) else f"{UNRESOLVED}.{call.name}"
        behaviour = library.behaviour(name)
        given = dict(zip((label or n for n, label in enumerate(call.labels)), call.args[1:], strict=False))
        for sink, bit in behaviour.sinks if behaviour else ():
            needed = {one for test in sink.when for one in choices(test.argument) if isinstance(one, str)}
            is_built = any(given.get(one) in built for one in choices(sink.argument))
            if is_built and library.by_bit[bit].placement in (None, "shell") and given.keys() >= needed:
                found.append(Pattern(bit, unit, index, name, _DOUBT, _MESSAGE))
    return tuple(found)


def report(reporting: Reporting, patterns: list[Pattern]) -> list[Finding]:
    return pattern_findings(reporting.program, reporting.texts, patterns, Basis.HEURISTIC)


def _is_built(body: ir.Function, one: ir.Instruction) -> bool:
    is_building = one.op is Op.CONCAT or (one.op, one.name.rstrip("=")) in _BUILDING
    return is_building and any(body.instructions[part].op is not Op.CONSTANT for part in one.args)
