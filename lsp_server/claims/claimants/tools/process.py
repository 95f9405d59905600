"""Running a tool within limits of time and output, and reading what it printed."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from lsp_server.claims.claimants.reports.formats import read_report
from lsp_server.claims.claimants.reports.report import ToolReport
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.signing.strict_json import MAX_BYTES
from lsp_server.workspace.processes import Finished, TimedOut, TooMuchOutput, run_process
from lsp_server.workspace.wording import one_line


def run_tool_process(
    name: str,
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    seconds: float,
    reporter: Reporter,
) -> Finished:
    try:
        return run_process(
            command,
            folder=folder,
            environment={**_environment(), **variables},
            seconds=seconds,
            most_bytes=MAX_BYTES,
            own_session=True,
            to_files=True,
            reporter=reporter,
        )
    except (OSError, ValueError) as error:
        cause = f"{name} did not start: {getattr(error, 'strerror', error)}."
        raise ClaimantError(cause, f"Check {command[0]}.", code=ErrorCode.UNAVAILABLE) from error
    except TimedOut:
        cause = f"{name} did not finish within {seconds:g} seconds."
        fix = "Raise `tool_timeout`, or exclude some files."
    except TooMuchOutput:
        cause = f"{name} printed more than {MAX_BYTES >> 20} MiB."
        fix = "Run it with fewer rules, or exclude some files."
    raise ClaimantError(cause, fix, code=ErrorCode.LIMIT)


def printed_report(name: str, finished: Finished) -> ToolReport:
    try:
        return read_report(finished.output, f"What {name} printed")
    except ClaimantError as error:
        if finished.status:
            raise crash(name, finished) from error
        raise ClaimantError(error.message, "Run it by itself to see why.", code=error.code) from error


def crash(name: str, finished: Finished) -> ClaimantError:
    status, complaint = finished.status, one_line(finished.last_error).rstrip(".")
    how = f"was killed by signal {-status}" if status < 0 else f"failed with exit status {status}"
    cause = f": {complaint}" if complaint else ""
    return ClaimantError(f"{name} {how}{cause}.", "Run it by itself to see why.", code=ErrorCode.UNAVAILABLE)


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
