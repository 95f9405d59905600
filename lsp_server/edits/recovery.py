"""Undoing half an edit before anything reads the workspace. Imports nothing unless there is one."""

from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.workspace import Workspace


def undo_interrupted_edit(workspace: Workspace, reporter: Reporter) -> None:
    if not (workspace.state_dir / "edits" / "pending.json").is_file():
        return
    from lsp_server.edits.journal import Journal

    with Journal(workspace.root, workspace.state_dir).exclusive() as notes:
        for note in notes:
            reporter.say(note)
