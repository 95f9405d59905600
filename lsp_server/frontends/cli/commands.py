"""The tree of commands. Listing it imports no operation's code."""

import difflib

import click

from lsp_server import VERSION
from lsp_server.contracts.callers import FrontEnd
from lsp_server.frontends.cli.common import format_option, workspace_options
from lsp_server.frontends.cli.servers import SERVERS
from lsp_server.operations.operation import Operation
from lsp_server.operations.table import offered_by

_ALIASES = {"e": "evidence"}
_GROUP_SUMMARIES = {
    "claims": "Record your own findings, or submit another claimant's.",
    "evidence": "Keep spans of code, each with its reason (alias: e).",
    "feedback": "Accept, reject, modify or defer a claim.",
    "flow": "Collect evidence for a task, and assemble it into a bundle.",
    "key": "Choose your signing key, and whose signatures you trust.",
    "policy": "Check, sign and try advice policies.",
}
_SECTIONS = {
    "Claims": ("check", "routes", "explain", "feedback", "claims", "baseline", "review", "report"),
    "Evidence": ("evidence", "flow", "verify", "key"),
    "Agents": (
        "plan",
        "validate",
        "execute",
        "resume",
        "replay",
        "jobs",
        "sessions",
        "campaign",
        "mcp",
        "serve",
    ),
    "Set-up": ("lsp", "index", "policy", "trust", "doctor", "purge", "ir"),
}
_ABOUT = """Taint analysis for Python web applications, with evidence for each finding.

Start with `claimant check`. The exit status is 0 when all is well, 1 when the answer is no, and 2
when the command could not be done."""


class OperationGroup(click.Group):
    """The operations whose names start with `prefix`."""

    def __init__(self, name: str, prefix: str, about: str) -> None:
        options: list[click.Parameter] = [*workspace_options(), format_option(["text", "json"])]
        super().__init__(name, help=about, params=options)
        self._prefix = prefix
        self._operations: dict[str, Operation] = {
            operation.name.removeprefix(prefix).replace("_", "-"): operation
            for operation in offered_by(FrontEnd.CLI)
            if operation.name.startswith(prefix)
        }

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*(name.partition(".")[0] for name in self._operations), *self.commands]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name if self._prefix else _ALIASES.get(cmd_name, cmd_name)
        if name not in self.list_commands(ctx):
            return None
        if name in self._operations:
            from lsp_server.frontends.cli.invocation import OperationCommand

            return OperationCommand(name, self._operations[name])
        return self.commands.get(name) or OperationGroup(name, f"{name}.", self._summary(name))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        is_known = args[0] in names or (not self._prefix and _ALIASES.get(args[0]) in names)
        if not is_known and not ctx.resilient_parsing and not args[0].startswith("-"):
            near = difflib.get_close_matches(args[0], names, n=1)
            ctx.fail(f"There is no command {args[0]!r}." + (f" Did you mean {near[0]!r}?" if near else ""))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        remaining = self.list_commands(ctx)
        column = max(map(len, remaining))
        sections = {"Commands": remaining} if self._prefix else {**_SECTIONS, "Other": remaining}
        for title, wanted in sections.items():
            names = [name for name in wanted if name in remaining]
            if names:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(column), self._summary(name)) for name in names])
            for name in names:
                remaining.remove(name)

    def _summary(self, name: str) -> str:
        if name in self._operations:
            return self._operations[name].summary
        if name in self.commands:
            return self.commands[name].help or ""
        verbs = [verb.partition(".")[2] for verb in self._operations if verb.startswith(f"{name}.")]
        return _GROUP_SUMMARIES.get(name) or ", ".join(verbs).capitalize() + "."


def root_command() -> click.Group:
    root = OperationGroup("claimant", "", _ABOUT)
    root.context_settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    root.commands = dict(SERVERS)
    return click.version_option(VERSION, "-V", "--version", message="claimant %(version)s")(root)
