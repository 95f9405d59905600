"""An edit spec, run through the real server."""

import pytest
from lsprotocol import types

from tests.agents.specs.shop import FILES, rename

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_it_is_one_versioned_edit_of_the_unsaved_text_and_no_file_is_written(puller, project):
    requests = []

    @puller.client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        requests.append(params)
        return types.ApplyWorkspaceEditResult(applied=True)

    await puller.enter(project.write(FILES).root)
    puller.open("shop/views.py", "from shop import db\n\ndb.find(1)\n")
    await puller.command("execute", spec=rename(dry_run=False))
    [request] = requests
    closed, opened = request.edit.document_changes
    assert closed.text_document.version is None
    assert opened.text_document.version is not None
    assert [(edit.range.start.line, edit.new_text) for edit in opened.edits] == [(2, "etch")]
    assert "def find(" in (project.root / "shop/db.py").read_text()
