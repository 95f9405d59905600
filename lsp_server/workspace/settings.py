"""Reading settings: the workspace's over the user's, less what a repository may not choose."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lsp_server.contracts.base import field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.settings import Restriction, Settings
from lsp_server.workspace.files import MAX_DOCUMENT_BYTES, read_start, read_toml
from lsp_server.workspace.patterns import added_up
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.trust import trusted_values
from lsp_server.workspace.typed_paths import as_folder, as_pattern, with_other_readings

SETTINGS_FILE = "claimant.toml"

# What protects the user, and which a repository may therefore tighten and not loosen.
_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "evidence_mode": lambda one, other: "ref_only" if "ref_only" in (one, other) else one,
    "mask_personal_data": max,
    "untrusted_local_input": max,
    "resume_minutes": min,
}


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


def users_settings_file() -> Path:
    return user_folder("config") / SETTINGS_FILE


def workspace_settings_files(root: Path) -> tuple[Path, Path]:
    """The first that exists counts."""
    return root / SETTINGS_FILE, root / "pyproject.toml"


def users_settings() -> Settings:
    """As the file is now. For what no workspace can set, and another process may just have changed."""
    file = users_settings_file()
    return _validated(read_toml(file) if file.is_file() else {}, file)


def load_settings(root: Path, state_dir: Path) -> LoadedSettings:
    users_file = users_settings_file()
    users = read_toml(users_file) if users_file.is_file() else {}
    users_own = _with_patterns(_validated(users, users_file), users_file, root, may_be_absolute=True)
    file, shared = _workspace_table(root)
    theirs = _with_patterns(_validated(shared, file), file, root, may_be_absolute=False)
    trusted = trusted_values(state_dir)
    accepted, needing_trust, notes = {}, {}, []
    for key, value in shared.items():
        scopes = Settings.model_fields[key].metadata
        if Restriction.USER_ONLY in scopes:
            notes.append(f"`{key}` in {file.name} is ignored. Set it in {users_file}.")
            continue
        if Restriction.NEEDS_TRUST in scopes:
            needing_trust[key] = value
            if trusted.get(key) != value:
                notes.append(f"`{key}` in {file.name} is ignored until you run `claimant trust`.")
                continue
        wanted = getattr(theirs, key)
        if key in users and key in _STRICTER and _STRICTER[key](getattr(users_own, key), wanted) != wanted:
            notes.append(f"`{key}` in {file.name} is ignored, since {users_file} is stricter.")
            continue
        accepted[key] = wanted
    accepted["forbidden_paths"] = added_up(
        *(with_other_readings(owner.forbidden_paths, root) for owner in (users_own, theirs))
    )
    files = tuple(source for source, table in ((file, shared), (users_file, users)) if table)
    return LoadedSettings(
        users_own.model_copy(update=accepted), users_own, needing_trust, tuple(notes), files
    )


def _workspace_table(root: Path) -> tuple[Path, dict[str, Any]]:
    own, project = workspace_settings_files(root)
    if own.is_file():
        return own, read_toml(own)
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
        return "claimant" in read_start(file, MAX_DOCUMENT_BYTES)
    except OSError:
        return True


def _validated(table: dict[str, Any], file: Path) -> Settings:
    for key in table:
        if key not in Settings.model_fields:
            near = difflib.get_close_matches(key, Settings.model_fields, n=1)
            fix = f"Did you mean `{near[0]}`?" if near else "Remove it; docs/settings.md lists them all."
            raise ClaimantError(f"{file} has the unknown setting `{key}`.", fix, field=key)
    try:
        return Settings.model_validate(table)
    except ValidationError as error:
        key, problem = field_problems(error)[0]
        raise ClaimantError(f"{file} has a wrong value for `{key}`.", f"{problem}.", field=key) from error


def _with_patterns(settings: Settings, file: Path, root: Path, *, may_be_absolute: bool) -> Settings:
    def patterns(key: str, typed: list[str]) -> list[str]:
        try:
            return [as_pattern(one, root, may_be_absolute=may_be_absolute) for one in typed]
        except ClaimantError as error:
            cause = f"{file} has a wrong value for `{key}`: {error.message}"
            raise ClaimantError(cause, error.fixes[0][1], field=key) from error

    return settings.model_copy(
        update={
            "exclude": patterns("exclude", settings.exclude),
            "forbidden_paths": patterns("forbidden_paths", settings.forbidden_paths),
            "overrides": [
                override.model_copy(update={"paths": patterns("overrides", override.paths)})
                for override in settings.overrides
            ],
            "source_roots": [as_folder(folder, root) for folder in settings.source_roots],
        }
    )
