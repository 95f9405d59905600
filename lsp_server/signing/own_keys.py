"""The keys that the user can sign with. Of a private key's file, only the first line is looked at."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsp_server.signing.keys import SigningKey, gits_key, key_in_settings
from lsp_server.signing.public_keys import KeyFacts, ask_openssh, bare_key, facts_of
from lsp_server.workspace.files import read_start
from lsp_server.workspace.workspace import Workspace

GITS_KEY = "git"

_PRIVATE_KEY_START = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----")
_FIRST_LINE_BYTES = 40
_NO_AGENT_STATUS = 2


@dataclass(frozen=True)
class OwnKey:
    value: str
    """What names it: its file, the fingerprint of one that has no file, or `git`."""
    facts: KeyFacts
    in_agent: bool
    signing: SigningKey


@dataclass(frozen=True)
class OwnKeys:
    keys: list[OwnKey]
    has_agent: bool

    def having(self, fingerprint: str | None) -> OwnKey | None:
        return next((key for key in self.keys if key.facts.fingerprint == fingerprint), None)


def own_keys(workspace: Workspace) -> OwnKeys:
    """Each key once: those in ~/.ssh, the agent's, the one in the user's settings, and git's."""
    agents = _agents_keys()
    held = {line: facts for line in agents or () if (facts := facts_of(line))}
    in_agent = {facts.fingerprint for facts in held.values()}
    found: dict[str, OwnKey] = {}

    def listed(key: SigningKey, facts: KeyFacts, value: str = "") -> OwnKey:
        value = value or (spelled_from_home(key.file) if key.file else facts.fingerprint)
        return OwnKey(value, facts, facts.fingerprint in in_agent, key)

    def add(key: SigningKey, facts: KeyFacts | None) -> None:
        if facts:
            found.setdefault(facts.fingerprint, listed(key, facts))

    for file in _private_key_files():
        add(SigningKey("", file=file), facts_of(file))
    for line, facts in held.items():
        add(SigningKey("", public_key=line), facts)
    if configured := key_in_settings():
        add(configured, facts_of_key(configured))
    # A repository's git configuration could name anyone's key.
    gits = gits_key(workspace, users_only=True)
    if gits and (of_gits := facts_of_key(gits)):
        found.setdefault(of_gits.fingerprint, listed(gits, of_gits, GITS_KEY))
    return OwnKeys(list(found.values()), has_agent=agents is not None)


def facts_of_key(key: SigningKey) -> KeyFacts | None:
    named = key.file or key.public_key
    return facts_of(named) if named else None


def spelled_from_home(file: Path) -> str:
    """So that a settings file serves on each of the user's machines."""
    home = Path.home()
    return f"~/{file.relative_to(home).as_posix()}" if file.is_relative_to(home) else str(file)


def _private_key_files() -> Iterator[Path]:
    """A `.pub` file alone proves nothing: it may be a colleague's."""
    folder = Path.home() / ".ssh"
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208
    except OSError:
        return
    for file in (folder / name for name in names):
        try:
            if file.is_file() and _PRIVATE_KEY_START.match(read_start(file, _FIRST_LINE_BYTES)):
                yield file
        except OSError:
            continue


def _agents_keys() -> list[str] | None:
    """None if no agent answers. A certificate is left out, since its key is listed too."""
    finished = ask_openssh("ssh-add", "-L")
    if finished is None or finished.status == _NO_AGENT_STATUS:
        return None
    lines = finished.output.decode(errors="replace").splitlines()
    return [line.strip() for line in lines if (key := bare_key(line)) and "-cert-" not in key]
