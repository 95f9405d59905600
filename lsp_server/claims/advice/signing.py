"""Sealing a policy with its digest, signing it, and verifying both."""

from pathlib import Path
from typing import Literal

from lsp_server.claims.advice.files import parse_object
from lsp_server.claims.advice.seal import check_seal, digest_of, sealed
from lsp_server.contracts.base import Result
from lsp_server.signing import ssh
from lsp_server.signing.keys import HOW_TO_SIGN, SigningKey, TrustedSigners
from lsp_server.signing.sealed_files import read_signature, write_signed
from lsp_server.signing.signers import identify_signer
from lsp_server.workspace.files import Refused, read_bytes, read_text


class Signed(Result):
    summary: str
    file: str
    policy_signature: str
    signature_path: str | None
    signing_key: str | None


class VerificationStep(Result):
    name: Literal["digest", "signature"]
    status: ssh.StepStatus
    detail: str


class Verified(Result):
    ok: bool
    summary: str
    file: str
    signer: str | None
    fingerprint: str | None
    checks: list[VerificationStep]

    def exit_status(self) -> int:
        return 0 if self.ok else 1


def sign_policy(path: Path, name: str, key: SigningKey | None, *, may_prompt: bool) -> Signed:
    before = read_bytes(path)
    text = read_text(path)
    document = parse_object(text, name)
    data, digest = sealed(text, document).encode(), digest_of(document)
    signature = key and ssh.sign(data, key, ssh.POLICY_NAMESPACE, may_prompt=may_prompt)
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


def verify_policy(path: Path, name: str, trust: TrustedSigners) -> Verified:
    digest = _digest_step(path, name)
    signed = _check_signature(path, trust)
    checks = [digest, VerificationStep(name="signature", status=signed.step_status, detail=signed.detail)]
    ok = all(step.status != "failed" for step in checks)
    unnamed = "and signed with your own key" if signed.status == "own" else "but no signer was checked"
    vouched = f"and signed by {signed.signer}" if signed.signer else unnamed
    return Verified(
        ok=ok,
        summary=f"{name} is intact, {vouched}." if ok else f"{name} failed verification.",
        file=name,
        signer=signed.signer,
        fingerprint=signed.fingerprint,
        checks=checks,
    )


def _digest_step(path: Path, name: str) -> VerificationStep:
    try:
        seal = check_seal(parse_object(read_text(path), name))
    except Refused as error:
        return VerificationStep(name="digest", status="failed", detail=error.message)
    status: Literal["passed", "failed"] = "passed" if seal.status == "intact" else "failed"
    return VerificationStep(
        name="digest", status=status, detail=f"{seal.detail[0].upper()}{seal.detail[1:]}."
    )


def _check_signature(path: Path, trust: TrustedSigners) -> ssh.SignatureCheck:
    data, signature = read_bytes(path), read_signature(path)
    outcome = identify_signer(_as_committed(data), signature, ssh.POLICY_NAMESPACE, trust)
    if signature and outcome.fingerprint is None and data != _as_committed(data):
        return identify_signer(data, signature, ssh.POLICY_NAMESPACE, trust)
    return outcome


def _as_committed(data: bytes) -> bytes:
    """A policy lives in git, which may check it out with CRLF. In JSON that changes no value."""
    return data.replace(b"\r\n", b"\n")
