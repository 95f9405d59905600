"""The index that stays in memory for a workspace."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lsp_server.claims.checker import Checker
from lsp_server.contracts.progress import SILENT, Reporter, holding
from lsp_server.engine.api import Options
from lsp_server.retrieval.index import Index
from lsp_server.workspace.snapshot import Snapshot


class SharedIndex:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._index = Index(checker.workspace.root, checker.workspace.cache_dir)
        self._lock = threading.Lock()

    @contextmanager
    def of(
        self, snapshot: Snapshot, reporter: Reporter = SILENT, options: Options | None = None
    ) -> Iterator[Index]:
        """The index of a snapshot, locked. The engine is held only while files are linked."""
        options = options or self._checker.resident_inputs().options
        with holding(self._lock, reporter):
            if not self._index.is_of(snapshot, options):
                with self._checker.engines.handle(options).locked(reporter) as engine:
                    self._index.update(engine, snapshot, reporter)
            yield self._index
