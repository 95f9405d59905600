"""`verify`."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.bundle.document import Bundle
from lsp_server.bundle.freshness import Freshness, freshness_of
from lsp_server.bundle.outputs import BUNDLE_FILE
from lsp_server.bundle.payloads import EvidencePayload, read_payload
from lsp_server.bundle.verification import Check, Trust, Verdict, verify_file
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace


class BundleRequest(Request):
    bundle: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(
        default=None, description="A bundle, or its folder. The default is build/bundle.json."
    )
    allowed_signers: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Require a signature by a key in this OpenSSH allowed-signers file."
    )
    revoked_keys: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Refuse the public keys in this file or OpenSSH revocation list."
    )


class VerifyRequest(BundleRequest):
    """Checks the signature and signer, strict JSON, the schema, each section, the whole and the prompt file.

    Without --allowed-signers no signer is checked: anyone could have made the bundle.
    """

    fresh: bool = Field(
        default=False, description="Also fail if an item's code is no longer in the workspace."
    )


class VerifyResult(Result):
    ok: bool
    summary: str
    bundle_path: str
    digest: str | None = Field(description="Null unless the bundle is intact.")
    signer: str | None = Field(description="Null unless an allowed signer signed these bytes.")
    fingerprint: str | None
    checks: list[Check]
    freshness: list[Freshness] | None = None

    def exit_status(self) -> int:
        return 0 if self.ok else 1


def verify(context: Context, request: VerifyRequest) -> VerifyResult:
    path, verdict = verdict_for(context, request)
    bundle, summary = verdict.bundle, verdict.summary
    freshness = freshness_in(context.workspace, bundle) if request.fresh and bundle else None
    stale = [f"E{item.evidence_id}" for item in freshness or () if item.is_stale]
    if stale:
        subject = counted(len(stale), "item no longer matches", "items no longer match")
        summary += f" {subject} the workspace: {', '.join(stale)}."
    elif freshness is not None:
        summary += " No item has changed in the workspace."
    return VerifyResult(
        ok=bundle is not None and not stale,
        summary=summary,
        bundle_path=str(path),
        digest=bundle.evidence_signature if bundle else None,
        signer=verdict.signer,
        fingerprint=verdict.fingerprint,
        checks=verdict.checks,
        freshness=freshness,
    )


def verdict_for(context: Context, request: BundleRequest) -> tuple[Path, Verdict]:
    workspace = context.workspace
    path = _named(context, request.bundle) or workspace.stored(f"build/{BUNDLE_FILE}")
    if os.path.isdir(path):  # noqa: PTH112
        path /= BUNDLE_FILE
    if not os.path.lexists(path):
        fix = "Check the path." if request.bundle else "Make one with `claimant flow assemble`."
        raise ClaimantError(f"There is no bundle at {path}.", fix, code=ErrorCode.NOT_FOUND, field="bundle")
    signers, revoked = _named(context, request.allowed_signers), _named(context, request.revoked_keys)
    return path, verify_file(path, trust_of(workspace, signers, revoked))


def trust_of(workspace: Workspace, signers: Path | None = None, revoked: Path | None = None) -> Trust:
    """The user's settings supply what is not given."""

    def configured(name: str | None) -> Path | None:
        return Path.home() / os.path.expanduser(name) if name else None  # noqa: PTH111

    signers = signers or configured(workspace.settings.allowed_signers)
    return Trust(signers, revoked or (configured(workspace.settings.revoked_keys) if signers else None))


def freshness_in(workspace: Workspace, bundle: Bundle) -> list[Freshness]:
    def read_text(path: str) -> str:
        # A bundle from a stranger must not be able to test guesses at what a key file holds.
        refuse_forbidden(workspace.relative(path), workspace.settings)
        return workspace.read_text(path)

    return freshness_of(read_payload(bundle, "evidence", EvidencePayload).items, read_text)


def _named(context: Context, name: str | None) -> Path | None:
    """A person may name any file; an agent only those in the workspace and its store."""
    if name is None:
        return None
    workspace = context.workspace
    if not name or "\0" in name:
        raise ClaimantError(f"{name!r} is not a path.", "Name a file.")
    path = workspace.root / name
    if not context.is_person and not Path(os.path.realpath(path)).is_relative_to(workspace.store):
        workspace.relative(path)
    return path
