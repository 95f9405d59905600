"""Ruff, Bandit and Semgrep. Each reads a private copy of the code, and no configuration."""

import os
import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lsp_server.claims.claimants.reports.files import workspace_paths
from lsp_server.claims.claimants.reports.importing import submission_of, unread_notes
from lsp_server.claims.claimants.reports.placing import FileVersion
from lsp_server.claims.claimants.reports.report import ToolReport
from lsp_server.claims.claimants.tools.process import crash, printed_report, run_tool_process
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.workspace.processes import find_program
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.wording import one_line

_COMMANDS = {
    "ruff": "check --isolated --no-cache --no-fix --exit-zero --no-respect-gitignore --select S "
    "--output-format sarif",
    "bandit": "--quiet --exit-zero --recursive --number 0 --format json",
    "semgrep": "scan --sarif --quiet --metrics=off --disable-version-check --oss-only --no-git-ignore "
    "--no-rewrite-rule-ids --max-target-bytes=0",
}
_DISREGARD_COMMENTS = {"ruff": "--ignore-noqa", "bandit": "--ignore-nosec"}
_CODING_LINE = re.compile(r"\A((?:[^\n]*\n)??[ \t\f]*#[^\n]*?codin)g(?=[:=])")


@dataclass(frozen=True)
class ToolInvocation:
    """All that decides what a tool says about a file, but for the file."""

    name: str
    honours_comments: bool = True
    rules: tuple[bytes, ...] = ()
    """The contents of Semgrep's rule files."""


@dataclass(frozen=True)
class _Result:
    digest: str
    claims: Sequence[OutsideClaim]
    unread: str | None


class ToolRunner:
    """These tools look at one file at a time, so only files that have changed are shown to them again."""

    def __init__(self, invocation: ToolInvocation) -> None:
        self._invocation = invocation
        self._results: dict[str, _Result] = {}
        self._troubles: list[tuple[str, str]] = []
        self._has_run = False
        self._lock = threading.Lock()

    def run(self, files: Mapping[str, SourceFile], seconds: float, reporter: Reporter) -> Submission:
        name = self._invocation.name
        with self._lock:
            kept = {p: r for p, r in self._results.items() if p in files and files[p].digest == r.digest}
            changed = {path: source for path, source in files.items() if path not in kept}
            try:
                if changed or not self._has_run:
                    kept |= self._look_at(changed, seconds, reporter)
            except ClaimantError as error:
                if error.code is ErrorCode.CANCELLED:
                    raise
                return Submission(name=name, failure=str(error))
            except OSError as error:
                cause = f"Could not copy the code for {name}: {error.strerror}."
                return Submission(name=name, failure=f"{cause} Free some space in {tempfile.gettempdir()}.")
            self._results, self._has_run = dict(sorted(kept.items())), True
            unread = [(path, result.unread) for path, result in self._results.items() if result.unread]
            claims = [claim for result in self._results.values() for claim in result.claims]
            return Submission(name=name, claims=claims, notes=unread_notes(name, [*unread, *self._troubles]))

    def _look_at(
        self, files: Mapping[str, SourceFile], seconds: float, reporter: Reporter
    ) -> dict[str, _Result]:
        name = self._invocation.name
        program = find_program(name)
        if program is None:
            fix = f"Install it (`pip install {name}`), or do not ask for it."
            raise ClaimantError(f"{name} is not installed.", fix, code=ErrorCode.UNAVAILABLE)
        if not files:
            return {}
        # Numbered names slip past the tools' own excludes. Semgrep's rules may select by path.
        copies = {path if name == "semgrep" else f"{number}.py": path for number, path in enumerate(files)}
        with tempfile.TemporaryDirectory(prefix="claimant-", ignore_cleanup_errors=True) as temporary:
            scratch = Path(os.path.realpath(temporary))
            code = scratch / "code"
            for copy, path in copies.items():
                (code / copy).parent.mkdir(parents=True, exist_ok=True)
                # The copy is UTF-8, whatever its coding line says.
                (code / copy).write_bytes(
                    _CODING_LINE.sub(r"\1_", files[path].text).encode("utf-8", "replace")
                )
            report = self._report(program, scratch, seconds, reporter)
        found = workspace_paths(report, code, copies)
        paths = {reported: copies.get(copy, copy) for reported, copy in found.items()}
        submission = submission_of(
            name, report, paths, lambda path: [FileVersion(files[path])] if path in files else []
        )
        claims = defaultdict(list)
        for claim in submission.claims:
            if claim.location.file_path not in files:
                raise ClaimantError(f"{name} reported on a file that it was not given.", "Reinstall it.")
            claims[claim.location.file_path].append(claim)
        unread = {paths[path]: cause for path, cause in reversed(report.unread) if path}
        self._troubles = [(path, cause) for path, cause in report.unread if paths.get(path) not in files]
        return {
            path: _Result(source.digest, claims[path], unread.get(path)) for path, source in files.items()
        }

    def _report(self, program: str, scratch: Path, seconds: float, reporter: Reporter) -> ToolReport:
        invocation = self._invocation
        name, variables = invocation.name, {}
        command = [program, *_COMMANDS[name].split()]
        if not invocation.honours_comments and name in _DISREGARD_COMMENTS:
            command.append(_DISREGARD_COMMENTS[name])
        if name == "semgrep":
            command += _semgrep_options(invocation.rules, scratch)
            variables = _semgrep_variables(program, scratch)
        finished = run_tool_process(name, [*command, "."], scratch / "code", variables, seconds, reporter)
        report = printed_report(name, finished)
        if finished.status:
            cause = report.failure and report.failure.partition("that failed: ")[2]
            told = cause or (report.unread[0][1] if report.unread else one_line(finished.last_error))
            raise crash(name, finished._replace(errors=" ".join(told.split())))
        if report.failure:
            raise ClaimantError(report.failure)
        return report


def _semgrep_options(rules: Sequence[bytes], scratch: Path) -> list[str]:
    # An empty list takes the place of Semgrep's own, which leaves out tests and vendored code.
    (scratch / "code" / ".semgrepignore").write_bytes(b"")
    files = [scratch / f"rules-{number}.yml" for number in range(len(rules))]
    for file, content in zip(files, rules, strict=True):
        file.write_bytes(content)
    return [f"--config={file}" for file in files]


def _semgrep_variables(program: str, scratch: Path) -> dict[str, str]:
    folders = [str(Path(program).resolve().parent), *(f for f in os.get_exec_path() if Path(f).is_absolute())]
    return {
        "PATH": os.pathsep.join(folders),
        "SEMGREP_SETTINGS_FILE": str(scratch / "settings.yml"),
        "SEMGREP_LOG_FILE": str(scratch / "semgrep.log"),
    }
