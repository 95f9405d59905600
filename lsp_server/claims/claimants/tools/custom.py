"""Running a trusted command that prints SARIF."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from lsp_server.claims.claimants.reports.files import workspace_paths
from lsp_server.claims.claimants.reports.importing import disk_source, is_listed_file, submission_of
from lsp_server.claims.claimants.reports.placing import FileVersion
from lsp_server.claims.claimants.tools.process import crash, printed_report, run_tool_process
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.submissions import Submission
from lsp_server.workspace.processes import find_configured_program
from lsp_server.workspace.workspace import Workspace


def run_command(name: str, command: Sequence[str], workspace: Workspace, reporter: Reporter) -> Submission:
    program = find_configured_program(command[0], workspace.root)
    if program is None:
        fix = "Install it, or correct `tool_commands`."
        raise ClaimantError(
            f"{name} did not run: there is no program {command[0]}.", fix, code=ErrorCode.UNAVAILABLE
        )
    files, started_ns = set(workspace.paths()), time.time_ns()
    with _folder_to_run_in(workspace, files) as folder:
        finished = run_tool_process(
            name, [program, *command[1:]], folder, {}, workspace.settings.tool_timeout, reporter
        )
    report = printed_report(name, finished)
    # Linters exit with a status when they find something. Without a finding, it means that they failed.
    if finished.status < 0 or (finished.status and not report.entries and not report.failure):
        raise crash(name, finished)

    def versions(path: str) -> list[FileVersion]:
        source = disk_source(workspace, path) if path in files else None
        return (
            [FileVersion(source, (workspace.root / path).stat().st_mtime_ns <= started_ns)] if source else []
        )

    paths = workspace_paths(report, folder, files)
    return submission_of(name, report, paths, versions, partial(is_listed_file, workspace, files))


@contextlib.contextmanager
def _folder_to_run_in(workspace: Workspace, files: set[str]) -> Iterator[Path]:
    """The workspace, or a copy of it where the store is elsewhere and nothing may be written in it."""
    if workspace.store == workspace.root:
        yield workspace.root
        return
    with tempfile.TemporaryDirectory(prefix="claimant-", ignore_cleanup_errors=True) as temporary:
        copy = Path(os.path.realpath(temporary))
        for path in files:
            if (original := workspace.root / path).is_file() and not original.is_symlink():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(original, copy / path)
        yield copy
