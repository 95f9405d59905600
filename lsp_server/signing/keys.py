"""Which SSH key signs."""

import os
from dataclasses import dataclass
from pathlib import Path

from lsp_server.workspace.git import try_git
from lsp_server.workspace.workspace import Workspace

HOW_TO_SIGN = "To sign, pass --key ~/.ssh/id_ed25519, set `signing_key`, or give git an SSH signing key."

_PUBLIC_KEY_STARTS = ("ssh-", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-")


@dataclass(frozen=True)
class SigningKey:
    origin: str
    """Where it was named, for messages."""
    file: Path | None = None
    """A private key, or the public half of one that an agent holds."""
    public_key: str | None = None
    """The public half itself, in place of a file."""


def choose_key(workspace: Workspace, requested: str | None) -> SigningKey | None:
    """The key asked for, else the user's setting, else git's SSH signing key."""
    if requested is not None:
        return _key(requested, "--key", workspace.root)
    if configured := workspace.settings.signing_key:
        return _key(configured, "the setting `signing_key`", Path.home())
    # Only the key is taken from git: `gpg.ssh.program` and `gpg.ssh.defaultKeyCommand` name programs.
    if try_git(workspace.root, "config", "--get", "gpg.format") != "ssh":
        return None
    gits = try_git(workspace.root, "config", "--get", "user.signingkey")
    return _key(gits, "git's user.signingkey", workspace.root) if gits else None


def _key(name: str, origin: str, base: Path) -> SigningKey:
    if name.startswith("key::") or (name.startswith(_PUBLIC_KEY_STARTS) and " AAAA" in name):
        return SigningKey(origin, public_key=name.removeprefix("key::"))
    # Unlike Path.expanduser, this leaves an unknown `~user` for the missing-file message to name.
    return SigningKey(origin, file=base / os.path.expanduser(name))  # noqa: PTH111
