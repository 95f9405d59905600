"""Keeps a program in step with snapshots, and carries it from one process to the next."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

import msgspec

from lsp_server.contracts.progress import Reporter
from lsp_server.engine import ir
from lsp_server.engine.facts import Options
from lsp_server.engine.ir import pickling
from lsp_server.engine.ir.recording import record
from lsp_server.engine.ir.records import Records
from lsp_server.engine.languages.lowering import in_use, lower_files
from lsp_server.engine.resolve.program import Program
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.snapshot import Snapshot, SourceFile, kind_of

_MOST_STORES = 4
"""Each edit of a template starts another."""


class Loader:
    def __init__(self, program: Program, cache: DiskCache, *, restores: bool = True) -> None:
        self._program, self._cache, self._restores = program, cache, restores
        self._name = _store_name(program.options)
        self._digests: dict[str, str] = {}
        self._cached: dict[str, str] = {}
        """The digests of the files whose IR was last seen in the cache."""
        self.loaded: Snapshot | None = None
        self.is_analysed = False
        """Whether a whole analysis has run since a file last changed."""

    def load(self, snapshot: Snapshot, reporter: Reporter) -> dict[str, bytes]:
        """Gives the IR that is at hand encoded."""
        sources = {
            path: file for path, file in snapshot.files.items() if kind_of(path) in ("python", "template")
        }
        is_first = self.loaded is None
        if self._restores:
            self._restore(sources, reporter)
            self._restores = False
        files = {path: file for path, file in sources.items() if self._digests.get(path) != file.digest}
        # A later snapshot may be an old commit or a trial, whose IR must not replace the working tree's.
        lowered = lower_files(files, self._program.modules, self._cache, reporter, writes_cache=is_first)
        removed: dict[str, ir.Module | None] = dict.fromkeys(self._digests.keys() - sources.keys())
        self._program.update(removed | lowered.modules)
        if files or removed:
            self._digests = {path: file.digest for path, file in sources.items()}
            self.is_analysed = False
        if is_first:
            self._cached |= {path: self._digests[path] for path in lowered.encoded}
        self.loaded = snapshot
        return lowered.encoded

    def store(self, reporter: Reporter) -> None:
        program = self._program
        # Storing drops the suspect records, most of which a whole analysis would find to hold.
        if self.loaded is None or (program.memo.records.suspect and not self.is_analysed):
            return
        rows = record(program.memo) | program.stored_rows() | {"digests": pickling.dumps(self._digests)}
        self._cache.write(
            [
                (path, digest, msgspec.msgpack.encode(program.modules[path]))
                for path, digest in self._digests.items()
                if self._cached.get(path) != digest
            ],
            reporter,
        )
        self._cached = self._digests
        self._cache.write_group(self._name, rows, _MOST_STORES, reporter)

    def _restore(self, sources: Mapping[str, SourceFile], reporter: Reporter) -> None:
        """Puts the program back as it was stored, so that what has changed since is an ordinary edit."""
        rows = self._cache.read_group(self._name, reporter)
        if not rows:
            return
        digests: dict[str, str] = pickling.loads(rows["digests"])
        encoded = self._cache.read(digests, reporter)
        modules = {path: in_use(path, digests[path]) or content for path, content in encoded.items()}
        unchanged = {
            path: file
            for path, file in sources.items()
            if path not in encoded and digests.get(path) == file.digest
        }
        modules |= lower_files(unchanged, {}, self._cache, reporter, writes_cache=True).modules
        self._program.restore(rows, Records(rows), modules)
        self._digests = {path: digests[path] for path in modules}
        self._cached = dict(self._digests)


def _store_name(options: Options) -> str:
    """Options that choose among answers, and change none, share a store."""
    deciding = replace(options, only=(), trusted_sources=(), max_depth=None)
    return hashlib.sha256(ascii(deciding).encode()).hexdigest()[:16]
