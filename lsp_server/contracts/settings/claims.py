"""Settings that say who makes claims, and which are shown."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.settings.scope import Scope

_DISABLE = "Claim types or claimants (`ruff:S101`) to set aside; globs are allowed."
_SEVERITY = 'The severity to give a claim type or a claimant, such as `xss = "low"`.'

BUILT_IN_TOOLS = ("ruff", "bandit", "semgrep")


class Override(Contract):
    """What holds for some of the files only."""

    paths: list[str] = Field(min_length=1, description="The files, as .gitignore patterns.")
    disable: list[str] = Field(default=[], description=_DISABLE)
    severity: dict[str, Severity] = Field(default={}, description=_SEVERITY)


class ClaimSettings(Contract):
    min_basis: Basis | None = Field(default=None, description="Hide claims that are less well grounded.")
    disable: list[str] = Field(default=[], description=_DISABLE)
    severity: dict[str, Severity] = Field(default={}, description=_SEVERITY)
    overrides: list[Override] = Field(
        default=[], description="`disable` and `severity` for some `paths` only. A later table wins."
    )
    tools: list[str] = Field(
        default=[],
        description="Run on save and in `check`: `ruff`, `bandit`, `semgrep`, or a name in `tool_commands`.",
    )
    tool_commands: Annotated[dict[str, Annotated[list[str], Field(min_length=1)]], Scope.NEEDS_TRUST] = Field(
        default={}, description="Programs that print SARIF, each as a name and its command."
    )
    tool_timeout: float = Field(default=300, gt=0, description="The seconds after which a tool is stopped.")
    semgrep_rules: list[str] = Field(
        default=[],
        description="Files or folders of Semgrep rules, in place of `.semgrep.yml` and `.semgrep/`.",
    )
    imports: list[str] = Field(
        default=[], description="SARIF or envelope files to import, as globs. The editor watches them."
    )
