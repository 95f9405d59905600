"""Which SSH key signs, and whose signatures are trusted."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lsp_server.contracts.callers import FrontEnd
from lsp_server.workspace.git import try_git
from lsp_server.workspace.settings import users_settings
from lsp_server.workspace.trust import trusted_values
from lsp_server.workspace.workspace import Workspace

HOW_TO_SIGN = "To sign, choose a signing key."
NO_KEY = "none"
"""As `signing_key`, it turns signing off."""

_KEY = "user.signingkey"
_PROGRAM = "gpg.ssh.program"
_KEY_COMMAND = "gpg.ssh.defaultKeyCommand"
_USERS_SCOPES = ("system", "global", "command")
_PUBLIC_KEY_STARTS = ("ssh-", "ecdsa-sha2-", "sk-ssh-", "sk-ecdsa-")


@dataclass(frozen=True)
class SigningKey:
    origin: str
    """Where it was named, for messages. Empty for one that the request names."""
    file: Path | None = None
    """A private key, or the public half of one that an agent holds."""
    public_key: str | None = None
    """The public half itself, in place of a file."""
    key_command: str | None = None
    """A command that prints the public half, in place of either."""
    program: str | None = None
    """What signs in place of ssh-keygen, such as a password manager's signer."""
    has_untrusted_program: bool = False
    """Whether the repository's git configuration names a program that was passed over."""


def how_to_sign(caller: FrontEnd) -> str:
    if caller is FrontEnd.CLI:
        return "To sign, run `claimant key choose`."
    return HOW_TO_SIGN if caller.is_person else "Only a person can sign it."


def choose_key(workspace: Workspace, requested: str | None) -> SigningKey | None:
    """The key asked for, else the user's setting, else git's SSH signing key."""
    if requested is not None:
        return key_named(requested, "", workspace.root)
    return key_in_settings() if users_settings().signing_key else gits_key(workspace)


def key_in_settings() -> SigningKey | None:
    name = users_settings().signing_key
    return key_named(name, "the setting `signing_key`", Path.home()) if name and name != NO_KEY else None


def gits_key(workspace: Workspace, *, users_only: bool = False) -> SigningKey | None:
    """`users_only` passes over a key that the repository's own git configuration names."""
    if try_git(workspace.root, "config", "--get", "gpg.format") != "ssh":
        return None
    programs, untrusted = _git_programs(workspace)
    names = [name for is_users, name in _values(workspace.root, _KEY) if is_users or not users_only]
    if names and names[-1]:
        key = key_named(names[-1], f"git's {_KEY}", Path.home() if users_only else workspace.root)
    elif command := programs.get(_KEY_COMMAND):
        key = SigningKey(f"git's {_KEY_COMMAND}", key_command=command)
    else:
        return None
    return replace(key, program=programs.get(_PROGRAM), has_untrusted_program=untrusted)


def repositorys_signers(root: Path) -> dict[str, str]:
    """The signing programs that the repository's own git configuration names. They need trust."""
    found = {name: _values(root, name) for name in (_PROGRAM, _KEY_COMMAND)}
    return {name: values[-1][1] for name, values in found.items() if values and not values[-1][0]}


def _git_programs(workspace: Workspace) -> tuple[dict[str, str], bool]:
    """The programs that may run, by their settings' names, and whether one that may not was left out."""
    trusted, programs, untrusted = trusted_values(workspace.state_dir), {}, False
    for name in (_PROGRAM, _KEY_COMMAND):
        for is_users, value in _values(workspace.root, name):
            if is_users or trusted.get(name) == value:
                programs[name] = value
            else:
                untrusted = True
    return programs, untrusted


def _values(root: Path, name: str) -> list[tuple[bool, str]]:
    """Each value of a git setting, the one that wins last, with whether it is the user's own."""
    fields = (try_git(root, "config", "--null", "--show-scope", "--get-all", name) or "").split("\0")
    return [(scope in _USERS_SCOPES, value) for scope, value in zip(fields[::2], fields[1::2], strict=False)]


def public_key_in(text: str) -> str | None:
    """The key, if the text is one in either form that git takes."""
    is_key = text.startswith("key::") or (text.startswith(_PUBLIC_KEY_STARTS) and " AAAA" in text)
    return text.removeprefix("key::") if is_key else None


def key_named(name: str, origin: str, base: Path) -> SigningKey:
    if public_key := public_key_in(name):
        return SigningKey(origin, public_key=public_key)
    # Unlike Path.expanduser, this leaves an unknown `~user` for the missing-file message to name.
    return SigningKey(origin, file=base / os.path.expanduser(name))  # noqa: PTH111


def file_from_home(name: str) -> Path:
    return Path.home() / os.path.expanduser(name)  # noqa: PTH111


@dataclass(frozen=True)
class TrustedSigners:
    allowed_signers: Path | None = None
    """If given, a missing signature or any other signer fails."""
    revoked_keys: Path | None = None
    known_signers: Path | None = None
    """Those whom the user has trusted one by one. Any other is unknown, and does not fail."""
    is_own: Callable[[str], bool] = lambda fingerprint: False
