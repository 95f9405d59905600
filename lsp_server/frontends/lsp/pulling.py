"""Diagnostics for editors that ask for them."""

from lsprotocol import types

from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.uris import real_path

_DocumentReport = types.RelatedFullDocumentDiagnosticReport | types.RelatedUnchangedDocumentDiagnosticReport


async def document_report(folders: Folders, params: types.DocumentDiagnosticParams) -> _DocumentReport:
    """Waits for the text as it is now. During an index, what a preview has found is answer enough."""
    publisher, path = folders.server.publisher, real_path(params.text_document.uri)
    if path is None:
        return types.RelatedFullDocumentDiagnosticReport(items=[])

    owner = folders.owner(path)
    earlier_view = owner and owner.claims.view

    def is_known() -> bool:
        folder = folders.owner(path)
        if folder is None:
            return True
        claims = folder.claims
        if claims.indexing:
            is_judged = claims.judging.idle or bool(publisher.diagnostics(path))
        else:
            # While another file is saved again and again, judging is never idle.
            is_judged = claims.judging.idle or claims.view_of(folder.name_of(path)) not in (
                None,
                earlier_view,
            )
        return is_judged and folder.own_files.task.idle and (publisher.is_current(path) or folder.settled)

    await folders.server.activity.until(is_known)
    result_id, diagnostics = publisher.pull(path)
    if result_id == params.previous_result_id:
        return types.RelatedUnchangedDocumentDiagnosticReport(result_id=result_id)
    return types.RelatedFullDocumentDiagnosticReport(items=diagnostics, result_id=result_id)


async def workspace_report(
    folders: Folders, params: types.WorkspaceDiagnosticParams
) -> types.WorkspaceDiagnosticReport:
    server = folders.server
    await server.activity.until(lambda: all(folder.claims.judging.idle for folder in folders))
    previous = {path: one for one in params.previous_result_ids if (path := real_path(one.uri))}
    uris = {path: one.uri for path, one in previous.items()} | server.publisher.published_uris()
    reports: list[types.WorkspaceDocumentDiagnosticReport] = []
    for path, uri in sorted(uris.items()):
        if not server.publisher.is_current(path):
            continue
        result_id, diagnostics = server.publisher.pull(path)
        version = server.documents[path].version if path in server.documents else None
        if path in previous and previous[path].value == result_id:
            reports.append(
                types.WorkspaceUnchangedDocumentDiagnosticReport(
                    uri=uri, version=version, result_id=result_id
                )
            )
        else:
            reports.append(
                types.WorkspaceFullDocumentDiagnosticReport(
                    uri=uri, version=version, items=diagnostics, result_id=result_id
                )
            )
    return types.WorkspaceDiagnosticReport(reports)
