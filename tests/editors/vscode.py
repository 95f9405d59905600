"""A real VS Code (code-server in Chromium) with the packaged extension, driven by keys and clicks."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from filelock import FileLock
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import TimeoutError as ActionTimeout
from playwright.sync_api import expect, sync_playwright

from tests.editors.rig import CHECKOUT, PATIENCE_SECONDS, eventually, program, require

EXTENSION = CHECKOUT / "editors" / "vscode"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "security.workspace.trust.startupPrompt": "never",
    # `--disable-telemetry` does not reach the built-in extensions.
    "telemetry.telemetryLevel": "off",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}
KEY_PREFIX = "Control+Meta+" if sys.platform == "darwin" else "Shift+Alt+"
PIN_KEY, NEXT_CLAIM_KEY, JUDGE_KEY = (KEY_PREFIX + letter for letter in "PNJ")
NEXT_PIN_KEY, PREVIOUS_PIN_KEY = KEY_PREFIX + "BracketRight", KEY_PREFIX + "BracketLeft"
OFFLINE = {"EXTENSIONS_GALLERY": "{}"}


def install_extension(folder):
    """Packages the extension as `make vsix` does, and gives a folder of extensions that holds it."""
    code_server, npm = program("code-server"), program("npm")
    program("chromium")
    require(
        (EXTENSION / "node_modules").is_dir(), "the extension's tools are absent; `make vsix` installs them"
    )
    extensions = folder / "extensions"
    building = os.environ | {"CLAIMANT_BUILD_PYTHON": sys.executable}
    with FileLock(EXTENSION / "node_modules" / ".packaging.lock"):
        subprocess.run([npm, "run", "package"], cwd=EXTENSION, env=building, check=True)
        folders = ["--user-data-dir", folder / "data", "--extensions-dir", extensions]
        command = [code_server, "--config", folder / "config.yaml", *folders]
        environment = os.environ | OFFLINE | {"HOME": str(folder)}
        subprocess.run(
            [*command, "--install-extension", EXTENSION / "claimant.vsix"], env=environment, check=True
        )
    return extensions


class VSCode:
    def __init__(self, page):
        self.page = page
        self.keyboard = page.keyboard
        self.quick_input = page.locator(".quick-input-widget")
        self.status_bar = page.locator(".statusbar")
        self.product = page.locator("[id='claimant.claimant.product']")
        self.squiggles = page.locator(".editor-instance .squiggly-error")

    def until(self, probe):
        return eventually(probe, self.describe, lambda seconds: self.page.wait_for_timeout(3000 * seconds))

    def describe(self):
        return f"The window shows: {self.page.locator('.monaco-workbench').inner_text()}"

    def retry(self, act, done):
        """For keys that VS Code drops while it is still loading what they need."""
        # Each attempt starts the work again, so each gets longer than the last.
        for share in (16, 8, 4, 1):
            act()
            with suppress(AssertionError):
                expect(done).to_be_visible(timeout=PATIENCE_SECONDS * 1000 / share)
                return
        raise AssertionError(f"{done} never appeared. {self.describe()}")

    def _quick_open(self, text, label):
        def type_it():
            self.keyboard.press("Escape")
            self.keyboard.press("F1")
            # A panel that is still opening takes the focus, which closes the box.
            with suppress(AssertionError, ActionTimeout):
                expect(self.quick_input).to_be_visible(timeout=5000)
                self.quick_input.locator("input[type=text]").fill(text, timeout=5000)

        self.retry(type_it, self.option(label))
        self.option(label).click()

    def option(self, label):
        return self.quick_input.locator(".monaco-list-row:visible").filter(has_text=label).first

    def command(self, title):
        self._quick_open(f">{title}", title)

    def run(self, title, *choices):
        """One of Claimant's commands, and then each choice that it asks for."""
        self.command(f"Claimant: {title}")
        for choice in choices:
            self.option(choice).click()

    def confirm(self):
        """Ends a choice of several."""
        self.quick_input.get_by_role("button", name="OK").click()

    def symbol(self, typed, label):
        self._quick_open(f"#{typed}", label)

    def open(self, path):
        name = path.rpartition("/")[2]
        self._quick_open(path, name)
        expect(
            self.page.locator(f".editor-group-container.active .monaco-editor.focused[data-uri$='/{name}']")
        ).to_be_visible()

    def document(self, name):
        return self.page.locator(f".editor-instance .monaco-editor[data-uri*='/{name}']")

    def paste(self, text):
        """Typing would close brackets and indent."""
        self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        self.keyboard.press("ControlOrMeta+V")

    def go_to_line(self, line):
        for key in ["ControlOrMeta+Home"] + ["ArrowDown"] * (line - 1):
            self.keyboard.press(key)

    def select_lines(self, first, last):
        self.go_to_line(first)
        for _ in range(first, last + 1):
            self.keyboard.press("Shift+ArrowDown")

    def asked(self, question):
        expect(self.quick_input.locator(".quick-input-message", has_text=question)).to_be_visible()

    def answer(self, question, text):
        self.asked(question)
        self.quick_input.locator("input[type=text]").fill(text)
        self.keyboard.press("Enter")

    def code_action(self, title):
        """From the lightbulb, or from its "Other Claimant actions…" if the short list leaves it out."""
        entries = self.page.locator(".action-widget .monaco-list-row")
        wanted, more = (entries.filter(has_text=text).first for text in (title, "Other Claimant actions…"))

        def open_menu():
            # Pressed in the open menu, the same key would choose an action.
            if entries.count():
                self.keyboard.press("Escape")
            self.keyboard.press("ControlOrMeta+.")

        self.retry(open_menu, wanted.or_(more).first)
        action = wanted if wanted.count() else more
        # The menu ignores the pointer until it has moved, so the action is chosen by key.
        eventually(lambda: "focused" in action.get_attribute("class") or self.keyboard.press("ArrowDown"))
        self.keyboard.press("Enter")
        if action is more:
            self.option(title).click()

    def notification(self, text):
        """Read in the notification centre, since a toast may have gone by the time that we look."""
        centre = self.page.locator(".notifications-center.visible")
        found = centre.locator(".notification-list-item", has_text=text).first

        def is_shown():
            # The centre closes itself whenever its last entry, such as a progress bar, goes.
            if not centre.is_visible():
                self.page.locator("[id='status.notifications']").click()
                self._rest_pointer()
            return found.is_visible()

        self.until(is_shown)
        return found

    def _rest_pointer(self):
        """Where no tooltip opens over what is clicked next."""
        self.page.mouse.move(24, 560)

    def press(self, text, button):
        self.notification(text).get_by_role("button", name=button, exact=True).click()

    def hide_notifications(self):
        self.command("Notifications: Clear All Notifications")

    def view(self, name):
        return self.page.locator(
            ".sidebar .pane", has=self.page.locator(f".pane-header .title:text-is('{name}')")
        )

    def row(self, view, text):
        return self.view(view).locator(".monaco-list-row", has_text=text).first

    def rows(self, view, level):
        return self.view(view).locator(f".monaco-list-row[aria-level='{level}']")

    def press_on(self, row, button):
        row.hover()
        row.get_by_role("button", name=button).click()

    def choose_on(self, row, entry):
        """From the row's context menu, which ignores a click for a moment after it opens."""
        row.click(button="right")
        self.page.get_by_role("menuitem", name=entry).hover()
        self.keyboard.press("Enter")

    def toggle_views(self, *names):
        for name in names:
            self.view(name).locator(".pane-header .title").click()

    def show_side_bar(self, *toggled):
        """Sinks and Routes start folded, and the other views open."""
        self.page.locator(".activitybar .action-item:has(> [aria-label^='Claimant'])").click()
        self._rest_pointer()
        expect(self.view("Claims")).to_be_visible()
        self.toggle_views(*toggled)

    def marked_lines(self):
        """The lines, from 1, that have a pin's mark in the active editor's gutter."""
        return self.page.evaluate(
            """() => {
                const editor = document.querySelector(".editor-group-container.active .monaco-editor");
                const top = (element) => Math.round(element.getBoundingClientRect().top);
                const marks = [...editor.querySelectorAll(".glyph-margin-widgets > div")]
                    .filter((mark) => getComputedStyle(mark).backgroundImage.includes("pin-")).map(top);
                return [...editor.querySelectorAll(".line-numbers")]
                    .filter((line) => marks.includes(top(line)))
                    .map((line) => Number(line.textContent)).sort((a, b) => a - b);
            }"""
        )

    def webview(self, text):
        """The page that shows `text`. It is replaced whenever it is drawn again."""

        def find():
            for outer in self.page.locator("iframe.webview:visible").all():
                inner = outer.content_frame.frame_locator("#active-frame")
                with suppress(BrowserError):
                    if inner.get_by_text(text).count():
                        return inner
            return None

        return self.until(find)


@contextmanager
def started(extensions, home, opened, *, trusted=True, settings=None, forwards_ports=False):
    """`opened` is a folder or a `.code-workspace` file."""
    data = home.folder / "code"
    (data / "User").mkdir(parents=True, exist_ok=True)
    (data / "User" / "settings.json").write_text(json.dumps(SETTINGS | (settings or {})))
    with (
        _serving(extensions, home, data, trusted, forwards_ports) as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        window = browser.new_context(viewport={"width": 1400, "height": 1300})
        window.grant_permissions(["clipboard-read", "clipboard-write"])
        window.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        page = window.new_page()
        try:
            page.goto(f"{address}?{urlencode({'folder' if opened.is_dir() else 'workspace': opened})}")
            expect(page.locator(".explorer-folders-view .monaco-list-row").first).to_be_visible()
            yield VSCode(page)
        except BaseException:
            page.screenshot(path=home.folder / "failure.png")
            print(f"A screenshot is in {home.folder / 'failure.png'}")
            raise
        finally:
            browser.close()


@contextmanager
def _serving(extensions, home, data, trusted, forwards_ports):
    command = [program("code-server"), "--user-data-dir", data, "--extensions-dir", extensions]
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--ignore-last-opened"]
    command += ["--disable-telemetry", "--disable-update-check"]
    command += ["--disable-workspace-trust"] if trusted else []
    command += [] if forwards_ports else ["--disable-proxy"]
    log = home.folder / "code-server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            env=home.environment() | OFFLINE,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()), log.read_text)[0]
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
