"""The packaged extension in real VS Code, against the real server.

A window takes long to open, so each test tells a whole story.
"""

import json
import re
import shutil

from playwright.sync_api import expect

from tests.editors.rig import BOUND_QUERY, CATALOGUE, VIEWS, configure_agent, evidence_files, pins
from tests.editors.vscode import PIN_KEY, started


def test_the_whole_loop(extensions, home, shop, claimant_home):
    configure_agent(claimant_home)
    with started(extensions, home, shop.root) as code:
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.show_side_bar()
        expect(code.row("Claims", "SQL injection")).to_contain_text("proven")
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
        code.press("is intact", "Show Checks")
        expect(code.webview("Strict JSON: passed").locator("body")).not_to_contain_text("failed")
        code.command("Claimant: Copy Prompt")
        code.notification("Copied the prompt")
        assert "The source" in code.page.evaluate("navigator.clipboard.readText()")
        code.command("Claimant: Submit Bundle to Agent")
        expect(code.document("Reply.md")).to_contain_text(re.compile(r"Received:\sTrue"))

        code.hide_notifications()
        code.command("View: Close All Editors")
        shop.write({"ctx/verdicts/wrong.json": '{"claim_id": 5}'})
        code.open("ctx/verdicts/wrong.json")
        expect(code.document("wrong.json").locator(".squiggly-warning").first).to_be_visible()
        code.open(CATALOGUE)
        expect(code.squiggles).to_have_count(1)
        code.select_lines(6, 6)
        code.paste(BOUND_QUERY + "\n")
        code.keyboard.press("ControlOrMeta+S")
        expect(code.row("Claims", "proven")).to_have_count(0)
        expect(code.squiggles).to_have_count(0)
        assert BOUND_QUERY in (shop.root / CATALOGUE).read_text().splitlines()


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
        expect(code.row("Claims", "SQL injection")).to_be_visible()
        code.command("Claimant: Assemble Bundle")
        code.until((notes / "build/bundle.json").exists)
        assert not (shop.root / "ctx").exists()
        code.notification("tokens")
        expect(code.page.get_by_text("The Ruff extension")).to_have_count(0)
