"""Worktrees, submodules, and clones that are sparse, partial or another user's."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lsp_server.workspace.workspace import Workspace
from tests.conftest import Project

LOCAL = ("-c", "protocol.file.allow=always")


def injection(name):
    return (
        f'import os\nfrom flask import request\n\n\ndef {name}():\n    os.system("ls " + request.args["a"])\n'
    )


def standing(cli, *options):
    claims = cli("check", "--format", "json", *options).json["claims"]
    return sorted(claim["location"]["file_path"] for claim in claims if not claim["suppressed"])


def pin_of(cli):
    (item,) = cli("evidence", "list", "--format", "json").json["evidence"]
    return item["anchor"]["status"], item["anchor"].get("file_path")


def beside(project, name):
    (root := project.root.parent / name).mkdir()
    return Project(root)


def run_the_fix(message):
    (command,) = re.findall(r"`(git [^`]*)`", message)
    subprocess.run(shlex.split(command), check=True, capture_output=True)


@pytest.fixture
def pinned(project, cli):
    project.write({"a/x.py": "x = 1\n", "b/y.py": injection("view")})
    assert cli("evidence", "add", "b/y.py::view", "--why", "It runs a command.").status == 0
    project.commit()
    return project


@pytest.fixture
def with_submodule(project):
    library = beside(project, "library").write({"m.py": injection("old")})
    library.commit()
    project.write({"app.py": injection("view")}).commit()
    project.git(*LOCAL, "submodule", "add", library.root.as_uri(), "vendor/lib")
    project.commit()
    return project


@pytest.mark.parametrize(
    ("other", "claims"),
    [
        (("worktree", "add", "trees/other"), ["c/y.py"]),
        (("clone", ".", "trees/other"), ["c/y.py", "trees/other/b/y.py"]),
    ],
    ids=["worktree", "clone"],
)
def test_a_pin_stays_in_its_own_checkout(pinned, cli, other, claims):
    pinned.git(*other)
    pinned.git("mv", "b", "c")
    assert (pin_of(cli), standing(cli)) == (("moved", "c/y.py"), claims)
    shutil.rmtree(pinned.root / "c")
    assert pin_of(cli) == ("lost", None)


def test_a_worktree_is_left_out_wherever_its_repository_is(pinned):
    pinned.git("worktree", "add", "trees/other")
    assert list(Workspace(pinned.root / "trees/other").snapshot().files) == ["a/x.py", "b/y.py"]
    moved = pinned.root.rename(pinned.root.with_name("moved"))
    assert list(Workspace(moved).snapshot().files) == ["a/x.py", "b/y.py"]
    assert list(Workspace(moved.parent).snapshot().files) == ["moved/a/x.py", "moved/b/y.py"]


def test_the_worktrees_of_a_bare_repository_are_its_code(pinned):
    holder = beside(pinned, "holder").write({".git": "gitdir: ./.bare\n"})
    pinned.git("clone", "--bare", ".", str(holder.root / ".bare"))
    holder.git("worktree", "add", "main")
    assert list(holder.workspace.snapshot().files) == ["main/a/x.py", "main/b/y.py"]


def test_what_is_outside_a_sparse_checkout_has_not_gone(pinned, cli):
    cli("baseline")
    pinned.commit()
    recorded = (baseline := pinned.root / "ctx/baseline.jsonl").read_bytes()
    pinned.git("sparse-checkout", "set", "a", "ctx")
    assert "b/y.py" in cli("baseline", "--prune").out
    assert baseline.read_bytes() == recorded

    pinned.write({"a/copy.py": injection("view")})
    assert standing(cli) == standing(cli, "--since", "HEAD") == ["a/copy.py"]
    assert pin_of(cli) == ("lost", None)
    assert "b/y.py is not checked out" in cli("evidence", "refresh").out


def test_a_baseline_outside_a_sparse_checkout_is_not_replaced(pinned, cli):
    cli("baseline")
    pinned.commit()
    pinned.git("sparse-checkout", "set", "a")
    assert "git sparse-checkout add ctx" in cli("baseline").err
    assert "ctx/" in cli("check").out


def test_debt_whose_source_is_outside_a_sparse_checkout_is_kept(project, cli):
    sink = "import os\n\n\ndef run(command):\n    os.system(command)\n"
    source = "from flask import request\nfrom a.x import run\n\n\ndef view():\n    run(request.args['a'])\n"
    project.write({"a/x.py": sink, "b/y.py": source})
    cli("baseline")
    project.commit()
    project.git("sparse-checkout", "set", "a", "ctx")
    pruned = cli("baseline", "--prune", "--format", "json").json
    assert (pruned["recorded"], pruned["dropped"]) == (1, 0)


def test_debt_in_a_submodule_that_is_not_checked_out_is_kept(with_submodule, cli):
    cli("baseline")
    with_submodule.commit()
    with_submodule.git("submodule", "deinit", "--all")
    with_submodule.write({"app.py": "x = 1\n"})
    pruned = cli("baseline", "--prune", "--format", "json").json
    assert (pruned["recorded"], pruned["dropped"], "vendor/lib/" in pruned["summary"]) == (1, 1, True)
    with_submodule.git("rm", "vendor/lib")
    assert cli("baseline", "--prune", "--format", "json").json["recorded"] == 0


def test_since_compares_a_submodule_with_its_commit_at_the_base(with_submodule, cli):
    assert standing(cli, "--since", "HEAD") == []
    Project(with_submodule.root / "vendor/lib").write({"n.py": injection("new")}).commit()
    with_submodule.commit()
    assert standing(cli, "--since", "HEAD~1") == ["vendor/lib/n.py"]


def test_since_says_how_to_fetch_a_submodules_earlier_commit(with_submodule, cli):
    library = Project(with_submodule.root.parent / "library").write({"n.py": injection("new")})
    library.commit()
    with_submodule.git(*LOCAL, "submodule", "update", "--remote")
    with_submodule.commit()
    with_submodule.git(*LOCAL, "clone", "--recurse-submodules", "--shallow-submodules", ".", "../clone")
    options = ("--since", "HEAD~1", "--root", with_submodule.root.parent / "clone")
    refused = cli("check", *options)
    assert (refused.status, "The submodule vendor/lib lacks" in refused.err) == (2, True)
    run_the_fix(refused.err)
    assert standing(cli, *options) == ["vendor/lib/n.py"]


@pytest.mark.parametrize("kept_back", ["blob:none", "tree:0"])
def test_since_in_a_partial_clone_says_how_to_fetch_the_base(project, cli, monkeypatch, kept_back):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    project.write({"a/old.py": injection("old"), "gone.py": "x = 1\n"}).commit()
    (project.root / "gone.py").unlink()
    project.write({"a/old.py": "\n\nx = 2\n" + injection("old"), "new.py": injection("new")}).commit()
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", f"--filter={kept_back}", project.root.as_uri(), "../a clone")
    options = ("--since", "HEAD~1", "--root", project.root.parent / "a clone")
    refused = cli("check", *options)
    assert (refused.status, "This is a partial clone" in refused.err) == (2, True)
    run_the_fix(refused.err)
    assert standing(cli, *options) == ["new.py"]


def test_another_users_repository_is_named_as_the_cause(pinned, cli, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert "belongs to another user" in cli("doctor").out
    assert "belongs to another user" in cli("check", "--tracked").err
    assert "belongs to another user" in "".join(cli("check")[1:])
    refused = cli("check", "--since", "HEAD")
    assert (refused.status, "belongs to another user" in refused.err) == (2, True)
    run_the_fix(refused.err)
    assert standing(cli, "--since", "HEAD") == []


def test_the_hooks_ignore_untracked_files(project, cli):
    hooks = YAML().load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
    project.write({"app.py": "x = 1\n"}).commit()
    project.write({"scratch.py": injection("view"), "notes.py": "y = 2\n"})
    cli("evidence", "add", "notes.py", "--why", "A draft.")
    cli("claims", "add", "app.py::1,1", "--why", "A draft.", "--type", "xss", "--severity", "high")
    project.write({"notes.py": "import sys\n"})
    assert standing(cli) == ["app.py", "scratch.py"]
    assert [cli(*hook["entry"].split()[1:]).status for hook in hooks] == [0, 0]
    project.git("add", "-A")
    assert [cli(*hook["entry"].split()[1:]).status for hook in hooks] == [1, 1]


def test_tracked_needs_a_repository(project, cli):
    assert "--tracked needs a git repository" in cli("check", "--tracked").err


@pytest.mark.parametrize(
    "installed",
    [
        ["versions/3.11.7/lib/python3.11/os.py", "versions/3.11.7/lib/python3.11/http/server.py"],
        ["uv/lib/python3.14t/os.py"],
        ["Python311/python.exe", "Python311/Lib/os.py"],
        ["usr/lib/python3/dist-packages/six.py"],
        ["cache/uv/CACHEDIR.TAG", "cache/uv/archive/six.py"],
        [".vscode/extensions/debug.py"],
    ],
    ids=lambda files: files[0],
)
def test_an_installed_python_is_not_the_users_code(project, monkeypatch, installed):
    monkeypatch.setenv("HOME", str(project.root))
    own = ["python3.11/port.py", "shop/.scripts/a.py", "shop/Lib/os.py"]
    project.write(dict.fromkeys([*installed, *own], ""))
    assert list(project.workspace.snapshot().files) == own
