"""Signing, trusting and the client's report in real VS Code, in a window with two folders."""

import json
import re

from playwright.sync_api import expect

from tests.editors.rig import VIEWS
from tests.editors.vscode import started
from tests.signing.keys import Key


def expect_level(code, text, level):
    expect(code.notification(text).locator(f".codicon-{level}")).to_be_visible()


def test_a_signed_report_is_handed_over(extensions, home, key_in_agent, shop, tmp_path):
    shop.run("flow.create", title="Fix the search")
    shop.run("evidence.add", source=f"{VIEWS}::10,11", why="The source")
    theirs = shop.run("flow.assemble", key=str(Key.made(tmp_path, "bob").private), out="received")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/claimant.toml").touch()
    window = tmp_path / "both.code-workspace"
    window.write_text(json.dumps({"folders": [{"path": "notes"}, {"path": str(shop.root)}]}))
    with started(extensions, home, window, forwards_ports=True) as code:
        code.open(VIEWS)
        for story in (ones_own_key, the_report):
            story(code, shop)
            code.hide_notifications()
        anothers_key(code, theirs.signing_key)
        stale_code(code, shop)
    assert not (tmp_path / "notes/build").exists()


def ones_own_key(code, shop):
    code.run("Assemble Bundle")
    expect(code.notification("unsigned")).not_to_contain_text("--")
    code.press("unsigned", "Choose a Signing Key")
    expect(code.option("ada@example.com")).to_contain_text("agent")
    code.option("ada@example.com").click()
    code.press("signed with ada@example.com", "Assemble Bundle")
    code.press(", signed", "Verify")
    expect_level(code, "your own key", "info")
    code.press("your own key", "Show Checks")
    expect(code.webview("Signature: passed").locator("body")).not_to_contain_text("skipped")
    code.command("View: Close All Editors")


def the_report(code, shop):
    code.run("Write Report", "project", "The whole workspace")
    report = code.webview("Security review of")
    expect(report.locator("h2")).to_contain_text(
        ["Summary", "Findings", "Scope", "Evidence", "How to verify"]
    )
    expect(report.get_by_role("heading", name="SQL injection at shop/catalogue.py:6")).to_be_visible()
    assert (shop.root / "build/reports/workspace/bundle.json.sig").exists()
    with code.page.context.expect_page() as opened:
        code.press("report.html", "Open in Browser to Print")
    expect(opened.value.locator("h1")).to_contain_text("Security review of")
    opened.value.close()

    code.run("Verify Bundle")
    code.notification(re.compile("reports/workspace/bundle.json.*your own key"))
    code.run("Write Report", 'The flow "Fix the search"')
    code.notification("flow-fix-the-search/report.html")
    expect(report.locator("header")).to_contain_text("Fix the search")


def anothers_key(code, fingerprint):
    code.open("received/bundle.json")
    code.run("Verify Bundle")
    expect_level(code, fingerprint, "warning")
    code.press(fingerprint, "Trust This Signer…")
    code.answer(fingerprint, "bob@example.com")
    code.press("bob@example.com", "Verify Again")
    expect_level(code, re.compile("intact.*bob@example.com"), "info")
    code.hide_notifications()
    code.run("Stop Trusting a Signer")
    code.press("trust", "bob@example.com")
    code.notification("no longer")
    code.hide_notifications()


def stale_code(code, shop):
    shop.write({VIEWS: (shop.root / VIEWS).read_text().replace('args["name"]', 'form["name"]')})
    code.open(VIEWS)
    expect(code.status_bar).to_contain_text("1 stale")
    code.run("Verify Bundle")
    expect_level(code, "changed", "warning")
