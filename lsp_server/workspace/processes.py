"""Finding and running other programs. No other module starts a process."""

import contextlib
import math
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from lsp_server.contracts.progress import SILENT, Reporter

Process = subprocess.Popen[bytes]

_TICK_SECONDS = 0.05
_TICKS_AFTER_EXIT = 20
"""A child that the program left behind may hold its pipes open for ever."""
_CHUNK_BYTES = 64 * 1024
_ERROR_BYTES = 2048


class Finished(NamedTuple):
    status: int
    output: bytes
    errors: str
    """The end of its standard error."""

    @property
    def last_error(self) -> str:
        return self.errors.strip().rpartition("\n")[2][:300]


class TimedOut(Exception):
    pass


class TooMuchOutput(Exception):
    pass


def find_program(name: str) -> str | None:
    """The program on PATH, or installed beside Claimant.

    Relative PATH entries, and Windows' habit of trying the current folder first, would run a
    repository's own `git` or `ruff`.
    """
    if Path(name).is_absolute():
        return shutil.which(name)
    for folder in map(Path, (*os.get_exec_path(), sysconfig.get_path("scripts"))):
        if not folder.is_absolute():
            continue
        for suffix in (".exe", ".cmd", ".bat", "") if os.name == "nt" else ("",):
            candidate = folder / (name + suffix)
            if os.access(candidate, os.X_OK) and candidate.is_file():
                return str(candidate)
    return None


def python_command(module: str) -> list[str]:
    # -P keeps the current folder, which may be an untrusted repository, off the import path.
    return [sys.executable, "-P", "-m", module]


def start_process(
    command: Sequence[str],
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    *,
    on_terminal: bool = False,
    with_errors: bool = True,
) -> Process:
    """It inherits none of our streams, which may carry a protocol.

    Unless it is `on_terminal`, it gets its own session. That keeps its prompts off a terminal that an
    editor is drawing on, and lets its children be stopped with it.
    """
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if with_errors else subprocess.DEVNULL,
        start_new_session=not on_terminal,
        creationflags=0 if on_terminal else getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def run_process(
    command: Sequence[str],
    *,
    feed: bytes = b"",
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    seconds: float = math.inf,
    most_bytes: float = math.inf,
    on_terminal: bool = False,
    on_output: Callable[[bytes], None] | None = None,
    reporter: Reporter = SILENT,
) -> Finished:
    """Raises `TimedOut`, `TooMuchOutput` or the reporter's `Cancelled`, once the program is stopped.

    `OSError` or `ValueError` means that it did not start.
    """
    process = start_process(command, folder, environment, on_terminal=on_terminal)
    output, errors = bytearray(), bytearray()
    threads = [
        threading.Thread(target=_collect, args=(process.stdout, output, most_bytes), daemon=True),
        threading.Thread(target=_collect, args=(process.stderr, errors, most_bytes), daemon=True),
        threading.Thread(target=process.wait, daemon=True),
    ]
    deadline, ticks_left, passed_on = time.monotonic() + seconds, _TICKS_AFTER_EXIT, 0
    try:
        threading.Thread(target=_feed, args=(process.stdin, feed), daemon=True).start()
        for thread in threads:
            thread.start()
        while threads and ticks_left:
            threads[0].join(_TICK_SECONDS)
            threads = [thread for thread in threads if thread.is_alive()]
            ticks_left -= process.returncode is not None
            if max(len(output), len(errors)) > most_bytes:
                raise TooMuchOutput
            if on_output and (fresh := bytes(output[passed_on:])):
                passed_on += len(fresh)
                on_output(fresh)
            if process.returncode is None:
                reporter.checkpoint()
                if time.monotonic() > deadline:
                    raise TimedOut
    finally:
        _stop(process, with_children=not on_terminal)
    return Finished(process.returncode, bytes(output), errors[-_ERROR_BYTES:].decode("utf-8", "replace"))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program may answer without reading to the end.
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


def _collect(pipe: IO[bytes], collected: bytearray, most_bytes: float) -> None:
    with pipe:
        while len(collected) <= most_bytes and (chunk := os.read(pipe.fileno(), _CHUNK_BYTES)):
            collected += chunk


def _stop(process: Process, *, with_children: bool) -> None:
    if process.returncode is None:
        with contextlib.suppress(OSError):
            if with_children and sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        process.wait()
