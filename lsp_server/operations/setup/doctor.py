"""`doctor`."""

import os
import platform
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from lsp_server import VERSION
from lsp_server.claims.advice.adviser import Adviser
from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import BUILT_IN_TOOLS
from lsp_server.operations.request import Request
from lsp_server.session import Session
from lsp_server.signing.keys import choose_key, how_to_sign
from lsp_server.workspace.git import refusal, try_git
from lsp_server.workspace.processes import find_configured_program, find_program
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace

Status = Literal["ok", "note", "warning", "problem"]
_Findings = Iterator[tuple[Status, str]]

_EXTRAS = {
    "audit": "z3",
    "cluster": "distributed",
    "http": "fastapi",
    "postgres": "psycopg",
    "vector": "onnxruntime",
}
_MOST_LISTED = 5


class DoctorRequest(Request):
    """Mends nothing, and runs nothing that the workspace names. The exit status is 1 for a problem."""


class DoctorCheck(Result):
    name: str
    status: Status
    detail: str


class Diagnosis(Result):
    ok: bool
    summary: str
    checks: list[DoctorCheck]

    def exit_status(self) -> int:
        return 0 if self.ok else 1


def doctor(session: Session, request: DoctorRequest, reporter: Reporter) -> Diagnosis:
    session.workspace.reload_settings()
    checks: list[DoctorCheck] = []
    for name, examine in _examinations(session.caller).items():
        try:
            for status, detail in examine(session.workspace):
                checks.append(DoctorCheck(name=name, status=status, detail=detail))
        except (ClaimantError, ImportError, OSError) as error:
            # Broken settings stop most of the examinations, and once is enough to say so.
            if all(check.detail != str(error) for check in checks):
                checks.append(DoctorCheck(name=name, status="problem", detail=str(error)))
    problems, warnings = (
        sum(check.status == status for check in checks) for status in ("problem", "warning")
    )
    found = f"{counted(problems, 'problem')} and {counted(warnings, 'warning')}."
    return Diagnosis(
        ok=not problems, summary=found if problems or warnings else "All is well.", checks=checks
    )


def _installation(workspace: Workspace) -> _Findings:
    yield "ok", f"Claimant {VERSION} on Python {platform.python_version()} ({sys.executable})."
    versions = [f"{name} {metadata.version(name)}" for name in ("pygls", "tree-sitter", "tree-sitter-python")]
    yield "ok", f"{', '.join(versions)}, SQLite {sqlite3.sqlite_version}."
    with closing(sqlite3.connect(":memory:")) as database:
        if ("ENABLE_FTS5",) not in database.execute("PRAGMA compile_options").fetchall():
            yield "warning", "This Python's SQLite has no FTS5, which search needs. Use another build."
    if absent := [extra for extra, module in _EXTRAS.items() if find_spec(module) is None]:
        yield "note", f"Extras that are not installed: {', '.join(absent)}."


def _settings(workspace: Workspace) -> _Findings:
    loaded = workspace.loaded_settings
    files = " over ".join(str(file) for file in loaded.files)
    yield "ok", f"Read from {files}." if files else "There is no settings file, so the defaults hold."
    yield from (("warning", note) for note in loaded.notes)


def _workspace(workspace: Workspace) -> _Findings:
    snapshot = workspace.snapshot()
    python = sum(kind_of(path) == "python" for path in snapshot.files)
    yield "ok", f"{workspace.root}, with {counted(python, 'Python file')}."
    for path, reason in list(snapshot.passed_over.items())[:_MOST_LISTED]:
        yield "warning", f"{path} is passed over: {reason}."
    if len(snapshot.passed_over) > _MOST_LISTED:
        yield "warning", f"So are {len(snapshot.passed_over) - _MOST_LISTED} more."
    if others := [counted(count, f"{name} file") for name, count in snapshot.other_languages.items()]:
        yield "note", f"No engine reads {', '.join(others)}. They can be pinned, and take imported claims."


def _folders(workspace: Workspace) -> _Findings:
    for title, folder, remedy in (
        ("Evidence and bundles go under", workspace.store, "set `store` in your own settings"),
        ("The cache is", workspace.cache_dir, "set CLAIMANT_HOME"),
        ("Trust and the audit log are in", workspace.state_dir, "set CLAIMANT_HOME"),
    ):
        if _can_write(folder):
            yield "ok", f"{title} {folder}."
        else:
            yield "problem", f"{title} {folder}, which cannot be written. Allow that, or {remedy}."


def _can_write(folder: Path) -> bool:
    nearest = next(above for above in (folder, *folder.parents) if os.path.lexists(above))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _git(workspace: Workspace) -> _Findings:
    root = workspace.root
    if (version := try_git(root, "version")) is None:
        yield "warning", "git is not installed, and finding what is new on a branch needs it."
    elif (refused := refusal(root)) and refused.fixes:
        yield "warning", str(refused)
    elif refused:
        yield "note", f"{version} finds no repository here that it will read."
    elif try_git(root, "rev-parse", "--is-shallow-repository") == "true":
        yield (
            "warning",
            "This clone is shallow. To find what is new on a branch, run `git fetch --unshallow`.",
        )
    else:
        yield "ok", f"{version}."


def _tools(workspace: Workspace) -> _Findings:
    settings = workspace.settings
    for name in settings.tools:
        program = settings.tool_commands.get(name, [name])[0]
        found = find_configured_program(program, workspace.root)
        if name not in (*settings.tool_commands, *BUILT_IN_TOOLS):
            yield (
                "problem",
                f"`tools` names {name}, which is no built-in tool and no trusted `tool_commands`.",
            )
        elif found is None:
            yield (
                "problem",
                f"`tools` names {name}, but {program} is not installed. Install it, or remove it.",
            )
        else:
            yield "ok", f"{name} is {found}."


def _signing(caller: FrontEnd, workspace: Workspace) -> _Findings:
    key = choose_key(workspace, None)
    if find_program("ssh-keygen") is None:
        yield (
            "problem" if key else "warning",
            "ssh-keygen is not installed. Install OpenSSH to sign or verify.",
        )
    elif key is None:
        yield "note", f"There is no key, so bundles are sealed by their digests alone. {how_to_sign(caller)}"
    elif key.file and not key.file.is_file():
        yield (
            "problem",
            f"There is no key {key.file}, which {key.origin} names. Correct the path, or choose another.",
        )
    else:
        yield "ok", f"Bundles are signed with the key that {key.origin} names."


def _advice(workspace: Workspace) -> _Findings:
    adviser = Adviser.load(workspace)
    rules = sum(len(policy.advice_table) for policy in adviser.policies)
    yield "ok", f"{counted(rules, 'rule')} in {counted(len(adviser.policies), 'policy', 'policies')}."
    yield from (("warning", note) for note in adviser.notes)


def _examinations(caller: FrontEnd) -> dict[str, Callable[[Workspace], _Findings]]:
    return {
        "installation": _installation,
        "settings": _settings,
        "workspace": _workspace,
        "folders": _folders,
        "git": _git,
        "tools": _tools,
        "signing": partial(_signing, caller),
        "advice": _advice,
    }
