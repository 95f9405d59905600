"""`policy sign` and `policy verify`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from lsp_server.advice.files import parse_object
from lsp_server.advice.seal import check_seal, digest_of, sealed
from lsp_server.contracts.errors import ClaimantError
from lsp_server.service.bundles.verify import trust_of
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.service.operation import FrontEnd
from lsp_server.service.policy.naming import PolicyFile, located
from lsp_server.signing import ssh
from lsp_server.signing.keys import HOW_TO_SIGN, choose_key
from lsp_server.signing.sealed_files import read_signature, write_signed
from lsp_server.workspace.files import Refused, read_bytes, read_text


class SignRequest(Request):
    """Writes the digest into `policy_signature`, and with a key, an SSH signature beside the file.

    Any JSON object can be signed.
    """

    file: PolicyFile
    key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("SSH_KEY")] = Field(
        default=None, description="The key, in place of the `signing_key` setting or git's SSH signing key."
    )
    no_sign: bool = Field(default=False, description="Write the digest alone, even if there is a key.")


class Signed(Result):
    summary: str
    file: str
    policy_signature: str
    signature_path: str | None
    signing_key: str | None


class VerifyRequest(Request):
    """The exit status is 1 unless the digest is right, and any signature fits."""

    file: PolicyFile
    allowed_signers: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="The signers to trust. A missing signature then fails."
    )
    revoked_keys: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Keys that are no longer trusted."
    )


class Step(Result):
    name: Literal["digest", "signature"]
    status: Literal["passed", "failed", "skipped"]
    detail: str


class Verified(Result):
    ok: bool
    summary: str
    file: str
    signer: str | None
    fingerprint: str | None
    checks: list[Step]

    def exit_status(self) -> int:
        return 0 if self.ok else 1


def sign(context: Context, request: SignRequest) -> Signed:
    if request.key and request.no_sign:
        raise ClaimantError("--key and --no-sign contradict each other.", "Leave one of them out.")
    path, name = located(context, request.file)
    before = read_bytes(path)
    text = read_text(path)
    document = parse_object(text, name)
    data, digest = sealed(text, document).encode(), digest_of(document)
    key = None if request.no_sign else choose_key(context.workspace, request.key)
    signature = key and ssh.sign(data, key, ssh.POLICY_NAMESPACE, may_prompt=context.caller is FrontEnd.CLI)
    # With nothing to change, a signature that someone else made is still good, and stays.
    if signature or data != _as_committed(before):
        write_signed(path, data, signature.armored if signature else None)
    signature_file = ssh.signature_path(path)
    if signature:
        summary = f"Sealed {name}, and signed it with {signature.fingerprint}."
    elif signature_file.exists():
        summary = f"{name} was sealed already, and keeps the signature that it has."
    else:
        summary = f"Sealed {name} with its digest. It has no SSH signature. {HOW_TO_SIGN}"
    return Signed(
        summary=summary,
        file=name,
        policy_signature=digest,
        signature_path=str(signature_file) if signature_file.exists() else None,
        signing_key=signature.fingerprint if signature else None,
    )


def verify(context: Context, request: VerifyRequest) -> Verified:
    path, name = located(context, request.file)
    digest = _digest_step(path, name)
    signed = _check_signature(context, path, request)
    statuses: dict[str, Literal["passed", "failed"]] = {"trusted": "passed", "failed": "failed"}
    checks = [
        digest,
        Step(name="signature", status=statuses.get(signed.status, "skipped"), detail=signed.detail),
    ]
    ok = all(step.status != "failed" for step in checks)
    vouched = f"and signed by {signed.signer}" if signed.signer else "but no signer was checked"
    return Verified(
        ok=ok,
        summary=f"{name} is intact, {vouched}." if ok else f"{name} failed verification.",
        file=name,
        signer=signed.signer,
        fingerprint=signed.fingerprint,
        checks=checks,
    )


def _digest_step(path: Path, name: str) -> Step:
    try:
        seal = check_seal(parse_object(read_text(path), name))
    except Refused as error:
        return Step(name="digest", status="failed", detail=error.message)
    status: Literal["passed", "failed"] = "passed" if seal.status == "intact" else "failed"
    return Step(name="digest", status=status, detail=f"{seal.detail[0].upper()}{seal.detail[1:]}.")


def _check_signature(context: Context, path: Path, request: VerifyRequest) -> ssh.SignatureCheck:
    lists = (request.allowed_signers, request.revoked_keys)
    trust = trust_of(
        context.workspace, *(None if name is None else located(context, name)[0] for name in lists)
    )
    signers, revoked = trust.allowed_signers, trust.revoked_keys
    data, signature = read_bytes(path), read_signature(path)
    outcome = ssh.check_signature(_as_committed(data), signature, ssh.POLICY_NAMESPACE, signers, revoked)
    if signature and outcome.fingerprint is None and data != _as_committed(data):
        return ssh.check_signature(data, signature, ssh.POLICY_NAMESPACE, signers, revoked)
    return outcome


def _as_committed(data: bytes) -> bytes:
    """A policy lives in git, which may check it out with CRLF. In JSON that changes no value."""
    return data.replace(b"\r\n", b"\n")
