"""A real Neovim with the plugin, driven by keys."""

import json
import subprocess
import threading
from contextlib import chdir, contextmanager

import pynvim
import pytest

from tests.editors.rig import CHECKOUT, PATIENCE_SECONDS, eventually, program

PLUGIN = CHECKOUT / "editors" / "nvim"
SETUP = 'require("claimant").setup()'
INIT = """
vim.opt.runtimepath:prepend({plugin})
_G.messages, _G.answered = {{}}, 0
local notify = vim.notify
vim.notify = function(message) table.insert(_G.messages, message) end
_G.opened = {{}}
vim.ui.open = function(target) table.insert(_G.opened, target) end
local select = vim.ui.select
vim.ui.select = function(items, options, on_choice)
  _G.choices = vim.tbl_map(options.format_item or tostring, items)
  select(items, options, function(...)
    _G.choices, _G.answered = nil, _G.answered + 1
    on_choice(...)
  end)
end
{setup}
"""


in_both_versions = pytest.mark.parametrize("neovim", ["nvim", "nvim-0.11"])


class Neovim:
    def __init__(self, nvim):
        self.api = nvim.api
        self.lua = nvim.exec_lua
        self.call = nvim.call
        self.command = nvim.command
        self._heard = 0

    def until(self, probe):
        return eventually(
            probe, lambda: f"Messages: {self.lua('return _G.messages')} {self.choices()} {self.history()}"
        )

    def history(self):
        return self.call("execute", "messages")

    def keys(self, keys):
        self.api.input(keys)

    def run(self, line):
        """Types a command line, so that a prompt it opens does not block the test."""
        self.keys(f":{line.replace('<', '<lt>')}<CR>")

    def edit(self, path):
        self.command(f"edit {self.call('fnameescape', str(path))}")

    def wait_for_server(self):
        self.until(lambda: self.lua("return #vim.lsp.get_clients({ name = 'claimant', bufnr = 0 }) > 0"))

    def wait_for_analysis(self):
        self.quickfix("Claimant claims")

    def asked(self, question):
        self.until(lambda: question in self.call("getcmdprompt"))

    def answer(self, question, text):
        self.asked(question)
        self.keys(f"<C-u>{text.replace('<', '<lt>')}<CR>")

    def choices(self):
        return self.lua("return _G.choices") or []

    def opened(self):
        """What was handed to `vim.ui.open`."""
        return self.lua("return _G.opened")

    def highlights(self, namespace):
        marks = self.api.buf_get_extmarks(0, self.api.get_namespaces()[namespace], 0, -1, {"details": True})
        return [details["hl_group"] for *_, details in marks]

    def choose(self, label):
        def number():
            choices = enumerate(self.choices(), 1)
            return next((number for number, choice in choices if label in choice), None)

        chosen, answered = self.until(number), self.lua("return _G.answered")
        self.keys(f"{chosen}<CR>")
        self.until(lambda: self.lua("return _G.answered") > answered)

    def choose_action(self, label):
        """In the menu of code actions, or in the one behind it."""
        if not any(label in choice for choice in self.until(self.choices)):
            self.choose("Other Claimant actions")
        self.choose(label)

    def said(self, text):
        """The next message that holds `text`."""

        def news():
            for index, message in enumerate(self.lua("return _G.messages")):
                if index >= self._heard and text in message:
                    self._heard = index + 1
                    return message
            return None

        return self.until(news)

    def pin(self, path, first, last, reason):
        self.edit(path)
        self.run(f"{first},{last}Claimant pin {reason}")
        self.until(lambda: first in self.signs())

    def diagnostics(self):
        return self.lua("return vim.diagnostic.get(0)")

    def signs(self):
        """The plugin's sign on each line that has one, from 1."""
        namespace = self.api.get_namespaces().get("claimant.pins")
        marks = self.api.buf_get_extmarks(0, namespace, 0, -1, {"details": True}) if namespace else []
        return {
            line + 1: details["sign_text"].strip()
            for _, first, _, details in marks
            if "sign_text" in details
            for line in range(first, details["end_row"] + 1)
        }

    def statusline(self):
        return self.lua("return require('claimant').statusline()")

    def quickfix(self, line):
        """Runs a command, and gives the list that it makes as (file name, line, text)."""
        with self.new_list():
            self.run(line)
        return self.entries()

    @contextmanager
    def new_list(self):
        """Waits for the quickfix list that the block asks for, and closes its window."""
        before = self.call("getqflist", {"id": 0})["id"]
        yield
        self.until(lambda: self.call("getqflist", {"id": 0})["id"] != before)
        self.command("cclose")

    def list_title(self):
        return self.call("getqflist", {"title": 0})["title"]

    def go_to_entry(self, text):
        """Moves to the quickfix window, and to the first entry that holds `text`."""
        number = next(number for number, entry in enumerate(self.entries(), 1) if text in entry[2])
        self.command(f"copen | call cursor({number}, 1)")

    def entries(self):
        """A heading has no file."""
        listed = self.call(
            "map", self.call("getqflist"), "[v:val.bufnr ? bufname(v:val.bufnr) : '', v:val.lnum, v:val.text]"
        )
        return [(path.rpartition("/")[2], line, text) for path, line, text in listed]

    def scratch(self, line, name):
        """Runs a command, and gives the text of the buffer that it moves to."""
        self.run(line)
        return self.shown(name)

    def scratch_file(self, line, name):
        """The same for a command that opens a file."""
        self.run(line)
        self.until(lambda: self.call("expand", "%:t") == name)
        return self.text()

    def place(self):
        return self.call("expand", "%:t"), self.call("line", ".")

    def rows(self):
        """The lines of the quickfix window, as they are drawn."""
        return self.call("getbufline", self.call("getqflist", {"qfbufnr": 0})["qfbufnr"], 1, "$")

    def shown(self, name):
        self.until(lambda: self.call("bufname") == f"claimant://{name}")
        return self.text()

    def text(self):
        return "\n".join(self.call("getline", 1, "$"))


@contextmanager
def started(editor_program, home, folder, setup=SETUP):
    init, address = home.folder / "init.lua", home.folder / "s"
    address.unlink(missing_ok=True)
    init.write_text(INIT.format(plugin=json.dumps(str(PLUGIN)), setup=setup))
    # The address is relative, since a socket's path may be only about 100 bytes long.
    command = [editor_program, "--headless", "-n", "-i", "NONE", "-u", init, "--listen", "./s"]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=home.folder, env=home.environment(), **quiet)
    # A request to a blocked Neovim would wait for ever; killing it turns that into a failure.
    watchdog = threading.Timer(5 * PATIENCE_SECONDS, process.kill)
    watchdog.start()
    try:
        with chdir(home.folder):
            eventually(address.exists)
            nvim = pynvim.attach("socket", path=address.name)
        with nvim:
            editor = Neovim(nvim)
            editor.until(lambda: editor.call("eval", "v:vim_did_enter"))
            editor.call("chdir", str(folder))
            yield editor
            assert "traceback" not in editor.history()
    finally:
        watchdog.cancel()
        process.kill()
        process.wait()


@pytest.fixture
def neovim():
    return "nvim"


@pytest.fixture
def nvim(neovim, home, shop):
    with started(program(neovim), home, shop.root) as editor:
        editor.command("set lines=80 columns=200")
        yield editor
