"""Output with escaping off that no known input reaches. It is a claim too, unless it is shown to be safe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import Answers, remembered
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.patterns import written_name
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, functions_of
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Const, Unit
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import kind_of

_MARKING_FILTERS = ("template.filters.safe", "template.filters.safeseq")
_COMBINING = (Op.PHI, Op.CONCAT, Op.FORMAT, Op.BINARY, Op.BUILD)
_STRING_METHODS = [(Op.METHOD, name) for name in ("format", "join", "replace", "strip", "lower", "upper")]
_TEXT_FUNCTIONS = ("str", "_", "gettext", "gettext_lazy", "lazy_gettext", "ngettext", "pgettext")
"""A translation is taken to be the project's own."""
_HARMLESS_PRIMITIVES = ("number", "length", "format_markup")
_DEEPEST = 8

_Given = Callable[[str], bool]
"""Whether a page's variable is harmless."""


class UnescapedOutputs:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program, self._texts = program, texts
        self._outputs_in = Answers(program, _outputs_in)

    def findings(
        self, others: Sequence[Finding], renderers: Mapping[str, set[Unit]], is_proved: Callable[[Span], bool]
    ) -> Iterator[Finding]:
        program = self._program
        claimed = {one.span for one in others if one.type == "xss"}
        for path in filter(is_production, sorted(program.modules)):
            for unit, index in self._outputs_in(path):
                span = program.span(unit, index)
                if span in claimed:
                    continue
                claimed.add(span)
                if kind_of(path) == "python":
                    is_safe = is_proved(span)
                else:
                    is_safe = _is_given_safely(program, unit, index, tuple(sorted(renderers.get(path, ()))))
                if not is_safe:
                    yield self._finding(unit, index, span)

    def _finding(self, unit: Unit, index: int, span: Span) -> Finding:
        template, subject = self._program.library.kinds["xss"].template, self._texts.subject(span)
        is_page = kind_of(unit.path) == "template"
        name = "" if is_page else written_name(self._program, self._texts, unit, index)
        output = "the page writes a value unescaped" if is_page else f"{name} marks a value as safe"
        return Finding(
            template.id,
            template.cwe,
            Severity.MEDIUM,
            Basis.HEURISTIC,
            span,
            subject.symbol,
            subject.sink_text,
            subject.ordinal,
            f"{output}, and nothing shows that it holds no input",
            broken_if=("no attacker can choose any part of the value",),
            unknowns=("where the value comes from",),
        )


@remembered(persistent=True)
def _outputs_in(program: Program, path: str) -> tuple[tuple[Unit, int], ...]:
    """Those whose own function does not show them to be harmless."""
    is_page, names = kind_of(path) == "template", _marking_names(program)
    found = []
    for key, body in functions_of(program, path).items():
        code = Code(program, Unit(path, key), body)
        for index, one in enumerate(body.instructions):
            if is_page:
                is_output = one.op is Op.EMIT and (one.name == "off" or _is_marked(code, one.args[0]))
            else:
                is_output = (
                    one.op in CALLS
                    and written_callee(body.instructions, one) in names
                    and _marks(code, index)
                )
            if is_output and one.args[not is_page :] and not _is_harmless(code, one.args[not is_page], None):
                found.append((code.unit, index))
    return tuple(found)


def _marking_names(program: Program) -> set[str]:
    rows = program.library.kinds["xss"].template.sink
    return {name.rpartition(".")[2] for row in rows if row.part == "markup" for name in spelled_out(row.call)}


def _marks(code: Code, call: int) -> bool:
    rows = code.program.library.behaviour(code.library_name(call))
    sinks = [sink for sink, _ in rows.sinks if sink.part == "markup"] if rows else []
    users = [one for one in code.instructions if call in one.args]
    return any(not (users and all(one.name in sink.unless_only for one in users)) for sink in sinks)


def _is_marked(code: Code, index: int) -> bool:
    one = code.instructions[index]
    if one.op is Op.PHI:
        return any(_is_marked(code, operand) for operand in one.args if operand < index)
    return one.op is Op.CALL and _callee(code, index) in _MARKING_FILTERS


@remembered(on_cycle=False, persistent=True)
def _is_given_safely(program: Program, page: Unit, index: int, renderers: tuple[Unit, ...]) -> bool:
    """Whether each function that renders the page gives it only harmless values to write there."""

    def is_given_safely(variable: str) -> bool:
        codes = list(filter(None, [code_of(program, unit) for unit in renderers]))
        values = [(code, list(_values_named(code.instructions, variable))) for code in codes]
        return bool(values) and all(
            given and all(_is_harmless(code, one, None) for one in given) for code, given in values
        )

    code = code_of(program, page)
    return code is not None and _is_harmless(code, code.instructions[index].args[0], is_given_safely)


def _values_named(code: list[Instruction], name: str) -> Iterator[int]:
    """Those that are passed under this keyword, or put into a mapping under this key."""
    for one in code:
        if one.op in CALLS:
            yield from (value for label, value in zip(one.labels, one.args[1:], strict=True) if label == name)
        elif one.op is Op.STORE_ITEM or (one.op, one.name) == (Op.BUILD, "dict"):
            yield from (value for key, value in pairwise(one.args) if code[key].value == name)


def _is_harmless(code: Code, index: int, given: _Given | None, depth: int = _DEEPEST) -> bool:
    """Whether it is made only of literals, numbers, sanitized text and pages, which are judged themselves."""
    one = code.instructions[index]
    if one.op in (Op.CONSTANT, Op.COMPARE, Op.UNDEFINED, Op.RENDER) or isinstance(code.meaning(index), Const):
        return True
    if one.op is Op.ATTRIBUTE and one.name in ("id", "pk"):
        return True
    if not depth:
        return False
    if one.op in _COMBINING:
        return all(_is_harmless(code, operand, given, depth - 1) for operand in one.args)
    if one.op is Op.ITEM and given and one.args[0] == 0:
        return given(str(code.instructions[one.args[1]].value))
    if one.op not in CALLS:
        return False
    name = _callee(code, index)
    if _gives_harmless_text(code.program, name):
        return True
    is_built_from_operands = name.startswith("template.filters.") or (one.op, one.name) in _STRING_METHODS
    if is_built_from_operands or name.rpartition(".")[2] in _TEXT_FUNCTIONS:
        return all(_is_harmless(code, operand, given, depth - 1) for operand in one.args[one.op is Op.CALL :])
    callee = code.callee(index)
    inner = code_of(code.program, callee.unit) if callee and not callee.head.decorators else None
    returned = [last.args[0] for last in inner.instructions if last.op is Op.RETURN] if inner else []
    return inner is not None and all(_is_harmless(inner, value, None, depth // 2) for value in returned)


def _callee(code: Code, call: int) -> str:
    called = code.instructions[code.instructions[call].args[0]]
    is_of_pages = called.op is Op.IMPORT and called.name.startswith("template.")
    return f"{called.name}.{called.value!s}" if is_of_pages else code.library_name(call)


def _gives_harmless_text(program: Program, name: str) -> bool:
    library = program.library
    rows = library.behaviour(name) if name else None
    if rows is None or rows.guessed:
        return False
    if any(library.needs.of_row(row, mask).encoded & library.placed["html"] for row, mask in rows.sanitizers):
        return True
    model = rows.call
    is_a_page_function = name.startswith("template.") and model and not (model.flows or model.primitive)
    return bool(model and (model.renders or model.primitive in _HARMLESS_PRIMITIVES or is_a_page_function))
