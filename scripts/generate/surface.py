"""Every name that we have promised. Generating adds to the snapshot and never removes from it."""

from collections.abc import Iterator

import click

from lsp_server import api
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ErrorCode
from lsp_server.contracts.settings import Settings
from lsp_server.operations.table import OPERATIONS, offered_by
from scripts.generate.commands import every_command
from scripts.generate.schemas import MODELS

SNAPSHOT = "tests/release/public_surface.txt"

Surface = dict[str, set[str]]
"""Each public thing, such as `command evidence add`, with the names that it offers."""


def surface() -> Surface:
    return {thing: set(names) for thing, names in (*_commands(), *_operations(), *_others())}


def parse(text: str) -> Surface:
    rows = (line.partition(":") for line in text.splitlines() if line and not line.startswith("#"))
    return {thing: set(names.split()) for thing, _, names in rows}


def missing(promised: Surface, offered: Surface) -> list[str]:
    gone = [thing for thing in promised if thing not in offered]
    kept = [thing for thing in promised if thing in offered]
    return gone + [f"{thing}: {name}" for thing in kept for name in sorted(promised[thing] - offered[thing])]


def snapshot(previous: str) -> str:
    promised = parse(previous)
    for thing, names in surface().items():
        promised.setdefault(thing, set()).update(names)
    lines = [f"{thing}: {' '.join(sorted(names))}".rstrip() for thing, names in sorted(promised.items())]
    return "\n".join(["# `make generate` adds to this file. A test fails if any of it is gone.", *lines, ""])


def _commands() -> Iterator[tuple[str, list[str]]]:
    for context in every_command():
        names = []
        for position, parameter in enumerate(context.command.params):
            is_argument = isinstance(parameter, click.Argument)
            earlier = sum(isinstance(other, click.Argument) for other in context.command.params[:position])
            spellings = [f"<{earlier + 1}>"] if is_argument else [*parameter.opts, *parameter.secondary_opts]
            choices = parameter.type.choices if isinstance(parameter.type, click.Choice) else []
            names += [*spellings, *(f"{max(spellings, key=len)}={choice}" for choice in choices)]
        yield f"command {context.command_path}", names


def _operations() -> Iterator[tuple[str, list[str]]]:
    for operation in OPERATIONS:
        for side, model in (("request", operation.request_type), ("result", operation.result_type)):
            yield (
                f"{side} {operation.name}",
                [field.alias or key for key, field in model.model_fields.items()],
            )
    yield "lsp commands", [f"claimant.{operation.name}" for operation in offered_by(FrontEnd.LSP)]
    yield "mcp tools", [operation.name.replace(".", "_") for operation in offered_by(FrontEnd.MCP)]
    yield from ((f"route {row.route}", []) for row in offered_by(FrontEnd.HTTP) if row.route)


def _others() -> Iterator[tuple[str, list[str]]]:
    yield "api names", api.__all__
    yield "api operations", list(api.operations())
    yield "error codes", list(ErrorCode)
    yield "schemas", list(MODELS)
    yield "settings", list(Settings.model_fields)
