"""Starts the daily sweep of what has outlived its retention. Imports nothing heavy until one is due."""

import contextlib
import os
import time
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.clock import DAY
from lsp_server.workspace.workspace import ROOT_FILE, Workspace


def delete_expired(workspace: Workspace) -> None:
    """A workspace that is gone runs nothing, so whichever is used sweeps for all. Failing costs no result."""
    if not (os.path.isdir(workspace.state_dir) or os.path.isdir(workspace.cache_dir)):  # noqa: PTH112
        return
    with contextlib.suppress(ClaimantError, OSError):
        workspace.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        _renewed(workspace.state_dir / ROOT_FILE, os.fsencode(workspace.root))
        # Before the mark, so that broken settings do not use up the day's sweep.
        users_days = workspace.loaded_settings.users_own.audit_retention_days
        if _renewed(workspace.state_dir.parent / ".swept", b""):
            from lsp_server.history.retention import sweep

            sweep(users_days)


def _renewed(mark: Path, content: bytes) -> bool:
    """Writes the file again, unless that was done within a day."""
    with contextlib.suppress(FileNotFoundError):
        if abs(time.time() - mark.stat().st_mtime) < DAY:
            return False
    from lsp_server.workspace.atomic import write_atomically

    write_atomically(mark, content, private=True)
    return True
