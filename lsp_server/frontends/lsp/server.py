"""The methods that the server answers, and the capabilities that announce them."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from lsprotocol import types

from lsp_server import VERSION
from lsp_server.frontends.lsp import claim_listing, evidence_listing, listings, pulling, reading
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.code_actions.menu import RUN_ACTION_COMMAND, chosen_command
from lsp_server.frontends.lsp.code_actions.request import KINDS, code_actions
from lsp_server.frontends.lsp.commands import Commands, command_names
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.framing import message_bodies
from lsp_server.frontends.lsp.lifetime import Lifetime
from lsp_server.frontends.lsp.protocol import Protocol, connect
from lsp_server.frontends.lsp.publisher import SOURCE
from lsp_server.frontends.lsp.routes.lenses import SHOW_ROUTES_COMMAND
from lsp_server.frontends.lsp.routes.listing import list_routes
from lsp_server.frontends.lsp.routes.showing import show_routes
from lsp_server.frontends.lsp.routes.symbols import workspace_symbols
from lsp_server.frontends.lsp.state import ServerState


async def serve(incoming: BinaryIO, outgoing: BinaryIO) -> NoReturn:
    logging.basicConfig(level=logging.WARNING, format="claimant: %(message)s")
    loop, lifetime = asyncio.get_running_loop(), Lifetime()
    protocol = connect(outgoing, on_broken=lifetime.end)
    protocol.serve(types.INITIALIZE, partial(_initialize, protocol, lifetime))
    protocol.serve(types.EXIT, lambda _: lifetime.end())

    def read() -> None:
        try:
            for body in message_bodies(incoming):
                loop.call_soon_threadsafe(protocol.receive, body)
        finally:
            lifetime.end()

    threading.Thread(target=read, name="protocol", daemon=True).start()
    await lifetime.run_out(lambda: 0 if protocol.shut_down else 1)


def _initialize(protocol: Protocol, lifetime: Lifetime, given: object) -> dict[str, Any]:
    params = given if isinstance(given, dict) else {}
    if isinstance(editor := params.get("processId"), int) and editor > 0:
        lifetime.end_with(editor)
    client = Client(protocol, params)
    folders = Folders(ServerState(client))
    _serve_notifications(protocol, folders)
    _serve_requests(protocol, folders)
    protocol.initialized = True
    # Nothing may be sent before the answer to this request.
    asyncio.get_running_loop().call_soon(folders.change_folders, _initial_folders(params), [])
    return {"capabilities": _capabilities(client), "serverInfo": {"name": "claimant", "version": VERSION}}


def _initial_folders(params: dict[str, Any]) -> list[str]:
    listed = params.get("workspaceFolders")
    uris = (
        [folder.get("uri") for folder in listed if isinstance(folder, dict)]
        if isinstance(listed, list)
        else []
    )
    legacy = params.get("rootPath")
    from_path = Path(legacy).as_uri() if isinstance(legacy, str) and Path(legacy).is_absolute() else None
    return [uri for uri in uris or [params.get("rootUri") or from_path] if isinstance(uri, str)]


def _capabilities(client: Client) -> types.ServerCapabilities:
    pull = types.DiagnosticOptions(
        identifier=SOURCE, inter_file_dependencies=True, workspace_diagnostics=not client.pushes
    )
    offered = command_names() + [SHOW_ROUTES_COMMAND] * (client.option("showRoutes") is not True)
    offered += [RUN_ACTION_COMMAND] * client.prompts
    commands = [] if client.option("advertiseCommands") is False else offered
    return types.ServerCapabilities(
        position_encoding=client.unit,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        diagnostic_provider=pull if client.pulls else None,
        hover_provider=True,
        code_action_provider=types.CodeActionOptions(code_action_kinds=KINDS),
        code_lens_provider=types.CodeLensOptions(),
        completion_provider=types.CompletionOptions(),
        definition_provider=True,
        workspace_symbol_provider=True,
        execute_command_provider=types.ExecuteCommandOptions(commands, work_done_progress=True),
        workspace=types.WorkspaceOptions(
            types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
        ),
    )


def _serve_notifications(protocol: Protocol, folders: Folders) -> None:
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        event = params.event
        folders.change_folders([one.uri for one in event.added], [one.uri for one in event.removed])

    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            folders.disk_changed(change.uri)

    def edit(params: types.DidChangeTextDocumentParams) -> None:
        folders.edit(params.text_document.uri, params.text_document.version, params.content_changes)

    protocol.serve(types.INITIALIZED, lambda _: None)
    protocol.serve(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, change_folders)
    protocol.serve(
        types.WORKSPACE_DID_CHANGE_CONFIGURATION,
        lambda params: folders.server.client.configure(params.settings),
    )
    protocol.serve(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, files_changed)
    protocol.serve(types.TEXT_DOCUMENT_DID_OPEN, lambda params: folders.open(params.text_document))
    protocol.serve(types.TEXT_DOCUMENT_DID_CHANGE, edit)
    protocol.serve(
        types.TEXT_DOCUMENT_DID_SAVE, lambda params: folders.save(params.text_document.uri, params.text)
    )
    protocol.serve(types.TEXT_DOCUMENT_DID_CLOSE, lambda params: folders.close(params.text_document.uri))


def _serve_requests(protocol: Protocol, folders: Folders) -> None:
    commands = Commands(folders)

    def on_document(method: str, answer: Callable[[Folder, Document, Any], Awaitable[object]]) -> None:
        async def handle(params: Any) -> object:
            found = folders.document(params.text_document.uri)
            return await answer(*found, params) if found else None

        protocol.serve(method, handle)

    async def execute(params: types.ExecuteCommandParams) -> object:
        if params.command == RUN_ACTION_COMMAND:
            params = chosen_command(params)
        run = partial(show_routes, folders) if params.command == SHOW_ROUTES_COMMAND else commands.execute
        return await run(params)

    async def shut_down(_: object) -> None:
        for folder in folders:
            folder.stop()
        for folder in folders:
            await folder.listing.in_thread(folder.project.idle_writer.close)

    on_document(types.TEXT_DOCUMENT_HOVER, reading.hover)
    on_document(types.TEXT_DOCUMENT_CODE_LENS, reading.code_lenses)
    on_document(types.TEXT_DOCUMENT_COMPLETION, reading.completions)
    on_document(types.TEXT_DOCUMENT_DEFINITION, reading.definitions)
    on_document(types.TEXT_DOCUMENT_CODE_ACTION, code_actions)
    protocol.serve(types.TEXT_DOCUMENT_DIAGNOSTIC, partial(pulling.document_report, folders))
    protocol.serve(types.WORKSPACE_DIAGNOSTIC, partial(pulling.workspace_report, folders))
    protocol.serve(types.WORKSPACE_EXECUTE_COMMAND, execute)
    protocol.serve(types.WORKSPACE_SYMBOL, partial(workspace_symbols, folders))
    protocol.serve("claimant/claims", partial(claim_listing.list_claims, folders))
    protocol.serve("claimant/nextClaim", partial(claim_listing.next_claim, folders))
    protocol.serve("claimant/sinks", partial(listings.list_sinks, folders))
    protocol.serve("claimant/evidence", partial(evidence_listing.list_evidence, folders))
    protocol.serve("claimant/routes", partial(list_routes, folders))
    protocol.serve(types.SHUTDOWN, shut_down)
