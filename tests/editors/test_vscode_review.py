"""Sinks, traces, gathered flows and token costs in real VS Code."""

import re

from playwright.sync_api import expect

from tests.claims.claimants.models.stand_in import model, says  # noqa: F401
from tests.editors.rig import BUDGET, CATALOGUE, VIEWS, collect_too_much, pins
from tests.editors.vscode import started

MARKUP = "$(bug) [link](command:workbench.action.closeWindow) **ours**"
TOOLS = """\
import os

import plugins


def archive():
    name = plugins.chosen()
    os.system("echo " + name)
"""
PREVIEW = "Prompt%20preview.md"


def expect_counts(code, **counts):
    groups = code.rows("Sinks", 1)
    expect(groups).to_have_text([f"{status.capitalize()}{count}" for status, count in counts.items()])


def expect_gathered(code, shop, subject):
    """The flow about `subject` is current, and in the preview."""
    shown = re.compile(r"\s".join(map(re.escape, subject.split())))
    expect(code.document(PREVIEW).locator(".view-line", has_text=re.compile(r"^#\s")).first).to_contain_text(
        shown
    )
    [current] = [flow for flow in shop.run("flow.list").flows if flow.current]
    assert subject in current.title
    code.hide_notifications()
    code.command("View: Close All Editors")


def test_open_sinks_are_worked_through(extensions, home, shop, model):  # noqa: F811
    model.answers = [says({"findings": []})]
    shop.write({"tools.py": TOOLS})
    with started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        code.show_side_bar("Sinks", "Claims", "Evidence")
        expect_counts(code, reached=1, open=1, reviewed=0, safe=1)
        sink = code.row("Sinks", "os.system")
        sink.click()
        expect(code.status_bar).to_contain_text("Ln 8,")
        code.row("Sinks", "The trail ends").click()
        expect(code.status_bar).to_contain_text("Ln 7,")
        code.press_on(sink, "Trace Where")
        expect(code.row("Trace", "lost:")).to_contain_text("tools.py:7")
        code.command("Claimant: Close Trace")
        expect(code.view("Trace")).to_have_count(0)

        code.command("Claimant: Review Open Sinks")
        code.answer("The most tokens", "5000")
        code.notification("of 5,000 tokens")
        assert "plugins.chosen()" in str(model.requests)
        code.hide_notifications()

        code.press_on(sink, "Mark Sink as Reviewed")
        code.answer("Why", MARKUP)
        expect_counts(code, reached=1, open=0, reviewed=1, safe=1)
        code.row("Sinks", "Reviewed").click()
        expect(code.row("Sinks", "Reviewed by")).to_contain_text(MARKUP)
        code.open(VIEWS)
        code.command("Claimant: Reopen Reviewed Sink")
        expect(code.option("os.system")).to_contain_text("**ours**")
        expect(code.page.locator(".codicon-bug:visible")).to_have_count(0)
        code.option("os.system").click()
        expect_counts(code, reached=1, open=1, reviewed=0, safe=1)

        code.press_on(sink, "Gather Flow for Sink")
        expect_gathered(code, shop, "archive")
        code.command("Claimant: Go to Where a Sink's Trail Ends")
        code.option("os.system").click()
        expect(code.status_bar).to_contain_text("Ln 7,")
        code.select_lines(7, 7)
        code.paste('    name = "done"\n')
        code.keyboard.press("ControlOrMeta+S")
        expect_counts(code, reached=1, open=0, reviewed=0, safe=2)


def test_a_value_is_traced_and_the_trace_is_pinned(extensions, home, shop):
    with started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.go_to_line(6)
        code.keyboard.press("Home")
        code.code_action("Trace where this value comes from")
        steps = code.view("Trace").locator(".monaco-list-row")
        source = code.row("Trace", "source:")
        expect(source).to_have_attribute("aria-level", "4")
        expect(source.locator(".codicon-sign-in")).to_be_visible()
        source.click()
        expect(code.status_bar).to_contain_text("Ln 10,")

        code.press_on(source, "Trace Where This Value Goes")
        expect(steps.last).to_contain_text(re.compile("catalogue.py:6.*sink:"))
        code.press_on(code.view("Trace"), "Add Trace as Evidence")
        code.until(lambda: {pin["anchor"]["file_path"] for pin in pins(shop)} >= {VIEWS, CATALOGUE})
        code.hide_notifications()

        code.open(VIEWS)
        code.go_to_line(16)
        code.keyboard.press("End")
        for key in ["ArrowLeft"] * 2 + ["Shift+ArrowLeft"] * len('request.args.get("limit", "10")'):
            code.keyboard.press(key)
        code.keyboard.press("Shift+F10")
        code.page.get_by_role("menuitem", name="Claimant").hover()
        goes = code.page.get_by_role("menuitem", name="Trace Where This Value Goes")
        goes.hover()
        code.keyboard.press("Enter")
        expect(code.row("Trace", "sanitizer:")).to_contain_text("reports.py")

        code.open(VIEWS)
        code.keyboard.press("ControlOrMeta+Home")
        code.keyboard.insert_text("# one\n")
        expect(code.view("Trace")).to_contain_text("The code has changed")
        code.command("Claimant: Add Trace as Evidence")
        code.notification("Trace it again")


def test_each_gathering_ends_at_the_preview(extensions, home, shop):
    shop.commit()
    # The preview of a gathered flow must not keep the options with which this one is assembled.
    shop.run("flow.create", title="Earlier")
    shop.run("evidence.add", source=f"{VIEWS}::1,3", why="The imports", tags=["imports"])
    with started(extensions, home, shop.root) as code:
        code.open(VIEWS)
        expect(code.squiggles).to_have_count(1)
        code.command("Claimant: Run Any Operation")
        code.quick_input.get_by_placeholder("Which operation?").fill("flow.assemble")
        code.option("flow.assemble").click()
        code.answer("as JSON", '{"flow": "earlier", "tags": ["imports"]}')
        expect(code.document("Result.json")).to_be_visible()

        # The claim is in catalogue.py, and this is its companion.
        code.open(VIEWS)
        code.go_to_line(11)
        code.command("Claimant: Gather Flow for Claim")
        expect_gathered(code, shop, "find_products")

        code.show_side_bar("Routes")
        expect(code.view("Claims").locator(".monaco-list-row", has_text="proven")).to_have_count(1)
        code.press_on(code.row("Routes", "GET /bestsellers"), "Gather Flow for Route")
        expect_gathered(code, shop, "GET /bestsellers")
        code.press_on(code.row("Claims", "proven"), "Gather Flow for Claim")
        expect_gathered(code, shop, "find_products")
        code.command("Claimant: Gather Flow for Route")
        code.option("GET /search").click()
        expect_gathered(code, shop, "GET /search")

        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.go_to_line(6)
        code.keyboard.press("Home")
        code.code_action("Gather a flow for the claim")
        expect_gathered(code, shop, "find_products")

        shop.write({"tools.py": TOOLS})
        expect(code.view("Claims")).to_contain_text("6 files")
        code.command("Claimant: Gather Flow for Changes")
        code.answer("since this branch", "HEAD")
        expect_gathered(code, shop, "HEAD")


def test_the_status_bar_gives_the_real_cost_and_the_pins_left_out(extensions, home, shop):
    shop.write({"claimant.toml": f"token_budget = {BUDGET}\n"})
    collect_too_much(shop)
    tokens = shop.run("flow.assemble", dry_run=True).tokens
    with started(extensions, home, shop.root) as code:
        budget = code.page.locator("[id='claimant.claimant.budget']")
        expect(budget).to_contain_text(re.compile(r"2 pins · .* / 1.5K tokens · +1 left out"))
        expect(budget).to_have_attribute("aria-label", re.compile(f"costs {tokens:,} tokens.*E110"))
        code.show_side_bar()
        expect(code.row("Evidence", "E110")).to_contain_text("left out")
        expect(code.row("Evidence", "E100")).not_to_contain_text("left out")
        code.row("Evidence", "E110").get_by_role("checkbox").click()
        expect(budget).to_have_text(re.compile(r"1 pin · .* / 1.5K tokens\s*$"))
        shop.write({"claimant.toml": "token_budget = 2500\n"})
        expect(budget).to_contain_text("/ 2.5K tokens")
