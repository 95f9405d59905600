"""The calls that show their arguments, themselves or through the workspace's helpers."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.checks.disclosure.contents import Contents, Origin, Shown, Subject
from lsp_server.engine.checks.observations import Observation
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.patterns import written_name
from lsp_server.engine.resolve.code import CALLS, code_of
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.written import receiver_name

_MOST_HELPERS = 2
"""Between the data and the library's call."""


class Disclosure(NamedTuple):
    origin: Origin
    unit: Unit
    instruction: int
    minor: str = ""
    doubt: str = ""


class _Outlet(NamedTuple):
    call: int
    shown: Shown
    sink: Sink


def disclosures(contents: Contents, subject: Subject) -> list[Disclosure]:
    return [
        Disclosure(origin, contents.code.unit, call, sink.minor, sink.assumes)
        for call, shown, sink in _outlets(contents, subject, 0)
        for origin in shown.origins
    ]


def _outlets(contents: Contents, subject: Subject, depth: int) -> Iterator[_Outlet]:
    """In a helper, only what its parameters hold is of interest."""
    code = contents.code
    for call, one in enumerate(code.instructions):
        if one.op not in CALLS or len(one.args) < 2:
            continue
        labelled = list(zip(one.labels, one.args[1:], strict=True))
        shown = {value: contents.shown(value, call, label) for label, value in labelled}
        wanted = {value for value, found in shown.items() if (found.parameters if depth else found.origins)}
        if not wanted:
            continue
        for sink in _sinks(contents, call):
            named = choices(sink.argument)
            for position, (label, value) in enumerate(labelled):
                if value in wanted and ("*" in named or (label or position) in named):
                    yield _Outlet(call, shown[value], sink)
        callee = code.callee(call) if depth < _MOST_HELPERS else None
        if callee and (helper := code_of(code.program, callee.unit)):
            given = code.arguments(call, callee) or {}
            for _, inner, sink in _outlets(Contents(helper, subject), subject, depth + 1):
                values = [given[position] for position in inner.parameters if given.get(position) in wanted]
                yield from (_Outlet(call, shown[value], sink) for value in values)


def _sinks(contents: Contents, call: int) -> Iterator[Sink]:
    if (rows := contents.rows(call)) is None:
        return
    written = receiver_name(contents.code.body, call).lower()
    labels = contents.code.instructions[call].labels
    for sink, bit in rows.sinks:
        fits = not (rows.guessed and sink.receiver) or any(fnmatchcase(written, one) for one in sink.receiver)
        is_excused = any(one in labels for test in sink.unless for one in choices(test.argument))
        if contents.is_ours(bit) and fits and not is_excused:
            yield sink


def findings(reporting: Reporting, claim_type: str, found: list[Disclosure]) -> list[Finding]:
    """One for each place, about the gravest that it shows."""
    by_place: dict[Span, Disclosure] = {}
    for one in sorted(found, key=lambda one: (one.origin.is_unlikely, one.minor or one.origin.minor, one)):
        by_place.setdefault(reporting.program.span(one.unit, one.instruction), one)
    return [_finding(reporting, claim_type, span, one) for span, one in by_place.items()]


def _finding(reporting: Reporting, claim_type: str, span: Span, found: Disclosure) -> Finding:
    program, origin = reporting.program, found.origin
    instruction = program.modules[found.unit.path].functions[found.unit.name].instructions[found.instruction]
    is_result = instruction.op is Op.RETURN
    sink = (
        "the response" if is_result else written_name(program, reporting.texts, found.unit, found.instruction)
    )
    minor = origin.minor or found.minor
    observation = Observation(
        Basis.HEURISTIC if origin.is_unlikely else Basis.INFERRED,
        f"{origin.what} reaches {sink}" + (f", but {minor}" if minor else ""),
        (),
        unknowns=tuple(f"Assumed: {doubt}" for doubt in (origin.doubt, found.doubt) if doubt),
    )
    finding = reporting.of_observation(claim_type, observation, span)
    path = (
        PathStep(program.span(origin.unit, origin.instruction), origin.what),
        PathStep(span, f"reaches {sink}"),
    )
    return replace(finding, severity=Severity.LOW if minor else finding.severity, paths=(path,))
