"""An edit operation made from a place in an editor and one answer, so that a person need write no spec."""

import ast
from typing import Any, Literal

from lsp_server.claims.checker import Checker
from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.errors import ClaimantError
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.pointing import module_target, target_at
from lsp_server.edits.refactoring.source import Source, Unparsed
from lsp_server.edits.trial import with_codebase
from lsp_server.engine.api import Program
from lsp_server.evidence.selectors import parse_selector
from lsp_server.workspace.snapshot import kind_of

_ANSWERS = {"rename_symbol": "new_name", "change_return_type": "return_type"}


def operation_at(
    checker: Checker, kind: str, source: str, column: int, word: str, answer: str
) -> dict[str, Any]:
    """`source` names the lines, and `word` starts at `column` of the first."""
    snapshot = checker.workspace.snapshot()
    place = parse_selector(source, snapshot.files.__contains__)
    path, line = place.path, place.start_line
    if path not in snapshot.files or kind_of(path) != "python" or line is None:
        cause = f"{source} names no line of a Python file that is analysed."
        raise ClaimantError(cause, "Give `source` as `app/db.py::10,14`.", field="source")
    params: dict[str, Any] = {_ANSWERS.get(kind, "name"): answer.strip()}
    if kind == "extract_function":
        target = module_target(path)
        params |= {"start_line": line, "end_line": place.end_line or line}
    else:
        options = checker.resident_inputs().options
        target = with_codebase(
            checker.engines,
            options,
            snapshot,
            {},
            lambda code: target_at(code, path, line, column, word),
        )
    if kind == "add_parameter":
        params = _parameter(answer)
    return {
        "type": kind,
        "target": target,
        "params": {} if kind == "inline_function" else params,
    }


def kind_of_definition(
    judgement: Judgement, path: str, line: int, column: int, word: str
) -> Literal["function", "other"] | None:
    """None for a word in a string or a comment, and for what a library or Python itself defines."""

    def look_up(program: Program) -> Symbol | Source:
        codebase = Codebase(judgement.snapshot, program, {})
        return codebase.find(target_at(codebase, path, line, column, word))

    if path not in judgement.snapshot.files:
        return None
    try:
        found = judgement.engine.with_program(judgement.snapshot, look_up)
    except (Refusal, RecursionError):
        return None
    if not isinstance(found, Symbol):
        return None
    return "function" if found.functions else "other"


def _parameter(text: str) -> dict[str, str]:
    try:
        source = Source("", text.strip())
        match source.tree.body:
            case [ast.Expr(ast.Name(name))]:
                return {"name": name}
            case [ast.Assign([ast.Name(name)], value)]:
                return {"name": name, "default": source.code(value)}
            case [ast.AnnAssign(ast.Name(name), annotation, default)]:
                declared = {"name": name, "annotation": source.code(annotation)}
                return declared | ({"default": source.code(default)} if default else {})
    except Unparsed:
        pass
    raise ClaimantError(f"{text!r} is not one parameter.", "Write it as `limit: int = 10`.", field="answer")
