"""`jobs`, `campaign` and `campaigns`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from lsp_server.agents.jobs.campaigns import CampaignResult, run_campaign
from lsp_server.agents.jobs.runner import Job
from lsp_server.agents.specs.running import run_prepared
from lsp_server.agents.specs.validation import prepare
from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import Name
from lsp_server.operations.request import Cli, Identifier, Metavar, Request
from lsp_server.operations.specs import RawSpec
from lsp_server.session import Session
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import read_bytes, read_toml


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


class Jobs(Result):
    job: Job | None = None
    jobs: list[Job] | None = Field(default=None, description="For `list`: the latest first.")

    def exit_status(self) -> int:
        return 2 if self.job and self.job.state == "failed" else 0


class Campaign(Request):
    spec: RawSpec = Field(description="Its `scope.repo_id` becomes each repository's; the scope is optional.")
    repositories: list[Name] = Field(min_length=1, max_length=10_000, description="Configured names.")


class CampaignFileRequest(Request):
    """The file, JSON or TOML, has a `spec` and `repositories`: configured names, or relative folders."""

    file: Annotated[Name, Cli.POSITIONAL, Cli.PATH] = Field(description="The campaign.")
    scheduler: Annotated[Name | None, Metavar("ADDRESS")] = Field(
        default=None, description="A Dask scheduler to run it on, in place of this machine's cores."
    )


def jobs(session: Session, request: JobsRequest, reporter: Reporter) -> Jobs:
    if request.action == "list":
        return Jobs(jobs=session.jobs.latest())
    job_id = _start(session, request, reporter) if request.action == "start" else request.job_id or ""
    if request.action == "cancel":
        session.jobs.cancel(job_id)
    return Jobs(job=session.jobs.find(job_id))


def _start(session: Session, request: JobsRequest, reporter: Reporter) -> str:
    if request.spec is None:
        raise ClaimantError(
            "spec is required.", 'Give a spec, or the action "poll", "cancel" or "list".', field="spec"
        )
    prepared = prepare(session.repositories, request.spec, request.session_id)
    job_id, thread = session.jobs.start(partial(run_prepared, session.repositories, prepared))
    if session.caller is FrontEnd.CLI:
        reporter.say(f"Running {job_id}. Another terminal can poll or cancel it.")
        thread.join()  # A command's jobs end with it.
    return job_id


def campaign_from_file(session: Session, request: CampaignFileRequest, reporter: Reporter) -> CampaignResult:
    file = session.workspace.root / request.file
    table = read_toml(file) if file.suffix.lower() == ".toml" else parse_json(read_bytes(file), str(file))
    campaign = Campaign.parse(table)
    configured = session.workspace.settings.repositories
    folders = {
        name: None if name in configured else file.parent / Path(name).expanduser()
        for name in campaign.repositories
    }
    return run_campaign(
        session.workspace, session.caller, campaign.spec, folders, request.scheduler, reporter
    )


def campaign_of_configured(session: Session, request: Campaign, reporter: Reporter) -> CampaignResult:
    repositories = dict.fromkeys(request.repositories)
    return run_campaign(session.workspace, session.caller, request.spec, repositories, None, reporter)
