"""Settings for edits."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.scope import Scope


class EditSettings(Contract):
    test_command: Annotated[list[str], Scope.NEEDS_TRUST] = Field(
        default=[], description="The program and arguments that test an edit."
    )
    test_timeout: int = Field(default=600, ge=1, description="The most seconds that `test_command` may take.")
