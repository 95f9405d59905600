"""Running the user's agent command: the prompt on standard input, the reply as it comes."""

import codecs
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.processes import TimedOut, TooMuchOutput, find_configured_program, run_process

MAX_REPLY_BYTES = 16 * 1024 * 1024


@dataclass(frozen=True)
class Reply:
    text: str
    exit_code: int | None
    """None where the agent was stopped."""
    problem: str | None = None
    interruption: BaseException | None = None
    """To be raised again once the reply so far is safe."""


def ask_agent(
    command: list[str],
    prompt: str,
    folder: Path,
    timeout: float,
    reporter: Reporter,
    show: Callable[[str], None],
) -> Reply:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    pieces: list[str] = []

    def take(chunk: bytes) -> None:
        if text := decoder.decode(chunk, final=not chunk):
            pieces.append(text)
            show(text)

    program = find_configured_program(os.path.expanduser(command[0]), folder)  # noqa: PTH111
    try:
        if program is None:
            raise FileNotFoundError("no such program")
        finished = run_process(
            [program, *command[1:]],
            feed=prompt.encode(),
            folder=folder,
            seconds=timeout,
            most_bytes=MAX_REPLY_BYTES,
            own_session=True,
            on_output=take,
            reporter=reporter,
        )
    except (Cancelled, KeyboardInterrupt) as interruption:
        return Reply("".join(pieces), None, "It was cancelled.", interruption)
    except TimedOut:
        problem = f"It had not finished after {timeout:g} seconds, the limit that `agent_timeout` sets."
        return Reply("".join(pieces), None, problem)
    except TooMuchOutput:
        return Reply("".join(pieces), None, f"Its reply passed the limit of {MAX_REPLY_BYTES >> 20} MiB.")
    except (OSError, ValueError) as error:
        if pieces:
            raise  # It did start, so showing its reply is what failed.
        raise ClaimantError(
            f"Could not run the agent {command[0]!r}: {getattr(error, 'strerror', None) or error}.",
            'Set `agent_command` to a program and its arguments, one to a string: ["llm", "-m", "NAME"].',
            code=ErrorCode.UNAVAILABLE,
            field="agent_command",
        ) from error
    take(b"")
    said = finished.errors.strip()
    failure = f"It exited with status {finished.status}{f': {said}' if said else '.'}"
    return Reply("".join(pieces), finished.status, failure if finished.status else None)
