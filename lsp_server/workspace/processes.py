"""Finding and running other programs. No other module starts a process."""

import contextlib
import math
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """The program on PATH, beside Claimant, or where installers put programs.

    Relative PATH entries, and Windows' habit of trying the current folder first, would run a
    repository's own `git` or `ruff`.
    """
    if Path(name).is_absolute():
        return shutil.which(name)
    for folder in map(Path, _program_folders()):
        if not folder.is_absolute():
            continue
        for suffix in (".exe", ".cmd", ".bat", "") if os.name == "nt" else ("",):
            candidate = folder / (name + suffix)
            if os.access(candidate, os.X_OK) and candidate.is_file():
                return str(candidate)
    return None


def _program_folders() -> Iterator[str]:
    """PATH, then those of uv, pipx, pip and Homebrew, which an editor started from a desktop often lacks."""
    yield from os.get_exec_path()
    yield sysconfig.get_path("scripts")
    # The command may be a link to its environment, in a folder that holds other tools' links too.
    if (command := Path(sys.argv[0])).stem == "claimant":
        yield str(command.parent)
    yield from (os.environ.get(name, "") for name in ("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR", "XDG_BIN_HOME"))
    yield os.path.expanduser("~/.local/bin")  # noqa: PTH111 (Path.home can raise)
    yield sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))
    yield from ("/opt/homebrew/bin", "/usr/local/bin")


def find_configured_program(name: str, folder: Path) -> str | None:
    """For a command that the user trusts. A path is relative to `folder`, and a bare name is on PATH."""
    return find_program(name if name == Path(name).name else str(folder / name))


def python_command(module: str) -> list[str]:
    # -P keeps the current folder, which may be an untrusted repository, off the import path.
    return [sys.executable, "-P", "-m", module]


def start_worker(module: str) -> Process:
    """A module of ours, with pipes to talk over. It stays in our process group, so it is killed with us."""
    pipe = subprocess.PIPE
    return subprocess.Popen(python_command(module), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def run_process(
    command: Sequence[str],
    *,
    feed: bytes | None = None,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
    seconds: float = math.inf,
    most_bytes: float = math.inf,
    own_session: bool = False,
    to_files: bool = False,
    on_output: Callable[[bytes], None] | None = None,
    reporter: Reporter = SILENT,
) -> Finished:
    """Raises `TimedOut`, `TooMuchOutput` or the reporter's `Cancelled`, once the program is stopped.

    `OSError` or `ValueError` means that it did not start. It inherits none of our streams, which may carry a
    protocol. Its `own_session` keeps its prompts off a terminal that an editor is drawing on, and lets its
    children be stopped with it. `to_files` is for programs that, like Node's, exit without waiting for a
    pipe to be read.
    """
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(2 * to_files)]
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL if feed is None else subprocess.PIPE,
            stdout=files[0] if files else subprocess.PIPE,
            stderr=files[1] if files else subprocess.PIPE,
            start_new_session=own_session,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) if own_session else 0,
        )
        stack.callback(_stop, process, with_children=own_session)
        output, errors = bytearray(), bytearray()
        if feed is not None:
            _in_thread(_feed, process.stdin, feed)
        threads = (
            []
            if files
            else [
                _in_thread(_collect, process.stdout, output, most_bytes),
                _in_thread(_keep_tail, process.stderr, errors),
            ]
        )
        threads.append(_in_thread(process.wait))
        deadline, ticks_left, passed_on = time.monotonic() + seconds, _TICKS_AFTER_EXIT, 0
        while threads and ticks_left:
            threads[0].join(_TICK_SECONDS)
            threads = [thread for thread in threads if thread.is_alive()]
            ticks_left -= process.returncode is not None
            if max([len(output), *(os.fstat(file.fileno()).st_size for file in files)]) > most_bytes:
                raise TooMuchOutput
            if on_output and (fresh := bytes(output[passed_on:])):
                passed_on += len(fresh)
                on_output(fresh)
            if process.returncode is None:
                reporter.checkpoint()
                if time.monotonic() > deadline:
                    raise TimedOut
        for file, collected in zip(files, (output, errors), strict=False):
            file.seek(0)
            collected += file.read()
    return Finished(process.returncode, bytes(output), errors[-_ERROR_BYTES:].decode("utf-8", "replace"))


def _in_thread(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program may answer without reading to the end.
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


def _collect(pipe: IO[bytes], collected: bytearray, most_bytes: float) -> None:
    with pipe:
        while len(collected) <= most_bytes and (chunk := os.read(pipe.fileno(), _CHUNK_BYTES)):
            collected += chunk


def _keep_tail(pipe: IO[bytes], tail: bytearray) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), _CHUNK_BYTES):
            tail[:] = (tail + chunk)[-_ERROR_BYTES:]


def _stop(process: Process, *, with_children: bool) -> None:
    if process.returncode is None:
        with contextlib.suppress(OSError):
            if with_children and sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
        process.wait()
