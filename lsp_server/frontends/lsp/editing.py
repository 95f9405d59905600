"""Changes to code, as one edit that the editor makes and can undo."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping

from lsprotocol import types

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.spans import Span
from lsp_server.edits.editor import FileEdit
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.places import FileView, Places
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.workspace.snapshot import SourceFile


def workspace_edit(client: Client, places: Places, edits: Iterable[tuple[Span, str]]) -> types.WorkspaceEdit:
    """With each document's version where the editor takes one, so that it refuses to edit newer text."""
    by_file: dict[FileView, list[types.TextEdit]] = defaultdict(list)
    for span, text in edits:
        file = places.file(span.file_path)
        by_file[file].append(types.TextEdit(file.mapper.exactly(span), text))
    if not client.capability("workspace.workspaceEdit.documentChanges"):
        return types.WorkspaceEdit(changes={file.uri: changes for file, changes in by_file.items()})
    document_changes = []
    for file, changes in by_file.items():
        version = file.document.version if file.document else None
        identifier = types.OptionalVersionedTextDocumentIdentifier(file.uri, version)
        document_changes.append(types.TextDocumentEdit(identifier, changes))
    return types.WorkspaceEdit(document_changes=document_changes)


def link_editor(project: OpenProject) -> None:
    loop, client = asyncio.get_running_loop(), project.client

    async def ask(params: types.ApplyWorkspaceEditParams) -> object:
        return await client.request(types.WORKSPACE_APPLY_EDIT, params)

    def apply(label: str, edits: Mapping[str, FileEdit]) -> None:
        if not client.capability("workspace.applyEdit"):
            fix = "Save your files, and apply it with `claimant execute`."
            raise ClaimantError("This editor cannot apply edits.", fix, code=ErrorCode.UNAVAILABLE)
        places = Places(project, project.documents, {})
        for name, edit in edits.items():
            content = places.file(name).content
            if SourceFile.of(content if isinstance(content, str) else content.text).text != edit.before:
                cause = f"{name} has changed since the edit was worked out. Nothing was applied."
                raise ClaimantError(cause, "Run it again.", code=ErrorCode.CONFLICT)
        replacements = [replacement for edit in edits.values() for replacement in edit.replacements]
        params = types.ApplyWorkspaceEditParams(workspace_edit(client, places, replacements), label)
        reply = asyncio.run_coroutine_threadsafe(ask(params), loop).result()
        if not (isinstance(reply, dict) and reply.get("applied")):
            reason = reply.get("failureReason") if isinstance(reply, dict) else None
            cause = f"The editor did not apply the edit{f': {reason}' if reason else ''}."
            raise ClaimantError(
                cause, "Undo any part that it made, and run it again.", code=ErrorCode.CONFLICT
            )

    project.session.editor = apply
