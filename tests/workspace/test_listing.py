"""A listing that is kept must be the one that a fresh look would give."""

import os

import pytest

from lsp_server.workspace.listing import Lister

FILES = {".gitignore": "*.log\n", "app/a.py": "", "app/deep/b.py": "", "logs/only.log": ""}


def aged(root):
    for path in (root, *root.rglob("*")):
        os.utime(path, (1e9, 1e9))


@pytest.fixture(params=["git", "plain"])
def root(request, project):
    project.write(FILES)
    if request.param == "git":
        project.commit()
    (project.root / "empty/inside").mkdir(parents=True)
    project.write({"new/c.py": ""})
    aged(project.root)
    return project.root


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("app/deep/added.py", ""),
        ("empty/inside/added.py", ""),
        ("logs/added.py", ""),
        ("new/c.py", None),
        (".gitignore", "c.py\n"),
        ("new/.gitignore", "*\n"),
        ("app/deep/pyvenv.cfg", ""),
    ],
)
def test_no_change_is_missed_even_with_its_time_set_back(root, path, text):
    lister = Lister(root)
    before = lister.listing()
    (root / path).unlink() if text is None else (root / path).write_text(text)
    os.utime((root / path).parent, (2e8, 2e8))
    assert before != lister.listing() == Lister(root).listing()


def test_gits_own_exclusions_are_noticed(project):
    project.write(FILES).commit()
    aged(project.write({"new.py": ""}).root)
    lister = Lister(project.root)
    assert "new.py" in lister.listing().paths
    project.write({".git/info/exclude": "new.py\n"})
    assert "new.py" not in lister.listing().paths


@pytest.mark.skipif(os.name == "nt", reason="Windows' folder stamps are not relied on.")
def test_only_a_settled_listing_is_kept(root):
    lister = Lister(root)
    assert lister.listing() is lister.listing()
    os.utime(root / "app")
    assert lister.listing() is not lister.listing()
