"""Working through the claims: their order, sections and filters, verdicts with undo, and the baseline."""

import json
import re
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.frontends.lsp.editor import INJECTION, lines

pytestmark = pytest.mark.asyncio(loop_scope="session")

APP = """\
import os
import sqlite3

from flask import Flask, make_response, redirect, request
from flask_login import login_required

app = Flask(__name__)


@app.get("/hello")
def hello():
    response = make_response("hello")
    response.set_cookie("session_id", "1", secure=False)
    return response


@app.get("/leave")
def leave():
    return redirect(request.args["next"])


@app.get("/export")
@login_required
def export():
    name = request.args["name"]
    open(name).close()
    os.listdir(name)
    return ""


@app.get("/search")
def search():
    sqlite3.connect("shop.db").execute(f"SELECT * FROM item WHERE name = '{request.args['q']}'")
    return str(eval(request.args["sum"]))
"""
NEW_FAULT = '\n\n@app.get("/run")\ndef run():\n    os.system(request.args["line"])\n    return ""\n'
SQL, EVAL, OPEN, LIST, REDIRECT, COOKIE = (f"app.py:{line}" for line in (33, 34, 26, 27, 19, 13))


async def listing(editor, **view):
    return (await editor.request("claimant/claims", {"wait": True, "view": view}))["workspaces"][0]


async def outline(editor, part="sections", **view):
    listed = await listing(editor, **view)
    places = {claim["id"]: claim["place"] for claim in listed["claims"]}
    return [(one["title"], [places[name] for name in one["claim_ids"]]) for one in listed[part]]


async def claim_at(editor, place):
    return next(claim for claim in await editor.settle() if claim["place"] == place)


async def judge(editor, verb, *places, **arguments):
    ids = [(await claim_at(editor, place))["id"] for place in places]
    return await editor.command(f"feedback.{verb}", id=ids, **arguments)


async def undo(editor, result):
    return await editor.command(result["undo"]["operation"], **result["undo"]["arguments"])


def stored(project):
    return {file: file.read_bytes() for file in (project.root / "ctx").rglob("*") if file.is_file()}


@pytest_asyncio.fixture(loop_scope="session")
async def editor(plugin, project):
    project.write({"app.py": APP})
    await plugin.enter(project.root)
    return plugin


async def test_the_worst_come_first_with_plain_titles_and_the_levels_of_their_diagnostics(editor):
    assert await outline(editor) == [
        ("Critical", [SQL, EVAL]),
        ("High", [OPEN, LIST]),
        ("Medium", [REDIRECT]),
        ("Low", [COOKIE]),
    ]
    claims = await editor.settle()
    assert {one["id"]: one["level"] for one in claims} == {
        one.data["claim_id"]: one.severity for one in editor.diagnostics("app.py")
    }
    assert (await claim_at(editor, SQL))["title"] == "SQL injection"


@pytest.mark.parametrize(
    ("group_by", "titles"),
    [
        (
            "type",
            ["SQL injection", "Code injection", "Path traversal", "Open redirect", "Cookie without Secure"],
        ),
        ("route", ["GET /search", "GET /export", "GET /leave", "GET /hello"]),
        ("cause", ["app.py", 'request.args["name"] in export']),
        ("file", ["app.py"]),
    ],
)
async def test_each_grouping_has_every_claim_once(editor, group_by, titles):
    found = await outline(editor, group_by=group_by)
    assert [title for title, _ in found] == titles
    assert sorted(place for _, places in found for place in places) == sorted(
        [SQL, EVAL, OPEN, LIST, REDIRECT, COOKIE]
    )


@pytest.mark.parametrize(
    ("view", "places", "words"),
    [
        ({"text": "SQL /search"}, [SQL], '"SQL /search"'),
        ({"text": "cwe-22"}, [OPEN, LIST], '"cwe-22"'),
        ({"exposure": ["user", "none"]}, [OPEN, LIST], "signed in or no known route"),
        ({"basis": ["unknown"]}, [], "unknown"),
    ],
)
async def test_filters(editor, view, places, words):
    assert [place for _, found in await outline(editor, **view) for place in found] == places
    listed = await listing(editor, **view)
    assert (listed["filter"], listed["counts"]["shown"], listed["counts"]["standing"]) == (
        words,
        len(places),
        6,
    )


async def test_a_view_that_is_not_valid_is_refused(editor):
    with pytest.raises(JsonRpcException, match="`group_by` is not valid"):
        await listing(editor, group_by="colour")


async def test_new_on_this_branch_follows_saves(plugin, project):
    project.write({"app.py": APP})
    project.commit()
    project.git("branch", "-M", "main")
    project.git("checkout", "-qb", "feature")
    await plugin.enter(project.root)
    assert await outline(plugin, new=True) == []
    plugin.open("app.py")
    plugin.save("app.py", APP + NEW_FAULT)
    assert await outline(plugin, new=True) == [("Critical", ["app.py:39"])]
    plugin.save("app.py", APP.replace("@login_required\n", "\n") + NEW_FAULT)
    listed = await listing(plugin, new=True)
    shown = {name for section in listed["sections"] for name in section["claim_ids"]}
    (removed,) = [one for one in listed["claims"] if one["type"] == "guard_removed"]
    assert removed["id"] in shown
    assert {one["fate"] for one in listed["claims"] if one["place"] == SQL} == {"stands"}
    assert "Guard removed" in (await plugin.command("feedback.accept", id=removed["id"]))["summary"]


async def test_without_a_repository_the_filter_says_so_and_hides_nothing(editor):
    listed = await listing(editor, new=True)
    assert "needs a git repository" in listed["filter_problem"] and "--" not in listed["filter_problem"]
    assert (listed["counts"]["shown"], listed["filter"]) == (6, "")


async def test_rows_show_verdicts_and_the_suppressed_are_apart(editor):
    accepted = await judge(editor, "accept", SQL)
    assert accepted["summary"] == f"Accepted SQL injection at {SQL}. It still stands."
    await judge(editor, "reject", OPEN, LIST, why="Staff only")
    assert (await claim_at(editor, SQL))["verdict"]["label"] == "Accepted"
    assert await outline(editor, "apart") == [("Rejected", [OPEN, LIST])]
    assert (await listing(editor))["progress"] == "3 of 6 judged"
    await judge(editor, "defer", COOKIE)
    await editor.settle()
    status = [params for event, params in editor.heard if event == "claimsChanged"][-1]
    assert (status["standing"], status["progress"], status["stopped"]) == (4, "4 of 6 judged", [])


async def test_the_next_claim_skips_the_judged_and_wraps_round(editor):
    async def after(place, **more):
        start = {"after": (await claim_at(editor, place))["id"]} if place else {}
        answer = await editor.request("claimant/nextClaim", start | more)
        return answer["claim"] and answer["claim"]["place"], answer["left"]

    assert await after(None) == (SQL, 6)
    await judge(editor, "accept", EVAL)
    assert await after(SQL) == (OPEN, 5)
    await judge(editor, "reject", OPEN, why="Staff only")
    assert await after(OPEN) == (LIST, 4)
    assert await after(OPEN, backwards=True) == (SQL, 4)
    assert await after(COOKIE) == (SQL, 4)
    cursor = {"uri": editor.uri("app.py"), "position": {"line": 18, "character": 0}}
    assert await after(None, **cursor) == (COOKIE, 4)
    assert await after(None, view={"text": "code injection eval"}) == (None, 0)


async def test_undo_restores_the_earlier_verdict_and_a_withdrawn_one(editor, project):
    first = await judge(editor, "defer", SQL)
    deferred = stored(project)
    rejected = await judge(editor, "reject", SQL, why="Only tests call this")
    with pytest.raises(JsonRpcException, match="has changed since"):
        await undo(editor, first)
    await undo(editor, rejected)
    assert stored(project) == deferred
    with pytest.raises(JsonRpcException, match="undone already"):
        await undo(editor, rejected)

    withdrawn = await judge(editor, "withdraw", SQL, EVAL)
    assert withdrawn["summary"] == f"Withdrew the verdict on SQL injection at {SQL}."
    assert (await claim_at(editor, SQL))["verdict"] is None
    await undo(editor, withdrawn)
    assert (await claim_at(editor, SQL))["verdict"]["type"] == "defer"


async def test_undo_does_not_revive_a_rejection_that_has_lapsed(editor):
    await judge(editor, "reject", OPEN, why="Staff only")
    editor.open("app.py")
    editor.save("app.py", APP.replace('request.args["name"]', 'request.form["name"]'))
    await undo(editor, await judge(editor, "accept", OPEN))
    assert (await claim_at(editor, OPEN))["fate"] == "stands"


async def test_a_baselined_claim_keeps_its_fix_and_actions_until_the_baseline_is_cleared(editor, project):
    editor.open("app.py")
    await editor.settle()
    before = list(await editor.actions("app.py", lines(33)))
    await editor.command("baseline")
    assert await outline(editor) == []
    assert [title for title, _ in await outline(editor, "apart")] == ["In the baseline"]
    assert list(await editor.actions("app.py", lines(33))) == before
    assert "**In the baseline.**" in await editor.hover("app.py", 33)
    assert (await judge(editor, "accept", SQL))["summary"].endswith("It stays in the baseline.")

    recorded, cleared = stored(project), await editor.command("baseline", clear=True)
    assert (cleared["dropped"], (await listing(editor))["counts"]["standing"]) == (6, 6)
    await undo(editor, cleared)
    assert stored(project) == recorded


async def test_a_broken_setting_is_shown_until_it_is_mended(editor, project):
    project.write({"claimant.toml": "exclud = []\n"})
    editor.report_changes("claimant.toml")
    listed = await listing(editor)
    assert ["`exclud`" in one for one in listed["stopped"]] == [True]
    assert listed["settings_uri"] == editor.uri("claimant.toml")
    assert [params for event, params in editor.heard if event == "claimsChanged"][-1]["stopped"]
    project.write({"claimant.toml": "exclude = []\n"})
    editor.report_changes("claimant.toml")
    assert (await listing(editor))["stopped"] == []


async def test_the_hover_says_each_thing_once_and_its_links_lead_somewhere(plugin, project):
    project.write({f"odd (1)/{name}": text for name, text in INJECTION.items()})
    await plugin.enter(project.root)
    plugin.open("odd (1)/store.py")
    text = await plugin.hover("odd (1)/store.py", 6)
    links = dict(re.findall(r"\[((?:[^\]\\]|\\.)+)\]\(([^()]+)\)", text))
    assert "# `sql_injection`" in Path(unquote(urlparse(links.pop("SQL injection")).path)).read_text()
    assert links.pop("CWE-89") == "https://cwe.mitre.org/data/definitions/89.html"
    assert f"{plugin.uri('odd (1)/views.py')}#L7" in links.values()
    assert not re.search(r"sql_injection(?!\.md)|attacker controls|Stands", text)


async def test_the_light_bulb_is_short_and_leads_to_the_other_actions(editor):
    editor.open("app.py")
    await editor.settle()
    in_the_string = types.Range(types.Position(32, 43), types.Position(32, 43))
    actions = await editor.menu("app.py", in_the_string)
    fix, *others = actions
    assert actions[fix].edit and others == [
        "Accept claim",
        "Reject claim…",
        "Add claim as evidence",
        "Add selection as evidence",
        "Other Claimant actions…",
    ]
    more = actions["Other Claimant actions…"]
    choices = {one["label"]: one["value"] for one in more.command.arguments[0]["fields"][0]["choices"]}
    assert not [label for label in choices if "Rename" in label]
    await editor.run(more, choices["Defer claim"])
    assert editor.messages[-1] == f"Deferred SQL injection at {SQL}. It still stands."
    with pytest.raises(JsonRpcException) as refusal:
        await editor.run(more, choices["Change claim's severity…"])
    assert [field["name"] for field in refusal.value.data["prompt"]["fields"]] == ["severity", "why"]
    with pytest.raises(JsonRpcException, match="is not valid"):
        await editor.run(more, json.dumps(["no command"]))
    await editor.settle()
    assert "Withdraw verdict" in await editor.actions("app.py", in_the_string)


@pytest.mark.parametrize(
    ("line", "word", "edits"),
    [
        (34, "eval", []),
        (33, "SELECT", []),
        (33, "execute", []),
        (19, "redirect", []),
        (26, "name", ["Rename"]),
        (18, "leave", ["Rename", "Inline", "Add", "Remove", "Change"]),
    ],
)
async def test_only_what_the_workspace_defines_can_be_renamed_or_inlined(editor, line, word, edits):
    editor.open("app.py")
    at = types.Position(line - 1, APP.splitlines()[line - 1].index(word) + 1)
    titles = await editor.actions("app.py", types.Range(at, at), only=["refactor"])
    assert [title.split()[1] for title in titles if title.startswith("Claimant: ")] == edits
