"""SSH keys for tests."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

needs_ssh = pytest.mark.usefixtures("ssh_home")


@contextmanager
def running_agent():
    """Yields the socket of an SSH agent that is the test's own."""
    if os.name == "nt" or not shutil.which("ssh-agent"):
        pytest.skip("needs a private ssh-agent")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        socket = str(Path(folder, "s"))
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
            try:
                agent.stdout.readline()
                yield socket
            finally:
                agent.terminate()


@dataclass
class Key:
    private: Path

    @classmethod
    def made(cls, folder, name="ada", *, kind="ed25519", passphrase=""):
        command = [
            "ssh-keygen",
            "-q",
            "-t",
            kind,
            "-N",
            passphrase,
            "-a",
            "1",
            "-C",
            name,
            "-f",
            folder / name,
        ]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        return cls(folder / name)

    @property
    def public_file(self):
        return self.private.with_name(f"{self.private.name}.pub")

    @property
    def public(self):
        return self.public_file.read_text().strip()

    @property
    def principal(self):
        return f"{self.private.name}@example.com"

    @property
    def fingerprint(self):
        command = ["ssh-keygen", "-l", "-f", self.public_file]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()[1]

    def add_to(self, agent):
        environment = os.environ | {"SSH_AUTH_SOCK": agent}
        subprocess.run(["ssh-add", "-q", self.private], check=True, env=environment, stdin=subprocess.DEVNULL)
        return self

    def allowed(self, options=""):
        """An allowed-signers file that names this key alone."""
        file = self.private.with_name(f"{self.private.name}.allowed")
        file.write_text(" ".join(filter(None, [self.principal, options, self.public])) + "\n")
        return file

    def signature(self, data, namespace="claimant-bundle"):
        """Made by the stock tool, without Claimant."""
        command = ["ssh-keygen", "-Y", "sign", "-q", "-n", namespace, "-f", self.private]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout
