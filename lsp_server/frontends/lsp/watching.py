"""Hearing of changes on disk from the operating system, for the places that no editor reports on."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from watchdog.events import FileSystemEvent
    from watchdog.observers.api import BaseObserver, ObservedWatch


class DiskWatcher:
    """`on_change(path, is_folder)` is called on the event loop. Nothing is polled."""

    def __init__(self, on_change: Callable[[Path, bool], None]) -> None:
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._observer: BaseObserver | None = None
        self._watches: dict[tuple[Path, bool], ObservedWatch] = {}

    def watch(self, folders: Mapping[Path, bool]) -> dict[Path, str]:
        """Watch just these, each with its subfolders or not. Blocks, and returns why any was refused."""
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
        ]
        for key in self._watches.keys() - folders.items():
            with contextlib.suppress(KeyError, OSError):
                self._observer.unschedule(self._watches.pop(key))
        refusals = {}
        for folder, deep in folders.items() - self._watches.keys():
            try:
                watch = self._observer.schedule(handler, str(folder), recursive=deep, event_filter=writes)
                self._watches[folder, deep] = watch
            except OSError as error:
                refusals[folder] = str(error.strerror or error)
        return refusals

    def stop(self) -> None:
        if self._observer:
            self._observer.stop()

    def _forward(self, event: "FileSystemEvent") -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._loop.call_soon_threadsafe(self._on_change, Path(os.fsdecode(path)), event.is_directory)
