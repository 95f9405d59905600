"""The index that stays in memory for a workspace."""

import contextlib
import threading
from collections.abc import Iterator

from lsp_server.engine.api import Options
from lsp_server.retrieval.index import Index
from lsp_server.service.claims.engines import seat_for
from lsp_server.service.claims.inputs import resident_inputs
from lsp_server.service.context import Context
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

_WAIT_SECONDS = 0.05


class _Resident:
    def __init__(self, workspace: Workspace) -> None:
        self.index = Index(workspace.root, workspace.cache_dir)
        self.lock = threading.Lock()


@contextlib.contextmanager
def indexed(context: Context, snapshot: Snapshot, options: Options | None = None) -> Iterator[Index]:
    """The index of a snapshot, locked. The engine is held only while files are linked."""
    options, resident = options or resident_inputs(context).options, context.residence.kept(_Resident)
    while not resident.lock.acquire(timeout=_WAIT_SECONDS):
        context.reporter.checkpoint()
    try:
        if not resident.index.is_of(snapshot, options):
            with seat_for(context, options).lent(context) as engine:
                resident.index.update(engine, snapshot, context.reporter)
        yield resident.index
    finally:
        resident.lock.release()
