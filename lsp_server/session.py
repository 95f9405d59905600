"""The one owner of what stays in memory for a workspace.

Each feature's state is created, and its code imported, when a request first needs it. That keeps start-up
short. Requests run on several threads, so each of these objects does its own locking.
"""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.agents.jobs.runner import JobRunner
    from lsp_server.agents.specs.repositories import Repositories
    from lsp_server.anchors.locator import Locator
    from lsp_server.bundles.used_options import UsedOptions
    from lsp_server.claims.checker import Checker
    from lsp_server.claims.external import ExternalClaimants
    from lsp_server.claims.known_secrets import KnownSecrets
    from lsp_server.claims.store import ClaimStore
    from lsp_server.edits.editor import ApplyInEditor
    from lsp_server.edits.trial import Trials
    from lsp_server.engine.api import EnginePool
    from lsp_server.evidence.store import EvidenceStore
    from lsp_server.evidence.view import CollectionView
    from lsp_server.history.recording import History
    from lsp_server.retrieval.shared_index import SharedIndex

_State = TypeVar("_State")


class _CreatedOnce(Generic[_State]):
    """Like `cached_property`, which lets two threads each create a value."""

    def __init__(self, create: Callable[["Session"], _State]) -> None:
        self._create = create

    def __get__(self, session: "Session", _: type) -> _State:
        name, created = self._create.__name__, vars(session)
        with session.creating:
            state: _State = created[name] if name in created else self._create(session)
            created[name] = state
        return state


class Session:
    def __init__(self, workspace: Workspace, caller: FrontEnd, whole: "Session | None" = None) -> None:
        """A session for a part of the workspace shares the engines of the `whole`."""
        self._whole = whole
        self.workspace = workspace
        self.caller = caller
        self.editor: ApplyInEditor | None = None
        """The language server sets it, so that no edit is written behind the editor's buffers."""
        self.creating = threading.RLock()

    def tracked_part(self) -> "Session":
        """A session without the files that git does not track."""
        return Session(self.workspace.tracked_part(), self.caller, self)

    def collection(self, flow: str | None = None, *, all_flows: bool = False) -> "CollectionView":
        """The evidence of `flow`, or of the current flow, as it is now."""
        from lsp_server.evidence.view import CollectionView

        return CollectionView(
            self.evidence_store, self.locator, self.secrets, self.caller, flow, all_flows=all_flows
        )

    def store_summaries(self, reporter: Reporter) -> None:
        """Lets the next process start from what the engines, if there are any, have worked out."""
        if "engines" in vars(self):
            self.engines.store(reporter)

    @_CreatedOnce
    def engines(self) -> "EnginePool":
        from lsp_server.engine.api import EnginePool

        if self._whole:
            return self._whole.engines
        return EnginePool(self.workspace.cache_dir, is_single_run=self.caller is FrontEnd.CLI)

    @_CreatedOnce
    def locator(self) -> "Locator":
        from lsp_server.anchors.locator import Locator

        return Locator(self.workspace)

    @_CreatedOnce
    def claim_store(self) -> "ClaimStore":
        from lsp_server.claims.store import ClaimStore

        return ClaimStore(self.workspace, self.locator, keeps_changes=self.caller is FrontEnd.LSP)

    @_CreatedOnce
    def external(self) -> "ExternalClaimants":
        from lsp_server.claims.external import ExternalClaimants

        return ExternalClaimants(self.workspace)

    @_CreatedOnce
    def secrets(self) -> "KnownSecrets":
        from lsp_server.claims.known_secrets import KnownSecrets

        return KnownSecrets(self.claim_store, self.external)

    @_CreatedOnce
    def checker(self) -> "Checker":
        from lsp_server.claims.checker import Checker

        return Checker(self.engines, self.claim_store, self.external, self.secrets, self.caller)

    @_CreatedOnce
    def evidence_store(self) -> "EvidenceStore":
        from lsp_server.evidence.store import EvidenceStore

        return EvidenceStore(self.workspace)

    @_CreatedOnce
    def used_options(self) -> "UsedOptions":
        from lsp_server.bundles.used_options import UsedOptions

        return UsedOptions(self.workspace)

    @_CreatedOnce
    def index(self) -> "SharedIndex":
        from lsp_server.retrieval.shared_index import SharedIndex

        return SharedIndex(self.checker)

    @_CreatedOnce
    def trials(self) -> "Trials":
        from lsp_server.edits.trial import Trials

        return Trials(self.checker)

    @_CreatedOnce
    def history(self) -> "History":
        from lsp_server.history.recording import History

        return History(self.workspace)

    @_CreatedOnce
    def repositories(self) -> "Repositories":
        from lsp_server.agents.specs.repositories import Repositories

        return Repositories(self, self.history, lambda folder: Session(Workspace(folder), self.caller))

    @_CreatedOnce
    def jobs(self) -> "JobRunner":
        from lsp_server.agents.jobs.runner import JobRunner

        return JobRunner(self.history)
