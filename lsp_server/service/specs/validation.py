"""Checking a spec before it runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lsp_server.contracts.specs import AnalyzeSpec, EditSpec, Spec
from lsp_server.redaction.snapshots import public_id
from lsp_server.service.claims.known_secrets import reported_secrets
from lsp_server.service.context import Context
from lsp_server.service.messages import Result
from lsp_server.service.specs.executors import executor_for
from lsp_server.service.specs.guards import Escalated, Guards, forbidden_by
from lsp_server.service.specs.messages import SpecRequest
from lsp_server.service.specs.parsing import parse_spec
from lsp_server.service.specs.routing import Route, lowered_mode_note, mode_of, route_of
from lsp_server.service.specs.scopes import context_in, folder_named, snapshot_named
from lsp_server.service.specs.sessions import scoped_to_session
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
    repository: Context
    snapshot: Snapshot
    parent: Snapshot | None
    session_id: str | None

    @property
    def resolved_spec(self) -> dict[str, Any]:
        resolved = self.spec.model_dump(mode="json")
        reported = reported_secrets(self.repository)
        resolved["scope"] |= {
            "snapshot_id": public_id(self.snapshot, self.repository.workspace.cache_dir, reported),
            "parent_snapshot_id": self.parent and public_id(self.parent, reported=reported),
        }
        if isinstance(self.spec, AnalyzeSpec):
            resolved["params"]["mode"] = mode_of(self.spec).value
        return resolved


def validate(context: Context, request: SpecRequest) -> Validation:
    prepared = prepare(context, request.spec, request.session_id)
    warnings = lowered_mode_note(prepared.spec)
    try:
        Guards.of(context, prepared.repository).check_cost(prepared.spec)
    except Escalated as held:
        warnings.append(f"It will need a person's approval. {held}")
    return Validation(resolved_spec=prepared.resolved_spec, route=route_of(prepared.spec), warnings=warnings)


def prepare(
    context: Context, raw: dict[str, Any], session_id: str | None = None, folder: Path | None = None
) -> Prepared:
    """`folder` stands in for the scope's `repo_id`, where a person has named one."""
    spec = parse_spec(scoped_to_session(context, raw, session_id) if session_id else raw)
    repository = context_in(context, folder or folder_named(context.workspace, spec.scope.repo_id))
    if isinstance(spec, EditSpec):
        forbidden_by(spec.constraints, repository.workspace.root)
    executor_for(spec.intent).validate(repository, spec)
    workspace, parent_id = repository.workspace, spec.scope.parent_snapshot_id
    snapshot = snapshot_named(context, workspace, spec.scope.snapshot_id, "scope.snapshot_id")
    parent = snapshot_named(context, workspace, parent_id, "scope.parent_snapshot_id") if parent_id else None
    return Prepared(raw, spec, repository, snapshot, parent, session_id)
