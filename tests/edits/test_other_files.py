import pytest

RENAME = {
    "intent": "edit",
    "scope": {"repo_id": ".", "snapshot_id": "worktree"},
    "operations": [{"type": "rename_symbol", "target": "shop.db.find", "params": {"new_name": "fetch"}}],
    "dry_run": False,
}


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"README.md": ">>> from shop import *\n>>> find()\n1\n"}, "held"),
        ({"docs/use.rst": "Use::\n\n    >>> from shop.db import find\n"}, "held"),
        ({"old.py": b"# caf\xe9\nfrom shop.db import find\n"}, "held"),
        ({"README.md": "In shop.db you will find all.\n\n>>> import shop\n"}, "applied"),
        ({"README.md": ">>> 'abc'.find('b')\n"}, "applied"),
    ],
    ids=["markdown", "rst", "undecodable", "prose", "another find"],
)
def test_a_use_in_a_file_that_is_not_edited_holds_the_edit(project, files, status):
    project.write(
        {"shop/__init__.py": "from shop.db import *\n", "shop/db.py": "def find():\n    return 1\n"}
    )
    result = project.write(files).run("execute", spec=RENAME)
    assert result.legacy_result["status"] == status
    assert ("def find" in (project.root / "shop/db.py").read_text()) == (status == "held")
