"""Running a tool within limits of time and output."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lsp_server.claimants.reports.formats import read_report
from lsp_server.claimants.reports.report import Report
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.signing.strict_json import MAX_BYTES
from lsp_server.workspace.programs import stop_with_children
from lsp_server.workspace.wording import one_line

_POLL_SECONDS = 0.05
_COMPLAINT_BYTES = 2048


@dataclass(frozen=True)
class Finished:
    status: int
    output: bytes
    errors: str
    """The end of its standard error."""

    @property
    def complaint(self) -> str:
        return one_line(self.errors.strip().rpartition("\n")[2])[:300]

    def report(self, name: str) -> Report:
        try:
            return read_report(self.output, f"What {name} printed")
        except ClaimantError as error:
            if self.status:
                raise self.crash(name) from error
            raise ClaimantError(error.message, "Run it by itself to see why.", code=error.code) from error

    def crash(self, name: str) -> ClaimantError:
        how = (
            f"was killed by signal {-self.status}"
            if self.status < 0
            else f"failed with exit status {self.status}"
        )
        cause = f": {self.complaint.rstrip('.')}" if self.complaint else ""
        return ClaimantError(
            f"{name} {how}{cause}.", "Run it by itself to see why.", code=ErrorCode.UNAVAILABLE
        )


def run_tool_process(
    name: str,
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    reporter: Reporter,
) -> Finished:
    # Files, not pipes: a grandchild that keeps a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**_environment(), **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            cause = f"{name} did not start: {getattr(error, 'strerror', error)}."
            raise ClaimantError(cause, f"Check {command[0]}.", code=ErrorCode.UNAVAILABLE) from error
        try:
            _wait(name, process, (output, errors), seconds, reporter)
        finally:
            stop_with_children(process)
        output.seek(0)
        errors.seek(max(errors.seek(0, os.SEEK_END) - _COMPLAINT_BYTES, 0))
        return Finished(
            process.returncode, output.read(MAX_BYTES + 1), errors.read().decode("utf-8", "replace")
        )


def _wait(
    name: str,
    process: subprocess.Popen[bytes],
    streams: Sequence[IO[bytes]],
    seconds: float,
    reporter: Reporter,
) -> None:
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
            return
        reporter.checkpoint()
        if time.monotonic() > deadline:
            cause = f"{name} did not finish within {seconds:g} seconds."
            raise ClaimantError(cause, "Raise `tool_timeout`, or exclude some files.", code=ErrorCode.LIMIT)
        if any(os.fstat(stream.fileno()).st_size > MAX_BYTES for stream in streams):
            cause = f"{name} printed more than {MAX_BYTES >> 20} MiB."
            raise ClaimantError(
                cause, "Run it with fewer rules, or exclude some files.", code=ErrorCode.LIMIT
            )


def _environment() -> dict[str, str]:
    """Ours, less what would let the folder that a tool runs in supply its programs or modules."""
    environment = {
        **os.environ,
        "PYTHONSAFEPATH": "1",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "NO_COLOR": "1",
    }
    for name in ("PATH", "PYTHONPATH"):
        folders = [
            folder for folder in environment.pop(name, "").split(os.pathsep) if Path(folder).is_absolute()
        ]
        if folders:
            environment[name] = os.pathsep.join(folders)
    return {name: value for name, value in environment.items() if not name.startswith(("RUFF_", "SEMGREP_"))}
