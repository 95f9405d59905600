"""What a changed path means to a workspace, and which folders must be watched to hear of it."""

import contextlib
from enum import Enum, auto
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.lsp.site import Site
from lsp_server.service.claims.inputs import proposals_folder, submissions_folder
from lsp_server.workspace.listing import FOREIGN_FOLDERS
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.settings import SETTINGS_FILE
from lsp_server.workspace.snapshot import kind_of


class Role(Enum):
    NONE = auto()
    SETTINGS = auto()
    LISTING = auto()
    """Says which files there are, as `.gitignore` and the checked-out branch do."""
    JUDGEMENT = auto()
    """Verdicts, templates, policies, the baseline, and claims that people and agents have made."""
    COLLECTION = auto()
    """Evidence, flows, and which flow is current."""
    CONTENT = auto()
    """Any other file of the workspace."""


def role_of(site: Site, path: Path) -> Role:
    state, context = site.workspace.state_dir, site.store / "ctx"
    settings = [
        site.root / SETTINGS_FILE,
        site.root / "pyproject.toml",
        user_folder("config") / SETTINGS_FILE,
    ]
    if path in settings or path == state / "trust.json":
        return Role.SETTINGS
    if path.suffix in (".partial", ".lock"):
        return Role.NONE
    if any(path.is_relative_to(folder(site.workspace)) for folder in (submissions_folder, proposals_folder)):
        return Role.JUDGEMENT
    if path.is_relative_to(state):
        return Role.COLLECTION if path.suffix == ".json" else Role.NONE
    if path in (site.root, context, site.root / ".git/HEAD"):
        return Role.LISTING
    if path.is_relative_to(context) and kind_of(path.name) != "python":
        is_collected = path.relative_to(context).parts[0] in ("evidence", "flows")
        return Role.COLLECTION if is_collected else Role.JUDGEMENT
    if not path.is_relative_to(site.root) or not FOREIGN_FOLDERS.isdisjoint(
        path.relative_to(site.root).parts
    ):
        return Role.NONE
    return Role.LISTING if path.name == ".gitignore" else Role.CONTENT


def folders_to_watch(site: Site) -> dict[Path, bool]:
    """Each with whether its subfolders count. Those outside the workspace are ours, and are created."""
    workspace = site.workspace
    folders = {user_folder("config"): False, workspace.state_dir: True}
    if not site.store.is_relative_to(site.root):
        folders[site.store] = True
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    if site.imports_reports:
        from lsp_server.service.claims.outside import import_files

        with contextlib.suppress(ClaimantError):
            elsewhere = [file for file in import_files(workspace) if not file.is_relative_to(site.root)]
            folders = {file.parent: False for file in elsewhere} | folders
    if site.client.watches_files and site.root in site.opened_folders:
        folders[site.root / ".git"] = False
    else:
        folders[site.root] = not workspace.shallow
    return {folder: deep for folder, deep in folders.items() if folder.is_dir()}
