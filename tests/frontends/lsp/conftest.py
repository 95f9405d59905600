"""Three real servers, one for each kind of client. Each test opens a folder of its own in one of them."""

import os

import pytest
import pytest_asyncio

from tests.frontends.lsp.editor import Editor

_PUSH = {"publishDiagnostics": {"relatedInformation": True, "versionSupport": True}}
_WINDOW = {"workDoneProgress": True, "showDocument": {"support": True}}
_PLUGIN = {"prompts": True, "notifications": True, "showRoutes": True}
_CLIENTS = {
    # Like Neovim on Linux.
    "plugin": (
        {"general": {"positionEncodings": ["utf-8"]}, "textDocument": _PUSH, "window": _WINDOW},
        _PLUGIN,
    ),
    # Like VS Code.
    "puller": (
        {
            "textDocument": _PUSH | {"diagnostic": {}},
            "window": _WINDOW,
            "workspace": {
                "diagnostics": {"refreshSupport": True},
                "codeLens": {"refreshSupport": True},
                "didChangeWatchedFiles": {"dynamicRegistration": True},
                "workspaceEdit": {"documentChanges": True},
                "applyEdit": True,
            },
        },
        _PLUGIN,
    ),
    "stranger": ({"textDocument": _PUSH, "window": {"showDocument": {"support": True}}}, None),
}


@pytest.fixture(scope="session")
def servers_home(tmp_path_factory):
    return tmp_path_factory.mktemp("servers-home").resolve()


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def running_editors():
    editors = {}
    yield editors
    for editor in editors.values():
        await editor.stop()


def _editor_fixture(kind):
    @pytest_asyncio.fixture(name=kind, loop_scope="session")
    async def fixture(running_editors, servers_home, project, monkeypatch):
        # The test's own calls must find the state that the server has.
        monkeypatch.setenv("CLAIMANT_HOME", str(servers_home))
        project.__init__(project.root)
        if kind not in running_editors:
            await (started := Editor()).start(*_CLIENTS[kind], dict(os.environ))
            running_editors[kind] = started
        editor = running_editors[kind]
        editor.root = project.root
        yield editor
        faults = [message for message in editor.messages if "Internal error" in message]
        await editor.leave()
        assert not faults

    return fixture


plugin, puller, stranger = map(_editor_fixture, _CLIENTS)
