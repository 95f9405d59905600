"""Fixes that the engine has seen clear a claim, as edits."""

from collections.abc import Sequence

from lsprotocol import types

from lsp_server.contracts.claims import Claim
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.editing import workspace_edit
from lsp_server.frontends.lsp.folder import Folder


async def quick_fixes(
    folder: Folder, view: ClaimView, name: str, claims: Sequence[Claim]
) -> list[types.CodeAction]:
    """None while the engine is busy, since trying a fix would wait for it."""
    feed, project = folder.claims, folder.project
    if not claims or feed.indexing or not feed.judging.idle:
        return []

    def find() -> list[types.CodeAction]:
        from lsp_server.edits.quick_fixes.verification import verified_fixes

        return [
            types.CodeAction(
                fix.title,
                types.CodeActionKind.QuickFix.value,
                diagnostics=view.diagnostics_in(name, claim),
                is_preferred=True,
                edit=workspace_edit(
                    project.client, view.places, [(edit.span, edit.text) for edit in fix.edits]
                ),
            )
            for claim in claims
            for fix in verified_fixes(project.session.engines, view.judgement, claim)
        ]

    documents = project.documents
    actions = await feed.judging.in_thread(find)
    return actions if project.documents is documents else []
