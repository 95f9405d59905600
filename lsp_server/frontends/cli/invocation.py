"""One operation as a command: read its arguments, run it, and show its result."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import InputNeeded
from lsp_server.frontends.cli.arguments import open_workspace, request_arguments
from lsp_server.frontends.cli.common import Invocation, common_options
from lsp_server.frontends.cli.output import Output, Renderer, write_result
from lsp_server.frontends.cli.parameters import description_of, parameters_of
from lsp_server.frontends.cli.terminal import TerminalReporter, ask
from lsp_server.operations.operation import Operation
from lsp_server.operations.request import Cli, Request
from lsp_server.session import Session
from lsp_server.workspace.atomic import write_atomically


class OperationCommand(click.Command):
    def __init__(self, name: str, operation: Operation) -> None:
        self.operation = operation
        self.parameters = parameters_of(operation.request_type)
        self._own_format = self.parameters.pop("format", None)
        self._default_format = (self._own_format and self._own_format.default) or "text"
        own_formats = self._own_format.choices if self._own_format else []
        formats = list(dict.fromkeys([self._default_format, *own_formats, "text", "json"]))
        options = [parameter.to_click() for parameter in self.parameters.values()]
        for option in options:
            if option.name == "output" and isinstance(option, click.Option) and "-o" not in option.opts:
                option.opts.insert(0, "-o")
        taken = {spelling for option in options for spelling in option.opts}
        options += [option for option in common_options(formats) if taken.isdisjoint(option.opts)]
        description = f"{operation.summary}\n\n{description_of(operation.request_type)}"
        super().__init__(name, params=options, help=description.strip())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        positional = [parameter for parameter in self.parameters.values() if parameter.has(Cli.POSITIONAL)]
        if positional:
            with formatter.section("Arguments"):
                formatter.write_dl([(parameter.spelling, parameter.help) for parameter in positional])
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> int:
        invocation = ctx.ensure_object(Invocation)
        invocation.spellings = {key: parameter.spelling for key, parameter in self.parameters.items()}
        chosen_format = invocation.format or self._default_format
        arguments = request_arguments(self.parameters, ctx.params, invocation.root)
        if self._own_format and chosen_format in self._own_format.choices:
            arguments["format"] = chosen_format
        workspace = open_workspace(invocation.root, invocation.store, self._root_hints(arguments))
        destination = None if invocation.output in (None, "-") else Path(str(invocation.output))
        reporter = TerminalReporter(stream_as_result=chosen_format == "text" and destination is None)
        try:
            session = Session(workspace, FrontEnd.CLI)
            result = self._run(session, arguments, reporter)
            session.store_summaries(reporter)
        finally:
            reporter.settle()
            for note in workspace.settings_notes:
                reporter.say(note)
        out = Output(workspace, None if destination else sys.stdout, streamed=reporter.streamed)
        renderer = _show_json if chosen_format == "json" else _renderer_of(self.operation)
        renderer(result, self.operation.request_type.parse(arguments), out)
        _deliver(out.text, destination)
        for note in out.notes:
            reporter.say(note)
        return result.exit_status()

    def _root_hints(self, arguments: dict[str, Any]) -> list[str]:
        values = [
            value
            for key, value in arguments.items()
            if key in self.parameters and self.parameters[key].has(Cli.FINDS_ROOT)
        ]
        return [path for value in values for path in (value if isinstance(value, list) else [value])]

    def _run(self, session: Session, arguments: dict[str, Any], reporter: TerminalReporter) -> Result:
        while True:
            try:
                return self.operation.run(session, arguments, reporter)
            except InputNeeded as question:
                if not reporter.can_ask:
                    raise
                reporter.settle()
                arguments[question.field] = ask(question)


def _show_json(result: Result, _request: Request, out: Output) -> None:
    out.json(result.model_dump(mode="json"))


def _renderer_of(operation: Operation) -> Renderer:
    area = operation.implementation.replace(":", ".").partition(".")[0]
    module = f"{__package__}.render.{area}"
    renderers: dict[str, Renderer] = import_module(module).RENDERERS if find_spec(module) else {}
    return renderers.get(operation.name, _show_json)


def _deliver(text: str, destination: Path | None) -> None:
    if destination is None:
        write_result(text)
        return
    data = text.encode("utf-8", "backslashreplace")
    destination = Path(os.path.abspath(destination))  # noqa: PTH100
    names_a_stream = str(destination).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    if names_a_stream or (destination.exists() and not destination.is_file()):
        # A device or a pipe must be written to, and never replaced.
        with destination.open("ab") as stream:
            stream.write(data)
    else:
        write_atomically(destination, data)
