"""One folder of code, with its settings, its unsaved buffers and the places where things are kept."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.settings import Settings
from lsp_server.workspace.files import read_text
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.settings import SETTINGS_FILE, LoadedSettings, load_settings
from lsp_server.workspace.snapshot import MAX_FILE_BYTES, Snapshot
from lsp_server.workspace.text import with_newlines

if TYPE_CHECKING:
    from lsp_server.workspace.listing import Listing
    from lsp_server.workspace.scanner import Scanner

WORKSPACE_KEY = re.compile(r"[A-Za-z0-9_-]{0,24}-[0-9a-f]{16}")
"""The name of a workspace's state folder and cache folder."""
LAST_CHECK_FILE = "last_check.json"
ROOT_FILE = ".root"
"""In a workspace's state folder. It holds the workspace's path, and its time is that of the last use."""

_ROOT_MARKS = (SETTINGS_FILE, "ctx/evidence", ".git")


def marked_root(start: Path) -> Path | None:
    """The nearest folder, from `start` upward, that is marked as a workspace."""
    start = Path(os.path.realpath(start))
    for folder in (start, *start.parents):
        if any(os.path.lexists(folder / mark) for mark in _ROOT_MARKS):
            return folder
    return None


def find_root(start: Path) -> Path:
    return marked_root(start) or Path(os.path.realpath(start if start.is_dir() else start.parent))


class Workspace:
    def __init__(self, root: Path, *, store: Path | None = None, shallow: bool = False) -> None:
        """`shallow` is for a lone file: its folder's subfolders are no part of the workspace."""
        self.root = Path(os.path.realpath(root))
        if not self.root.is_dir():
            raise ClaimantError(
                f"{root} is not a folder.",
                "Name the project's folder.",
                code=ErrorCode.NOT_FOUND,
                field="root",
            )
        self.shallow = shallow
        self.buffers: Mapping[str, str] = {}
        """Editors' text by relative path. Replaced whole and never mutated, so any thread may read it."""
        self._chosen_store = store
        self._tracked_only = False
        self._loaded: LoadedSettings | None = None
        digest = hashlib.sha256(os.fsencode(os.path.normcase(self.root))).hexdigest()[:16]
        self._key = f"{re.sub(r'[^A-Za-z0-9_-]', '_', self.root.name)[:24]}-{digest}"
        self.cache_dir = user_folder("cache") / self._key
        """What is derived, and may be deleted at any time."""
        self.state_dir = user_folder("state") / self._key
        """What is personal: trust, the current flow, locks."""

    @property
    def loaded_settings(self) -> LoadedSettings:
        loaded = self._loaded = self._loaded or load_settings(self.root, self.state_dir)
        return loaded

    @property
    def settings(self) -> Settings:
        return self.loaded_settings.values

    @property
    def settings_notes(self) -> tuple[str, ...]:
        """What was ignored in the settings, if anything has needed them yet."""
        loaded = self._loaded
        return loaded.notes if loaded else ()

    def reload_settings(self) -> None:
        self._loaded = None

    @property
    def store(self) -> Path:
        """The folder that holds `ctx/` and `build/`."""
        if chosen := self._chosen_store or os.environ.get("CLAIMANT_STORE"):
            return Path(os.path.realpath(Path(chosen).expanduser()))
        if self.settings.store:
            # The user's setting serves every workspace, so each gets a folder of its own.
            return Path(os.path.realpath(Path(self.settings.store).expanduser())) / self._key
        return self.root

    def stored(self, relative: str) -> Path:
        """A place in the store, such as `ctx/evidence`. A link cannot lead it elsewhere."""
        store = self.store
        if not Path(os.path.realpath(store / relative)).is_relative_to(store):
            raise ClaimantError(
                f"{store / relative} links outside {store}.",
                "Remove the link, or keep these files elsewhere with the setting `store`.",
                code=ErrorCode.FORBIDDEN,
            )
        return store / relative

    def relative(self, path: str | Path) -> str:
        """The workspace's name for a path that is absolute or relative to the root, with links resolved."""
        if "\0" in str(path):
            raise ClaimantError(f"{path!r} is not a path.", "Remove the NUL character.")
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise ClaimantError(
                f"{path} is outside the workspace {self.root}.",
                "Name a file inside it, or choose another workspace with --root.",
                editor_fix="Choose a file inside it, or open that file's folder.",
                code=ErrorCode.FORBIDDEN,
            )
        return real.relative_to(self.root).as_posix()

    def named_file(self, path: str, caller: FrontEnd) -> Path:
        """A person may name any file; an agent, only one in the workspace."""
        if "\0" in path:
            raise ClaimantError(f"{path!r} is not a path.", "Remove the NUL character.")
        return Path(os.path.realpath(self.root / (path if caller.is_person else self.relative(path))))

    def read_text(self, path: str | Path) -> str:
        """A file of any language as the user sees it, unsaved changes included, with `\\n` line ends."""
        relative = self.relative(path)
        if (unsaved := self.buffers.get(relative)) is not None:
            return with_newlines(unsaved)
        text = read_text(self.root / relative, MAX_FILE_BYTES, relative)
        # Callers keep it, and one copy of each file is enough.
        known = self._scanner.last_read(relative) if "_scanner" in vars(self) else None
        return known if known is not None and known == text else text

    def paths(self) -> list[str]:
        """Every file of the workspace, in any language."""
        return list(self.listing().paths)

    def listing(self) -> "Listing":
        return self._scanner.listing()

    def tracked_part(self) -> "Workspace":
        """This workspace without the files that git does not track."""
        part = Workspace(self.root, store=self._chosen_store)
        part._tracked_only, part._loaded = True, self.loaded_settings
        return part

    def counted(self, folder: Path, names: Iterable[str]) -> list[str]:
        """Those files of a folder in the store that are part of the workspace."""
        if not self._tracked_only or self.store != self.root:
            return list(names)
        listed, prefix = set(self.listing().paths), self.relative(folder)
        return [name for name in names if f"{prefix}/{name}" in listed]

    def snapshot(
        self,
        changed: Iterable[str] | None = None,
        *,
        settings: Settings | None = None,
        buffers: Mapping[str, str] | None = None,
    ) -> Snapshot:
        """The working tree and the buffers. `changed` promises that no other file on disk has changed."""
        buffers = self.buffers if buffers is None else buffers
        return self._scanner.snapshot(buffers, (settings or self.settings).exclude, changed)

    def commit_snapshot(self, revision: str, *, settings: Settings | None = None) -> Snapshot:
        from lsp_server.workspace.commits import CommitFiles
        from lsp_server.workspace.git import resolve_commit
        from lsp_server.workspace.scanner import commit_snapshot

        files = CommitFiles(self.root, resolve_commit(self.root, revision))
        return commit_snapshot(files, (settings or self.settings).exclude)

    @cached_property
    def _scanner(self) -> "Scanner":
        from lsp_server.workspace.scanner import Scanner

        return Scanner(self.root, shallow=self.shallow, tracked_only=self._tracked_only)
