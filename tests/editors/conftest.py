"""What the tests of both editors share: the example application, and a server whose process is known."""

import os
import shlex
import shutil
import signal
import sysconfig
from pathlib import Path

import pytest

from tests.editors.rig import CHECKOUT, require
from tests.signing.keys import Key, running_agent


@pytest.fixture(scope="session")
def extensions(tmp_path_factory):
    """A folder of VS Code extensions that holds ours."""
    from tests.editors.vscode import install_extension

    return install_extension(tmp_path_factory.mktemp("vscode"))


@pytest.fixture
def shop(project):
    shutil.copytree(CHECKOUT / "examples" / "shop", project.root, dirs_exist_ok=True)
    return project


class Home:
    """A user's home folder, in which Claimant is not installed until `install` is called."""

    def __init__(self, folder):
        self.folder = folder
        self.program = folder / ".local" / "bin" / "claimant"
        self._starts = folder / "starts"
        self.variables = {}

    def environment(self):
        path = [one for one in os.get_exec_path() if not (Path(one) / "claimant").exists()]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("XDG_", "UV_TOOL_", "PIPX_", "VSCODE_", "NVIM", "SSH_A"))
        }
        return inherited | {"HOME": str(self.folder), "PATH": os.pathsep.join(path)} | self.variables

    def install(self, body=None):
        """Where uv and pipx would, which is not on PATH."""
        real = Path(sysconfig.get_path("scripts")) / "claimant"
        body = body or f'exec {shlex.quote(str(real))} "$@"'
        self.program.parent.mkdir(parents=True, exist_ok=True)
        self.program.write_text(f"#!/bin/sh\necho $$ >> {shlex.quote(str(self._starts))}\n{body}\n")
        self.program.chmod(0o755)

    def starts(self):
        return [int(pid) for pid in self._starts.read_text().split()] if self._starts.exists() else []

    def kill_server(self):
        os.kill(self.starts()[-1], signal.SIGKILL)


@pytest.fixture
def bare_home(tmp_path):
    require(os.name == "posix", "the editors are driven only on Linux and macOS")
    (tmp_path / "home").mkdir()
    return Home(tmp_path / "home")


@pytest.fixture
def home(bare_home):
    bare_home.install()
    return bare_home


@pytest.fixture
def home_without_claimant(bare_home):
    for folder in ("/usr/local/bin", "/opt/homebrew/bin"):
        if (Path(folder) / "claimant").exists():
            pytest.skip(f"Claimant is installed in {folder}, where every editor finds it")
    return bare_home


@pytest.fixture
def key_in_agent(home, tmp_path):
    """The key ada@example.com, which only the editor's SSH agent holds."""
    with running_agent() as socket:
        home.variables["SSH_AUTH_SOCK"] = socket
        Key.made(tmp_path, "ada@example.com").add_to(socket).private.unlink()
        yield
