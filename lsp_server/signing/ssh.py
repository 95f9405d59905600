"""Detached SSH signatures, made and checked by the system's ssh-keygen."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.signing.keys import SigningKey, public_key_in
from lsp_server.signing.public_keys import key_of_signature
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.processes import TimedOut, find_program, run_process
from lsp_server.workspace.text import NotText, decode, with_newlines

BUNDLE_NAMESPACE = "claimant-bundle"
POLICY_NAMESPACE = "claimant-policy"

# Long enough to type a passphrase or touch a hardware key.
_TIMEOUT_SECONDS = 120
_FINGERPRINT = re.compile(r"SHA256:[A-Za-z0-9+/]{43}")
_REVOKED = "is revoked"
_UNREADABLE_REVOCATIONS = "cannot be trusted: the file of revoked keys is not a list of keys"
NOT_LISTED = "is not in"
_REFUSALS = {
    "expired": "has expired",
    "not yet valid": "is not valid yet",
    "not permitted for use in signature namespace": "may not sign for {namespace}",
    "invalid": NOT_LISTED + " {list}, which has a line that is not `PRINCIPAL KEY-TYPE KEY`",
}

SignatureStatus = Literal["own", "trusted", "unknown", "unsigned", "failed"]
"""`unknown`: the signature fits the bytes, but anyone's key would."""
StepStatus = Literal["passed", "warning", "failed", "skipped"]

_STEP_STATUSES: dict[SignatureStatus, StepStatus] = {
    "own": "passed",
    "trusted": "passed",
    "unknown": "warning",
    "unsigned": "skipped",
    "failed": "failed",
}


class NeedsAgent(ClaimantError):
    """The key is locked or has only its public half here, and no agent holds it."""


@dataclass(frozen=True)
class Signature:
    armored: bytes
    fingerprint: str


@dataclass(frozen=True)
class SignatureCheck:
    status: SignatureStatus
    detail: str
    signer: str | None = None
    fingerprint: str | None = None
    public_key: str | None = None
    """Like the fingerprint, it is given only if the signature fits the bytes."""

    @property
    def step_status(self) -> StepStatus:
        return _STEP_STATUSES[self.status]


@dataclass(frozen=True)
class _Answer:
    succeeded: bool
    output: str
    complaint: str


def signature_path(path: Path) -> Path:
    return path.with_name(path.name + ".sig")


def sign(data: bytes, key: SigningKey, namespace: str, *, may_prompt: bool = False) -> Signature:
    """`may_prompt` lets ssh-keygen ask for a passphrase, if there is a terminal."""
    if key.file and not os.path.exists(key.file):  # noqa: PTH110
        raise ClaimantError(
            f"There is no key {key.file}{f', which {key.origin} names' if key.origin else ''}.",
            "Correct the path, or choose another signing key.",
            code=ErrorCode.NOT_FOUND,
            field="key",
        )
    on_terminal = may_prompt and bool(sys.stdin) and sys.stdin.isatty()
    public_key = _printed_key(key.key_command, key.origin) if key.key_command else key.public_key
    with _scratch_files(key=f"{public_key}\n".encode() if public_key else b"") as files:
        options = ("-n", namespace, "-f", str(key.file or files["key"]))
        if key.program:
            answer = _sign_through(key.program, data, options, on_terminal=on_terminal)
        else:
            answer = _ssh_keygen(data, "sign", "-q", *options, on_terminal=on_terminal)
    armored = with_newlines(answer.output).encode()
    # ssh-keygen can exit with 0 and no signature, so only one that checks out is returned.
    made = check_signature(data, armored, namespace, None) if answer.succeeded else None
    if made is None or made.fingerprint is None:
        raise _cannot_sign(key, answer.complaint or "no signature")
    return Signature(armored, made.fingerprint)


def _cannot_sign(key: SigningKey, complaint: str) -> ClaimantError:
    which = f"the key that {key.origin} names" if key.origin else str(key.file or "that key")
    if key.has_untrusted_program:
        fix = (
            "The repository's git configuration names a signing program. Read it, then run `claimant trust`."
        )
    elif key.program:
        fix = f"Check that {key.program}, git's gpg.ssh.program, can sign, or choose another signing key."
    elif "agent refused" in complaint:
        fix = "Unlock your SSH agent or confirm its question, then try again."
    elif re.search(r"passphrase|agent|No private key found", complaint) or key.public_key:
        return _needs_agent(key, which, is_locked="passphrase" in complaint)
    elif "bad permissions" in complaint:
        complaint, fix = "other users can read its file", "Make the file private with `chmod 600`."
    else:
        fix = "Choose a usable SSH key."
    cause = f"Could not sign with {which}: {complaint}."
    return ClaimantError(cause, fix, code=ErrorCode.UNAVAILABLE, field="key")


def _needs_agent(key: SigningKey, which: str, *, is_locked: bool) -> NeedsAgent:
    state = "it has a passphrase" if is_locked else "only its public half is here"
    command = f"ssh-add {shlex.quote(str(key.file).removesuffix('.pub'))}" if is_locked else "ssh-add"
    fix = f"Load it with `{command}` in a terminal."
    if os.name != "nt" and not os.environ.get("SSH_AUTH_SOCK"):
        fix = (
            f'In a terminal, start an agent with `eval "$(ssh-agent)"` and load the key with `{command}`. '
            "An editor must be started from there to find the agent."
        )
    cause = f"Could not sign with {which}: {state}, and no SSH agent holds it."
    return NeedsAgent(cause, fix, code=ErrorCode.UNAVAILABLE, field="key")


def _sign_through(program: str, data: bytes, options: Sequence[str], *, on_terminal: bool) -> _Answer:
    """Other signers know only git's form of the call: the data in a file, and the signature beside it."""
    with _scratch_files(data=data) as files:
        answer = _run([program, "-Y", "sign", *options, files["data"]], b"", on_terminal=on_terminal)
        written = signature_path(Path(files["data"]))
        return replace(answer, output=written.read_text("utf-8", "replace") if written.is_file() else "")


def _printed_key(command: str, origin: str) -> str:
    try:
        answer = _run(shlex.split(command) or [command], b"")
    except (ValueError, OSError) as error:
        answer = _Answer(False, "", str(error))
    if answer.succeeded and (key := public_key_in(answer.output.partition("\n")[0].strip())):
        return key
    raise ClaimantError(
        f"Could not sign, because {origin} gave no key: {answer.complaint or 'it printed none'}.",
        "Load a key with `ssh-add`, or choose another signing key.",
        code=ErrorCode.UNAVAILABLE,
        field="key",
    )


def check_signature(
    data: bytes,
    signature: bytes | None,
    namespace: str,
    allowed_signers: Path | None,
    revoked_keys: Path | None = None,
) -> SignatureCheck:
    """Keys are judged as of now: a time taken from the signed bytes would be the signer's own word."""
    signers = _key_list(allowed_signers) if allowed_signers else b""
    revoked = _key_list(revoked_keys) if revoked_keys else b""
    if signature is None:
        if allowed_signers:
            return SignatureCheck("failed", "There is no signature, and a signer is required.")
        return SignatureCheck("unsigned", "There is no signature, so no signer was checked.")
    # A checkout with autocrlf rewrites the armor's line ends, which carry no meaning.
    armor = signature.replace(b"\r\n", b"\n")
    key = key_of_signature(armor)
    lists = {"signers": signers, "likely": _likeliest_first(signers, namespace), "krl": revoked}
    with _scratch_files(sig=armor, itself=f"itself {key}\n".encode(), **lists) as files:
        fits = _ssh_keygen(data, "check-novalidate", "-n", namespace, "-s", files["sig"])
        found = _FINGERPRINT.search(fits.output)
        by_key = ("-f", files["itself"], "-s", files["sig"], "-n", namespace, "-I", "itself")
        # The key is read apart from ssh-keygen, which must agree that it is the one that signed.
        if not (fits.succeeded and found and _ssh_keygen(data, "verify", *by_key).succeeded):
            return SignatureCheck("failed", _why_unfit(fits.complaint, namespace))
        checked = partial(SignatureCheck, fingerprint=found[0], public_key=key)
        # Only its most verbose log tells a revoked key from a list that it cannot read.
        answer = _ssh_keygen(data, "verify", "-vvv", *by_key, "-r", files["krl"]) if revoked else None
        if answer and not answer.succeeded:
            refusal = _REVOKED if "is revoked" in answer.complaint else _UNREADABLE_REVOCATIONS
            return checked("failed", f"The signing key {found[0]} {refusal}.")
        if allowed_signers is None:
            unknown = f"the key {found[0]} is not one that you trust"
            return checked("unknown", f"The signature is good, but no signer was checked: {unknown}.")
        signer, complaint = _find_signer(data, namespace, files)
    if signer:
        return checked("trusted", f"Signed by {signer} ({found[0]}).", signer)
    cause = next((text for sign, text in _REFUSALS.items() if sign in complaint), NOT_LISTED + " {list}")
    cause = cause.format(list=allowed_signers.name, namespace=namespace)
    return checked("failed", f"The signing key {found[0]} {cause}.")


def revocation_of(public_key: str, revoked_keys: Path) -> str | None:
    """For a key without a signature: what speaks against it, as the rest of a sentence."""
    require_ssh_keygen()
    with _scratch_files(
        key=f"{public_key}\n".encode(), revoked=(revoked := _key_list(revoked_keys))
    ) as files:
        krl = files["revoked"]
        # Only a revocation list can be asked about a key, so a list of keys is made into one.
        if not revoked.startswith(b"SSHKRL"):
            krl += ".krl"
            _run(["ssh-keygen", "-k", "-f", krl, files["revoked"]], b"")
        answer = _run(["ssh-keygen", "-Q", "-f", krl, files["key"]], b"")
    if answer.succeeded:
        return None
    return _REVOKED if "REVOKED" in answer.output else _UNREADABLE_REVOCATIONS


def _find_signer(data: bytes, namespace: str, files: dict[str, str]) -> tuple[str | None, str]:
    """The allowed signer, or else what ssh-keygen has against the key."""
    answer = _ssh_keygen(b"", "find-principals", "-f", files["likely"], "-s", files["sig"])
    for principal in answer.output.splitlines() if answer.succeeded else ():
        options = ("-f", files["signers"], "-s", files["sig"], "-n", namespace, "-I", principal)
        answer = _ssh_keygen(data, "verify", *options)
        if answer.succeeded:
            return principal, ""
    return None, answer.complaint


def _likeliest_first(signers: bytes, namespace: str) -> bytes:
    """find-principals stops at a key's first line, even one that is for other namespaces."""
    lines = sorted(
        signers.splitlines(), key=lambda line: b"namespaces=" in line and namespace.encode() not in line
    )
    return b"".join(line + b"\n" for line in lines)


def _why_unfit(complaint: str, namespace: str) -> str:
    if "namespace" in complaint:
        return f"The signature was made for another namespace than {namespace}."
    if "incorrect signature" in complaint:
        return "The signature is not for these bytes: the file changed after it was signed."
    return "The signature file is damaged, or is not an SSH signature."


def _key_list(file: Path) -> bytes:
    """The file as ssh-keygen can read it, however an editor saved it."""
    data = read_bytes(file)
    if data.startswith(b"SSHKRL"):
        return data
    try:
        return with_newlines(decode(data)).encode()
    except NotText as error:
        raise ClaimantError(f"Could not read {file}: {error}.", "Save it as UTF-8.") from error


@contextmanager
def _scratch_files(**contents: bytes) -> Iterator[dict[str, str]]:
    try:
        with tempfile.TemporaryDirectory(prefix="claimant-") as folder:
            for name, content in contents.items():
                Path(folder, name).write_bytes(content)
            yield {name: str(Path(folder, name)) for name in contents}
    except OSError as error:
        cause = f"Could not run the signing program: {error.strerror or error}."
        raise ClaimantError(cause, "Check the temporary folder's free space.", code=ErrorCode.IO) from error


def require_ssh_keygen() -> None:
    if find_program("ssh-keygen") is None:
        raise ClaimantError(
            "ssh-keygen is not installed.", "Install OpenSSH 8.7 or later.", code=ErrorCode.UNAVAILABLE
        )


def _ssh_keygen(message: bytes, verb: str, *arguments: str, on_terminal: bool = False) -> _Answer:
    require_ssh_keygen()
    return _run(["ssh-keygen", "-Y", verb, *arguments], message, on_terminal=on_terminal)


def _run(command: Sequence[str], message: bytes, *, on_terminal: bool = False) -> _Answer:
    name = command[0]
    program = find_program(os.path.expanduser(name))  # noqa: PTH111
    if program is None:
        return _Answer(False, "", f"there is no program {name}")
    try:
        finished = run_process(
            [program, *command[1:]], feed=message, seconds=_TIMEOUT_SECONDS, own_session=not on_terminal
        )
    except TimedOut:
        return _Answer(False, "", f"{name} or its agent gave no answer in {_TIMEOUT_SECONDS} seconds")
    complaint = "; ".join(filter(None, (line.strip("@. \t") for line in finished.errors.splitlines())))
    return _Answer(finished.status == 0, finished.output.decode("utf-8", "replace"), complaint)
