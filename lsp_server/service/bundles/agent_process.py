"""Running the user's agent command: the prompt on standard input, the reply as it comes."""

import codecs
import contextlib
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.programs import find_program, stop_with_children

MAX_REPLY_BYTES = 16 * 1024 * 1024

_CHUNK_BYTES = 64 * 1024
_COMPLAINT_BYTES = 2000
_TICK_SECONDS = 0.1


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
    process = _start(command, folder)
    assert process.stdin and process.stdout and process.stderr
    chunks: queue.Queue[bytes] = queue.Queue(maxsize=64)
    complaint = bytearray()
    listener = threading.Thread(target=_keep_tail, args=(process.stderr, complaint), daemon=True)
    listener.start()
    threading.Thread(target=_feed, args=(process.stdin, prompt.encode()), daemon=True).start()
    threading.Thread(target=_forward, args=(process.stdout, chunks), daemon=True).start()
    pieces: list[str] = []
    try:
        problem = _listen(process, chunks, pieces, timeout, reporter, show)
    except (Cancelled, KeyboardInterrupt) as interruption:
        return Reply("".join(pieces), None, "It was cancelled.", interruption)
    finally:
        stop_with_children(process)
    if problem:
        return Reply("".join(pieces), None, problem)
    if process.returncode:
        listener.join(1)
        said = complaint.decode("utf-8", "replace").strip()
        problem = f"It exited with status {process.returncode}{f': {said}' if said else '.'}"
    return Reply("".join(pieces), process.returncode, problem)


def _start(command: list[str], folder: Path) -> "subprocess.Popen[bytes]":
    name = os.path.expanduser(command[0])  # noqa: PTH111
    has_folder = name != Path(name).name
    program = find_program(str(folder / name) if has_folder else name)
    try:
        if program is None:
            raise FileNotFoundError("no such program")
        pipe = subprocess.PIPE
        # Its own session lets its children be stopped with it.
        return subprocess.Popen(
            [program, *command[1:]], cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise ClaimantError(
            f"Could not run the agent {command[0]!r}: {getattr(error, 'strerror', None) or error}.",
            'Set `agent_command` to a program and its arguments, one to a string: ["llm", "-m", "NAME"].',
            code=ErrorCode.UNAVAILABLE,
            field="agent_command",
        ) from error


def _listen(
    process: "subprocess.Popen[bytes]",
    chunks: "queue.Queue[bytes]",
    pieces: list[str],
    timeout: float,
    reporter: Reporter,
    show: Callable[[str], None],
) -> str | None:
    """Gather the reply in `pieces`. Gives the reason if the agent has to be stopped."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    deadline, size, is_open = time.monotonic() + timeout, 0, True
    while time.monotonic() < deadline:
        reporter.checkpoint()
        had_exited = process.poll() is not None
        try:
            if not is_open:
                process.wait(_TICK_SECONDS)
                return None
            chunk = chunks.get(timeout=10 * _TICK_SECONDS if had_exited else _TICK_SECONDS)
        except (queue.Empty, subprocess.TimeoutExpired):
            if had_exited:
                return None  # A child that it left behind holds the pipe open.
            continue
        is_open, size = bool(chunk), size + len(chunk)
        if size > MAX_REPLY_BYTES:
            return f"Its reply passed the limit of {MAX_REPLY_BYTES >> 20} MiB."
        if text := decoder.decode(chunk, final=not is_open):
            pieces.append(text)
            show(text)
    return f"It had not finished after {timeout:g} seconds, the limit that `agent_timeout` sets."


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # An agent may answer without reading to the end.
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


def _forward(pipe: IO[bytes], chunks: "queue.Queue[bytes]") -> None:
    with contextlib.suppress(queue.Full), pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK_BYTES):
            chunks.put(chunk, timeout=60)
        chunks.put(b"", timeout=60)


def _keep_tail(pipe: IO[bytes], tail: bytearray) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK_BYTES):
            tail[:] = (tail + chunk)[-_COMPLAINT_BYTES:]
