"""What `check`, `index` and `baseline` take and give."""

from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.grades import Basis, Mode, Severity
from lsp_server.service.messages import Cli, Metavar, Request, Result

Tools = Annotated[
    list[str],
    Cli.COMMA_SEPARATED,
    Metavar("TOOL"),
    Field(
        alias="with",
        description="Also judge the findings of ruff, bandit, semgrep or one of `tool_commands`.",
    ),
]
Imports = Annotated[
    list[str],
    Cli.PATH,
    Metavar("FILE"),
    Field(alias="import", description="Also judge the findings in a SARIF file or an envelope."),
]
Depth = Annotated[Mode, Field(description="How hard the engine looks.")]


class CheckRequest(Request):
    """Analyses the whole workspace, and reports on the PATHS given, or on all of it.

    Exits with 1 if a claim stands at or above both --fail-on and --fail-basis, and with 2 if a
    tool or an import did not run.
    """

    paths: Annotated[list[str], Cli.POSITIONAL, Cli.FINDS_ROOT] = Field(
        default=[], description="The files and folders to report on."
    )
    mode: Depth = Mode.DEEP
    template: Annotated[list[str], Cli.PATH_OR_NAME, Metavar("ID|FILE")] = Field(
        default=[], description="Look only for this claim type, or with this template file."
    )
    with_: Tools = []
    import_: Imports = []
    min_basis: Basis | None = Field(default=None, description="Hide claims that are less well grounded.")
    since: Annotated[str | None, Metavar("REV")] = Field(
        default=None, description="Report what was introduced since the merge base with this revision."
    )
    tracked: bool = Field(default=False, description="Leave out the files that git does not track.")
    show_suppressed: bool = Field(
        default=False, description="Show suppressed claims too. JSON always has them."
    )
    no_repo_suppressions: bool = Field(
        default=False,
        description="Disregard the repository's verdicts, baseline, comments, sanitizers and excludes.",
    )
    no_cache: bool = Field(default=False, description="Neither read nor write the engine's cache.")
    fail_on: Severity | Literal["never"] = Field(
        default=Severity.MEDIUM, description="The least severity that fails the check."
    )
    fail_basis: Basis = Field(default=Basis.INFERRED, description="The least basis that fails the check.")
    format: Literal["text", "json", "sarif"] = Field(
        default="text", description="How the command line prints it."
    )


class CheckResult(ResultEnvelope, Result):
    _status: int = PrivateAttr(default=0)

    @classmethod
    def of(cls, envelope: ResultEnvelope, status: int) -> "CheckResult":
        result = cls(**dict(envelope))
        result._status = status
        return result

    def exit_status(self) -> int:
        return self._status


class IndexRequest(Request):
    mode: Depth = Mode.DEEP


class IndexResult(Result):
    summary: str
    files: int
    functions: int
    unknowns: list[str] = Field(description="What was not analysed, and why.")


class BaselineRequest(Request):
    """Known debt is counted, hidden by default, and never fails `check`.

    A claim stands again when a new path reaches its sink. Commit ctx/baseline.jsonl.
    """

    prune: bool = Field(default=False, description="Only drop the claims that have been fixed.")
    mode: Depth = Mode.DEEP
    with_: Tools = []
    import_: Imports = []


class BaselineResult(Result):
    summary: str
    recorded: int = Field(description="How many claims the baseline holds now.")
    added: int
    dropped: int
    file_path: str
