"""`plan`, `validate`, `execute`, `resume` and `sessions`."""

import time
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from lsp_server.agents.specs.guards import Option
from lsp_server.agents.specs.planning import Plan, plan_specs
from lsp_server.agents.specs.resuming import resume_held
from lsp_server.agents.specs.running import Executed, run_prepared
from lsp_server.agents.specs.sessions import (
    Sessions,
    close_session,
    latest_sessions,
    open_session,
    session_with_runs,
)
from lsp_server.agents.specs.validation import Validation, prepare, validation_of
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import THIS_REPOSITORY, WORKTREE, Name, SnapshotId, Spec
from lsp_server.operations.request import Cli, Identifier, Metavar, Request
from lsp_server.session import Session


def _unwrapped(value: object) -> object:
    """A file may hold a whole HTTP request, `{"spec": ...}`, or the spec alone."""
    return value["spec"] if isinstance(value, dict) and value.keys() == {"spec"} else value


# Parsed later than the request, by code that can say how to repair it.
RawSpec = Annotated[dict[str, Any], BeforeValidator(_unwrapped, json_schema_input_type=Spec)]


class SpecRequest(Request):
    spec: Annotated[RawSpec, Cli.POSITIONAL, Cli.JSON_FILE, Metavar("SPEC.json")] = Field(
        description="An analyze, retrieve or edit spec."
    )
    session_id: Identifier | None = Field(
        default=None, description="Run on this session's snapshot. The spec then needs no scope."
    )


class ExecuteRequest(SpecRequest):
    """Exits with 1 on an escalation or where `check` would, and with 2 if it ran out of time."""

    show_suppressed: bool = Field(
        default=False, description="Show suppressed claims too. JSON always has them."
    )


class PlanRequest(Request):
    """Nothing is run, and a planned edit is a dry run."""

    text: Annotated[str, Cli.POSITIONAL] = Field(
        min_length=1, max_length=2000, description='Such as "find SQL injection in app/ since main".'
    )
    no_model: bool = Field(default=False, description="Plan by rule even where a model is configured.")


class ResumeRequest(Request):
    """A token works once, and only while the code is as it was. `claimant explain TOKEN` shows its spec."""

    token: Annotated[Identifier, Cli.POSITIONAL] = Field(description="The escalation's `resume_token`.")
    option: Option = Field(default="approve", description="One of the escalation's options.")


class SessionsRequest(Request):
    """Pass a session's id to `execute`, and its specs see the same code whatever happens to the files."""

    action: Annotated[Literal["open", "show", "close", "list"], Cli.POSITIONAL] = Field(
        default="open", description="What to do."
    )
    session_id: Annotated[Identifier | None, Cli.POSITIONAL] = Field(
        default=None, description="The session to show or close."
    )
    repo_id: Name = Field(default=THIS_REPOSITORY, description="The repository to open one on.")
    snapshot_id: SnapshotId = Field(default=WORKTREE, description="The snapshot to pin.")


def plan(session: Session, request: PlanRequest, reporter: Reporter) -> Plan:
    with_model = bool(session.workspace.settings.model_url) and not request.no_model
    return plan_specs(session.repositories, request.text, reporter, with_model=with_model)


def validate(session: Session, request: SpecRequest, reporter: Reporter) -> Validation:
    return validation_of(session, prepare(session.repositories, request.spec, request.session_id))


def execute(session: Session, request: ExecuteRequest, reporter: Reporter) -> Executed:
    started = time.perf_counter()
    prepared = prepare(session.repositories, request.spec, request.session_id)
    return run_prepared(session.repositories, prepared, reporter, started=started)


def resume(session: Session, request: ResumeRequest, reporter: Reporter) -> Executed:
    return resume_held(session.repositories, request.token, request.option, reporter)


def sessions(session: Session, request: SessionsRequest, reporter: Reporter) -> Sessions:
    history, session_id = session.history, request.session_id or ""
    if request.action == "list":
        return Sessions(sessions=latest_sessions(history))
    if request.action == "open":
        session_id = open_session(session.repositories, request.repo_id, request.snapshot_id)
    elif request.action == "close":
        close_session(history, session_id)
    return Sessions(session=session_with_runs(history, session_id))
