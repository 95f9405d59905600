"""The `claimant` command: its streams, its failures and its exit status."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

import click

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.frontends.cli.commands import root_command
from lsp_server.frontends.cli.common import Invocation
from lsp_server.frontends.cli.output import abandon_stdout, as_json, is_terminal, styled, write_result
from lsp_server.frontends.cli.terminal import tell

_COULD_NOT = 2
_INTERRUPTED = 130
_ONLY_PRINT = frozenset({"-h", "--help", "-V", "--version"})


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        # A pipe would otherwise get the locale's encoding, and on Windows CRLF too.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if os.environ.get("_CLAIMANT_COMPLETE"):
        root_command().main(prog_name="claimant")
    gc.disable()  # One operation makes few cycles, and looking for them is a tenth of a check.
    status = run(sys.argv[1:])
    gc.freeze()  # Or the interpreter would search a whole analysed program for garbage on its way out.
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit status."""
    invocation = Invocation()
    try:
        # Not click's `main`, which takes any broken pipe, even a tool's, for exit status 1.
        with root_command().make_context("claimant", list(arguments), obj=invocation) as context:
            return int(context.command.invoke(context))
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except KeyboardInterrupt:
        tell("Interrupted.")
        return _INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        tell(error.format_message())
    except Exception as error:
        if isinstance(error, BrokenPipeError) and not _ONLY_PRINT.isdisjoint(arguments):
            abandon_stdout()
            return 0
        _show(_explained(error), invocation, wants_json=_asks_for_json(arguments))
    return _COULD_NOT


def _asks_for_json(arguments: Sequence[str]) -> bool:
    # Read from the words themselves, because a usage error stops the parser before it gets there.
    return "--format=json" in arguments or ("--format", "json") in pairwise(arguments)


def _explained(error: Exception) -> ClaimantError:
    if isinstance(error, ClaimantError):
        return error
    if isinstance(error, click.UsageError):
        command = error.ctx.command_path if error.ctx else "claimant"
        return ClaimantError(error.format_message(), f"See `{command} --help`.")
    if os.environ.get("CLAIMANT_DEBUG"):
        import traceback

        tell("".join(traceback.format_exception(error)))
    if isinstance(error, OSError):
        cause = f"{error.filename or 'Input or output failed'}: {error.strerror or error}."
        return ClaimantError(cause, "Check the path, its permissions and the free space.", code=ErrorCode.IO)
    if isinstance(error, MemoryError):
        return ClaimantError("Out of memory.", "Narrow the work with `exclude`.", code=ErrorCode.LIMIT)
    return ClaimantError(
        f"Claimant failed of a fault of its own: {type(error).__name__}: {error}.",
        "Run it again with CLAIMANT_DEBUG=1, and report the traceback.",
        code=ErrorCode.INTERNAL,
    )


def _show(error: ClaimantError, invocation: Invocation, *, wants_json: bool) -> None:
    if wants_json:
        from lsp_server.contracts.envelope import StructuredError

        with contextlib.suppress(OSError):
            write_result(as_json(StructuredError.of(error).model_dump()))
        if is_terminal(sys.stdout):
            return
    tell(styled("error", "bold red"), ": ", error.message)
    for field, fix in error.fixes:
        if field in invocation.spellings and fix.startswith(f"{field}: "):
            fix = invocation.spellings[field] + fix.removeprefix(field)
        tell("  ", fix)
