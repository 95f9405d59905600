"""What the audit log says about a run. The inputs that it names are kept apart, and never served."""

from typing import Any

from pydantic import Field

from lsp_server.contracts.base import Contract


class RequestAuditLog(Contract):
    request_id: str
    kind: str = Field(description="What was run, such as `analyze`, `check` or `assemble`.")
    input_spec: dict[str, Any] = Field(description="The request as it came.")
    resolved_spec: dict[str, Any] = Field(description="The request with its defaults and snapshot settled.")
    engine_versions: dict[str, str]
    index_digests: dict[str, str] = Field(description="The digest of each stored input.")
    llm_decisions: list[dict[str, Any]] = []
    tool_trace: list[dict[str, Any]] = []
    outputs: dict[str, Any]
    timestamp: str
    duration_ms: float
