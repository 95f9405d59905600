"""Settings for models, the audit log and the servers that agents call."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.scope import Scope


class AgentSettings(Contract):
    audit_url: Annotated[str | None, Scope.NEEDS_TRUST] = Field(
        default=None, description="A PostgreSQL URL for the audit log, in place of SQLite."
    )
    audit_retention_days: Annotated[int, Scope.NEEDS_TRUST] = Field(
        default=30, ge=0, le=100_000, description="How long a run stays replayable. 0 keeps runs for ever."
    )
    repositories: Annotated[dict[str, str], Scope.NEEDS_TRUST] = Field(
        default={}, description="The folders that a spec may name as its `repo_id`, by name."
    )
    model_url: Annotated[str | None, Scope.NEEDS_TRUST] = Field(
        default=None, description="An OpenAI-compatible endpoint, such as `http://127.0.0.1:8080/v1`."
    )
    model: str = Field(default="default", min_length=1, description="The model to ask at `model_url`.")
    model_key_variable: Annotated[str, Scope.NEEDS_TRUST] = Field(
        default="CLAIMANT_MODEL_KEY", description="The environment variable that holds the endpoint's key."
    )
    model_timeout: float = Field(
        default=120, gt=0, le=86_400, description="Seconds to wait for a model, retries included."
    )
    model_max_tokens: int | None = Field(
        default=None, ge=1, description="The longest reply to ask for. Unset, the endpoint decides."
    )
    ceiling_timeout_ms: Annotated[int, Scope.NEEDS_TRUST] = Field(
        default=600_000, ge=1, description="A spec that asks for more time than this needs a person."
    )
    ceiling_results: Annotated[int, Scope.NEEDS_TRUST] = Field(
        default=5000, ge=1, description="A spec that asks for more paths or results than this needs a person."
    )
    ceiling_files: Annotated[int, Scope.NEEDS_TRUST] = Field(
        default=100, ge=1, description="An edit of more files than this needs a person, whatever it allows."
    )
    resume_minutes: int = Field(default=60, ge=1, le=525_600, description="How long a resume token lasts.")
    cluster_address: Annotated[str | None, Scope.NEEDS_TRUST] = Field(
        default=None, description="A Dask scheduler that runs campaigns, such as `tcp://host:8786`."
    )
    http_hosts: Annotated[list[str], Scope.NEEDS_TRUST] = Field(
        default=[], description="Host names that `claimant serve` answers to, besides the one that it binds."
    )
