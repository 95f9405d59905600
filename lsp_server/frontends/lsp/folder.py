"""One workspace in the editor: which work each event calls for."""

import gc
import os
import threading
from pathlib import Path

from lsp_server.frontends.lsp.background import Worker
from lsp_server.frontends.lsp.branch_feed import BranchFeed
from lsp_server.frontends.lsp.claim_feed import ClaimFeed
from lsp_server.frontends.lsp.disk_events import Role, folders_to_watch, role_of
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.editing import link_editor
from lsp_server.frontends.lsp.own_file_feed import OwnFileFeed, may_be_evidence, may_be_own_file
from lsp_server.frontends.lsp.pin_feed import PinFeed
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.route_feed import RouteFeed
from lsp_server.frontends.lsp.sink_feed import SinkFeed
from lsp_server.frontends.lsp.state import ServerState
from lsp_server.frontends.lsp.watching import DiskWatcher
from lsp_server.history.expiry import delete_expired
from lsp_server.workspace.snapshot import kind_of, language_without_engine
from lsp_server.workspace.workspace import Workspace

_TYPING_PAUSE_SECONDS = 0.3
# A branch switch is thousands of events, and should be one run.
_DISK_PAUSE_SECONDS = 0.05
_WATCH_PAUSE_SECONDS = 0.3


class Folder:
    def __init__(self, server: ServerState, workspace: Workspace) -> None:
        self.project = project = OpenProject(server, workspace)
        self.claims = ClaimFeed(project, on_judged=self._judged)
        self.pins = PinFeed(project, on_located=self._watch_files_in_use)
        self.own_files = OwnFileFeed(project)
        self.listing = Worker("listing")
        self.routes = RouteFeed(project, self.claims, self.listing)
        self.sinks = SinkFeed(project, self.claims)
        self.branch = BranchFeed(project)
        self._watching = project.task("watcher", self._watch)
        self._watcher = DiskWatcher(self.disk_changed)
        self._watched_files: set[Path] = set()
        self._started = False
        self._not_on_disk: set[Path] = set()
        link_editor(project)
        self.claims.request()

    @property
    def settled(self) -> bool:
        return all(task.idle for task in self.project.tasks)

    def name_of(self, path: Path) -> str:
        """Empty for a file in a store outside the workspace."""
        return (
            path.relative_to(self.project.root).as_posix() if path.is_relative_to(self.project.root) else ""
        )

    def stop(self) -> None:
        for task in self.project.tasks:
            task.close()
        threading.Thread(target=self._watcher.stop, daemon=True).start()

    def close(self) -> None:
        self.stop()
        gc.unfreeze()
        for feed in (self.claims, self.pins, self.own_files):
            self.project.server.publisher.publish(feed, {})
        for event in ("claimsChanged", "evidenceChanged"):
            self.project.client.announce(event, self.project.label())
        self.routes.outdate()
        self.sinks.outdate()

    def opened(self, document: Document) -> None:
        self._track_existence(document.path)
        self._reread(document.path)
        self._text_changed(document.path, document, 0)
        self._answer(document.path)
        self._watch_files_in_use()

    def edited(self, document: Document) -> None:
        self._text_changed(document.path, document, _TYPING_PAUSE_SECONDS)
        if self.claims.has_read(self.name_of(document.path)):
            self.claims.cancel_stale_run()

    def saved(self, path: Path) -> None:
        self._track_existence(path)
        role = role_of(self.project, path)
        if self._watcher.refusals:
            # Nobody reports changes there, so each save must look at every file.
            self.settings_changed()
        elif role is Role.CONTENT:
            self._content_saved()
        else:
            self.disk_changed(path, is_folder=False)
        if may_be_own_file(path):
            self.own_files.saved(path)
        self.claims.preview_first(self.name_of(path))
        self._answer(path)

    def closed(self, path: Path) -> None:
        self._not_on_disk.discard(path)
        self._reread(path)
        self._text_changed(path, None, 0)

    def look_again(self, pause: float = 0) -> None:
        """Anything may have changed."""
        self.claims.reread()
        self.claims.request(pause)
        if self._started:
            self.claims.running_tools.request()
            self._collection_changed(pause)

    def settings_changed(self, pause: float = 0) -> None:
        self.project.reload_settings()
        self.look_again(pause)
        self._watch_again()

    def store_changed(self) -> None:
        """A command has written something, and the editor should not wait to learn of it from the disk."""
        self.project.reload_settings()
        self.claims.request()
        self._collection_changed(0)

    def disk_changed(self, path: Path, is_folder: bool) -> None:
        role, pause = role_of(self.project, path), _DISK_PAUSE_SECONDS
        if role is Role.LISTING or (is_folder and path.name != "__pycache__"):
            self._watch_again()
        if role is Role.SETTINGS:
            self.settings_changed(pause)
        elif role is Role.LISTING:
            self.look_again(pause)
        elif role is Role.JUDGEMENT:
            self.claims.request(pause)
        elif role is Role.COLLECTION:
            self._collection_changed(pause)
        elif role is Role.CONTENT:
            self._content_changed(path, is_folder)
        may_be_report = role is Role.CONTENT and path.suffix in (".sarif", ".json")
        if self.project.imports_reports and (may_be_report or path in self.claims.import_files):
            self.claims.running_tools.request(pause)
        # A bundle's verdict depends on the signature and the prompt beside it.
        if any(path.parent == document.path.parent for document in self.own_files.documents()):
            self.own_files.task.request(pause)

    def _content_changed(self, path: Path, is_folder: bool) -> None:
        name, claims = self.name_of(path), self.claims
        if name in self.project.documents:
            # The editor's text is what counts, and our own saves come back this way too.
            self._track_existence(path)
            if claims.has_read(name) or kind_of(name) != "python":
                return
        # Editors report a deleted folder as they would a file.
        if is_folder or (not kind_of(name) and not os.path.lexists(path) and claims.has_read_under(name)):
            claims.reread()
        elif claims.depends_on(name) or language_without_engine(name):
            self._reread(path)
        else:
            if name in self.pins.view.by_file or not os.path.lexists(path):
                self._relocate_pins()
            return
        if claims.has_read(name):
            claims.text_changed()
            claims.cancel_stale_run()
        claims.request(_DISK_PAUSE_SECONDS)
        self._content_saved()

    def _content_saved(self) -> None:
        self.claims.running_tools.request()
        self._relocate_pins()

    def _text_changed(self, path: Path, document: Document | None, pause: float) -> None:
        if may_be_own_file(path):
            self.own_files.task.request(pause)
        if self.pins.view.unplaced and may_be_evidence(path):
            self.pins.task.request(pause)
        if not (name := self.name_of(path)):
            return
        self.project.hold(name, document)
        if self.claims.depends_on(name):
            self.claims.text_changed()
            self.claims.request(pause, answer=path if document else None)
        if self._started and self.pins.depends_on(name):
            self.pins.task.request(pause)

    def _answer(self, path: Path) -> None:
        """An open or a save always gets diagnostics, if only to say that there are none."""
        if self.claims.depends_on(self.name_of(path)):
            self.claims.request(answer=path)
        elif not may_be_own_file(path):
            self.project.server.publisher.publish(self, {}, always=[path])

    def _reread(self, path: Path) -> None:
        name = self.name_of(path)
        if kind_of(name) or language_without_engine(name):
            self.claims.reread(name)

    def _track_existence(self, path: Path) -> None:
        """A buffer that reaches the disk joins the workspace's listing, or turns out to be ignored."""
        if not os.path.lexists(path):
            self._not_on_disk.add(path)
        elif path in self._not_on_disk:
            self._not_on_disk.remove(path)
            self.claims.reread()
            self.claims.request(_DISK_PAUSE_SECONDS)

    def _collection_changed(self, pause: float) -> None:
        self.pins.collection_changed(pause)
        self.own_files.task.request(pause)

    def _relocate_pins(self) -> None:
        # After a pause, so that the diagnostics of a save have the interpreter to themselves.
        if self.pins.view.by_file or self.pins.view.unplaced:
            self.pins.task.request(_TYPING_PAUSE_SECONDS)

    def _judged(self) -> None:
        self.routes.outdate()
        self.sinks.outdate()
        self._start_the_rest()

    def _start_the_rest(self) -> None:
        """Once the first diagnostics are out, since everything shares one interpreter."""
        if not self._started:
            self._started = True
            # The index is millions of lasting objects. A collection that walked them would stall a save.
            gc.freeze()
            self._watching.request()
            self.claims.running_tools.request()
            self.pins.task.request()
            threading.Thread(target=delete_expired, args=(self.project.workspace,), daemon=True).start()

    def _files_in_use(self) -> set[Path]:
        """Those that may lie in an ignored folder, as `build/bundle.json` does."""
        pinned = {self.project.root / name for name in self.pins.view.by_file}
        return pinned | {document.path for document in self.own_files.documents()}

    def _watch_files_in_use(self) -> None:
        if not self._files_in_use() <= self._watched_files:
            self._watch_again()

    def _watch_again(self) -> None:
        # Not put off by further events, or an installation would be watched until it ended.
        if self._started and not self._watching.is_requested:
            self._watching.request(_WATCH_PAUSE_SECONDS)

    async def _watch(self) -> None:
        project, watcher = self.project, self._watcher
        files = self._watched_files = self._files_in_use()
        has_new = await self._watching.in_thread(lambda: watcher.watch(folders_to_watch(project, files)))
        project.warn("watcher", map(_unwatched, sorted(set(watcher.refusals.values()))))
        if has_new:
            # What changed before the watch began was not reported, and that may be a new folder.
            project.reload_settings()
            self.look_again()
            self._watching.request()


def _unwatched(cause: str) -> str:
    fix = " To watch them, raise fs.inotify.max_user_watches." if "watch limit" in cause else ""
    return f"Some folders cannot be watched: {cause}. Changes there are noticed when you save.{fix}"
