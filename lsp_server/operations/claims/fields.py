"""The kinds of field that the requests share."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.grades import Mode
from lsp_server.operations.request import Cli, Metavar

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
