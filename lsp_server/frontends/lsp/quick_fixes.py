"""Fixes that the engine has seen clear a claim, as edits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from lsprotocol import types

from lsp_server.analysis.facts import Span
from lsp_server.contracts.claims import Claim
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.places import FileView, Places


async def quick_fixes(folder: Folder, view: ClaimView, claims: Sequence[Claim]) -> list[types.CodeAction]:
    """None while the engine is busy, since trying a fix would wait for it."""
    feed, site = folder.claims, folder.site
    if not claims or feed.indexing or not feed.judging.idle:
        return []

    def find() -> list[types.CodeAction]:
        from lsp_server.service.claims.fixes import verified_fixes

        return [
            types.CodeAction(
                fix.title,
                types.CodeActionKind.QuickFix,
                diagnostics=list(filter(None, [view.diagnostic(claim.id)])),
                is_preferred=True,
                edit=workspace_edit(site.client, view.places, [(edit.span, edit.text) for edit in fix.edits]),
            )
            for claim in claims
            for fix in verified_fixes(site.context(), view.judgement, claim)
        ]

    documents = site.documents
    actions = await feed.judging.in_thread(find)
    return actions if site.documents is documents else []


def workspace_edit(client: Client, places: Places, edits: Iterable[tuple[Span, str]]) -> types.WorkspaceEdit:
    """With each document's version where the editor takes one, so that it refuses to edit newer text."""
    by_file: dict[FileView, list[types.TextEdit]] = defaultdict(list)
    for span, text in edits:
        file = places.file(span.file_path)
        by_file[file].append(types.TextEdit(file.mapper.exactly(span), text))
    if not client.capability("workspace.workspaceEdit.documentChanges"):
        return types.WorkspaceEdit(changes={file.uri: changes for file, changes in by_file.items()})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(
                    file.uri, file.document.version if file.document else None
                ),
                changes,
            )
            for file, changes in by_file.items()
        ]
    )
