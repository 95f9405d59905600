"""An operation's edit, handed to the editor."""

import asyncio
from unittest.mock import Mock

import pytest
from lsprotocol import types

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.spans import Span
from lsp_server.edits.editor import FileEdit
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.editing import link_editor
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.state import ServerState

ABLE = {"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}}}
RENAME = {
    "open.py": FileEdit('"😀"; old()\n', [(Span("open.py", 1, 5, 1, 8), "new")]),
    "closed.py": FileEdit("def old(): ...\n", [(Span("closed.py", 1, 4, 1, 7), "new")]),
}


async def apply(project, requests, *, capabilities=ABLE, buffer='"😀"; old()\r\n', reply=None):
    async def answer(method, params):
        requests.append((method, params))
        return reply or {"applied": True}

    project.write({"open.py": "", "closed.py": "def old(): ...\n"})
    client = Client(Mock(), {"capabilities": capabilities})
    client.request = answer
    opened, path = OpenProject(ServerState(client), project.workspace), project.root / "open.py"
    opened.hold("open.py", Document(path.as_uri(), path, 7, buffer, client.unit))
    link_editor(opened)
    await asyncio.to_thread(opened.session.editor, "Rename old", RENAME)


async def test_it_is_one_edit_with_the_version_of_each_open_file(project):
    await apply(project, requests := [])
    ((method, params),) = requests
    assert (method, params.label) == (types.WORKSPACE_APPLY_EDIT, "Rename old")
    changes = params.edit.document_changes
    assert [(one.text_document.version, one.edits[0].range.start.character) for one in changes] == [
        (7, 6),
        (None, 4),
    ]


@pytest.mark.parametrize(
    ("circumstance", "complaint", "asked"),
    [
        ({"buffer": "typed since\n"}, "open.py has changed", 0),
        ({"capabilities": {}}, "cannot apply edits", 0),
        ({"reply": {"applied": False, "failureReason": "read-only"}}, "did not apply the edit: read-only", 1),
    ],
)
async def test_an_edit_that_was_not_made_is_an_error(project, circumstance, complaint, asked):
    requests = []
    with pytest.raises(ClaimantError, match=complaint):
        await apply(project, requests, **circumstance)
    assert len(requests) == asked
