"""Learning of changes on disk from the operating system. Editors that promise to report them miss some."""

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from watchdog.events import FileSystemEvent
    from watchdog.observers.api import BaseObserver, ObservedWatch


class DiskWatcher:
    """`on_change(path, is_folder)` is called on the event loop. Nothing is polled."""

    def __init__(self, on_change: Callable[[Path, bool], None]) -> None:
        self.refusals: dict[Path, str] = {}
        """Why a folder is not watched, such as the system's limit on watches."""
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._observer: BaseObserver | None = None
        self._watches: dict[tuple[Path, bool], ObservedWatch] = {}
        self._replaced: deque[Path] = deque()
        """Folders that came or went. A watch stays with the old folder, whatever now has its name."""

    def watch(self, folders: Mapping[Path, bool]) -> bool:
        """Watch just these, each with its subfolders or not. Blocks, and tells whether any watch is new."""
        from watchdog import events
        from watchdog.observers import Observer

        if self._observer is None:
            self._observer = Observer()
            self._observer.start()
        handler = events.FileSystemEventHandler()
        handler.on_any_event = self._forward  # type: ignore[method-assign]
        # Reading a file is an event too, and we read many.
        writes: list[type[FileSystemEvent]] = [
            *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileMovedEvent),
            *(events.FileDeletedEvent, events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
            events.EventsLostEvent,
        ]
        replaced = {self._replaced.popleft() for _ in range(len(self._replaced))}
        for folder, deep in list(self._watches):
            if folders.get(folder) != deep or not replaced.isdisjoint((folder, *folder.parents)):
                with contextlib.suppress(KeyError, OSError):
                    self._observer.unschedule(self._watches.pop((folder, deep)))
        before, refusals = len(self._watches), {}
        for folder, deep in folders.items() - self._watches.keys():
            try:
                watch = self._observer.schedule(handler, str(folder), recursive=deep, event_filter=writes)
                self._watches[folder, deep] = watch
            except FileNotFoundError:
                continue
            except (OSError, RuntimeError) as error:
                refusals[folder] = getattr(error, "strerror", None) or str(error)
        self.refusals = refusals
        return len(self._watches) > before

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()

    def _forward(self, event: "FileSystemEvent") -> None:
        """Lost events arrive as a change to the watched folder itself."""
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if event.is_directory and path.name != "__pycache__":
                self._replaced.append(path)
            self._loop.call_soon_threadsafe(self._on_change, path, event.is_directory)
