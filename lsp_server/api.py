"""Claimant for Python programs. Every other module of `lsp_server` is private.

from lsp_server import api

project = api.Project("path/to/repository")
for claim in project.run("check", min_basis="inferred")["claims"]:
    print(claim["location"]["file_path"], claim["message"])
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsp_server import VERSION
from lsp_server.bundles.builder import add_section, build_evidence, finalize_evidence
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.table import offered_by, operation_named
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace

__all__ = [
    "VERSION",
    "ClaimantError",
    "ErrorCode",
    "InputNeeded",
    "Outcome",
    "Project",
    "add_section",
    "build_evidence",
    "finalize_evidence",
    "operations",
    "run",
]

_Place = str | os.PathLike[str]


class Outcome(dict[str, Any]):
    """What the command prints with `--format json`."""

    exit_status: int = 0
    """0: fine. 1: the answer is no. 2: a part that was asked for could not be done."""


class Project:
    """A workspace whose analysis stays in memory, so that a second `check` redoes only what changed."""

    def __init__(
        self,
        root: _Place = ".",
        *,
        store: _Place | None = None,
        on_message: Callable[[str], object] | None = None,
    ) -> None:
        """`on_message` is given what the command line would say on standard error."""
        workspace = Workspace(Path(root), store=Path(store).absolute() if store else None)
        self.root = workspace.root
        self._session = Session(workspace, FrontEnd.PYTHON)
        self._reporter = _Relay(on_message)

    def run(self, operation: str, /, **arguments: Any) -> Outcome:
        """Run one of `operations()`, or raise `ClaimantError`.

        Arguments are the command line's options in snake case, with `with_` and `import_` for the
        two that Python reserves. Relative paths start from `root`.
        """
        workspace = self._session.workspace
        workspace.reload_settings()
        plain = {name.removesuffix("_"): _plain(value) for name, value in arguments.items()}
        result = operation_named(operation).run(self._session, plain, self._reporter)
        for note in workspace.settings_notes:
            self._reporter.say(note)
        outcome = Outcome(result.model_dump(mode="json"))
        outcome.exit_status = result.exit_status()
        return outcome


def run(operation: str, /, root: _Place = ".", store: _Place | None = None, **arguments: Any) -> Outcome:
    """`Project.run`, for a single call."""
    return Project(root, store=store).run(operation, **arguments)


def operations() -> dict[str, str]:
    """The name of each operation, such as `evidence.add`, and what it does."""
    return {operation.name: operation.summary for operation in offered_by(FrontEnd.PYTHON)}


class _Relay(Reporter):
    def __init__(self, listener: Callable[[str], object] | None) -> None:
        self._listener = listener

    def say(self, message: str) -> None:
        if self._listener:
            self._listener(message)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
