"""The code lenses on handlers, through the real server."""

import pytest
from lsprotocol import types

from lsp_server.frontends.lsp.routes.moved_lines import MovedLines
from tests.frontends.lsp.route_samples import ORDERS, SHOP, flask_app, line_of

pytestmark = pytest.mark.asyncio(loop_scope="session")

TITLES = {
    "def health": "GET /health · anyone",
    "def create": "POST /v1/orders · signed in · 1 claim",
    "def one": "GET /v1/orders/<int:number> · signed in",
    "def remove": "DELETE /v1/orders/<int:number> · privileged",
}


def expected_in(text):
    return [(line_of(text, start), title) for start, title in TITLES.items()]


async def shown(editor, name="orders.py"):
    return [(lens.range.start.line + 1, lens.command.title) for lens in await editor.lenses(name)]


async def open_orders(editor, project):
    await editor.enter(project.write(SHOP).root)
    editor.open("orders.py")
    await editor.settle()


async def test_each_handler_has_a_lens_that_follows_unsaved_edits(plugin, project):
    await open_orders(plugin, project)
    assert await shown(plugin) == expected_in(ORDERS)

    moved = "# one\n# two\n" + ORDERS.replace('"gone"', '(\n        "gone"\n    )')
    plugin.edit("orders.py", moved)
    assert await shown(plugin) == expected_in(moved), "before the analysis"
    await plugin.settle()
    assert await shown(plugin) == expected_in(moved)

    broken = moved.replace("def health():", "values = [(\n\ndef health():")
    plugin.edit("orders.py", broken)
    await plugin.settle()
    assert await shown(plugin) == expected_in(broken)

    plugin.edit("orders.py", "import os\n")
    await plugin.settle()
    assert await shown(plugin) == []


async def test_the_editor_is_told_to_ask_again_only_if_it_has_asked(puller, project):
    await open_orders(puller, project)
    puller.save("orders.py", ORDERS + "\n")
    await puller.settle()
    assert puller.lens_refreshes == []

    await puller.lenses("orders.py")
    puller.save("orders.py", ORDERS.replace('"label " + request.form["address"]', '"label"'))
    await puller.settle()
    assert len(puller.lens_refreshes) == 1
    assert (await shown(puller))[1][1] == "POST /v1/orders · signed in"


async def test_many_routes_of_one_handler_share_a_short_lens(plugin, project):
    long_path = "/a" + "/segment" * 20 + "/end"
    await plugin.enter(project.write({"app.py": flask_app(long_path, "/b", "/c")}).root)
    plugin.open("app.py")
    [(_, title)] = await shown(plugin, "app.py")
    assert title.startswith("GET /a/segment") and title.endswith("/end and 2 more · anyone")
    assert len(title) < 90


async def test_a_handler_with_two_exposures_shows_the_wider_first(plugin, project):
    rules = "".join(f'app.add_url_rule("/{name}", "{name}", login_required(page))\n' for name in "ab")
    text = "from flask_login import login_required\n" + flask_app("/z") + rules
    await plugin.enter(project.write({"app.py": text}).root)
    plugin.open("app.py")
    titles = [title for _, title in await shown(plugin, "app.py")]
    assert titles == ["GET /z · anyone", "GET /a and 1 more · signed in"]


async def test_the_lenses_of_routes_and_of_pins_are_switched_apart(puller, project):
    def configure(**settings):
        params = types.DidChangeConfigurationParams({"claimant": settings})
        puller.client.workspace_did_change_configuration(params)

    await open_orders(puller, project)
    line = line_of(ORDERS, "def create")
    await puller.command("evidence.add", source=f"orders.py::{line},{line + 1}", why="The label")
    await puller.settle()
    pin = (line, "The label (E100)")
    assert await shown(puller) == [*expected_in(ORDERS), pin]
    try:
        puller.lens_refreshes.clear()
        configure(routeLenses=False)
        assert await shown(puller) == [pin]
        assert puller.lens_refreshes
        configure(routeLenses=True, pinLenses=False)
        assert await shown(puller) == expected_in(ORDERS)
    finally:
        configure(routeLenses=True, pinLenses=True)


async def test_without_a_plugin_a_click_offers_the_guards_and_claims(stranger, project):
    await open_orders(stranger, project)
    health, create, *_ = await stranger.lenses("orders.py")
    assert create.command.command in stranger.capabilities.execute_command_provider.commands
    await stranger.run(health)
    assert stranger.messages == ["GET /health: anyone, no guard."]

    stranger.choose = lambda labels: next(one for one in labels if one.startswith("Command injection"))
    try:
        await stranger.run(create)
    finally:
        stranger.choose = lambda labels: None
    [question] = stranger.questions
    assert "signed in" in question.message and "login_required" in question.actions[1].title
    await stranger.until(lambda: stranger.client.shown_documents)
    assert stranger.client.shown_documents[0].selection.start.line + 1 == line_of(ORDERS, "os.system")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a D b", "x a D b", 3),
        ("a D b", "a D b x", 2),
        ("a D b", "x x a D y", 4),
        ("a D b", "a Dx b", 2),
        ("a D b", "a b", None),
        ("a D b D c", "x y D b D z", 3),
        ("a D b D c", "x D z", None),
    ],
)
async def test_where_the_second_line_is_after_an_edit(before, after, expected):
    assert MovedLines(before.split(), after.split()).now(2) == expected
