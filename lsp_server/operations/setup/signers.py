"""`key trust` and `key distrust`."""

import os
from typing import Annotated

from pydantic import Field

from lsp_server.bundles.checking import check_bundle
from lsp_server.contracts.base import Contract, Result, Undo
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session
from lsp_server.signing.public_keys import bare_key, facts_of
from lsp_server.signing.signer_list import Signer, add_signer, listed_signers, remove_signers
from lsp_server.signing.signers import trusted_signers
from lsp_server.signing.ssh import require_ssh_keygen, revocation_of, signature_path
from lsp_server.workspace.files import read_text
from lsp_server.workspace.wording import counted, one_line

_MAX_KEY_BYTES = 64 * 1024


class TrustRequest(Request):
    """`verify` then names this signer. No bundle starts to fail: to refuse all others, use allowed signers.

    Compare the key's fingerprint with one that the signer gives you by another route.
    """

    bundle: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(
        default=None, description="A bundle that they signed. The default is build/bundle.json."
    )
    shown_text: Annotated[str | None, Cli.HIDDEN] = Field(
        default=None, description="That file's text as an editor shows it, to check in place of the saved."
    )
    public_key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("KEY")] = Field(
        default=None, min_length=1, description="Their public key or its file, in place of a bundle."
    )
    name: str | None = Field(default=None, description="What to call them: a name or an e-mail address.")
    fingerprint: str | None = Field(default=None, description="Refuse a key with any other fingerprint.")


class DistrustRequest(Request):
    """Their bundles then have an unknown signer. To make them fail, list the key in `revoked_keys`."""

    name: Annotated[str | None, Cli.POSITIONAL] = Field(
        default=None, description="The signer's name, or the fingerprint of one of their keys."
    )


class ListedSigner(Contract):
    name: str
    fingerprint: str | None = Field(description="Null for a line that was damaged by hand.")


class SignersChanged(Result):
    message: str
    signers: list[ListedSigner] = Field(description="Those that were added or removed.")
    warnings: list[str] = []
    undo: Undo | None = None


def trust(session: Session, request: TrustRequest, reporter: Reporter) -> SignersChanged:
    require_ssh_keygen()
    if request.public_key and request.bundle:
        raise ClaimantError("There are two keys to trust.", "Give a bundle or a public key, not both.")
    key = _given_key(session, request.public_key) if request.public_key else _bundles_key(session, request)
    if (facts := facts_of(key)) is None:
        raise ClaimantError("That public key is damaged.", "Copy the whole line again.", field="public_key")
    fingerprint, lists = facts.fingerprint, trusted_signers(session.workspace)
    if request.fingerprint not in (None, fingerprint):
        raise ClaimantError(
            f"The key has the fingerprint {fingerprint}, not the one that was expected.",
            "Nobody was trusted. Ask the signer which key is theirs.",
            code=ErrorCode.CONFLICT,
            field="fingerprint",
        )
    if lists.revoked_keys and (refusal := revocation_of(key, lists.revoked_keys)):
        cause = f"The key {fingerprint} {refusal}."
        raise ClaimantError(cause, "Ask the signer for a new key.", code=ErrorCode.FORBIDDEN)
    if request.name is None:
        question = f"Who signs with the key {fingerprint}? Check that with them, then give their name."
        raise InputNeeded(question, "Pass --name.", field="name")
    former = next((signer for signer in listed_signers() if signer.public_key == key), None)
    signer = add_signer(request.name, key)
    warnings = []
    if former and former.options not in ("", signer.options):
        warnings.append(
            f"This replaces the line that limited your trust in this key: {one_line(former.line)}"
        )
    if lists.allowed_signers:
        warnings.append(
            "While your setting `allowed_signers` is set, only the signers in that file count. "
            f"Unless this one is there, add this line to {lists.allowed_signers}: {signer.line}"
        )
    return SignersChanged(
        message=f"You now trust {signer.name} ({fingerprint}) to sign bundles.",
        signers=[ListedSigner(name=signer.name, fingerprint=fingerprint)],
        warnings=warnings,
        undo=_trusting(former) if former else Undo(operation="key.distrust", arguments={"name": fingerprint}),
    )


def distrust(session: Session, request: DistrustRequest, reporter: Reporter) -> SignersChanged:
    known = {signer: _described(signer) for signer in listed_signers()}
    names = list(dict.fromkeys(signer.name for signer in known))
    if not known:
        raise ClaimantError("You trust no signer, so there is none to remove.", code=ErrorCode.NOT_FOUND)
    if request.name is None:
        choices = {one_line(name): name for name in names}
        raise InputNeeded("Whom do you no longer trust?", "Name them.", field="name", choices=choices)
    gone = {signer: one for signer, one in known.items() if request.name in (one.name, one.fingerprint)}
    if not gone:
        raise ClaimantError(
            f"You trust no signer called {one_line(request.name)}.",
            f"You trust {one_line(', '.join(names))}.",
            code=ErrorCode.NOT_FOUND,
            field="name",
        )
    remove_signers(list(gone))
    first, *others = gone
    keys = counted(len(gone), "key") if others else gone[first].fingerprint or "a damaged key"
    strict = trusted_signers(session.workspace).allowed_signers
    return SignersChanged(
        message=f"You no longer trust {one_line(first.name)} ({keys}).",
        signers=list(gone.values()),
        warnings=[f"If they are also in {strict}, your allowed signers, remove them there."]
        if strict
        else [],
        undo=None if others else _trusting(first),
    )


def described_signers() -> list[ListedSigner]:
    return [_described(signer) for signer in listed_signers()]


def _described(signer: Signer) -> ListedSigner:
    facts = facts_of(signer.public_key)
    return ListedSigner(name=signer.name, fingerprint=facts.fingerprint if facts else None)


def _trusting(signer: Signer) -> Undo | None:
    """A line that was written by hand would come back without its options, such as an expiry."""
    if signer != Signer(signer.name, signer.public_key):
        return None
    return Undo(operation="key.trust", arguments={"name": signer.name, "public_key": signer.public_key})


def _bundles_key(session: Session, request: TrustRequest) -> str:
    checked = check_bundle(session.workspace, session.caller, request.bundle, request.shown_text)
    verdict = checked.verdict
    if verdict.public_key:
        return verdict.public_key
    if not os.path.lexists(signature_path(checked.path)):
        raise ClaimantError(
            f"{checked.name} is not signed, so there is no signer to trust.",
            f"If it was, put {signature_path(checked.path).name} beside it.",
            field="bundle",
        )
    raise ClaimantError(
        f"The signer of {checked.name} cannot be trusted. {verdict.checks[0].detail}",
        "Get an intact copy of the bundle and its signature.",
        field="bundle",
    )


def _given_key(session: Session, given: str) -> str:
    """No message repeats what was given, which may be a private key."""
    text = given
    if not bare_key(given) and given.isprintable():
        file = session.workspace.root / os.path.expanduser(given)  # noqa: PTH111
        text = read_text(file, _MAX_KEY_BYTES) if os.path.isfile(file) else given  # noqa: PTH113
    if key := bare_key(text):
        return key
    cause = "That is a private key" if "PRIVATE KEY" in text else "That is not one public key, nor its file"
    fix = "Give the signer's `.pub` file, or its one line, which starts like `ssh-ed25519 AAAA`."
    raise ClaimantError(f"{cause}.", fix, field="public_key")
