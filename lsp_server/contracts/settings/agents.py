"""Settings for models, the audit log and the servers that agents call."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.scope import Scope


class AgentSettings(Contract):
    audit_url: Annotated[str | None, Scope.NEEDS_TRUST] = Field(
        default=None, description="A PostgreSQL URL for the audit log, in place of SQLite."
    )
