"""The options that every command takes, before or after its name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import click


@dataclass
class Invocation:
    root: str | None = None
    store: str | None = None
    format: str | None = None
    output: str | None = None
    spellings: dict[str, str] = field(default_factory=dict)
    """How the running command spells each field of its request, for error messages."""


def workspace_options() -> list[click.Option]:
    folder = click.Path(readable=False)
    return [
        _kept(["--root"], folder, "DIR", "The workspace, in place of the nearest one upward."),
        _kept(["--store"], folder, "DIR", "Keep ctx/ and build/ here, and write nothing in the workspace."),
    ]


def format_option(formats: Sequence[str]) -> click.Option:
    """The first of `formats` is the default."""
    return _kept(
        ["--format"], click.Choice(formats), None, f"How to print the result. Default: {formats[0]}."
    )


def common_options(formats: Sequence[str]) -> list[click.Option]:
    output = _kept(["-o", "--output"], click.Path(readable=False), "FILE", "Write the result to this file.")
    return [format_option(formats), output, *workspace_options()]


def _kept(spellings: list[str], kind: "click.ParamType[Any]", metavar: str | None, text: str) -> click.Option:
    def keep(ctx: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            setattr(ctx.ensure_object(Invocation), str(option.name), value)

    return click.Option(spellings, type=kind, metavar=metavar, help=text, callback=keep, expose_value=False)
