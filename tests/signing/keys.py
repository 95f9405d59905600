"""SSH keys for tests."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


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

    def allowed(self, options=""):
        """An allowed-signers file that names this key alone."""
        file = self.private.with_name(f"{self.private.name}.allowed")
        file.write_text(" ".join(filter(None, [self.principal, options, self.public])) + "\n")
        return file

    def signature(self, data, namespace="claimant-bundle"):
        """Made by the stock tool, without Claimant."""
        command = ["ssh-keygen", "-Y", "sign", "-q", "-n", namespace, "-f", self.private]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout
