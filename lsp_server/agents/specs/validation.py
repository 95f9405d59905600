"""Checking a spec before it runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lsp_server.agents.specs.executors import executor_for
from lsp_server.agents.specs.guards import Escalated, Guards, forbidden_by
from lsp_server.agents.specs.parsing import parse_spec
from lsp_server.agents.specs.repositories import Repositories, Repository
from lsp_server.agents.specs.routing import Route, lowered_mode_note, mode_of, route_of
from lsp_server.agents.specs.sessions import scoped_to_session
from lsp_server.contracts.base import Result
from lsp_server.contracts.specs import AnalyzeSpec, EditSpec, Spec
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.snapshot import Snapshot


class Validation(Result):
    valid: Literal[True] = Field(
        default=True, description="A spec that is not valid gives the structured error."
    )
    resolved_spec: dict[str, Any] = Field(description="With its defaults, mode and snapshots settled.")
    route: Route
    warnings: list[str] = Field(description="What will not go as the spec asks, such as an escalation.")


@dataclass(frozen=True)
class Prepared:
    """A valid spec, with the code that it is about."""

    input_spec: dict[str, Any]
    spec: Spec
    repository: Repository
    snapshot: Snapshot
    parent: Snapshot | None
    session_id: str | None

    @property
    def resolved_spec(self) -> dict[str, Any]:
        resolved = self.spec.model_dump(mode="json")
        reported = self.repository.checker.secrets.reported()
        resolved["scope"] |= {
            "snapshot_id": public_id(self.snapshot, self.repository.workspace.cache_dir, reported),
            "parent_snapshot_id": self.parent and public_id(self.parent, reported=reported),
        }
        if isinstance(self.spec, AnalyzeSpec):
            resolved["params"]["mode"] = mode_of(self.spec).value
        return resolved


def validation_of(home: Repository, prepared: Prepared) -> Validation:
    warnings = lowered_mode_note(prepared.spec)
    try:
        Guards.of(home, prepared.repository).check_cost(prepared.spec)
    except Escalated as held:
        warnings.append(f"It will need a person's approval. {held}")
    return Validation(resolved_spec=prepared.resolved_spec, route=route_of(prepared.spec), warnings=warnings)


def prepare(
    repositories: Repositories, raw: dict[str, Any], session_id: str | None = None, folder: Path | None = None
) -> Prepared:
    """`folder` stands in for the scope's `repo_id`, where a person has named one."""
    spec = parse_spec(scoped_to_session(repositories.history, raw, session_id) if session_id else raw)
    repository = repositories.at(folder) if folder else repositories.named(spec.scope.repo_id)
    if isinstance(spec, EditSpec):
        forbidden_by(spec.constraints, repository.workspace.root)
    executor_for(spec.intent).validate(repository, spec)
    parent_id = spec.scope.parent_snapshot_id
    snapshot = repositories.snapshot_named(repository, spec.scope.snapshot_id, "scope.snapshot_id")
    parent = (
        repositories.snapshot_named(repository, parent_id, "scope.parent_snapshot_id") if parent_id else None
    )
    return Prepared(raw, spec, repository, snapshot, parent, session_id)
