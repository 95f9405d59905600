"""A workspace's claims compared with the merge base, worked out only while a view filters by them."""

from typing import TYPE_CHECKING

from lsp_server.claims.judgement import Judgement
from lsp_server.frontends.lsp.background import Worker
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.reporting import EditorReporter

if TYPE_CHECKING:
    from lsp_server.claims.branch import BranchComparison


class BranchFeed:
    def __init__(self, project: OpenProject) -> None:
        self._project = project
        self._worker = Worker("branch")
        self._comparison: BranchComparison | None = None

    async def compared(self, view: ClaimView, revision: str | None) -> Judgement:
        from lsp_server.claims.branch import BranchComparison

        session, client = self._project.session, self._project.client
        comparison = self._comparison = self._comparison or BranchComparison(
            session.checker, session.external
        )
        reporter = EditorReporter(client, "Claimant: comparing with the merge base", on_say=client.log)
        try:
            return await self._worker.in_thread(
                lambda: comparison.compared(view.judgement, revision, reporter)
            )
        finally:
            reporter.end()
