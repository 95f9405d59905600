"""Curating evidence in real VS Code."""

import re

from playwright.sync_api import expect

from tests.editors.rig import CATALOGUE, VIEWS, pins
from tests.editors.vscode import NEXT_PIN_KEY, PIN_KEY, PREVIOUS_PIN_KEY, started

MARKUP = '<img src=x onerror="document.title=1"> [link](command:workbench.action.closeWindow) $(bug)'


def expect_pins(code, *ids):
    rows = code.view("Evidence").locator(".monaco-list-row:has([role=checkbox])")
    expect(rows).to_have_text([re.compile(f"· E{one}") for one in ids])


def pin(shop, evidence_id):
    return next(one for one in pins(shop) if one["evidence_id"] == evidence_id)


def test_evidence_is_curated_in_the_side_bar(extensions, home, shop):
    shop.run("evidence.add", source="shop/reports.py::4,8", why="Made before any flow")
    shop.run("flow.create", title="Fix the search")
    shop.run("evidence.add", source=f"{CATALOGUE}::4,7", why=MARKUP, tags=["sink"])
    with started(extensions, home, shop.root) as code:
        expect(code.status_bar).to_contain_text("Fix the search")
        code.show_side_bar("Claims")
        for story in (reasons, order, searching, several_at_once, relations, a_change, flows):
            story(code, shop)
            code.hide_notifications()
            code.command("View: Close All Editors")


def reasons(code, shop):
    code.open(VIEWS)
    code.select_lines(10, 11)
    code.keyboard.press(PIN_KEY)
    code.asked("Why")
    code.keyboard.type("The source")
    code.keyboard.press("Shift+Enter")
    expect(code.document("Reason.md")).to_have_class(re.compile("focused"))
    code.keyboard.insert_text("Nothing checks it")
    code.keyboard.press("ControlOrMeta+Enter")
    expect(code.row("Evidence", "E120")).to_contain_text(re.compile(r"^The sourceviews.py:10-11"))
    assert pin(shop, "120")["justification"] == "The source\nNothing checks it"

    code.press("Pinned", "Change…")
    code.option("Reason").click()
    expect(code.document("Reason.md")).to_contain_text(re.compile(r"Nothing\schecks\sit"))
    code.keyboard.insert_text(" or does it?")
    code.page.locator(".editor-actions").get_by_role("button", name="Discard This Reason").click()
    expect(code.document("Reason.md")).to_have_count(0)
    code.press_on(code.row("Evidence", "E120"), "Change Pin's")
    code.option("Type").click()
    code.option("Code that is at fault").click()
    code.until(lambda: pin(shop, "120")["evidence_type"] == "bug_investigation")
    assert pin(shop, "120")["justification"] == "The source\nNothing checks it"


def order(code, shop):
    expect_pins(code, 110, 120, 100)
    code.row("Evidence", "E120").drag_to(code.row("Evidence", "E110"))
    expect_pins(code, 120, 110, 100)
    code.row("Evidence", "E100").drag_to(code.row("Evidence", "Fix the search"))
    expect(code.row("Evidence", "In every flow")).to_have_count(0)
    expect_pins(code, 100, 120, 110)
    code.row("Evidence", "E100").click()
    for expected in [(120, 100, 110), (120, 110, 100)]:
        code.keyboard.press("Alt+ArrowDown")
        expect_pins(code, *expected)
    assert [one["evidence_id"] for one in pins(shop)] == ["120", "110", "100"]

    for key, name in [
        (NEXT_PIN_KEY, "views.py"),
        (NEXT_PIN_KEY, "catalogue.py"),
        (PREVIOUS_PIN_KEY, "views.py"),
    ]:
        code.keyboard.press(key)
        expect(code.document(name)).to_have_class(re.compile("focused"))


def searching(code, shop):
    code.run("Search Evidence")
    code.answer("Search", "catalogue.py")
    expect_pins(code, 110)
    expect(code.row("Evidence", MARKUP)).to_be_visible()
    code.run("Clear Evidence Search")
    expect_pins(code, 120, 110, 100)


def several_at_once(code, shop):
    def expect_states(*states):
        code.until(lambda: tuple(one["state"] for one in pins(shop)) == states)

    code.run("Preview Prompt")
    preview = code.document("Prompt%20preview.md")
    expect(preview).to_contain_text("E120")
    code.row("Evidence", "E120").click()
    code.row("Evidence", "E110").click(modifiers=["Shift"])
    code.choose_on(code.row("Evidence", "E110"), "Switch Pins Off")
    expect_states("inactive", "inactive", "active")
    expect(preview).not_to_contain_text("E120")
    code.run("Switch Pins On", "E120", "E110")
    code.confirm()
    expect_states("active", "active", "active")
    expect(preview).to_contain_text("E120")

    code.row("Evidence", "E100").click()
    code.choose_on(code.row("Evidence", "E100"), "Delete Pin")
    expect_pins(code, 120, 110)
    code.press('Deleted "Made before any flow"', "Undo")
    expect_pins(code, 120, 110, 100)


def relations(code, shop):
    def relate(evidence_id, relation, other):
        code.choose_on(code.row("Evidence", evidence_id), "Relate Pin")
        code.option(relation).click()
        code.option(other).click()

    relate("E100", "Supersedes", "E110")
    code.press("rchive", "Cancel")
    relate("E110", "Depends on", "E120")
    code.until(lambda: pin(shop, "110")["depends_on"] == ["120"])
    assert pin(shop, "110")["state"] == "active"

    code.run("Show Evidence Graph")
    graph = code.webview("needed by")
    source, sink = (graph.locator(".node", has_text=one) for one in ("E120", "E110"))
    expect(sink).to_contain_text(MARKUP)
    expect(graph.locator("img, a")).to_have_count(0)
    expect(graph.locator(".node").last).to_be_in_viewport(ratio=1)
    assert source.bounding_box()["y"] < sink.bounding_box()["y"]
    fitted = sink.bounding_box()["width"]
    graph.get_by_role("button", name="Zoom in").click()
    assert sink.bounding_box()["width"] > fitted
    graph.get_by_role("button", name="Fit").click()
    assert sink.bounding_box()["width"] == fitted
    sink.click()
    expect(code.document("catalogue.py")).to_be_visible()

    code.row("Evidence", "E110").locator(".monaco-tl-twistie").click()
    code.press_on(code.row("Evidence", "Depends on"), "Remove Relation")
    expect(graph.locator(".edge")).to_have_count(0)
    assert pin(shop, "110")["depends_on"] == []


def a_change(code, shop):
    catalogue = shop.root / CATALOGUE
    catalogue.write_text(catalogue.read_text().replace("fetchall", "fetchone"))
    expect(code.row("Evidence", "E110")).to_contain_text("changed")
    expect(code.status_bar).to_contain_text("1 stale")
    code.row("Evidence", "E110").click()
    diff = code.page.locator(".monaco-diff-editor")
    expect(diff.locator(".editor.original")).to_contain_text("fetchall")
    expect(diff.locator(".editor.modified")).to_contain_text("fetchone")
    code.page.locator(".editor-actions").get_by_role("button", name="Accept Pin's Changed Code").click()
    expect(code.status_bar).not_to_contain_text("stale")

    (shop.root / "shop/reports.py").unlink()
    expect(code.row("Evidence", "E100")).to_contain_text(re.compile("lost · reports.py"))


def flows(code, shop):
    code.choose_on(code.row("Evidence", "Fix the search"), "Rename Flow")
    code.answer("new title", "Bind the name")
    expect(code.status_bar).to_contain_text("Bind the name")
    code.choose_on(code.row("Evidence", "E120"), "Move Pins to Flow")
    code.option("In every flow").click()
    expect_pins(code, 110, 100, 120)

    code.choose_on(code.row("Evidence", "Bind the name"), "Delete Flow")
    code.press("Bind the name", "Delete them too")
    expect_pins(code, 120)
    code.press('Deleted the flow "Bind the name"', "Undo")
    expect(code.row("Evidence", "Bind the name")).to_contain_text("2 pins")
