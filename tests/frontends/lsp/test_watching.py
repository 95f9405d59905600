"""Changes on disk reach the diagnostics, though the editor promises to report them and never does."""

import errno
import shutil
import sys
from types import SimpleNamespace

import pytest

from examples import scripted_editor
from examples.scripted_editor import ScriptedEditor
from lsp_server.frontends.lsp.disk_events import folders_to_watch
from tests.frontends.lsp.editor import INJECTION, SAFE_VIEWS, STORE, VIEWS

in_a_server = pytest.mark.asyncio(loop_scope="session")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only inotify pays for each folder")

SQL = ["sql_injection"]
EVAL = 'from flask import request\ndef f():\n    eval(request.args["x"])\n'
LIMITED_SERVER = f"""
from watchdog.observers.api import BaseObserver
from lsp_server.frontends.lsp.main import main

def refuse(*_, **__):
    raise OSError({errno.ENOSPC}, "inotify watch limit reached")

BaseObserver.schedule = refuse
main()
"""


async def becomes(editor, name, is_flagged):
    await editor.until(lambda: bool(editor.codes(name)) == is_flagged)
    await editor.settle()


@in_a_server
async def test_a_branch_switch_that_replaces_a_folder(puller, project):
    project.write({f"app/{name}": text for name, text in INJECTION.items()}).commit()
    project.git("switch", "-c", "empty")
    shutil.rmtree(project.root / "app")
    project.commit()
    project.git("switch", "main")
    await puller.enter(project.root)
    for branch, is_flagged in (("empty", False), ("main", True)):
        project.git("switch", branch)
        await becomes(puller, "app/store.py", is_flagged)
    project.write({"app/views.py": SAFE_VIEWS})
    await becomes(puller, "app/store.py", False)


@in_a_server
async def test_folders_that_are_empty_new_renamed_or_made_again(puller, project):
    (project.root / "empty/inner").mkdir(parents=True)
    project.write({"README": ""}).commit()
    await puller.enter(project.root)
    for name in ("empty/inner/a.py", "new/deep/a.py"):
        project.write({name: EVAL})
        await becomes(puller, name, True)
    (project.root / "new").rename(project.root / "renamed")
    project.write({"new/deep/a.py": ""})
    await becomes(puller, "renamed/deep/a.py", True)
    project.write({"new/deep/a.py": EVAL})
    await becomes(puller, "new/deep/a.py", True)
    project.write({"renamed/deep/a.py": ""})
    await becomes(puller, "renamed/deep/a.py", False)


@in_a_server
@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
async def test_a_folder_that_stops_being_ignored(puller, project, rules):
    project.commit()
    await puller.enter(project.write({rules: "generated/\n", "generated/deep/a.py": EVAL}).root)
    assert not puller.codes("generated/deep/a.py")
    project.write({rules: ""})
    await becomes(puller, "generated/deep/a.py", True)
    project.write({"generated/deep/a.py": ""})
    await becomes(puller, "generated/deep/a.py", False)


def reached(project, *files):
    """The workspace's folders that a watch reaches."""
    root = project.root
    site = SimpleNamespace(workspace=project.workspace, root=root, store=root, imports_reports=True)
    watches = folders_to_watch(site, [root / name for name in files])
    below = {inner for folder, deep in watches.items() if deep for inner in folder.glob("**/")}
    return {one.relative_to(root).as_posix() for one in {*watches, *below} if one.is_relative_to(root)}


@on_linux
@pytest.mark.parametrize("git", [[".git", ".git/info"], []], ids=["in git", "without git"])
def test_ignored_folders_are_watched_only_for_what_is_used_in_them(project, git):
    project.write(
        {
            ".gitignore": "out/\nctx/\nreports/\n*.log\n",
            "claimant.toml": 'imports = ["reports/*.sarif"]',
            "app/.gitignore": "/cache\n",
            **dict.fromkeys(["app/a.py", "app/cache/x/b.py", "app/node_modules/p/i.js", "logs/:a/x.log"], ""),
            **dict.fromkeys(["env/pyvenv.cfg", "out/pinned/c.txt", "out/other/d.txt", "reports/old/e"], ""),
            "ctx/verdicts/.keep": "",
        }
    )
    if git:
        project.commit()
    always = {".", "app", "logs", "logs/:a", "ctx", "ctx/verdicts", "reports", *git}
    assert reached(project) == always
    assert reached(project, "out/pinned/c.txt") == always | {"out", "out/pinned"}


@on_linux
def test_a_tracked_file_is_watched_in_an_ignored_folder(project):
    project.write({"vendor/ours/a.py": ""}).commit()
    project.write({".gitignore": "vendor/\n", "vendor/theirs/b.py": ""})
    assert reached(project) == {".", ".git", ".git/info", "vendor", "vendor/ours"}


def test_past_the_systems_limit_the_user_is_told_and_a_save_reads_everything(project, monkeypatch):
    monkeypatch.setattr(scripted_editor, "SERVER", (sys.executable, "-c", LIMITED_SERVER))
    with ScriptedEditor(project.write({"store.py": STORE, "notes.txt": ""}).root) as editor:
        editor.start()
        editor.open("notes.txt")
        assert editor.claims() == []
        project.write({"views.py": VIEWS})
        editor.save("notes.txt", "Anything")
        assert [claim["type"] for claim in editor.claims()] == SQL
        (warning,) = editor.shown
    assert "max_user_watches" in warning
