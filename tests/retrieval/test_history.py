import subprocess

import pytest

from lsp_server.contracts.progress import SILENT
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.retrieval.commits import CommitReader
from lsp_server.retrieval.history import GitHistory
from lsp_server.workspace.git import resolve_commit

CODE = '''LIMIT = 1


class Cart:
    """class Docs: ..."""

    @cached
    def total(self):
        def inner():
            return 2

    async def päy(self):
        return 3


def free():
    return 4


AFTER = 5
'''


def functions(**values):
    return "".join(f"def {name}():\n    return {value}\n" for name, value in values.items())


def together(root, seed, revision="HEAD", cache=None):
    co_changes = GitHistory(root, cache).co_changes(revision, [Unit(*seed.split("::"))], SILENT)
    return {"::".join(unit): count for unit, _, count in co_changes.together}


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("2", "9", ["Cart.total"]),
        ("@cached", "@cached(9)", ["Cart.total"]),
        ("3", "9", ["Cart.päy"]),
        ("Docs", "Words", ["Cart"]),
        ("5", "9", [""]),
        ("def free", "def added(): ...\ndef free", ["added"]),
        ("\n", " \r\n", []),
    ],
)
def test_a_change_is_laid_to_the_symbol_that_has_it(project, old, new, names):
    project.write({"m.py": CODE}).commit()
    (project.root / "m.py").write_bytes(CODE.replace(old, new).encode())
    project.commit()
    commit = resolve_commit(project.root, "HEAD")
    assert CommitReader(project.root).changes([commit]) == {commit: [("m.py", "m.py", names)]}


@pytest.fixture
def past(project):
    project.write({"lib/a.py": functions(f=0, g=0), "lib/b c.py": functions(h=0, i=0)}).commit()
    project.write({"lib/a.py": functions(f=1, g=0), "lib/b c.py": functions(h=1, i=0)}).commit()
    (project.root / "lib/b c.py").rename(project.root / "lib/moved.py")
    project.commit()
    project.write({"lib/a.py": functions(f=2, g=2), "lib/moved.py": functions(h=2, i=0)}).commit()
    return project


def test_files_are_followed_through_renames_and_later_commits_are_not_seen(past, tmp_path):
    cache = tmp_path / "cache"
    assert together(past.root, "lib/a.py::f", cache=cache) == {"lib/moved.py::h": 2, "lib/a.py::g": 1}
    assert together(past.root, "lib/a.py::f", "HEAD~2", cache) == {"lib/b c.py::h": 1}


def test_a_workspace_may_be_a_folder_of_a_repository(past):
    assert together(past.root / "lib", "a.py::f") == {"moved.py::h": 2, "a.py::g": 1}


def test_the_edge_of_a_shallow_clone_is_no_change(past, tmp_path):
    subprocess.run(["git", "clone", "-q", "--depth=2", past.root.as_uri(), tmp_path / "shallow"], check=True)
    assert together(tmp_path / "shallow", "lib/a.py::f") == {"lib/moved.py::h": 1, "lib/a.py::g": 1}


def test_a_sweep_ties_nothing(project):
    for value in (0, 1):
        project.write({f"m{number}.py": functions(f=value) for number in range(31)}).commit()
    assert together(project.root, "m0.py::f") == {}
