"""One spec over many repositories."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lsp_server.agents.jobs.pools import run_all
from lsp_server.agents.jobs.worker import failed
from lsp_server.agents.specs.parsing import DEFAULT_SCOPE, parse_spec
from lsp_server.agents.specs.repositories import folder_named
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.envelope import ResultEnvelope, StructuredError
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.workspace import Workspace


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


def run_campaign(
    workspace: Workspace,
    caller: FrontEnd,
    spec: dict[str, Any],
    repositories: Mapping[str, Path | None],
    scheduler: str | None,
    reporter: Reporter,
) -> CampaignResult:
    """Each repository's name comes with its folder, or with None if the settings have it."""
    given = spec.get("scope", {})
    scope = DEFAULT_SCOPE | given if isinstance(given, dict) else given
    parse_spec(spec | {"scope": scope})  # A faulty spec is one error, not one for each repository.
    tasks, outcomes = {}, {}
    for name, named_folder in repositories.items():
        try:
            folder = named_folder or folder_named(workspace, name)
        except ClaimantError as error:
            outcomes[name] = failed(error)
            continue
        tasks[name] = {
            "home": str(workspace.root),
            "folder": str(folder),
            "spec": spec | {"scope": scope | {"repo_id": name}},
            "caller": caller.value,
        }
    scheduler = scheduler or workspace.settings.cluster_address
    outcomes |= zip(tasks, run_all(list(tasks.values()), scheduler, reporter), strict=True)
    return _result([{"repo_id": name, **outcomes[name]} for name in repositories])


def _result(outcomes: list[dict[str, Any]]) -> CampaignResult:
    counts = Counter(outcome["status"] for outcome in outcomes)
    words = {0: "passed", 1: "in need of attention", 2: "could not be finished"}
    tally = ", ".join(f"{counts[status]} {word}" for status, word in words.items() if counts[status])
    return CampaignResult.model_validate({"summary": f"Repositories: {tally}.", "repositories": outcomes})
