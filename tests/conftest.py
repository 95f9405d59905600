import io
import json
import shutil
import subprocess
import textwrap
from typing import NamedTuple

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.frontends.cli.main import run
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace
from tests.client import Client


@pytest.fixture(autouse=True)
def claimant_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's settings, cache or state."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CLAIMANT_HOME", str(home))
    monkeypatch.setenv("CLAIMANT_STRICT", "1")
    # Compiling the secret scanner's rules takes seconds, so all tests share one copy.
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "secret-rules"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
    for name in ("CLAIMANT_STORE", "CLAIMANT_TOKEN", "SOURCE_DATE_EPOCH", "SSH_AUTH_SOCK", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def ssh_home(tmp_path_factory, monkeypatch):
    """An empty ~/.ssh, so that no test meets the real user's keys."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    home = tmp_path_factory.mktemp("user").resolve()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "never")
    (home / ".ssh").mkdir(mode=0o700)
    return home / ".ssh"


class Project:
    """A workspace in a temporary folder."""

    def __init__(self, root):
        self.root = root
        self.workspace = Workspace(root)
        self.session = Session(self.workspace, FrontEnd.CLI)
        self.client = Client(self.session)
        self.agent = self.client.through(FrontEnd.MCP)

    def write(self, files):
        """Text is dedented; bytes are written as they are."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)
        self.workspace.reload_settings()
        return self

    def run(self, operation, /, **arguments):
        return self.client.run(operation, arguments)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, "-c", "init.defaultBranch=main", *arguments]
        return subprocess.run(
            command, cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init")
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Step")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def project(tmp_path):
    root = tmp_path.resolve() / "project"
    root.mkdir()
    return Project(root)


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(project, capsys, monkeypatch):
    """Runs a command line in this process, from the project's folder."""
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("CLAIMANT_DEBUG", "1")

    def run_command(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run_command
