"""An edit spec made from a place in an editor and one answer, so that a person need write none."""

import ast
from typing import Any, Literal

from pydantic import Field

from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.edits.pointing import module_target, target_at
from lsp_server.edits.source import Source, Unparsed
from lsp_server.evidence.selectors import parse_selector
from lsp_server.service.claims.inputs import resident_inputs
from lsp_server.service.context import Context
from lsp_server.service.edits.trial import with_codebase
from lsp_server.service.messages import Request
from lsp_server.service.specs.messages import Executed, Identifier
from lsp_server.workspace.snapshot import kind_of

_ANSWERS = {"rename_symbol": "new_name", "change_return_type": "return_type"}


class RefactorRequest(Request):
    source: str = Field(description="The file and its lines, as `app/db.py::10,14`.")
    type: Literal[
        "rename_symbol",
        "add_parameter",
        "remove_parameter",
        "change_return_type",
        "extract_function",
        "inline_function",
    ]
    word: str = Field(default="", max_length=1000, description="The name at the cursor, on the first line.")
    column: int = Field(default=0, ge=0, description="Where that name starts, in code points from 0.")
    answer: str = Field(default="", max_length=1000, description="A name, a type, or `limit: int = 10`.")
    token: Identifier | None = Field(default=None, description="To go ahead with an edit that was held.")


def refactor(context: Context, request: RefactorRequest) -> Executed:
    if request.token:
        result = context.run("resume", {"token": request.token})
    else:
        scope = {"repo_id": ".", "snapshot_id": "worktree"}
        spec = {
            "intent": "edit",
            "scope": scope,
            "dry_run": False,
            "operations": [_operation(context, request)],
        }
        result = context.run("execute", {"spec": spec})
    assert isinstance(result, Executed)
    if held := result.escalation:
        question = f"{held.reason} {held.decision_needed}"
        raise InputNeeded(question, "Choose.", field="token", choices={"Go ahead": held.resume_token})
    return result


def _operation(context: Context, request: RefactorRequest) -> dict[str, Any]:
    snapshot = context.workspace.snapshot()
    place = parse_selector(request.source, snapshot.files.__contains__)
    path, line = place.path, place.start_line
    if path not in snapshot.files or kind_of(path) != "python" or line is None:
        cause = f"{request.source} names no line of a Python file that is analysed."
        raise ClaimantError(cause, "Give `source` as `app/db.py::10,14`.", field="source")
    params: dict[str, Any] = {_ANSWERS.get(request.type, "name"): request.answer.strip()}
    if request.type == "extract_function":
        target = module_target(path)
        params |= {"start_line": line, "end_line": place.end_line or line}
    else:
        options = resident_inputs(context).options
        target = with_codebase(
            context,
            options,
            snapshot,
            {},
            lambda code: target_at(code, path, line, request.column, request.word),
        )
    if request.type == "add_parameter":
        params = _parameter(request.answer)
    return {
        "type": request.type,
        "target": target,
        "params": {} if request.type == "inline_function" else params,
    }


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
