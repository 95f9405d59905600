"""Routes as symbols and as a listing, and a claim's grounds, through the real server."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.frontends.lsp.route_samples import NOTES, ORDERS, SHOP, flask_app, line_of

pytestmark = pytest.mark.asyncio(loop_scope="session")

ONE, REMOVE = "GET /v1/orders/<int:number>", "DELETE /v1/orders/<int:number>"


async def symbols(editor, query):
    return await editor.request(types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams(query))


async def names(editor, query):
    return [symbol.name for symbol in await symbols(editor, query)]


async def listing(editor, **selection):
    [workspace] = (await editor.request("claimant/routes", {"wait": True, **selection}))["workspaces"]
    return workspace


async def labels(editor, **selection):
    return [route["label"] for route in (await listing(editor, **selection))["routes"]]


def line(place):
    return place["range"]["start"]["line"] + 1


async def test_a_pattern_or_a_url_finds_its_handler(plugin, project):
    await plugin.enter(project.write(SHOP).root)
    [symbol] = await symbols(plugin, "POST /v1/orders")
    assert (symbol.name, symbol.container_name) == ("POST /v1/orders", "signed in · orders.create")
    assert symbol.location.uri == plugin.uri("orders.py")
    assert symbol.location.range.start.line + 1 == line_of(ORDERS, "def create")
    assert await names(plugin, "heal") == ["GET /health"]
    assert len(await names(plugin, "")) == 4
    assert await names(plugin, "create") == []

    url = "https://shop.example/v1/orders/42?x=1"
    assert await names(plugin, url) == [f"{ONE} ← {url}", f"{REMOVE} ← {url}"]
    url += "0" * 100
    assert await names(plugin, url) == [f"{url} → {ONE}", f"{url} → {REMOVE}"]
    assert await names(plugin, "/v1/orders/new") == []


async def test_regular_expressions_are_matched_without_backtracking(plugin, project):
    urls = (
        "from django.urls import re_path\n\n\ndef year(request, year):\n    pass\n\n\n"
        'urlpatterns = [re_path(r"^archive/(?P<year>[0-9]{4})/$", year), re_path(r"^(a+)+b$", year)]\n'
    )
    await plugin.enter(project.write({"urls.py": urls, "settings.py": 'ROOT_URLCONF = "urls"\n'}).root)
    [name] = await names(plugin, "/archive/2024/")
    assert name.startswith("ANY /archive/") and name.endswith(" ← /archive/2024/")
    assert await names(plugin, "/" + "a" * 200) == []
    assert all(name.startswith("ANY (POST) /") for name in await names(plugin, "POST"))
    assert len(await names(plugin, "POST")) == 2


async def test_every_folder_is_searched_and_a_nested_one_only_once(plugin, project):
    files = {"a/app.py": "/a/<x>", "b/app.py": "/b/<x>", "b/inner/site.py": "/inner/<x>"}
    project.write({name: flask_app(path) for name, path in files.items()})
    folders = [project.root / name for name in ("a", "b", "b/inner")]
    for folder in folders:
        (folder / "claimant.toml").touch()
    plugin.change_folders(added=folders)
    await plugin.settle()
    assert [one.location.uri for one in await symbols(plugin, "GET")] == [plugin.uri(name) for name in files]
    assert await labels(plugin, root=str(folders[1])) == ["GET /b/<x>"]


async def test_the_listing_places_handlers_and_guards_and_can_be_narrowed(plugin, project):
    await plugin.enter(project.write(SHOP).root)
    workspace = await listing(plugin)
    assert list(workspace["exposures"]) == ["anonymous", "unknown", "user", "privileged"]
    health, create, one, remove = workspace["routes"]
    assert (health["guards"], one["label"], remove["exposure"]) == ([], ONE, "privileged")
    assert line(create) == line_of(ORDERS, "def create")
    assert [line(guard) for guard in create["guards"]] == [line_of(ORDERS, "@login_required")]
    assert create["claims"] == [claim["id"] for claim in await plugin.settle()]

    assert await labels(plugin, exposure="anonymous") == ["GET /health"]
    assert await labels(plugin, query="admins_only") == [REMOVE]
    assert await labels(plugin, query="/v1/orders/42", exposure="user") == [ONE]
    assert await labels(plugin, file_path="orders.py", handlers=["orders.one"]) == [ONE]
    assert (await listing(plugin, query="nothing"))["total"] == 4
    with pytest.raises(JsonRpcException, match="`exposure` is not valid"):
        await listing(plugin, exposure="everybody")


async def test_a_save_sends_routes_only_on_request_and_only_those_that_changed(plugin, project):
    def notices():
        return [params for event, params in plugin.heard if event == "routesChanged"]

    await plugin.enter(project.write(SHOP).root)
    plugin.open("orders.py")
    plugin.save("orders.py", ORDERS + "\n")
    await plugin.settle()
    assert notices() == []

    known = [route["digest"] for route in (await listing(plugin))["routes"]]
    plugin.save("orders.py", ORDERS.replace('"/health"', '"/status"'))
    await plugin.settle()
    assert len(notices()) == 1
    changed, *others = (await listing(plugin, known=known))["routes"]
    assert changed["label"] == "GET /status"
    assert others == [{"digest": digest} for digest in known[1:]]


async def test_a_diagnostic_cites_its_grounds_and_follows_them(plugin, project):
    def cited_lines():
        [diagnostic] = [one for one in plugin.diagnostics("notes.py") if one.code == "idor"]
        related = diagnostic.related_information
        return [one.location.range.start.line + 1 for one in related if one.message.startswith("Grounds: ")]

    checked = line_of(NOTES, "author_id=current_user.id")
    await plugin.enter(project.write({"notes.py": NOTES}).root)
    plugin.open("notes.py")
    [claim] = [one for one in await plugin.settle() if one["type"] == "idor"]
    assert checked in cited_lines()
    assert [line(step) for step in claim["grounds"]] == cited_lines()

    plugin.edit("notes.py", NOTES.replace("def read(number):\n", "def read(number):\n\n"))
    await plugin.settle()
    assert checked + 1 in cited_lines()
