"""`key list` and `key choose`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.request import Cli, Request
from lsp_server.operations.setup.signers import ListedSigner, described_signers
from lsp_server.session import Session
from lsp_server.signing.keys import NO_KEY, SigningKey, choose_key, gits_key, key_named
from lsp_server.signing.own_keys import GITS_KEY, OwnKey, OwnKeys, facts_of_key, own_keys, spelled_from_home
from lsp_server.signing.signers import refuse_revoked
from lsp_server.signing.ssh import NeedsAgent, Signature, require_ssh_keygen, sign
from lsp_server.workspace.settings import users_settings_file
from lsp_server.workspace.users_settings import set_users_setting
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace

# A signature for this namespace is good for nothing else.
_TRIAL_NAMESPACE = "claimant-key-trial"
_TRIAL = b"Can this key sign?"


class ListRequest(Request):
    """Lists the keys in ~/.ssh, those that your SSH agent holds, and the signers whom you trust."""


class ListedKey(Contract):
    value: str = Field(description="What `key choose` takes.")
    label: str
    description: str
    fingerprint: str
    in_agent: bool
    chosen: bool = Field(description="Whether it signs in this workspace.")


class KeyList(Result):
    message: str
    keys: list[ListedKey]
    signers: list[ListedSigner]


class ChooseRequest(Request):
    """Checks that the key can sign, and stores it as `signing_key` in your own settings."""

    key: Annotated[str | None, Cli.POSITIONAL, Cli.PATH_OR_NAME] = Field(
        default=None,
        min_length=1,
        description="A key's file, its fingerprint, its public half, or `git` for git's SSH signing key.",
    )
    none: bool = Field(default=False, description="Sign nothing, even if git has a signing key.")


class ChosenKey(Result):
    message: str
    fingerprint: str | None
    settings_path: str
    warnings: list[str] = []


def list_keys(session: Session, request: ListRequest, reporter: Reporter) -> KeyList:
    require_ssh_keygen()
    own = own_keys(session.workspace)
    keys = _described(session.workspace, own)
    if not keys:
        message = " ".join(_why_none(own))
    elif chosen := next((key for key in keys if key.chosen), None):
        message = f"Bundles are signed with {chosen.label}."
    elif current := choose_key(session.workspace, None):
        message = f"Bundles are signed with the key that {current.origin} names, which is not one of these."
    else:
        message = "No key is chosen, so bundles are not signed."
    return KeyList(message=message, keys=keys, signers=described_signers())


def choose(session: Session, request: ChooseRequest, reporter: Reporter) -> ChosenKey:
    workspace, file = session.workspace, str(users_settings_file())
    if request.key and request.none:
        raise ClaimantError("A key and `none` contradict each other.", "Give one of them.", field="key")
    if request.none or request.key == NO_KEY:
        set_users_setting("signing_key", NO_KEY)
        workspace.reload_settings()
        return ChosenKey(message="Bundles are not signed from now on.", fingerprint=None, settings_path=file)
    require_ssh_keygen()
    own = own_keys(workspace)
    if request.key is None:
        raise _question(workspace, own)
    key, setting = _named(workspace, own, request.key)
    signature, warnings = _tried(session, key)
    refuse_revoked(workspace, _TRIAL, signature, _TRIAL_NAMESPACE)
    set_users_setting("signing_key", setting)
    workspace.reload_settings()
    listed = own.having(signature.fingerprint)
    label = _label(listed) if listed else one_line(key.file.name) if key.file else "that key"
    return ChosenKey(
        message=f"Bundles are signed with {label} ({signature.fingerprint}) from now on.",
        fingerprint=signature.fingerprint,
        settings_path=file,
        warnings=warnings,
    )


def _described(workspace: Workspace, own: OwnKeys) -> list[ListedKey]:
    current = choose_key(workspace, None)
    chosen = facts_of_key(current) if current else None
    return [
        ListedKey(
            value=key.value,
            label=_label(key),
            description=_description(key),
            fingerprint=key.facts.fingerprint,
            in_agent=key.in_agent,
            chosen=chosen is not None and chosen.fingerprint == key.facts.fingerprint,
        )
        for key in own.keys
    ]


def _label(key: OwnKey) -> str:
    if key.value == GITS_KEY:
        return "git's signing key"
    return one_line(key.value) if key.signing.file else key.facts.comment or f"an {key.facts.kind} key"


def _description(key: OwnKey) -> str:
    comment = "" if key.facts.comment == _label(key) else key.facts.comment
    return ", ".join(filter(None, [comment, key.facts.kind, "in your SSH agent" * key.in_agent]))


def _why_none(own: OwnKeys) -> tuple[str, str]:
    agent = "your SSH agent holds none" if own.has_agent else "no SSH agent answers"
    return (
        f"There is no SSH key in ~/.ssh, and {agent}.",
        "Make one with `ssh-keygen` in a terminal, or load one into an agent with `ssh-add`.",
    )


def _question(workspace: Workspace, own: OwnKeys) -> ClaimantError:
    if not own.keys:
        return ClaimantError(*_why_none(own), code=ErrorCode.NOT_FOUND)
    choices = {
        f"{key.label} ({key.fingerprint}){', chosen' * key.chosen}": key.value
        for key in _described(workspace, own)
    }
    return InputNeeded(
        "Which key should sign your bundles?",
        "Name one that `claimant key list` shows.",
        field="key",
        choices=choices | {"Do not sign": NO_KEY},
    )


def _named(workspace: Workspace, own: OwnKeys, name: str) -> tuple[SigningKey, str | None]:
    """The key, and the `signing_key` that selects it. Git's is selected by having none."""
    if "PRIVATE KEY" in name or not name.isprintable():
        raise ClaimantError("That does not name a key.", "Give the key's file, not its text.", field="key")
    listed = own.having(name) or next((key for key in own.keys if key.value == name), None)
    if (listed.value if listed else name) == GITS_KEY:
        if gits := gits_key(workspace):
            return gits, None
        raise ClaimantError("Git has no SSH signing key.", "Choose another key.", field="key")
    if listed is None and name.startswith("SHA256:"):
        fix = "Load it into your agent with `ssh-add`, or name its file."
        cause = f"None of your keys has the fingerprint {name}."
        raise ClaimantError(cause, fix, code=ErrorCode.NOT_FOUND, field="key")
    key = replace(listed.signing, origin="") if listed else key_named(name, "", workspace.root)
    if key.file is None:
        return key, key.public_key
    return key, spelled_from_home(Path(os.path.normpath(key.file)))


def _tried(session: Session, key: SigningKey) -> tuple[Signature, list[str]]:
    try:
        return sign(_TRIAL, key, _TRIAL_NAMESPACE), []
    except NeedsAgent as error:
        if session.caller is not FrontEnd.CLI:
            raise
        signature = sign(_TRIAL, key, _TRIAL_NAMESPACE, may_prompt=True)
        return signature, [f"An editor cannot ask for this key's passphrase. {error.fixes[0][1]}"]
