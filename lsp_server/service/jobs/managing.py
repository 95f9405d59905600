"""Starting, polling and cancelling jobs."""

from typing import Annotated, Literal

from pydantic import Field

from lsp_server.audit.records import Record, Records
from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import ResultEnvelope, StructuredError
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.context import Context
from lsp_server.service.jobs.runner import UNFINISHED, Runner, failure
from lsp_server.service.messages import Cli, Request, Result
from lsp_server.service.operation import FrontEnd
from lsp_server.service.runs.recording import audit_log
from lsp_server.service.specs.messages import Identifier, RawSpec
from lsp_server.service.specs.validation import prepare

_MOST_LISTED = 100


class JobsRequest(Request):
    """A job's spec is the one that `execute` takes. Its result is kept, and survives a restart."""

    action: Annotated[Literal["start", "poll", "cancel", "list"], Cli.POSITIONAL] = Field(
        default="start", description="What to do."
    )
    job_id: Annotated[Identifier | None, Cli.POSITIONAL] = Field(
        default=None, description="The job to poll or cancel."
    )
    spec: Annotated[RawSpec | None, Cli.JSON_FILE] = Field(default=None, description="The spec to start.")
    session_id: Identifier | None = Field(default=None, description="Run it on this session's snapshot.")


class Progress(Contract):
    stage: str
    done: int
    total: int


class Job(Contract):
    job_id: str
    state: Literal["queued", "running", "cancelling", "succeeded", "failed", "cancelled"]
    started_at: str
    progress: Progress | None = None
    result: ResultEnvelope | None = Field(default=None, description="`list` leaves it out.")
    error: StructuredError | None = None


class Jobs(Result):
    job: Job | None = None
    jobs: list[Job] | None = Field(default=None, description="For `list`: the latest first.")

    def exit_status(self) -> int:
        return 2 if self.job and self.job.state == "failed" else 0


def jobs(context: Context, request: JobsRequest) -> Jobs:
    records = audit_log(context).records("job")
    if request.action == "list":
        latest = [_job(context, records, record) for record in records.latest(_MOST_LISTED)]
        return Jobs(jobs=[job.model_copy(update={"result": None}) for job in latest])
    job_id = _start(context, records, request) if request.action == "start" else request.job_id or ""
    if request.action == "cancel":
        _ = records.move(job_id, "queued", "cancelling") or records.move(job_id, "running", "cancelling")
    if (record := records.find(job_id)) is None:
        raise ClaimantError(
            f"There is no job {job_id}." if job_id else "job_id is required.",
            'Use the id that the action "start" gave; "list" shows them.',
            code=ErrorCode.NOT_FOUND if job_id else ErrorCode.VALIDATION,
            field="job_id",
        )
    return Jobs(job=_job(context, records, record))


def _start(context: Context, records: Records, request: JobsRequest) -> str:
    if request.spec is None:
        raise ClaimantError(
            "spec is required.", 'Give a spec, or the action "poll", "cancel" or "list".', field="spec"
        )
    prepared = prepare(context, request.spec, request.session_id)
    job_id, thread = context.residence.kept(Runner).start(context, records, prepared)
    if context.caller is FrontEnd.CLI:
        context.reporter.say(f"Running {job_id}. Another terminal can poll or cancel it.")
        thread.join()  # A command's jobs end with it.
    return job_id


def _job(context: Context, records: Records, record: Record) -> Job:
    if record.state in UNFINISHED and context.residence.kept(Runner).is_abandoned(record):
        lost = ClaimantError(
            "The process that ran this job has ended.", "Start it again.", code=ErrorCode.UNAVAILABLE
        )
        records.move(record.id, record.state, "failed", record.body | failure(lost))
        record = records.find(record.id) or record
    shown = {name: value for name, value in record.body.items() if name in Job.model_fields}
    return Job.model_validate({"job_id": record.id, "state": record.state, **shown})
