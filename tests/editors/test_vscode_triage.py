"""Working through the claims of two folders in real VS Code."""

import json
import re

from playwright.sync_api import expect

from tests.claims.samples import HEADER, SHARING
from tests.editors.vscode import JUDGE_KEY, NEXT_CLAIM_KEY, started

WEAK = "import hashlib\n\n\ndef store(password):\n    return hashlib.md5(password).hexdigest()\n"


def verdicts(root):
    return [path.read_text() for path in root.glob("ctx/verdicts/*.json")]


def expect_headings(code, *titles):
    expect(code.rows("Claims", 1)).to_have_text([re.compile(f"^{re.escape(title)}") for title in titles])


def test_triage(extensions, home, shop, tmp_path):
    # In path order the mildest claim would come first.
    shop.write({"claimant.toml": "tools = []\n", "export.py": HEADER + SHARING}).commit()
    shop.git("switch", "-c", "work")
    shop.write({"accounts.py": WEAK})
    window = tmp_path / "audit.code-workspace"
    window.write_text(json.dumps({"folders": [{"path": str(shop.root)}]}))
    with started(extensions, home, window) as code:
        code.show_side_bar("Evidence")
        expect(code.product).to_contain_text("Claimant: 5 claims")
        for story in (the_worst_first, verdicts_and_undo, links, filters, the_baseline):
            story(code, shop)
            code.hide_notifications()
        a_second_folder(code, shop, window)


def the_worst_first(code, shop):
    expect_headings(code, "Critical", "High", "Medium")
    claims = code.rows("Claims", 2)
    expect(claims.first).to_contain_text(re.compile(r"^SQL injection\w+\.py:\d+ · critical"))
    expect(claims.first.locator(".codicon-error")).to_be_visible()
    expect(claims.last).to_contain_text("accounts.py:5")
    claims.last.click()
    expect(code.document("accounts.py").locator(".squiggly-warning")).to_be_visible()
    expect(claims.last.locator(".codicon-warning")).to_be_visible()


def verdicts_and_undo(code, shop):
    first, second = code.rows("Claims", 2).nth(0), code.rows("Claims", 2).nth(1)
    code.keyboard.press(NEXT_CLAIM_KEY)
    expect(first).to_have_attribute("aria-selected", "true")
    expect(code.page.locator(".monaco-hover:visible")).to_contain_text("reaches")
    code.keyboard.press(JUDGE_KEY)
    code.option("Accept").click()
    expect(first).to_contain_text("Accepted")
    expect(code.view("Claims").locator(".pane-header")).to_contain_text("1 of 5 judged")
    code.keyboard.press(NEXT_CLAIM_KEY)
    expect(second).to_have_attribute("aria-selected", "true")
    code.press("Accepted SQL injection at", "Undo")
    expect(first).not_to_contain_text("Accepted")
    assert verdicts(shop.root) == []

    first.click()
    second.click(modifiers=["ControlOrMeta"])
    code.choose_on(second, "Reject Claim")
    code.answer("Why", "Only staff reach them")
    expect_headings(code, "High", "Medium", "Rejected")
    assert ["Only staff reach them" in text for text in verdicts(shop.root)] == [True, True]
    code.choose_on(code.row("Claims", "Rejected"), "Withdraw Verdict")
    expect_headings(code, "Critical", "High", "Medium")

    code.run("Group Claims By", "Cause")
    cause = code.row("Claims", 'request.args["table"] in export')
    code.press_on(cause, "Judge Claim")
    code.option("Defer").click()
    expect(cause).to_contain_text("3 of 3 judged")
    code.press_on(code.row("Claims", "export.py:15"), "Withdraw Verdict")
    code.until(lambda: len(verdicts(shop.root)) == 2)


def links(code, shop):
    code.open("shop/catalogue.py")
    hover = code.page.locator(".monaco-hover:visible")

    def follow(link):
        code.open("shop/catalogue.py")
        code.go_to_line(6)
        code.keyboard.press("Home")
        code.retry(lambda: code.command("Show or Focus Hover"), hover.locator("a", has_text="CWE-89"))
        # The hover scrolls by script, so what is below its edge cannot be clicked.
        link.first.dispatch_event("click")

    follow(hover.locator("a", has_text="views.py(10"))
    expect(code.status_bar).to_contain_text("Ln 10,")
    for link in (hover.locator("a[data-href^='command:claimant']"), hover.locator("a.code-link")):
        follow(link)
        expect(code.webview("CWE-89").locator("h1")).to_contain_text(re.compile("SQL.injection", re.I))
        code.command("View: Close All Editors")


def filters(code, shop):
    code.run("Group Claims By", "File")
    code.run("Search Claims")
    code.answer("Show only", "traversal")
    expect_headings(code, "export.py")
    expect(code.view("Claims")).to_contain_text("Showing 2 of 5 claims")
    code.run("Clear Claim Filter")
    code.run("Filter Claims", "Anyone", "Not judged yet")
    code.confirm()
    expect(code.rows("Claims", 2)).to_have_text([re.compile("^SQL injection")] * 2)
    code.run("Clear Claim Filter")
    code.run("Filter Claims", "New on this branch")
    code.confirm()
    expect_headings(code, "accounts.py")

    with code.page.expect_event("load"):
        code.command("Developer: Reload Window")
    expect_headings(code, "accounts.py")
    code.run("Clear Claim Filter")
    code.run("Group Claims By", "Severity")
    expect_headings(code, "Critical", "High", "Medium")


def the_baseline(code, shop):
    def entries():
        return (shop.root / "ctx/baseline.jsonl").read_text().count('"c_')

    code.run("Record Baseline", "Record the baseline")
    expect_headings(code, "In the baseline")
    expect(code.product).to_contain_text("0 claims")
    code.row("Claims", "In the baseline").click()
    code.press_on(code.row("Claims", "catalogue.py:6"), "Accept Claim")
    code.until(lambda: len(verdicts(shop.root)) == 3)

    (shop.root / "accounts.py").unlink()
    expect(code.row("Claims", "accounts.py")).to_have_count(0)
    code.run("Prune Baseline")
    code.until(lambda: entries() == 4)
    code.run("Clear Baseline")
    expect(code.product).to_contain_text("4 claims")
    code.run("Undo Last Change")
    code.until(lambda: (shop.root / "ctx/baseline.jsonl").exists() and entries() == 4)
    code.run("Clear Baseline")
    expect(code.product).to_contain_text("4 claims")


def a_second_folder(code, shop, window):
    other = window.parent / "other"
    other.mkdir()
    (other / "claimant.toml").write_text("tools = []\n")
    (other / "logins.py").write_text(WEAK)
    window.write_text(json.dumps({"folders": [{"path": str(shop.root)}, {"path": str(other)}]}))
    expect_headings(code, "project", "other")
    expect(code.product).to_contain_text("5 claims")

    code.row("Claims", "export.py:15").click()
    code.row("Claims", "logins.py:5").click(modifiers=["ControlOrMeta"])
    code.keyboard.press(JUDGE_KEY)
    code.option("Reject").click()
    code.answer("Why", "One reason for both")
    expect(code.product).to_contain_text("3 claims")
    assert all("One reason for both" in "".join(verdicts(root)) for root in (shop.root, other))
    code.keyboard.press(NEXT_CLAIM_KEY)
    code.notification("No standing claim lacks a verdict")
