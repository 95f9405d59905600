"""Turns files into IR: from the cache where it has them, and on every core where there are many."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec

from lsp_server.contracts.progress import Reporter
from lsp_server.engine import ir
from lsp_server.engine.ir.modules import decode_module
from lsp_server.engine.languages import worker
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.processes import start_worker
from lsp_server.workspace.snapshot import SourceFile, kind_of

_CHARACTERS_PER_WORKER = 300_000
"""Below this, starting a process costs more than it saves."""
_MAX_WORKERS = 7
_SHARE = 80_000
"""The most characters that a worker is given at once, so that it ends soon after a cancel."""
_FEW_NEW, _FEW_CHANGED = 8, 100
"""So few files are lowered sooner than the cache and the workers would give them."""


_in_use: "WeakValueDictionary[tuple[str | None, str], ir.Module]" = WeakValueDictionary()
"""Engines with different options share the IR, which is never changed and is most of their memory."""


class Lowered(NamedTuple):
    modules: dict[str, ir.Module]
    encoded: dict[str, bytes]
    """Those of them that passed through the cache, as msgpack."""


def in_use(path: str, digest: str) -> ir.Module | None:
    return _in_use.get((kind_of(path), digest))


def lower_files(
    files: Mapping[str, SourceFile],
    earlier: Mapping[str, ir.Module],
    cache: DiskCache,
    reporter: Reporter,
    *,
    writes_cache: bool,
) -> Lowered:
    """`earlier` is the program as it was, whose unchanged functions are taken over."""
    encoded: dict[str, bytes] = {}
    modules = {path: module for path, file in files.items() if (module := in_use(path, file.digest))}
    missing = {path: file for path, file in files.items() if path not in modules}
    if earlier and sum(path not in earlier for path in missing) <= _FEW_NEW and len(missing) <= _FEW_CHANGED:
        modules |= {path: _lowered(path, file, earlier.get(path)) for path, file in missing.items()}
    elif missing:
        encoded = cache.read({path: file.digest for path, file in missing.items()}, reporter)
        modules |= {path: decode_module(content) for path, content in encoded.items()}
        missing = {path: file for path, file in missing.items() if path not in encoded}
        try:
            modules |= _on_all_cores(missing, encoded, reporter)
        finally:
            done = [(path, file.digest, encoded[path]) for path, file in missing.items() if path in encoded]
            cache.write(done if writes_cache else (), reporter)
    _in_use.update({(kind_of(path), files[path].digest): module for path, module in modules.items()})
    return Lowered(modules, encoded)


def _lowered(path: str, file: SourceFile, earlier: ir.Module | None = None) -> ir.Module:
    return worker.lower(kind_of(path) or "", file.text, earlier)


def _on_all_cores(
    missing: Mapping[str, SourceFile], encoded: dict[str, bytes], reporter: Reporter
) -> dict[str, ir.Module]:
    """`encoded` gains each file as it is done."""
    modules = {}
    queue = _Queue(missing)
    feeders = [
        threading.Thread(target=_feed, args=(queue, encoded), daemon=True) for _ in range(queue.workers)
    ]
    try:
        for feeder in feeders:
            feeder.start()
        while batch := queue.take(1):
            reporter.checkpoint()
            reporter.progress("Parsing", len(missing) - len(queue), len(missing) + 1)
            for path, file in batch.items():
                modules[path] = _lowered(path, file)
                encoded[path] = msgspec.msgpack.encode(modules[path])
    finally:
        queue.clear()
        for feeder in feeders:
            feeder.join()
        if missing:
            reporter.progress("Parsing", len(missing) + 1, len(missing) + 1)
    for path, file in missing.items():
        if path not in modules:
            # A worker that died has left its files undone.
            modules[path] = decode_module(encoded[path]) if path in encoded else _lowered(path, file)
    return modules


class _Queue:
    """The files that nobody has taken yet. The largest go first, so that all processes end together."""

    def __init__(self, files: Mapping[str, SourceFile]) -> None:
        self._files = sorted(files.items(), key=lambda item: len(item[1].text))
        self._lock = threading.Lock()
        self._characters = sum(len(file.text) for file in files.values())
        self.workers = min(self._characters // _CHARACTERS_PER_WORKER, usable_cores() - 1, _MAX_WORKERS)

    def __len__(self) -> int:
        return len(self._files)

    def clear(self) -> None:
        with self._lock:
            self._files.clear()

    def take(self, characters: int) -> dict[str, SourceFile]:
        """Files of at least so many characters, while there are any."""
        batch = {}
        with self._lock:
            while self._files and characters > 0:
                path, file = self._files.pop()
                batch[path] = file
                characters -= len(file.text)
                self._characters -= len(file.text)
        return batch

    def take_share(self) -> dict[str, SourceFile]:
        """A worker holds two at a time, so they shrink towards the end."""
        return self.take(min(_SHARE, max(_SHARE // 16, self._characters // (4 * self.workers + 4))))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _feed(queue: _Queue, encoded: dict[str, bytes]) -> None:
    with (
        suppress(OSError, UnicodeError, msgspec.DecodeError),
        start_worker(worker.__name__) as process,
    ):
        assert process.stdin and process.stdout
        under_way: dict[str, SourceFile] = {}
        # The worker always has its next share at hand, since this thread waits long for the GIL.
        while (batch := queue.take_share()) or under_way:
            if batch:
                worker.send(process.stdin, [(kind_of(path), file.text) for path, file in batch.items()])
            if under_way:
                reply = msgspec.msgpack.decode(worker.receive(process.stdout))
                encoded.update(zip(under_way, reply, strict=True))
            under_way = batch
