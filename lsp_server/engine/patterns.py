"""A pattern at one instruction, and the finding that it becomes. The checks and the solver both find some."""

import re
from collections.abc import Iterable

from msgspec import Struct

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit

LITERALS = (Op.CONSTANT, Op.BUILD)
_KEYWORD = re.compile(r"\b\w+ *= *$")
_MAX_QUOTE = 60


class Pattern(Struct, frozen=True, gc=False):
    bit: int
    """Of its claim type, in `Library.kinds`."""
    unit: Unit
    index: int
    name: str
    """The library's name for what is called or set, if it has one."""
    doubt: str = ""
    """What had to be assumed."""
    message: str = ""
    """`{}` stands for what is called, as it is written."""
    severity: Severity | None = None
    cwe: int | None = None
    """Each where it is not the template's."""
    is_heuristic: bool = False
    """Whether the doubt is of a kind that is often justified."""
    takes_keyword: bool = False
    """Whether a keyword before its literal is a part of its place. `True` alone would be a poor name."""


def pattern_findings(
    program: Program, texts: Texts, patterns: Iterable[Pattern], basis: Basis | None = None
) -> list[Finding]:
    return [finding_of(program, texts, one, basis) for one in best_patterns(program, patterns)]


def best_patterns(program: Program, patterns: Iterable[Pattern]) -> list[Pattern]:
    """One for each type and place: the gravest of those that assume least."""

    def rank(one: Pattern) -> tuple[object, ...]:
        return one.is_heuristic, bool(one.doubt), -_severity(program, one).rank, one.message, one.name

    ordered = sorted(patterns, key=lambda one: (*rank(one), one.doubt))
    return list({(one.bit, program.span(one.unit, one.index)): one for one in reversed(ordered)}.values())


def written_name(program: Program, texts: Texts, unit: Unit, index: int) -> str:
    """What an instruction calls or assigns, as the text spells it."""
    instruction = _instruction(program, unit, index)
    # A value's own place is where it was made, which for a variable is not where it is used.
    text = " ".join(texts.at(program.span(unit, index)).split())
    named = re.match(r"(?:await )?([\w.]+)(?=[(\[]| ?=)", text)
    if instruction.op is Op.METHOD and not (named and named[1].endswith(instruction.name)):
        return instruction.name
    if named:
        return named[1]
    return quoted(program, texts, unit, instruction.args[0]) if instruction.args else ""


def quoted(program: Program, texts: Texts, unit: Unit, index: int) -> str:
    return shortened(" ".join(texts.at(program.span(unit, index)).split()))


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTE else f"{text[: _MAX_QUOTE - 3]}..."


def public_name(library_name: str) -> str:
    """As `Finding.sink` gives it."""
    is_dotted = "." in library_name or not library_name
    return library_name.removeprefix("?.") if is_dotted else f"builtins.{library_name}"


def finding_of(program: Program, texts: Texts, pattern: Pattern, basis: Basis | None = None) -> Finding:
    template = program.library.by_bit[pattern.bit]
    span = program.span(pattern.unit, pattern.index)
    if pattern.takes_keyword and (keyword := _KEYWORD.search(texts.at(_line_before(span)))):
        span = span._replace(start_col=keyword.start())
    subject = texts.subject(span)
    called = written_name(program, texts, pattern.unit, pattern.index)
    assumed = Basis.HEURISTIC if pattern.is_heuristic else Basis.INFERRED
    return Finding(
        template.id,
        pattern.cwe or template.cwe,
        _severity(program, pattern),
        basis or (assumed if pattern.doubt else Basis.PROVEN),
        span,
        subject.symbol,
        subject.sink_text,
        subject.ordinal,
        pattern.message.replace("{}", called),
        sink=public_name(pattern.name),
        assumptions=tuple(template.assumes),
        broken_if=tuple(template.broken_if),
        unknowns=(f"Assumed: {pattern.doubt}",) if pattern.doubt else (),
    )


def _line_before(span: Span) -> Span:
    return span._replace(start_col=0, end_line=span.start_line, end_col=span.start_col)


def _instruction(program: Program, unit: Unit, index: int) -> Instruction:
    return program.modules[unit.path].functions[unit.name].instructions[index]


def _severity(program: Program, pattern: Pattern) -> Severity:
    """Its own, or that of the row which has this message, or else the template's."""
    template = program.library.by_bit[pattern.bit]
    stated = (row.severity for row in template.pattern if row.message == pattern.message)
    return pattern.severity or next(stated, None) or template.severity
