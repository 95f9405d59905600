"""One spec over many repositories."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import ResultEnvelope, StructuredError
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.specs import Name
from lsp_server.service.context import Context
from lsp_server.service.jobs.pools import run_all
from lsp_server.service.jobs.worker import failed
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.service.specs.messages import RawSpec
from lsp_server.service.specs.parsing import DEFAULT_SCOPE, parse_spec
from lsp_server.service.specs.scopes import folder_named
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.files import read_bytes, read_toml


class Campaign(Request):
    spec: RawSpec = Field(description="Its `scope.repo_id` becomes each repository's; the scope is optional.")
    repositories: list[Name] = Field(min_length=1, max_length=10_000, description="Configured names.")


class CampaignFileRequest(Request):
    """The file, JSON or TOML, has a `spec` and `repositories`: configured names, or relative folders."""

    file: Annotated[Name, Cli.POSITIONAL, Cli.PATH] = Field(description="The campaign.")
    scheduler: Annotated[Name | None, Metavar("ADDRESS")] = Field(
        default=None, description="A Dask scheduler to run it on, in place of this machine's cores."
    )


class RepositoryOutcome(Contract):
    repo_id: str
    status: Literal[0, 1, 2] = Field(description="The exit status that `execute` would have had there.")
    result: ResultEnvelope | None = None
    error: StructuredError | None = None


class CampaignResult(Result):
    summary: str
    repositories: list[RepositoryOutcome]

    def exit_status(self) -> int:
        return max(outcome.status for outcome in self.repositories)


def campaign_from_file(context: Context, request: CampaignFileRequest) -> CampaignResult:
    file = context.workspace.root / request.file
    table = read_toml(file) if file.suffix.lower() == ".toml" else parse_json(read_bytes(file), str(file))
    campaign = Campaign.parse(table)
    configured = context.workspace.settings.repositories
    folders = {
        name: file.parent / Path(name).expanduser()
        for name in campaign.repositories
        if name not in configured
    }
    return _run(context, campaign, folders, request.scheduler)


def campaign_of_configured(context: Context, request: Campaign) -> CampaignResult:
    return _run(context, request, {}, None)


def _run(
    context: Context, campaign: Campaign, folders: dict[str, Path], scheduler: str | None
) -> CampaignResult:
    workspace = context.workspace
    given = campaign.spec.get("scope", {})
    scope = DEFAULT_SCOPE | given if isinstance(given, dict) else given
    parse_spec(campaign.spec | {"scope": scope})  # A faulty spec is one error, not one for each repository.
    names = list(dict.fromkeys(campaign.repositories))
    tasks, outcomes = {}, {}
    for name in names:
        try:
            folder = folders.get(name) or folder_named(workspace, name)
        except ClaimantError as error:
            outcomes[name] = failed(error)
            continue
        spec = campaign.spec | {"scope": scope | {"repo_id": name}}
        tasks[name] = {
            "home": str(workspace.root),
            "folder": str(folder),
            "spec": spec,
            "caller": context.caller.value,
        }
    scheduler = scheduler or workspace.settings.cluster_address
    outcomes |= zip(tasks, run_all(list(tasks.values()), scheduler, context.reporter), strict=True)
    return _result([{"repo_id": name, **outcomes[name]} for name in names])


def _result(outcomes: list[dict[str, Any]]) -> CampaignResult:
    counts = Counter(outcome["status"] for outcome in outcomes)
    words = {0: "passed", 1: "in need of attention", 2: "could not be finished"}
    tally = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    return CampaignResult.model_validate({"summary": f"Repositories: {tally}.", "repositories": outcomes})
