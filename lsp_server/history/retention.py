"""What is kept for each workspace in the user's own folders, and how it is forgotten."""

import contextlib
import math
import os
import shutil
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.history.log import SQLITE_FILE, AuditLog
from lsp_server.history.sqlite import SqliteDatabase
from lsp_server.workspace.cache import drop_expired
from lsp_server.workspace.clock import DAY
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.trust import trusted_values
from lsp_server.workspace.workspace import LAST_CHECK_FILE, ROOT_FILE, WORKSPACE_KEY, Workspace

MOST_CACHE_DAYS = 30


@dataclass(frozen=True)
class WorkspaceData:
    """One workspace's state folder and cache folder, either of which may be absent."""

    key: str

    @property
    def state(self) -> Path:
        return user_folder("state") / self.key

    @property
    def cache(self) -> Path:
        return user_folder("cache") / self.key

    @cached_property
    def root(self) -> Path | None:
        try:
            return Path(os.fsdecode((self.state / ROOT_FILE).read_bytes()))
        except OSError:
            return None

    @property
    def is_gone(self) -> bool:
        """False where that is not known."""
        try:
            if self.root:
                self.root.stat()
        except (OSError, ValueError) as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        return False

    def size(self) -> int:
        size = 0
        for file in (*self.state.rglob("*"), *self.cache.rglob("*")):
            with contextlib.suppress(OSError):
                size += file.stat().st_size if file.is_file() else 0
        return size

    def expire(self, days: int) -> None:
        """0 days keeps all but the cache for ever."""
        self._expire_cache(time.time() - min(days or MOST_CACHE_DAYS, MOST_CACHE_DAYS) * DAY)
        if not days:
            return
        before = time.time() - days * DAY
        # The last use is noted once a day.
        if self.is_gone and (self.state / ROOT_FILE).stat().st_mtime < before - DAY:
            self.remove()
            return
        _unlink_if_older(self.state / LAST_CHECK_FILE, before)
        try:
            self._prune_log(before)
        except ClaimantError:
            _unlink_logs(self.state, before)

    def purge(self) -> None:
        """Removes the copies of code. Trust and the person's own work stay."""
        _remove_folder(self.cache)
        (self.state / LAST_CHECK_FILE).unlink(missing_ok=True)
        try:
            # Not by deleting the file, since a running server would go on writing to the deleted one.
            self._prune_log(math.inf)
        except ClaimantError:
            _unlink_logs(self.state, math.inf)

    def remove(self) -> None:
        _remove_folder(self.cache)
        # First, since a folder whose removal was cut short may no longer say whose it is.
        _unlink_logs(self.state, math.inf)
        _remove_folder(self.state)

    def _expire_cache(self, before: float) -> None:
        for file in list(self.cache.rglob("*")):
            _unlink_if_older(file, before)
        drop_expired(self.cache, before)
        for folder in (*self.cache.glob("*/"), self.cache):
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _prune_log(self, before: float) -> None:
        if (file := self.state / SQLITE_FILE).is_file():
            with contextlib.closing(SqliteDatabase(file)) as database:
                log = AuditLog(database, self.key)
                if (log.prune(before) or before == math.inf) and not log.latest(1):
                    database.compact()


def all_workspace_data() -> list[WorkspaceData]:
    folders = (folder for top in (user_folder("state"), user_folder("cache")) for folder in top.glob("*"))
    keys = {folder.name for folder in folders if WORKSPACE_KEY.fullmatch(folder.name)}
    return [
        data
        for data in map(WorkspaceData, sorted(keys))
        if not any(map(Path.is_symlink, (data.state, data.cache)))
    ]


def sweep(users_days: int) -> None:
    for data in all_workspace_data():
        # A workspace's own retention needs trust, so the record of trust has it.
        days = trusted_values(data.state).get("audit_retention_days", users_days)
        with contextlib.suppress(OSError):
            data.expire(days if isinstance(days, int) and days >= 0 else users_days)


def _unlink_logs(state: Path, before: float) -> None:
    """With SQLite's side files. Also for a log that cannot be opened, once all of it is that old."""
    files = list(state.glob(f"{SQLITE_FILE}*"))
    if all(file.stat().st_mtime < before for file in files):
        for file in files:
            file.unlink(missing_ok=True)


def _unlink_if_older(file: Path, before: float) -> None:
    if file.is_file() and file.stat().st_mtime < before:
        file.unlink(missing_ok=True)


def _remove_folder(folder: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(folder)


def purge_data(chosen: list[WorkspaceData]) -> None:
    failures = []
    for data in chosen:
        try:
            if data.is_gone:
                data.remove()
            else:
                data.purge()
        except OSError as error:
            failures.append(f"{error.filename} of {data.key}: {error.strerror}")
    if failures:
        fix = "Check the permissions, close programs that use it, and run this again."
        raise ClaimantError(f"Could not delete {'; '.join(failures[:5])}.", fix, code=ErrorCode.IO)


def purge_shared_log(workspace: Workspace, chosen: list[WorkspaceData]) -> None:
    if workspace.settings.audit_url:
        with contextlib.closing(AuditLog.of(workspace).database) as database:
            for data in chosen:
                AuditLog(database, data.key).prune(math.inf)
