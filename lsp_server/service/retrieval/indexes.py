"""The index that stays in memory for a workspace."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from lsp_server.analysis.engine import Engine
from lsp_server.analysis.facts import Options
from lsp_server.retrieval.index import Index
from lsp_server.service.context import Context
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

_WAIT_SECONDS = 0.05


class _Resident:
    def __init__(self, workspace: Workspace) -> None:
        self.index = Index(workspace.root, workspace.cache_dir)
        # An engine apart, on the same cache of lowered files, so that a save never waits for a search.
        self.engine = Engine(Options(), workspace.cache_dir)
        self.lock = threading.Lock()


@contextlib.contextmanager
def indexed(
    context: Context, snapshot: Snapshot, source_roots: Sequence[str] | None = None
) -> Iterator[Index]:
    """The index of a snapshot, locked."""
    workspace, resident = context.workspace, context.residence.kept(_Resident)
    roots = workspace.settings.source_roots if source_roots is None else source_roots
    options = Options(source_roots=tuple(roots))
    while not resident.lock.acquire(timeout=_WAIT_SECONDS):
        context.reporter.checkpoint()
    try:
        if resident.engine.options != options:
            resident.engine = Engine(options, workspace.cache_dir)
        resident.index.update(resident.engine, snapshot, context.reporter)
        yield resident.index
    finally:
        resident.lock.release()
