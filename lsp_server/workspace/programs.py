"""Finding a program without letting the current folder supply it, and stopping one with its children."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path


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


def stop_with_children(process: subprocess.Popen[bytes]) -> None:
    """For a process that was started in a session of its own. On Windows its children are left."""
    if process.poll() is None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
