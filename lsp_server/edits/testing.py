"""Running the user's tests on a copy of the workspace that has the edit."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from lsp_server.claims.claimants.tools.process import run_tool_process
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.edits.refactoring.revision import Revision
from lsp_server.workspace.processes import find_program
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.text import decode, with_newlines
from lsp_server.workspace.workspace import Workspace

_MOST_OUTPUT = 20_000


class TestRun(Contract):
    command: list[str]
    passed: bool
    output: str


def command_for_tests(workspace: Workspace) -> list[str]:
    command = workspace.settings.test_command
    if not command:
        raise ClaimantError(
            "constraints.require_tests needs a trusted `test_command` setting, and there is none.",
            'Set it, such as test_command = ["pytest", "-q"]; if it is set, run `claimant trust`.',
            code=ErrorCode.UNAVAILABLE,
            field="constraints.require_tests",
        )
    return command


def run_tests(workspace: Workspace, edited: Snapshot, reporter: Reporter) -> TestRun:
    command = command_for_tests(workspace)
    is_path = Path(command[0]).name != command[0]
    program = str(workspace.root / command[0]) if is_path else find_program(command[0])
    if program is None:
        cause = f"The test command's program {command[0]} was not found."
        raise ClaimantError(cause, "Install it, or give its path.", code=ErrorCode.UNAVAILABLE)
    with tempfile.TemporaryDirectory(prefix="claimant-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, workspace.root.name)
        try:
            _copy(workspace, edited, copy)
        except OSError as error:
            cause = f"Could not copy the workspace for its tests: {error}."
            raise ClaimantError(
                cause, "Check the free space for temporary files.", code=ErrorCode.IO
            ) from error
        seconds = workspace.settings.test_timeout
        try:
            finished = run_tool_process(
                "The test command",
                [program, *command[1:]],
                copy,
                _variables(workspace, copy),
                seconds,
                reporter,
            )
        except ClaimantError as error:
            if error.code is not ErrorCode.LIMIT:
                raise
            return TestRun(command=command, passed=False, output=f"{error.message} See `test_timeout`.")
    output = f"{finished.output[-_MOST_OUTPUT:].decode('utf-8', 'replace')}{finished.errors}"
    output = f"{output.replace(str(copy), '.').strip()}\nExit status {finished.status}.".lstrip()
    return TestRun(command=command, passed=finished.status == 0, output=output)


def _copy(workspace: Workspace, edited: Snapshot, copy: Path) -> None:
    root, now = workspace.root, workspace.snapshot()
    for path in {*workspace.paths(), *edited.files} - (now.files.keys() - edited.files.keys()):
        original, target = root / path, copy / path
        target.parent.mkdir(parents=True, exist_ok=True)
        # A link is copied as its file, so that nothing reaches the real workspace through the copy.
        if original.is_file() and original.resolve().is_relative_to(root):
            shutil.copyfile(original, target)
            target.chmod(original.stat().st_mode | 0o200)
        if file := edited.files.get(path):
            data = target.read_bytes() if target.exists() else b""
            if (text := with_newlines(decode(data, path))) != file.text or not data:
                target.write_bytes(Revision(path, text, file.text).applied_to(data))


def _variables(workspace: Workspace, copy: Path) -> Mapping[str, str]:
    """The copy comes first on the path, or an editable install would have the tests import the old code."""
    roots = [copy / root for root in (*workspace.settings.source_roots, "src", "")]
    paths = [str(root) for root in roots if root.is_dir() and not (root / "__init__.py").exists()]
    own = {name: os.environ.get(name, "") for name in ("PYTHONPATH", "PYTHONSAFEPATH", "PYTHONUTF8")}
    return own | {"PYTHONPATH": os.pathsep.join(filter(None, [*paths, own["PYTHONPATH"]]))}
