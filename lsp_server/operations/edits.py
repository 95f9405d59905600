"""`refactor`: one edit at the cursor."""

from typing import Literal

from pydantic import Field

from lsp_server.agents.specs.parsing import DEFAULT_SCOPE
from lsp_server.agents.specs.running import Executed
from lsp_server.contracts.errors import InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.edits.at_cursor import operation_at
from lsp_server.operations import specs
from lsp_server.operations.request import Identifier, Request
from lsp_server.session import Session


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


def refactor(session: Session, request: RefactorRequest, reporter: Reporter) -> Executed:
    if request.token:
        result = specs.resume(session, specs.ResumeRequest(token=request.token), reporter)
    else:
        place = request.source, request.column, request.word
        operation = operation_at(session.checker, request.type, *place, request.answer)
        spec = {"intent": "edit", "scope": DEFAULT_SCOPE, "dry_run": False, "operations": [operation]}
        result = specs.execute(session, specs.ExecuteRequest(spec=spec), reporter)
    if held := result.escalation:
        question = f"{held.reason} {held.decision_needed}"
        raise InputNeeded(question, "Choose.", field="token", choices={"Go ahead": held.resume_token})
    return result
