"""Reading settings: the workspace's over the user's, less what a repository may not choose."""

import difflib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lsp_server.contracts.base import field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.settings import Settings
from lsp_server.contracts.settings.scope import Scope
from lsp_server.workspace.documents import MAX_DOCUMENT_BYTES, read_toml
from lsp_server.workspace.patterns import pattern_problem
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.text import decode_lossily
from lsp_server.workspace.trust import trusted_values

SETTINGS_FILE = "claimant.toml"


@dataclass(frozen=True)
class LoadedSettings:
    values: Settings
    users_own: Settings
    """As if the repository had no settings, for code that one does not trust."""
    needing_trust: dict[str, Any]
    """Every workspace setting that the trust rule covers, whether trusted yet or not."""
    notes: tuple[str, ...]
    """What was ignored, and what to do about it."""
    files: tuple[Path, ...]
    """The files that hold any setting, the one that wins first."""


def load_settings(root: Path, state_dir: Path) -> LoadedSettings:
    users_file = user_folder("config") / SETTINGS_FILE
    users = read_toml(users_file) if users_file.is_file() else {}
    users_own = _validated(users, users_file)
    file, shared = _workspace_table(root)
    _validated(shared, file)
    trusted = trusted_values(state_dir)
    accepted, needing_trust, notes = {}, {}, []
    for key, value in shared.items():
        scopes = Settings.model_fields[key].metadata
        if Scope.USER_ONLY in scopes:
            notes.append(f"`{key}` in {file.name} is ignored. Set it in {users_file}.")
            continue
        if Scope.NEEDS_TRUST in scopes:
            needing_trust[key] = value
            if trusted.get(key) != value:
                notes.append(f"`{key}` in {file.name} is ignored until you run `claimant trust`.")
                continue
        accepted[key] = value
    files = tuple(source for source, table in ((file, shared), (users_file, users)) if table)
    return LoadedSettings(_validated(users | accepted, file), users_own, needing_trust, tuple(notes), files)


def _workspace_table(root: Path) -> tuple[Path, dict[str, Any]]:
    if (own := root / SETTINGS_FILE).is_file():
        return own, read_toml(own)
    project = root / "pyproject.toml"
    try:
        tools = read_toml(project).get("tool") if project.is_file() else None
    except ClaimantError:
        # A broken pyproject.toml that says nothing to us is not ours to refuse.
        if _mentions_us(project):
            raise
        tools = None
    table = tools.get("claimant", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise ClaimantError(f"`tool.claimant` in {project} is not a table.", "Write it as [tool.claimant].")
    return project, table


def _mentions_us(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return "claimant" in decode_lossily(opened.read(MAX_DOCUMENT_BYTES))
    except OSError:
        return True


def _validated(table: dict[str, Any], file: Path) -> Settings:
    for key in table:
        if key not in Settings.model_fields:
            near = difflib.get_close_matches(key, Settings.model_fields, n=1)
            fix = f"Did you mean `{near[0]}`?" if near else "Remove it; docs/settings.md lists them all."
            raise ClaimantError(f"{file} has the unknown setting `{key}`.", fix, field=key)
    try:
        settings = Settings.model_validate(table)
    except ValidationError as error:
        key, problem = field_problems(error)[0]
        raise ClaimantError(f"{file} has a wrong value for `{key}`.", f"{problem}.", field=key) from error
    patterns = {"exclude": settings.exclude, "forbidden_paths": settings.forbidden_paths}
    patterns["overrides"] = [pattern for override in settings.overrides for pattern in override.paths]
    for key, values in patterns.items():
        for pattern in values:
            if fault := pattern_problem(pattern):
                cause = f"{file} has a wrong value for `{key}`: {pattern[:80]!r} {fault}."
                raise ClaimantError(cause, "Write a simpler pattern, with `/` between folders.", field=key)
    return settings
