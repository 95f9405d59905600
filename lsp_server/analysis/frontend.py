"""Turns files into IR: from the cache where it has them, and on every core where there are many."""

import os
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from weakref import WeakValueDictionary

import msgspec

from lsp_server.analysis import ir, worker
from lsp_server.analysis.cache import Cache
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.snapshot import SourceFile, kind_of

_CHARACTERS_PER_WORKER = 600_000
"""Below this, starting a process costs more than it saves."""
_MAX_WORKERS = 7
_BATCH = 24
_FEW = 8
"""So few files are lowered sooner than the cache is opened."""
_DECODER = msgspec.msgpack.Decoder(ir.Module)


_in_use: "WeakValueDictionary[tuple[str | None, str], ir.Module]" = WeakValueDictionary()
"""Engines with different options share the IR, which is never changed and is most of their memory."""


def lower_files(
    files: Mapping[str, SourceFile], cache: Cache, reporter: Reporter, *, is_first: bool
) -> dict[str, ir.Module]:
    keys = {path: (kind_of(path), file.digest) for path, file in files.items()}
    modules = {path: module for path, key in keys.items() if (module := _in_use.get(key))}
    missing = {path: file for path, file in files.items() if path not in modules}
    modules |= _lowered(missing, cache, reporter, is_first=is_first)
    _in_use.update({keys[path]: module for path, module in modules.items()})
    return modules


def _lowered(
    files: Mapping[str, SourceFile], cache: Cache, reporter: Reporter, *, is_first: bool
) -> dict[str, ir.Module]:
    if len(files) <= _FEW and not is_first:
        return {path: worker.lower(kind_of(path) or "", file.text) for path, file in files.items()}
    encoded = cache.read({path: file.digest for path, file in files.items()}, reporter)
    missing = [path for path in files if path not in encoded]
    modules = {path: _DECODER.decode(content) for path, content in encoded.items()}
    pending = deque(missing)
    size = sum(len(files[path].text) for path in missing)
    count = min(size // _CHARACTERS_PER_WORKER, (os.cpu_count() or 1) - 1, _MAX_WORKERS)
    feeders = [
        threading.Thread(target=_feed, args=(files, pending, encoded), daemon=True) for _ in range(count)
    ]
    try:
        for feeder in feeders:
            feeder.start()
        while pending:
            reporter.checkpoint()
            reporter.progress("Parsing", len(missing) - len(pending), len(missing) + 1)
            for path in _take(pending, 4):
                modules[path] = worker.lower(kind_of(path) or "", files[path].text)
                encoded[path] = msgspec.msgpack.encode(modules[path])
    finally:
        pending.clear()
        for feeder in feeders:
            feeder.join()
        cache.write(
            [(path, files[path].digest, encoded[path]) for path in missing if path in encoded], reporter
        )
        if missing:
            reporter.progress("Parsing", len(missing) + 1, len(missing) + 1)
    for path in missing:
        if path not in modules:
            # A worker that died has left its files undone.
            content = encoded.get(path)
            modules[path] = (
                _DECODER.decode(content) if content else worker.lower(kind_of(path) or "", files[path].text)
            )
    return modules


def _feed(files: Mapping[str, SourceFile], pending: deque[str], encoded: dict[str, bytes]) -> None:
    with (
        suppress(OSError, UnicodeError, msgspec.DecodeError),
        worker.started(worker.__name__) as process,
    ):
        assert process.stdin and process.stdout
        while batch := _take(pending, _BATCH):
            worker.send(process.stdin, [(kind_of(path), files[path].text) for path in batch])
            encoded.update(zip(batch, msgspec.msgpack.decode(worker.receive(process.stdout)), strict=True))


def _take(pending: deque[str], count: int) -> list[str]:
    taken: list[str] = []
    with suppress(IndexError):
        while len(taken) < count:
            taken.append(pending.popleft())
    return taken
