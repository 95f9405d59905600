"""A command about a bundle acts on what the user is looking at, and names it."""

import json
import shutil
import sys

import pytest
from pygls.exceptions import JsonRpcException

from tests.frontends.lsp.editor import lines

pytestmark = pytest.mark.asyncio(loop_scope="session")

PROMPT, BUNDLE = "build/prompt.mdctx", "build/bundle.json"
BUDGET = 300


@pytest.fixture
def collected(project):
    """A flow with a small pin, and one that `BUDGET` leaves out."""
    project.write({"small.txt": "A short note\n", "large.txt": "The long table of figures\n" * 200})
    project.run("flow.create", title="First")
    project.run("evidence.add", source="small.txt::1,1", why="The gist", relevance="high")
    project.run("evidence.add", source="large.txt::1,200", why="The detail", relevance="low")
    project.run("flow.assemble")
    return project


@pytest.fixture
def agent(servers_home):
    settings = servers_home / "claimant.toml"
    command = [sys.executable, "-c", "import sys; print(sys.stdin.read())"]
    settings.write_text(f"agent_command = {json.dumps(command)}\n")
    yield settings
    settings.unlink()


def text_of(project, name):
    return (project.root / name).read_text()


def tampered(project, name):
    return text_of(project, name).replace("The gist", "The jest")


async def on(editor, name, operation, **arguments):
    return await editor.command(operation, uri=editor.uri(name), **arguments)


@pytest.mark.parametrize(
    ("name", "original", "beside"),
    [
        ("received/acme-bundle.json", BUNDLE, None),
        ("received/from acme.txt", BUNDLE, None),
        ("received/prompt.mdctx", PROMPT, "bundle.json"),
        ("received/acme.mdctx", PROMPT, "sealed.json"),
        ("../downloads/acme.json", BUNDLE, None),
    ],
)
async def test_the_file_in_front_is_verified_reported_and_submitted(
    plugin, collected, agent, name, original, beside
):
    file = (collected.root / name).resolve()
    collected.write({file: tampered(collected, original)})
    if beside:
        shutil.copy(collected.root / BUNDLE, file.with_name(beside))
    await plugin.enter(collected.root)
    plugin.open(file)
    verdict = await on(plugin, file, "verify")
    assert not verdict["ok"]
    assert file.name in verdict["summary"].partition(": ")[0]
    for operation in ("report", "flow.submit"):
        with pytest.raises(JsonRpcException, match=f"{file.name}.*Verification failed"):
            await on(plugin, file, operation)

    plugin.save(file, text_of(collected, original))
    for operation in ("verify", "report", "flow.submit"):
        result = await on(plugin, file, operation)
        assert file.name in result["summary"]
        assert result["digest"]


@pytest.mark.parametrize("name", [BUNDLE, PROMPT])
async def test_unsaved_edits_count(plugin, collected, name):
    await plugin.enter(collected.root)
    told = await on(plugin, name, "verify", uri_text=tampered(collected, name))
    plugin.open(name, tampered(collected, name))
    for verdict in (told, await on(plugin, name, "verify"), await plugin.command("verify", bundle=name)):
        assert not verdict["ok"]
        assert verdict["summary"].startswith(f"{name} (as shown, not as saved)")
    plugin.edit(name, text_of(collected, name))
    assert (await on(plugin, name, "verify"))["ok"]


async def test_no_other_bundle_speaks_for_a_lone_prompt_or_a_ruined_bundle(plugin, collected):
    collected.write({"alone/prompt.mdctx": text_of(collected, PROMPT), "their-bundle.json": "404 Not Found"})
    await plugin.enter(collected.root)
    with pytest.raises(JsonRpcException, match="no bundle beside"):
        await on(plugin, "alone/prompt.mdctx", "verify")
    assert not (await on(plugin, "their-bundle.json", "verify"))["ok"]
    assert (await on(plugin, "small.txt", "verify"))["summary"].startswith(f"{BUNDLE}: The bundle is intact.")


async def test_copy_and_preview_keep_the_options_until_a_plain_assembly(plugin, collected):
    async def prompt(**arguments):
        return (await on(plugin, "small.txt", "flow.assemble", keep_options=True, **arguments))["prompt"]

    await plugin.enter(collected.root)
    await plugin.command("flow.assemble", budget=BUDGET)
    assert "long table" not in text_of(collected, PROMPT)
    assert await prompt(clipboard=True) == await prompt(dry_run=True) == text_of(collected, PROMPT)
    await prompt()
    assert "long table" in await prompt(clipboard=True)


async def test_a_prompt_in_front_is_copied_as_shown_and_gives_its_options(plugin, collected):
    options = {"budget": 3 * BUDGET, "prompt_format": "xml", "ask_findings": True}
    collected.run("flow.assemble", **options)
    written = text_of(collected, PROMPT)
    await plugin.enter(collected.root)
    plugin.open(PROMPT, f"{written}Be brief.")
    await plugin.run((await plugin.actions(PROMPT, lines(1)))["Copy the assembled prompt"])
    assert dict(plugin.heard)["clipboard"]["text"] == f"{written}Be brief."
    assert (await on(plugin, BUNDLE, "flow.assemble", keep_options=True, clipboard=True))["prompt"] == written
    for in_front in ("small.txt", PROMPT):
        preview = await on(plugin, in_front, "flow.assemble", keep_options=True, dry_run=True)
        assert (preview["prompt"], preview["options"]) == (written, options)


async def test_after_a_switch_the_last_flows_bundle_and_options_are_not_used_unasked(
    plugin, collected, agent
):
    await plugin.enter(collected.root)
    await plugin.command("flow.assemble", budget=BUDGET)
    await plugin.command("flow.create", title="Second")
    await plugin.command("evidence.add", source="large.txt::1,150", why="Another matter")
    assert (await on(plugin, PROMPT, "flow.assemble", keep_options=True, dry_run=True))["options"] == {}
    assert "the flow first, and the current flow is second" in (await plugin.command("verify"))["summary"]

    plugin.choose = lambda labels: None
    assert [await plugin.command(operation) for operation in ("report", "flow.submit")] == [None, None]
    plugin.choose = lambda labels: "Use this bundle"
    assert "The gist" in (await plugin.command("report"))["text"]
    plugin.choose = lambda labels: "Assemble the current flow first"
    assert "Another matter" in (await plugin.command("report"))["text"]


async def test_a_file_outside_the_folder_leaves_its_evidence_in_play(plugin, collected, agent):
    shutil.rmtree(collected.root / "build")
    await plugin.enter(collected.root)
    plugin.open(agent)
    await plugin.run((await plugin.actions(agent, lines(1)))["Assemble the bundle"])
    assert "The gist" in text_of(collected, PROMPT)
    workspaces = (await plugin.request("claimant/evidence"))["workspaces"]
    assert [one["incidental"] for one in workspaces] == [False, True]
