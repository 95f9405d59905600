"""Undoing half an edit before anything reads the workspace. Imports nothing unless there is one."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lsp_server.service.context import Context


def undo_interrupted_edit(context: "Context") -> None:
    workspace = context.workspace
    if not (workspace.state_dir / "edits" / "pending.json").is_file():
        return
    from lsp_server.edits.journal import Journal

    with Journal(workspace.root, workspace.state_dir).exclusive() as notes:
        for note in notes:
            context.reporter.say(note)
