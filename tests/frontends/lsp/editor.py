"""A pytest-lsp client that behaves like an editor with one project open."""

import asyncio
import itertools
import json

from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import LanguageClient
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

from examples.scripted_editor import SERVER

PATIENCE = 90
NOTIFICATIONS = (
    "claimsChanged",
    "evidenceChanged",
    "routesChanged",
    "sinksChanged",
    "stream",
    "clipboard",
    "trace",
    "preview",
)

VIEWS = """\
from flask import request

from store import find


def search():
    return find(request.args["name"])
"""
STORE = """\
import sqlite3


def find(name):
    cursor = sqlite3.connect("shop.db").cursor()
    cursor.execute(f"SELECT * FROM products WHERE name = '{name}'")
"""
SAFE_VIEWS = VIEWS.replace('request.args["name"]', '"tea"')
INJECTION = {"views.py": VIEWS, "store.py": STORE}

_as_json = get_converter().unstructure


def lines(first, last=None):
    """Whole lines, counted from 1, as an editor selects them."""
    return types.Range(types.Position(first - 1, 0), types.Position(last or first, 0))


def converter():
    made = get_converter()
    # lsprotocol takes any code action that has a command for a bare command.
    made.register_structure_hook(
        types.Command | types.CodeAction, lambda one, _: made.structure(one, types.CodeAction)
    )
    return made


class Editor:
    def __init__(self):
        self.client = client = LanguageClient(converter_factory=converter)
        self.root = None
        self.published, self.heard, self.questions, self.lens_refreshes = [], [], [], []
        self.choose = lambda labels: None
        self._versions = itertools.count(1)
        self._open = set()

        def publish(params):
            self.published.append(params)
            client.diagnostics[params.uri] = params.diagnostics

        def ask(params):
            self.questions.append(params)
            label = self.choose([action.title for action in params.actions])
            return label and types.MessageActionItem(label)

        features = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: publish,
            types.WINDOW_SHOW_MESSAGE_REQUEST: ask,
            types.WORKSPACE_CODE_LENS_REFRESH: lambda params: self.lens_refreshes.append(params),
        }
        for event in NOTIFICATIONS:
            features[f"claimant/{event}"] = self._hearing(event)
        register_lsp_features(client, DEFAULT_CLIENT_FEATURES | features)

    def _hearing(self, event):
        return lambda params: self.heard.append((event, params))

    async def start(self, capabilities, options, environment):
        await self.client.start_io(*SERVER, env=environment)
        typed = get_converter().structure(capabilities, types.ClientCapabilities)
        params = types.InitializeParams(typed, initialization_options=options)
        self.capabilities = (await self.client.initialize_session(params)).capabilities

    async def stop(self):
        await self.client.shutdown_session()
        await self.client.stop()

    def change_folders(self, added=(), removed=()):
        added, removed = (
            [types.WorkspaceFolder(one.as_uri(), one.name) for one in some] for some in (added, removed)
        )
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    async def enter(self, root):
        self.root = root
        self.change_folders(added=[root])
        await self.settle()

    async def leave(self):
        for uri in list(self._open):
            self.close(uri)
        workspaces = (await self.request("claimant/claims"))["workspaces"]
        event = types.WorkspaceFoldersChangeEvent(
            [], [types.WorkspaceFolder(one["uri"], "") for one in workspaces]
        )
        self.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))
        await self.request("claimant/claims")
        client = self.client
        for record in (self.published, self.heard, self.questions, client.messages, client.log_messages):
            record.clear()
        for record in (
            client.shown_documents,
            client.diagnostics,
            client.progress_reports,
            self.lens_refreshes,
        ):
            record.clear()

    def uri(self, name):
        return name if ":" in str(name)[2:] else (self.root / name).as_uri()

    def identifier(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def open(self, name, text=None):
        text = (self.root / name).read_bytes().decode() if text is None else text
        self._open.add(self.uri(name))
        item = types.TextDocumentItem(self.uri(name), "python", next(self._versions), text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def edit(self, name, text, at=None):
        whole = types.TextDocumentContentChangeWholeDocument(text)
        change = types.TextDocumentContentChangePartial(range=at, text=text) if at else whole
        document = types.VersionedTextDocumentIdentifier(version=next(self._versions), uri=self.uri(name))
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return document.version

    def save(self, name, text):
        self.edit(name, text)
        (self.root / name).write_bytes(text.encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.identifier(name)))

    def close(self, name):
        self._open.discard(self.uri(name))
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier(name)))

    def report_changes(self, *names):
        events = [types.FileEvent(self.uri(name), types.FileChangeType.Changed) for name in names]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    async def request(self, method, params=None):
        reply = self.client.protocol.send_request_async(method, {} if params is None else params)
        return await asyncio.wait_for(reply, PATIENCE)

    async def settle(self):
        """The claims of the first workspace, once the server has caught up."""
        workspaces = (await self.request("claimant/claims", {"wait": True}))["workspaces"]
        return workspaces[0]["claims"] if workspaces else []

    async def until(self, condition):
        """For what the server learns from the disk, which no request can wait for."""
        async with asyncio.timeout(PATIENCE):
            while not condition():
                await asyncio.sleep(0.02)

    def diagnostics(self, name):
        return list(self.client.diagnostics.get(self.uri(name), ()))

    def codes(self, name):
        return [diagnostic.code for diagnostic in self.diagnostics(name)]

    @property
    def messages(self):
        return [message.message for message in self.client.messages]

    @property
    def log(self):
        return "\n".join(message.message for message in self.client.log_messages)

    async def pull(self, name, previous=None):
        params = types.DocumentDiagnosticParams(self.identifier(name), previous_result_id=previous)
        return await self.request(types.TEXT_DOCUMENT_DIAGNOSTIC, params)

    async def hover(self, name, line):
        params = types.HoverParams(self.identifier(name), types.Position(line - 1, 4))
        answer = await self.request(types.TEXT_DOCUMENT_HOVER, params)
        return answer and answer.contents.value

    async def lenses(self, name):
        return await self.request(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensParams(self.identifier(name)))

    async def actions(self, name, selection, **context):
        """Those of the menu, and those behind its last entry."""
        found = await self.menu(name, selection, **context)
        more = found.pop("Other Claimant actions…", None)
        for choice in more.command.arguments[0]["fields"][0]["choices"] if more else ():
            title, chosen = choice["label"], json.loads(choice["value"])
            command = types.Command(title, chosen["command"], arguments=[chosen["argument"]])
            found[title] = types.CodeAction(title, command=command)
        return found

    async def menu(self, name, selection, **context):
        params = types.CodeActionParams(
            self.identifier(name), selection, types.CodeActionContext([], **context)
        )
        return {
            action.title: action for action in await self.request(types.TEXT_DOCUMENT_CODE_ACTION, params)
        }

    async def command(self, name, **arguments):
        return await self.execute(f"claimant.{name}", _as_json(arguments))

    async def execute(self, command, *arguments):
        params = types.ExecuteCommandParams(command, list(arguments))
        return await self.request(types.WORKSPACE_EXECUTE_COMMAND, params)

    async def run(self, action, *answers):
        """Carries out a code action as a client would, typing `answers` at its prompts."""
        command, (argument,) = action.command.command, action.command.arguments
        if command == "claimant.prompt":
            typed = dict(zip((field["name"] for field in argument["fields"]), answers, strict=True))
            command, argument = argument["command"], argument["arguments"] | typed
        return await self.execute(command, argument)
