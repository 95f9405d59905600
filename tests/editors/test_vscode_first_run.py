"""From no server to a running one in real VS Code. This installs from the package index, as a user would."""

import json
import shlex
import sys

from playwright.sync_api import expect

from tests.editors.rig import CATALOGUE
from tests.editors.vscode import PIN_KEY, started


def name_a_python(home, body):
    """Has `claimant.python` name a script, so that the test does not depend on the machine's uv."""
    python = home.folder / "python"
    python.write_text(f"#!/bin/sh\n{body}\n")
    python.chmod(0o755)
    settings = home.folder / "code" / "Machine" / "settings.json"
    if not settings.exists():
        settings.parent.mkdir(parents=True)
        settings.write_text(json.dumps({"claimant.python": str(python)}))


def test_the_first_run(extensions, home_without_claimant, shop):
    home = home_without_claimant
    name_a_python(home, "echo claimant-probe 9 True")
    with started(extensions, home, shop.root) as code:
        expect(code.product).to_contain_text("Claimant: Install Server")
        for story in (the_tour_and_the_manual, a_server_of_ones_own, the_shipped_server, a_broken_setting):
            story(code, home, shop)
            code.hide_notifications()


def the_tour_and_the_manual(code, home, shop):
    code.notification("is not installed yet")
    # VS Code registers walkthroughs some seconds after it starts, and until then shows its own.
    code.retry(lambda: code.run("Get Started"), code.page.get_by_role("heading", name="Install the server"))
    picture = code.webview("The extension comes with").locator("img")
    code.until(lambda: picture.evaluate("image => image.naturalWidth"))
    code.run("Open Manual")
    code.webview("Neovim").locator("a[data-href^='settings.md']").first.click()
    expect(code.page.locator(".tab.active")).to_contain_text("settings.md")
    code.command("View: Close All Editors")


def a_server_of_ones_own(code, home, shop):
    home.install("exit 3")
    code.run("Restart Server")
    expect(code.product).to_contain_text("server stopped")
    home.install()
    code.press("stopped while starting", "Restart")
    code.hide_notifications()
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

    home.program.unlink()
    code.run("Restart Server")
    expect(code.product).to_contain_text("Install Server")


def the_shipped_server(code, home, shop):
    storage = home.folder / "code/User/globalStorage/claimant.claimant/server"
    code.show_side_bar()
    code.view("Claims").get_by_role("button", name="Install Server").click()
    code.notification("is Python 3.9")

    name_a_python(home, 'case "$*" in *probe*) echo claimant-probe 11 True ;; *) exec sleep 3600 ;; esac')
    code.press("is Python 3.9", "Try Again")
    code.press("Making an environment", "Cancel")
    code.notification("was cancelled")
    assert list(storage.iterdir()) == []

    name_a_python(home, f'exec {shlex.quote(sys.executable)} "$@"')
    code.hide_notifications()
    code.product.click()
    # Each step is waited for on its own, since together they can outlast one wait.
    code.until(lambda: list(storage.glob("venv-*/bin/pip")))
    code.until(lambda: list(storage.glob("venv-*/lib/*/site-packages/attrs")))
    expect(code.product).to_contain_text("Claimant: 1 claim")
    # Only Ruff raises the alarm that is refuted, so it was installed and found.
    expect(code.row("Claims", "reports.py:7")).to_contain_text("ruff:S608")

    current = storage / "current.json"
    current.write_text(json.dumps(json.loads(current.read_text()) | {"wheel_sha256": "an earlier build's"}))
    code.run("Restart Server")
    expect(code.notification("comes with a new Claimant server")).to_contain_text("Update Server")
    expect(code.product).to_contain_text("Claimant: 1 claim")


def a_broken_setting(code, home, shop):
    (shop.root / "claimant.toml").write_text('min_basis = "sure"\n')
    expect(code.product).to_contain_text("Claimant: analysis stopped")
    expect(code.view("Claims")).to_contain_text("min_basis")
    code.product.click()
    expect(code.document("claimant.toml")).to_be_visible()
    (shop.root / "claimant.toml").write_text("")
    expect(code.product).to_contain_text("Claimant: 1 claim")
