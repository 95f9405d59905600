"""The packaged extension in real VS Code, against the real server.

A window takes long to open, so each test tells a whole story.
"""

import json
import re
import shutil
import sys

from playwright.sync_api import expect

from tests.claims.samples import HEADER, SHARING
from tests.editors.rig import BOUND_QUERY, CATALOGUE, VIEWS, configure_agent, evidence_files, pins
from tests.editors.vscode import started

PIN_KEY = "Control+Meta+P" if sys.platform == "darwin" else "Shift+Alt+P"
MARKUP = '<img src=x onerror="document.title=1"> [link](command:workbench.action.closeWindow) $(bug)'


def test_the_whole_loop(extensions, home, shop, claimant_home):
    configure_agent(claimant_home)
    with started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.show_side_bar()
        expect(code.row("Claims", "sql_injection")).to_contain_text("proven")
        expect(code.row("Claims", "reports.py:7")).to_contain_text("ruff:S608")
        code.row("Claims", "1. views.py:10").click()
        expect(code.status_bar).to_contain_text("Ln 10")

        code.open(VIEWS)
        code.select_lines(10, 11)
        code.keyboard.press(PIN_KEY)
        code.asked("Why")
        code.keyboard.type("half a thought")
        code.keyboard.press("Escape")
        expect(code.quick_input).to_be_hidden()
        code.code_action("Add selection as evidence")
        assert evidence_files(shop) == []
        code.answer("Why", "The source")
        code.until(lambda: code.marked_lines() == [10, 11])
        assert [pin["justification"] for pin in pins(shop)] == ["The source"]

        code.keyboard.press("ControlOrMeta+Home")
        code.keyboard.insert_text("# one\n# two\n")
        expect(code.row("Evidence", "E100")).to_contain_text(re.compile(r"views.py:12-13.*\d+ tokens"))
        assert code.marked_lines() == [12, 13]
        code.keyboard.press("ControlOrMeta+S")

        code.status_bar.get_by_text(re.compile(r"1 pin · \d+.* tokens")).click()
        expect(code.document("Prompt%20preview.md")).to_contain_text(re.compile(r"The\ssource"))
        assert not (shop.root / "build").exists()
        code.press("tokens", "Assemble")
        code.until((shop.root / "build/bundle.json").exists)
        code.command("Claimant: Verify Bundle")
        code.press("signer", "Show Checks")
        expect(code.document("Verification.txt")).to_contain_text("passed")
        expect(code.document("Verification.txt")).not_to_contain_text("failed")
        code.command("Claimant: Copy Prompt")
        code.notification("Copied the prompt")
        assert "The source" in code.page.evaluate("navigator.clipboard.readText()")
        code.command("Claimant: Submit Bundle to Agent")
        expect(code.document("Reply.md")).to_contain_text(re.compile(r"Received:\sTrue"))

        code.hide_notifications()
        code.command("View: Close All Editors")
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.select_lines(6, 6)
        code.paste(BOUND_QUERY + "\n")
        code.keyboard.press("ControlOrMeta+S")
        expect(code.row("Claims", "proven")).to_have_count(0)
        expect(code.squiggles).to_have_count(0)
        assert BOUND_QUERY in (shop.root / CATALOGUE).read_text().splitlines()


def test_claims_with_one_cause_are_judged_together(extensions, home, shop):
    shop.write({"export.py": HEADER + SHARING})
    with started(extensions, home, shop.root) as code:
        code.open("export.py")
        expect(code.squiggles).to_have_count(3)
        code.go_to_line(14)
        code.code_action("Defer all 3 claims with this cause")
        code.notification("Deferred 3 claims")
        code.hide_notifications()

        code.show_side_bar()
        group = code.row("Claims", '3 claims: request.args["table"]')
        expect(code.row("Claims", "export.py:15")).to_contain_text("sql_injection")
        group.hover()
        group.get_by_role("button", name="Judge All Claims with This Cause").click()
        code.option("Reject all").click()
        code.answer("Why", "Only staff reach them")
        expect(code.squiggles).to_have_count(0)
        expect(group).to_have_count(0)
        assert len(list(shop.root.glob("ctx/verdicts/*.json"))) == 3


def test_evidence_is_curated_in_the_side_bar(extensions, home, shop):
    shop.run("flow.create", title="Fix the search")
    shop.run("evidence.add", source=f"{CATALOGUE}::4,7", why=MARKUP, tags=["sink"])
    with started(extensions, home, shop.root) as code:
        expect(code.status_bar).to_contain_text("Fix the search")
        code.show_side_bar()
        code.open(VIEWS)
        code.select_lines(10, 11)
        code.keyboard.press(PIN_KEY)
        code.answer("Why", "The source")
        code.press("relevance", "Change…")
        code.option("Tags").click()
        code.answer("Tags", "input, web")
        code.until(lambda: pins(shop)[1]["tags"] == ["input", "web"])
        code.hide_notifications()

        code.command("Claimant: Search Evidence")
        code.answer("Search", "input+web")
        expect(code.row("Evidence", "E100")).to_have_count(0)
        expect(code.row("Evidence", "E110")).to_be_visible()
        code.command("Claimant: Clear Evidence Search")
        expect(code.row("Evidence", MARKUP)).to_be_visible()

        code.open(VIEWS)
        code.keyboard.press("ControlOrMeta+Home")
        code.command("Claimant: Relate Pin to Another")
        code.option("E110").click()
        code.option("depends_on").click()
        code.option("E100").click()
        code.until(lambda: pins(shop)[1]["depends_on"] == ["100"])
        code.command("Claimant: Show Evidence Graph")
        graph = code.graph()
        expect(graph.locator(".edge")).to_contain_text("depends on")
        expect(graph.locator(".node", has_text="E100")).to_contain_text(MARKUP)
        expect(graph.locator("img, a")).to_have_count(0)
        graph.locator(".node", has_text="E100").click()
        expect(code.document("catalogue.py")).to_be_visible()

        code.row("Evidence", "E110").get_by_role("checkbox").click()
        code.until(lambda: evidence_files(shop)[1].endswith(".skip"))
        expect(graph.locator(".node", has_text="E110")).to_contain_text("inactive")

        catalogue = shop.root / CATALOGUE
        catalogue.write_text(catalogue.read_text().replace("fetchall", "fetchone"))
        expect(code.row("Evidence", "E100")).to_contain_text("changed")
        expect(code.status_bar).to_contain_text("1 stale")

        code.row("Claims", "sql_injection").hover()
        code.row("Claims", "sql_injection").get_by_role("button", name="Reject Claim").click()
        code.answer("Why", "Only staff reach it")
        expect(code.row("Claims", "proven")).to_have_count(0)
        [verdict] = shop.root.glob("ctx/verdicts/*.json")
        assert "Only staff reach it" in verdict.read_text()

        (verdict.parent / "wrong.json").write_text('{"claim_id": 5}')
        code.open("ctx/verdicts/wrong.json")
        expect(code.document("wrong.json").locator(".squiggly-warning").first).to_be_visible()


def test_a_missing_server_and_a_crashed_one(extensions, home_without_claimant, shop):
    home = home_without_claimant
    with started(extensions, home, shop.root) as code:
        expect(code.notification("is not installed")).to_contain_text("uv tool install .")
        expect(code.status_bar).to_contain_text("server missing")

        home.install("exit 3")
        code.press("is not installed", "Try Again")
        code.notification("stopped while starting")

        home.install()
        code.press("stopped while starting", "Restart")
        code.hide_notifications()
        code.show_side_bar()
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)

        started_before = len(home.starts())
        home.kill_server()
        code.until(lambda: len(home.starts()) > started_before)
        code.select_lines(4, 5)
        code.keyboard.press(PIN_KEY)
        code.answer("Why", "After the crash")
        code.until(lambda: code.marked_lines() == [4, 5])
        expect(code.squiggles).to_have_count(1)


def test_in_restricted_mode_the_repository_chooses_no_program(extensions, home, shop):
    ran = shop.root / "ran"
    shop.write(
        {
            "own/claimant": f'#!/bin/sh\ntouch "{ran}"\nexec "{home.program}" "$@"\n',
            ".vscode/settings.json": json.dumps({"claimant.path": str(shop.root / "own/claimant")}),
        }
    )
    (shop.root / "own/claimant").chmod(0o755)
    with started(extensions, home, shop.root, trusted=False) as code:
        expect(code.status_bar).to_contain_text("Restricted Mode")
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        assert not ran.exists()

        code.command("Workspaces: Manage Workspace Trust")
        code.page.get_by_role("button", name=re.compile(r"^Trust\b")).first.click()
        code.until(ran.exists)


def add_stand_in_for_ruff(extensions):
    """Has the name and the setting of Ruff's extension, and no code."""
    setting = {"ruff.lint.ignore": {"type": "array", "default": []}}
    manifest = {"publisher": "charliermarsh", "name": "ruff", "version": "1.0.0", "engines": {"vscode": "*"}}
    folder = extensions / "charliermarsh.ruff-1.0.0"
    folder.mkdir()
    (folder / "package.json").write_text(
        json.dumps(manifest | {"contributes": {"configuration": {"properties": setting}}})
    )
    # Without its index, VS Code finds extensions by looking.
    (extensions / "extensions.json").unlink()


def test_several_folders_beside_ruff(extensions, home, shop, tmp_path):
    beside_ruff = shutil.copytree(extensions, tmp_path / "extensions")
    add_stand_in_for_ruff(beside_ruff)
    notes = tmp_path / "café notes"
    notes.mkdir()
    (notes / "plan.txt").write_text("one\n😀 two\nthree\n")
    both = tmp_path / "both.code-workspace"
    folders = [{"path": str(shop.root)}, {"path": str(notes)}]
    both.write_text(json.dumps({"folders": folders, "settings": {"ruff.lint.ignore": ["E501"]}}))
    with started(beside_ruff, home, both) as code:
        code.press("The Ruff extension", "Set for This Workspace")
        code.until(lambda: re.search(r'"E501",\s*"S"', both.read_text()))
        code.hide_notifications()
        code.command("Claimant: Restart Server")
        code.until(lambda: len(home.starts()) == 2)

        code.show_side_bar()
        code.open("plan.txt")
        code.select_lines(2, 2)
        code.keyboard.press(PIN_KEY)
        code.answer("Why", "In the second folder")
        expect(code.row("Evidence", "café notes")).to_be_visible()
        expect(code.row("Claims", "sql_injection")).to_be_visible()
        code.command("Claimant: Assemble Bundle")
        code.until((notes / "build/bundle.json").exists)
        assert not (shop.root / "ctx").exists()
        code.notification("tokens")
        expect(code.page.get_by_text("The Ruff extension")).to_have_count(0)
