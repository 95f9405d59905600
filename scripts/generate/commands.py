"""`docs/commands.md`, from the commands themselves."""

from collections.abc import Iterator

import click

from lsp_server.frontends.cli.commands import root_command
from lsp_server.frontends.cli.invocation import OperationCommand
from lsp_server.operations.request import Cli
from scripts.generate.markdown import page, table

_INTRODUCTION = """
# Commands

Results go to standard output; progress and messages go to standard error. No command asks a question
without a terminal. The workspace is the nearest folder upward that has `claimant.toml`, `ctx/evidence/` or
`.git`, or else the folder itself. `e` is short for `evidence`.

| Every command takes | Meaning |
| --- | --- |
| `--format json` | Print the result as JSON. A failure is printed as a [structured error](../schemas/structured_error.schema.json). |
| `-o FILE` | Write the result to a file, which a failure leaves as it was. The servers print no result. |
| `--root DIR` | Use this workspace. |
| `--store DIR` | Keep `ctx/` and `build/` there, and write nothing in the workspace. |

| Exit status | Meaning |
| --- | --- |
| 0 | All is well. |
| 1 | The answer is no: a standing claim, a failed verification, a replay that differs, an escalation. |
| 2 | It could not be done, or a tool or import that was asked for did not run. |
| 130 | Interrupted. |

For completion in Bash, add `eval "$(_CLAIMANT_COMPLETE=bash_source claimant)"` to `~/.bashrc`. Zsh takes
`zsh_source`, and fish `_CLAIMANT_COMPLETE=fish_source claimant | source`.
"""  # noqa: E501


def every_command(context: click.Context | None = None) -> Iterator[click.Context]:
    """A context for each command that does something, in the order of the table."""
    context = context or click.Context(root_command(), info_name="claimant")
    if not isinstance(group := context.command, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        if command := group.get_command(context, name):
            yield from every_command(click.Context(command, context, name))


def commands_page() -> str:
    contexts = sorted(every_command(), key=lambda context: _name(context).split()[0])
    overview = [
        [f"[`{_name(each)}`](#{_name(each).replace(' ', '-')})", (each.command.help or "").partition("\n")[0]]
        for each in contexts
    ]
    sections = (block for context in contexts for block in _section(context))
    return page(_INTRODUCTION, table(["Command", "What it does"], overview), *sections)


def _name(context: click.Context) -> str:
    return context.command_path.removeprefix("claimant ")


def _section(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"## {_name(context)}"
    yield f"```\n{context.command_path} {' '.join(command.collect_usage_pieces(context))}\n```"
    yield command.help or ""
    rows = []
    if isinstance(command, OperationCommand):
        positional = [parameter for parameter in command.parameters.values() if parameter.has(Cli.POSITIONAL)]
        rows += [[f"`{parameter.spelling}`", parameter.help] for parameter in positional]
    for option in command.params:
        if isinstance(option, click.Option) and not _is_common(option):
            record = option.get_help_record(context)
            rows += [[f"`{record[0]}`", record[1]]] if record else []
    if rows:
        yield table(["Argument", "Meaning"], rows)


def _is_common(option: click.Option) -> bool:
    has_own_choices = isinstance(option.type, click.Choice) and list(option.type.choices) != ["text", "json"]
    return option.callback is not None and not has_own_choices
