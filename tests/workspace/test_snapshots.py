import os
import random

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace import scanner
from lsp_server.workspace.snapshot import MAX_FILE_BYTES
from lsp_server.workspace.workspace import Workspace, find_root

TREE = {
    ".gitignore": "generated/\n*.local.py\n",
    "app/.gitignore": "!kept.local.py\n",
    "app/kept.local.py": "",
    "app/café au lait.py": "",
    "app/page.html": "",
    "app/main.go": "",
    "api.yaml": "operationId: x",
    "data.json": "{}",
    "mine.local.py": "",
    "generated/a.py": "",
    "env/pyvenv.cfg": "",
    "env/lib/a.py": "",
    "web/node_modules/a.py": "",
}


@pytest.mark.parametrize("in_git", [False, True])
def test_which_files_are_read(project, in_git):
    project.write(TREE)
    if in_git:
        project.git("init")
    snapshot = project.workspace.snapshot()
    assert list(snapshot.files) == ["api.yaml", "app/café au lait.py", "app/kept.local.py", "app/page.html"]
    assert snapshot.other_languages == {"Go": 1}


def test_ignoring_a_tracked_file_does_not_hide_it(project):
    project.write({"a.py": ""}).commit()
    assert list(project.write({".gitignore": "a.py"}).workspace.snapshot().files) == ["a.py"]


def test_a_nested_repository_and_an_ignored_folder_that_was_opened(project):
    project.write({"vendor/lib/a.py": "", "scratch/b.py": "", ".gitignore": "scratch/"}).git("init")
    project.git("init", "vendor/lib")
    assert list(project.workspace.snapshot().files) == ["vendor/lib/a.py"]
    assert list(Workspace(project.root / "scratch").snapshot().files) == ["b.py"]


def test_excluded_files_are_named_and_not_read(project):
    project.write({"claimant.toml": 'exclude = ["old/"]', "old/a.py": "", "b.py": ""})
    snapshot = project.workspace.snapshot()
    assert (list(snapshot.files), snapshot.excluded) == (["b.py"], ("old/a.py",))


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_what_cannot_be_read_is_passed_over_with_its_reason(project, tmp_path):
    project.write({"binary.py": b"\0", "huge.py": b"#" * (MAX_FILE_BYTES + 1), "../secret.py": "x = 1"})
    for name, target in {"out.py": "../secret.py", "loop.py": "loop.py", "up": "..", "self": "self"}.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe.py")
    snapshot = project.workspace.snapshot()
    assert snapshot.files == {}
    assert snapshot.passed_over == {
        "binary.py": "it is binary",
        "huge.py": "it is larger than 4 MiB",
        "loop.py": "it is a symbolic link loop",
        "out.py": "it links outside the workspace",
        "pipe.py": "it is not a regular file",
        "self": "it is a symbolic link loop",
        "up": "it is a symbolic link loop",
    }


def test_a_snapshot_is_the_same_however_the_file_was_saved(project):
    saved = (b"x = 1\n", b"x = 1\r\n", b"\xef\xbb\xbfx = 1\n", b"x = 2\n")
    plain, crlf, marked, other = (project.write({"a.py": data}).workspace.snapshot().id for data in saved)
    assert plain == crlf == marked != other


def test_buffers_win_until_they_close(project):
    workspace = project.write({"a.py": "disk"}).workspace
    workspace.buffers = {"a.py": "typed", "new.py": "unsaved"}
    assert {path: file.text for path, file in workspace.snapshot().files.items()} == workspace.buffers
    assert workspace.read_text("a.py") == "typed"
    workspace.buffers = {}
    assert [file.text for file in workspace.snapshot(changed=[]).files.values()] == ["disk"]


def test_changes_are_seen_when_named(project):
    workspace = project.write({"a.py": "1", "b.py": "1"}).workspace
    workspace.snapshot()
    project.write({"a.py": "2", "c.py": "3"})
    (project.root / "b.py").unlink()
    files = workspace.snapshot(changed=["a.py", "b.py", "c.py"]).files
    assert {path: file.text for path, file in files.items()} == {"a.py": "2", "c.py": "3"}


def test_a_commit_is_read_without_the_working_tree(project):
    first = project.write({"a.py": "old\n"}).commit()
    then = project.workspace.snapshot()
    project.write({"a.py": "new\n"})
    assert project.workspace.commit_snapshot(first).id == then.id
    assert then.with_texts({"a.py": "new\n"}).id == project.workspace.snapshot().id
    with pytest.raises(ClaimantError, match="knows no commit"):
        project.workspace.commit_snapshot("--output=x")


def test_the_root_is_the_nearest_marked_folder(project):
    project.write({"claimant.toml": "", "inner/ctx/evidence/x": "", "inner/a/b.py": "", "other/c.py": ""})
    assert find_root(project.root / "inner/a/b.py") == project.root / "inner"
    assert find_root(project.root / "other") == project.root


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("../secret", "outside"),
        ("link", "outside"),
        ("no.py", "no file"),
        ("a\0", "NUL"),
        ("bin", "not text"),
    ],
)
def test_reading_refuses_clearly(project, path, words):
    project.write({"../secret": "x", "bin": b"\0"})
    (project.root / "link").symlink_to("../secret")
    with pytest.raises(ClaimantError, match=words):
        project.workspace.read_text(path)


def test_a_tracked_path_does_not_lead_through_a_link(project, tmp_path):
    project.write({"app/a.py": "ours", "../outside/a.py": "secret"}).commit()
    (project.root / "app").rename(tmp_path / "moved")
    (project.root / "app").symlink_to(tmp_path / "outside")
    snapshot = project.workspace.snapshot()
    assert (snapshot.files, snapshot.passed_over["app"]) == ({}, "it links outside the workspace")


def test_git_cannot_be_told_to_list_another_tree(project, tmp_path):
    project.write({"a.py": "", "100644 odd\tname.py": "", "../outside/b.py": ""}).git("init")
    project.git("config", "core.worktree", str(tmp_path / "outside"))
    assert project.workspace.paths() == ["100644 odd\tname.py", "a.py"]


def test_a_submodule_is_listed_whether_or_not_it_is_there(project):
    commit = project.write({"a.py": "", "full/b.py": ""}).commit()
    project.git("rm", "-r", "--cached", "full")
    project.git("init", "full")
    (project.root / "empty").mkdir()
    for name in ("full", "empty", "absent"):
        project.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{name}")
    assert project.workspace.paths() == ["a.py", "full/b.py"]


def test_bad_lines_of_a_gitignore_cost_neither_time_nor_the_good_ones(project):
    name = "a" * 200 + ".py"
    project.write({".gitignore": f"[z-a]\n{'*a' * 20}b\nold.py\n", "old.py": "", name: ""})
    assert list(project.workspace.snapshot().files) == [name]


@pytest.mark.parametrize(
    ("limit", "words"), [("listing.MAX_FILES", "files"), ("scanner.MAX_SOURCE_BYTES", "source")]
)
def test_a_workspace_past_a_limit_is_refused(project, monkeypatch, limit, words):
    project.write({"a.py": "x", "b.py": "x"})
    monkeypatch.setattr(f"lsp_server.workspace.{limit}", 2)
    assert len(project.workspace.snapshot().files) == 2
    with pytest.raises(ClaimantError, match=f"more than .* {words}"):
        project.write({"c.py": "x"}).workspace.snapshot()


def test_tracked_code_cannot_hide_in_silence_as_a_dependency(project):
    hidden = ("app/pyvenv.cfg", "app/deep/a.py", "lib/site-packages/b.py", "node_modules/c.js", "d.py")
    commit = project.write(dict.fromkeys(hidden, "")).commit()
    project.write({"env/pyvenv.cfg": "", "env/untracked.py": ""})
    for snapshot in (project.workspace.snapshot(), project.workspace.commit_snapshot(commit)):
        assert (list(snapshot.files), list(snapshot.passed_over)) == (
            ["d.py"],
            ["app/", "lib/site-packages/"],
        )
    project.write({"claimant.toml": 'exclude = ["lib/"]'})
    assert list(project.workspace.snapshot().passed_over) == ["app/"]


def test_a_buffer_that_is_saved_and_closed_stays(project):
    workspace = project.workspace
    workspace.buffers = {"new.py": "typed"}
    workspace.snapshot()
    project.write({"new.py": "saved"})
    workspace.buffers = {}
    assert [file.text for file in workspace.snapshot(changed=["new.py"]).files.values()] == ["saved"]


def test_a_save_looks_at_no_other_path(project, monkeypatch):
    workspace = project.write({"a.py": "one", "b.py": "two"}).workspace
    workspace.buffers = {"a.py": "one"}
    workspace.snapshot()
    monkeypatch.delattr(scanner, "_assemble")
    workspace.buffers = {"a.py": "three"}
    assert [file.text for file in workspace.snapshot(changed=[]).files.values()] == ["three", "two"]


def test_after_any_named_changes_a_snapshot_equals_a_fresh_one(project):
    chance, names = random.Random(0), ["a.py", "b.py", "api.yaml", "page.html", "script", "x.js"]
    texts = ["", "import a", "operationId: b", "\0", "x = 1\r\n"]
    workspace = project.write(dict.fromkeys(names, "")).workspace
    for _ in range(300):
        name, text = chance.choice(names), chance.choice(texts)
        move = chance.choice(["type", "type", "close", "write", "write", "delete"])
        if move == "type":
            workspace.buffers = {**workspace.buffers, name: text}
        elif move == "close":
            workspace.buffers = {other: held for other, held in workspace.buffers.items() if other != name}
        elif move == "write":
            project.write({name: text.encode()})
        else:
            (project.root / name).unlink(missing_ok=True)
        taken = workspace.snapshot({"type": [], "delete": None}.get(move, [name]))
        assert taken == Workspace(project.root).snapshot(buffers=workspace.buffers), (move, name, text)
