"""The commands that the main stories pass by, each run once in one real window."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.claims.claimants.models.stand_in import model, says  # noqa: F401
from tests.editors.rig import CATALOGUE, VIEWS, pins
from tests.editors.vscode import started

pytestmark = pytest.mark.skipif(
    not os.environ.get("CLAIMANT_TEST_EVERY_COMMAND"),
    reason="it takes minutes; set CLAIMANT_TEST_EVERY_COMMAND",
)

FINDING = {
    "type": "missing_rate_limit",
    "file_path": VIEWS,
    "start_line": 9,
    "quote": "def search():",
    "reason": "Anyone can search as often as they like.",
}


def test_the_other_commands(extensions, home, shop, model):  # noqa: F811
    model.answers = [says({"findings": [FINDING]})]
    with started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.show_side_bar()
        for story in (flows, verdicts, own_claims, states, stale_pins, bundles, the_rest):
            story(code, shop)
            code.hide_notifications()


def flows(code, shop):
    code.run("New Flow")
    code.answer("Title", "Fix the search")
    code.answer("What should", "Bind the name.")
    expect(code.status_bar).to_contain_text("Fix the search")
    code.run("Switch Flow", "No flow")
    expect(code.status_bar).not_to_contain_text("Fix the search")
    code.run("Switch Flow", "Fix the search")
    expect(code.row("Evidence", "Fix the search")).to_contain_text("current")
    code.row("Evidence", "Fix the search").hover()
    code.row("Evidence", "Fix the search").get_by_role("button", name="Edit Flow's Task").click()
    expect(code.document("fix-the-search.md")).to_contain_text(re.compile(r"Bind\sthe\sname"))


def verdicts(code, shop):
    def said():
        return [event.feedback_type for event in shop.run("feedback.export").events]

    code.open(CATALOGUE)
    code.go_to_line(6)
    code.keyboard.press("End")
    code.run("Defer Claim")
    code.until(lambda: said() == ["defer"])
    code.run("Accept Claim")
    code.until(lambda: "accept" in said())
    code.run("Change Claim's Severity", "High")
    code.answer("Why", "Only staff reach it")
    code.until(lambda: "modify" in said())
    code.run("Add Claim as Evidence")
    expect(code.row("Evidence", "E100")).to_be_visible()


def own_claims(code, shop):
    code.open(VIEWS)
    code.go_to_line(15)
    code.run("Add Your Own Claim")
    code.answer("What is wrong", "Anyone can read the sales")
    code.until(lambda: list(shop.root.glob("ctx/claims/*.json")))
    expect(code.row("Claims", "views.py")).to_be_visible()
    code.run("Remove Your Own Claim")
    code.until(lambda: not list(shop.root.glob("ctx/claims/*.json")))
    code.run("Review This File")
    expect(code.row("Claims", "Anyone can search")).to_be_visible()


def states(code, shop):
    last = shop.run("evidence.add", source="shop/reports.py::bestsellers", why="The ranking").evidence[0]

    def becomes(state):
        code.until(lambda: {pin["uid"]: pin["state"] for pin in pins(shop)}.get(last.uid) == state)

    code.open("shop/reports.py")
    code.go_to_line(5)
    code.run("Switch Pin On or Off")
    becomes("inactive")
    code.run("Archive Pin")
    becomes("archived")
    code.run("Restore Pin", "The ranking")
    becomes("active")
    code.run("Delete Pin")
    becomes(None)
    code.run("Restore Pin", "The ranking")
    becomes("active")
    code.run("Suggest Related Evidence")
    code.until(lambda: "draft" in [pin["state"] for pin in pins(shop)])
    code.run("Open Evidence File")
    expect(code.page.locator(".tab.active", has_text="the_ranking")).to_be_visible()


def stale_pins(code, shop):
    def anchor():
        return next(pin["anchor"] for pin in pins(shop) if pin["justification"] == "The ranking")

    reports = shop.root / "shop/reports.py"
    code.open("shop/reports.py")
    reports.write_text(reports.read_text().replace("fetchall", "fetchmany"))
    expect(code.status_bar).to_contain_text("1 stale")
    code.go_to_line(5)
    code.run("Show Pin's Changes")
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("fetchmany")
    code.run("Accept Pin's Changed Code")
    code.until(lambda: anchor()["status"] == "fresh")

    reports.write_text("# Sales\n" + reports.read_text())
    expect(code.document("reports.py")).to_contain_text("Sales")
    code.run("Record Where Pins Are Now")
    code.until(lambda: anchor()["status"] == "fresh")
    code.go_to_line(6)
    code.run("Move Pin to Selection", "The ranking")
    code.until(lambda: (anchor()["start_line"], anchor()["end_line"]) == (6, 6))

    reports.write_text("def bestsellers(*_):\n    raise NotImplementedError\n")
    expect(code.document("reports.py")).to_contain_text("NotImplementedError")
    code.run("Suggest Pins to Drop", "Archive E")
    code.confirm()
    code.until(lambda: "archived" in [pin["state"] for pin in pins(shop)])


def bundles(code, shop):
    code.run("Assemble with Options", "most relevant pins first", "token budget")
    code.confirm()
    code.answer("The most tokens", "3000")
    code.until((bundle := shop.root / "build/bundle.json").exists)
    sections = {
        section["type"]: section["payload"] for section in json.loads(bundle.read_bytes())["sections"]
    }
    assert (sections["task"]["choice"]["budget"], sections["task"]["choice"]["smart"]) == (3000, True)
    code.run("Show Bundle as Report")
    code.webview("Fix the search")


def the_rest(code, shop):
    code.run("Run Any Operation")
    code.quick_input.get_by_placeholder("Which operation?").fill("flow.list")
    code.option("flow.list").click()
    code.answer("as JSON", "{}")
    expect(code.document("Result.json")).to_contain_text("fix-the-search")
    code.run("Record Baseline", "Record the baseline")
    expect(code.row("Claims", "In the baseline")).to_be_visible()
    assert "sql_injection" in (shop.root / "ctx/baseline.jsonl").read_text()
    code.run("Explain Overlap")
    code.notification("nothing overlaps")
    code.run("Show Log")
    expect(code.page.locator(".output-view")).to_be_visible()
