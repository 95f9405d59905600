"""What the protocol lets a client do, though neither of our plugins does."""

import os

import pytest

from examples import scripted_editor
from examples.scripted_editor import RequestFailed, ScriptedEditor
from tests.frontends.lsp.editor import INJECTION, SAFE_VIEWS, STORE

EVAL = 'from flask import request\ndef f():\n    eval(request.args["x"])\n'


def test_a_client_with_no_folder_and_no_way_to_show_a_file(project):
    project.write({"lone.py": EVAL, "sub/deep.py": EVAL, "site-packages/library.py": EVAL})
    with ScriptedEditor(project.root) as editor:
        editor.start(rootUri=None)
        with pytest.raises(RequestFailed, match="No folder or file is open"):
            editor.command("claimant.evidence.list", {})
        editor.open("site-packages/library.py")
        editor.open("lone.py")
        assert [claim["location"]["file_path"] for claim in editor.claims()] == ["lone.py"]
        assert len(editor.request("claimant/claims", {})["workspaces"]) == 1

        editor.command("claimant.evidence.draft", {"source": "lone.py::2,3", "reveal": True})
        assert "evidence.md at line" in editor.shown[-1]
        listed = editor.request("workspace/executeCommand", {"command": "claimant.evidence.list"})
        assert [item["state"] for item in listed["evidence"]] == ["draft"]

        editor.command("claimant.evidence.suggest", {"announce": True})
        assert editor.shown[-1] == "There is nothing to suggest."
        editor.command("claimant.evidence.update", {"id": 100, "why": "It evaluates input"})
        editor.command("claimant.evidence.activate", {"id": 100})
        editor.save("lone.py", "TIMEOUT = 30\n")
        editor.command("claimant.evidence.suggest", {"announce": True})
        assert editor.shown[-1].startswith("Archive the pin at lone.py: ")


def test_a_client_that_pulls_saves_with_text_and_keeps_its_store_elsewhere(project, tmp_path, monkeypatch):
    monkeypatch.setattr(scripted_editor, "SERVER", (*scripted_editor.SERVER, "--store", tmp_path / "kept"))

    def pulled(uri):
        return [
            one["code"]
            for one in editor.request("textDocument/diagnostic", {"textDocument": {"uri": uri}})["items"]
        ]

    with ScriptedEditor(project.write(INJECTION).root) as editor:
        folders = [{"uri": uri, "name": ""} for uri in (project.root.as_uri(), "ftp:elsewhere")]
        editor.start(initializationOptions={"diagnostics": "pull"}, workspaceFolders=folders)
        editor.open("store.py"), editor.open("views.py")
        editor.claims()
        assert (pulled(editor.uri("store.py")), pulled("untitled:1")) == (["sql_injection"], [])
        assert not editor.diagnostics.get(editor.uri("store.py"))

        past_the_end = {
            "textDocument": {"uri": editor.uri("store.py")},
            "position": {"line": 99, "character": 3},
        }
        for method in ("hover", "completion", "definition"):
            assert not editor.request(f"textDocument/{method}", past_the_end)

        editor.command("claimant.evidence.add", {"source": "store.py::4,6", "why": "The sink"})
        assert list(tmp_path.glob("kept/ctx/evidence/*.md")) and not (project.root / "ctx").exists()

        project.write({"views.py": SAFE_VIEWS})
        editor.notify(
            "textDocument/didSave", {"textDocument": {"uri": editor.uri("views.py")}, "text": SAFE_VIEWS}
        )
        assert editor.claims() == [] == pulled(editor.uri("store.py"))


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.asyncio(loop_scope="session")
async def test_a_file_open_under_two_names_keeps_the_text_of_the_one_that_stays(plugin, project):
    project.write(INJECTION)
    (project.root / "alias").symlink_to(project.root)
    await plugin.enter(project.root)
    plugin.open("store.py", "\n\n" + STORE)
    plugin.open("alias/store.py")
    plugin.close("alias/store.py")
    assert [claim["location"]["start_line"] for claim in await plugin.settle()] == [8]


@pytest.mark.asyncio(loop_scope="session")
async def test_an_open_file_passes_to_a_folder_that_is_opened_around_it(plugin, project):
    project.write(
        {"claimant.toml": "", "inner/claimant.toml": 'disable = ["code_injection"]', "inner/a.py": EVAL}
    )
    await plugin.enter(project.root)
    plugin.open("inner/a.py")
    await plugin.settle()
    assert plugin.codes("inner/a.py") == ["code_injection"]
    plugin.change_folders(added=[project.root / "inner"])
    await plugin.settle()
    assert plugin.codes("inner/a.py") == []
