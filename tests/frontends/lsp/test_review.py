"""Sinks, traces and gathering, through the real server."""

import pytest
from lsprotocol import types

from tests.frontends.lsp.editor import lines
from tests.frontends.lsp.route_samples import line_of
from tests.review.samples import JOBS, SHOP, STORE, VIEWS

pytestmark = pytest.mark.asyncio(loop_scope="session")

REACHED, SAFE = line_of(STORE, "execute(query)"), line_of(STORE, "ORDER BY")
OPEN = line_of(JOBS, '"convert "')


async def listing(editor):
    [workspace] = (await editor.request("claimant/sinks", {"wait": True}))["workspaces"]
    return workspace


def heard(editor, event):
    return [params for name, params in editor.heard if name == event]


async def enter(editor, project, *opened, files=SHOP):
    await editor.enter(project.write(files).root)
    for name in opened:
        editor.open(name)
    await editor.settle()


async def test_the_listing_has_counts_and_positions_and_says_when_it_is_out_of_date(plugin, project):
    await enter(plugin, project, "jobs.py")
    found = await listing(plugin)
    assert found["counts"] == {"reached": 2, "safe": 1, "reviewed": 0, "open": 2}
    worst = next(sink for sink in found["sinks"] if sink["status"] == "open")
    assert (worst["uri"], worst["range"]["start"]["line"] + 1) == (plugin.uri("jobs.py"), OPEN)
    assert worst["trail_end_at"]["range"]["start"]["line"] + 1 == OPEN - 1
    assert heard(plugin, "sinksChanged") == []

    plugin.edit("jobs.py", JOBS.replace('os.system("convert " + recipe)', "pass"))
    await plugin.settle()
    assert len(heard(plugin, "sinksChanged")) == 1
    assert (await listing(plugin))["counts"]["open"] == 1


async def test_the_quick_mode_lists_the_same_sinks(plugin, project):
    await enter(plugin, project, files=SHOP | {"claimant.toml": 'editor_mode = "quick"\n'})
    assert (await listing(plugin))["counts"] == {"reached": 2, "safe": 1, "reviewed": 0, "open": 2}


async def test_a_hover_gives_the_status_of_any_sink(plugin, project):
    await enter(plugin, project, "store.py", "jobs.py")
    assert "**Sink: reached**" in await plugin.hover("store.py", REACHED)
    assert "**Sink: safe**" in (safe := await plugin.hover("store.py", SAFE)) and "Proved" in safe
    assert "**Sink: open**" in (doubt := await plugin.hover("jobs.py", OPEN)) and "no known caller" in doubt
    assert await plugin.hover("jobs.py", 1) is None


async def test_a_sink_is_reviewed_and_opened_again_by_code_actions(plugin, project):
    await enter(plugin, project, "jobs.py")
    actions = await plugin.actions("jobs.py", lines(OPEN))
    await plugin.run(actions["Mark the sink as reviewed…"], "Only our [own](command:x) recipes")
    assert (await listing(plugin))["counts"]["reviewed"] == 1
    hover = await plugin.hover("jobs.py", OPEN)
    assert "**Sink: reviewed**" in hover and "recipes" in hover and "[own](command" not in hover
    await plugin.run((await plugin.actions("jobs.py", lines(OPEN)))["Withdraw the sink's review"])
    assert (await listing(plugin))["counts"]["reviewed"] == 0


@pytest.mark.parametrize(("kind", "encoding"), [("plugin", "utf-8"), ("puller", "utf-16-le")])
async def test_a_selection_is_traced_in_the_editors_units(plugin, puller, project, kind, encoding):
    editor = {"plugin": plugin, "puller": puller}[kind]
    line = '    return {"🫖🫖🫖🫖": find(name)}'
    await enter(editor, project)
    editor.open("views.py", VIEWS.replace('    return {"rows": find(name)}', line))
    await editor.settle()
    number = line_of(VIEWS, "find(name)") - 1
    start = len(line[: line.index("name")].encode(encoding)) // len("a".encode(encoding))
    selection = types.Range(types.Position(number, start), types.Position(number, start + 4))
    await editor.run((await editor.actions("views.py", selection))["Trace where this value comes from"])
    [trace] = heard(editor, "trace")
    assert trace["steps"][0]["range"]["start"]["character"] == start
    assert [step["uri"] for step in trace["steps"] if step["kind"] == "source"] == [editor.uri("views.py")]
    pinned = await editor.command("evidence.add", trace=trace["place"], direction=trace["direction"])
    assert [item["anchor"]["file_path"] for item in pinned["evidence"]][-1] == "views.py"


async def test_another_editor_is_told_where_a_trace_ends(stranger, project):
    await enter(stranger, project, "store.py")
    actions = await stranger.actions("store.py", lines(REACHED))
    await stranger.run(actions["Trace where this value comes from"])
    assert f"views.py:{line_of(VIEWS, 'request.args')}: input from a request" in stranger.messages[-1]


async def test_gathering_from_a_diagnostic_ends_at_the_preview(plugin, project):
    await enter(plugin, project, "store.py")
    await plugin.run((await plugin.actions("store.py", lines(REACHED)))["Gather a flow for the claim"])
    assert [params["root"] for params in heard(plugin, "preview")] == [str(project.root)]
    assert "def guarded" in (await plugin.command("flow.assemble", dry_run=True))["prompt"]


async def test_in_another_editor_it_ends_at_the_prompts_file(stranger, project):
    await enter(stranger, project, "jobs.py")
    await stranger.run((await stranger.actions("jobs.py", lines(OPEN)))["Gather a flow for the open sink"])
    await stranger.until(lambda: stranger.client.shown_documents)
    assert stranger.client.shown_documents[-1].uri == stranger.uri("build/prompt.mdctx")
    assert "def convert" in (project.root / "build/prompt.mdctx").read_text()
