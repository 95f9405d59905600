"""The first release applied one rename, and was killed between the two files of a second."""

import json
import shutil
from pathlib import Path

SAMPLE = Path(__file__).parent / "formats/v1/interrupted_edit"


def test_half_an_edit_is_undone_and_a_receipt_still_counts(project, cli):
    shutil.copytree(SAMPLE / "workspace", project.root, dirs_exist_ok=True)
    shutil.copytree(SAMPLE / "edits", project.workspace.state_dir / "edits")
    spec = {
        "intent": "edit",
        "scope": {"repo_id": ".", "snapshot_id": "worktree"},
        "transaction_id": "first",
        "dry_run": False,
        "operations": [{"type": "rename_symbol", "target": "db.find", "params": {"new_name": "fetch"}}],
    }
    done = cli("execute", "-", "--format", "json", stdin=json.dumps(spec))
    assert "has been undone" in done.err
    assert done.json["legacy_result"]["status"] == "already_applied"
    assert {file.name: file.read_bytes() for file in project.root.iterdir()} == {
        "db.py": b"def fetch(name):\r\n    return name\r\n",
        "views.py": b'import db\n\nprint(db.fetch("a"))\n',
    }
