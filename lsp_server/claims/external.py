"""Running tools and reading reports, for their findings."""

import difflib
import glob
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.remembered_secrets import remember_secrets
from lsp_server.claims.repo_suppressions import settings_for
from lsp_server.claims.store import parsed, submissions_folder, write_model, writing
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import BUILT_IN_TOOLS
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.patterns import path_matcher
from lsp_server.workspace.snapshot import Snapshot, SourceFile, kind_of, language_without_engine
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.claims.claimants.tools.builtin import ToolInvocation, ToolRunner

_MOST_KEPT_CLAIMS = 1_000
_CONFIGURATION_SUFFIXES = (".yml", ".yaml", ".json", ".tf", ".xml", "Dockerfile")


class ExternalClaimants:
    """Keeps the last findings of each, so that only what changed is asked for again.

    The code that runs tools and reads reports is imported when it is used, since most runs use none.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._runners: dict[tuple[str, bool], tuple[ToolInvocation, ToolRunner]] = {}
        self._lock = threading.Lock()
        self._imports: dict[Path, tuple[object, Submission]] = {}

    def submissions(
        self,
        snapshot: Snapshot,
        reporter: Reporter,
        tools: Sequence[str] = (),
        imports: Sequence[Path] = (),
        *,
        configured: bool = False,
        repo_suppressions: bool = True,
    ) -> list[Submission]:
        """With `configured`, the tools and reports that the settings name come first."""
        notes: list[str] = []
        if configured:
            settings = settings_for(self._workspace, repo_suppressions=repo_suppressions)
            files, notes = _configured_imports(self._workspace, settings.imports)
            tools, imports = [*settings.tools, *tools], [*files, *imports]
        run = partial(self._submission_of, snapshot, reporter, repo_suppressions)
        names = list(dict.fromkeys(tools))
        with ThreadPoolExecutor(len(names) or 1) as pool:
            found = list((pool.map if len(names) > 1 else map)(run, names))
        found += self.read_imports(imports, snapshot)
        found = found if repo_suppressions else list(map(_unsilenced, found))
        return [*found, *([Submission(name="imports", notes=notes)] if notes else [])]

    def read_imports(self, files: Iterable[Path], snapshot: Snapshot | None = None) -> list[Submission]:
        workspace, files = self._workspace, list(dict.fromkeys(files))
        listed = frozenset(workspace.paths() if files else ())
        submissions = []
        for file in files:
            stamp = settled_stamp(file.stat()) if file.is_file() else None
            read_from, submission = self._imports.get(file, (None, None))
            if stamp is None or submission is None or read_from != (stamp, listed):
                from lsp_server.claims.claimants.reports.importing import import_report

                snapshot = snapshot or workspace.snapshot()
                submission = import_report(file, workspace, listed, partial(public_id, snapshot))
                remember_secrets(workspace, [submission])
                self._imports[file] = ((stamp, listed), submission)
            submissions.append(submission)
        return submissions

    def _submission_of(
        self, snapshot: Snapshot, reporter: Reporter, repo_suppressions: bool, name: str
    ) -> Submission:
        try:
            submission = self._run_tool(name, snapshot, reporter, repo_suppressions)
        except ClaimantError as error:
            if error.code is ErrorCode.CANCELLED:
                raise
            return Submission(name=name, failure=str(error))
        except OSError as error:
            return Submission(name=name, failure=f"{name} did not run: {error.strerror}.")
        remember_secrets(self._workspace, [submission])
        return submission

    def _run_tool(
        self, name: str, snapshot: Snapshot, reporter: Reporter, repo_suppressions: bool
    ) -> Submission:
        from lsp_server.claims.claimants.tools.builtin import ToolInvocation, ToolRunner
        from lsp_server.claims.claimants.tools.custom import run_command
        from lsp_server.claims.claimants.tools.semgrep_rules import semgrep_rules

        workspace = self._workspace
        settings = settings_for(workspace, repo_suppressions=repo_suppressions)
        if name in settings.tool_commands:
            return run_command(name, settings.tool_commands[name], workspace, reporter)
        if name not in BUILT_IN_TOOLS:
            raise _unknown_tool(name, workspace)
        rules = semgrep_rules(workspace, settings.semgrep_rules) if name == "semgrep" else ()
        files = {
            path: source for path, source in snapshot.files.items() if rules or kind_of(path) == "python"
        }
        if rules:
            files = _other_code(workspace, settings.exclude) | files
        invocation, key = ToolInvocation(name, repo_suppressions, rules), (name, repo_suppressions)
        with self._lock:
            if key not in self._runners or self._runners[key][0] != invocation:
                self._runners[key] = (invocation, ToolRunner(invocation))
            runner = self._runners[key][1]
        return runner.run(files, settings.tool_timeout, reporter)


def _unknown_tool(name: str, workspace: Workspace) -> ClaimantError:
    if name in workspace.loaded_settings.needing_trust.get("tool_commands", {}):
        cause = f"{name} did not run, because the repository names its program."
        return ClaimantError(
            cause, "Read `tool_commands`, then run `claimant trust`.", code=ErrorCode.FORBIDDEN
        )
    near = difflib.get_close_matches(name, [*BUILT_IN_TOOLS, *workspace.settings.tool_commands], n=1)
    fix = f"Did you mean {near[0]}?" if near else "Name ruff, bandit, semgrep or one of `tool_commands`."
    return ClaimantError(f"There is no tool {name}.", fix, code=ErrorCode.NOT_FOUND)


def _other_code(workspace: Workspace, exclude: Sequence[str]) -> dict[str, SourceFile]:
    is_excluded, files = path_matcher(tuple(exclude)), {}
    for path in workspace.paths():
        is_code = language_without_engine(path) or path.endswith(_CONFIGURATION_SUFFIXES)
        if is_code and not is_excluded(path) and not path.startswith(("ctx/", "build/bundle.json")):
            try:
                files[path] = SourceFile.of(workspace.read_text(path))
            except ClaimantError:
                continue
    return files


def _unsilenced(submission: Submission) -> Submission:
    claims = [
        claim.model_copy(update={"silenced": ""}) if claim.silenced else claim for claim in submission.claims
    ]
    return submission.model_copy(update={"claims": claims})


def import_files(workspace: Workspace) -> list[Path]:
    """The files that the `imports` setting names now."""
    return _configured_imports(workspace, workspace.settings.imports)[0]


def _configured_imports(workspace: Workspace, patterns: Sequence[str]) -> tuple[list[Path], list[str]]:
    files, notes = [], []
    for pattern in patterns:
        is_users = pattern in workspace.loaded_settings.users_own.imports
        leaves = Path(pattern).anchor or ".." in Path(pattern).parts or "\0" in pattern
        names = [] if leaves and not is_users else glob.glob(pattern, root_dir=workspace.root, recursive=True)  # noqa: PTH207
        found = sorted(
            (workspace.root / name).resolve() for name in names if (workspace.root / name).is_file()
        )
        allowed = [file for file in found if is_users or file.is_relative_to(workspace.root)]
        if (leaves and not is_users) or allowed != found:
            notes.append(f"imports: {pattern} is outside the workspace. Put it in your own settings")
        elif not found:
            notes.append(f"imports: there is no file {pattern}")
        files += allowed
    return files, notes


def keep_submission(workspace: Workspace, submission: Submission) -> None:
    """Adds an agent's claims to what it submitted before, where an open editor will see them."""
    remember_secrets(workspace, [submission])
    file = submissions_folder(workspace) / f"{short_digest(submission.name)}.json"
    with writing(workspace):
        try:
            earlier = parsed(read_bytes(file), Submission, file.name).claims
        except ClaimantError:
            earlier = []
        # What is said again replaces what was said before, but two findings of one submission stay two.
        repeated = set(map(_matter, submission.claims))
        claims = [*(claim for claim in earlier if _matter(claim) not in repeated), *submission.claims]
        kept = Submission(name=submission.name, claims=claims[-_MOST_KEPT_CLAIMS:])
        write_model(file, kept, private=True)


def _matter(claim: OutsideClaim) -> tuple[object, ...]:
    return claim.claimant, claim.type, claim.location.file_path, claim.location.start_line, claim.quote
