"""Whose a signature is: the user's own, a trusted signer's, or an unknown one's."""

from dataclasses import replace
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.signing.keys import TrustedSigners, file_from_home
from lsp_server.signing.own_keys import own_keys
from lsp_server.signing.signer_list import signers_file
from lsp_server.signing.ssh import NOT_LISTED, Signature, SignatureCheck, check_signature
from lsp_server.workspace.settings import users_settings
from lsp_server.workspace.workspace import Workspace


def trusted_signers(
    workspace: Workspace, signers: Path | None = None, revoked: Path | None = None
) -> TrustedSigners:
    """The user's settings supply what is not given."""
    settings = users_settings()
    return TrustedSigners(
        signers or (file_from_home(settings.allowed_signers) if settings.allowed_signers else None),
        revoked or (file_from_home(settings.revoked_keys) if settings.revoked_keys else None),
        known_signers=signers_file() if signers_file().is_file() else None,
        is_own=lambda fingerprint: own_keys(workspace).having(fingerprint) is not None,
    )


def identify_signer(
    data: bytes, signature: bytes | None, namespace: str, trust: TrustedSigners
) -> SignatureCheck:
    """Allowed signers, where there are any, decide alone: even the user's own key must be among them."""
    checked = check_signature(data, signature, namespace, trust.allowed_signers, trust.revoked_keys)
    if checked.status == "unknown" and trust.known_signers:
        known = check_signature(data, signature, namespace, trust.known_signers)
        if known.status == "trusted":
            checked = known
        elif NOT_LISTED not in known.detail:
            checked = replace(checked, detail=f"{checked.detail} {known.detail}")
    if checked.fingerprint is None or not trust.is_own(checked.fingerprint):
        return checked
    if checked.status == "failed":
        return replace(checked, detail=f"{checked.detail} It is your own key.")
    named = f" as {checked.signer}" if checked.signer else ""
    return replace(checked, status="own", detail=f"Signed{named} with your own key ({checked.fingerprint}).")


def refuse_revoked(workspace: Workspace, data: bytes, signature: Signature, namespace: str) -> None:
    """For a signature that was just made."""
    if revoked := trusted_signers(workspace).revoked_keys:
        checked = check_signature(data, signature.armored, namespace, None, revoked)
        if checked.status == "failed":
            raise ClaimantError(checked.detail, "Choose another key.", code=ErrorCode.FORBIDDEN, field="key")
