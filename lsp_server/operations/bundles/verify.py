"""`verify`, and the verification that comes before any other use of a bundle."""

from typing import Annotated

from pydantic import Field

from lsp_server.bundles.checking import CheckedBundle, check_bundle, freshness_in, note_on_another_flow
from lsp_server.bundles.freshness import Freshness
from lsp_server.bundles.verdict_text import VerdictText
from lsp_server.bundles.verification import Check, Level
from lsp_server.contracts.base import Result
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session
from lsp_server.signing.ssh import SignatureStatus


class BundleRequest(Request):
    bundle: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(
        default=None, description="A bundle, its prompt or its folder. The default is build/bundle.json."
    )
    shown_text: Annotated[str | None, Cli.HIDDEN] = Field(
        default=None, description="That file's text as an editor shows it, to check in place of the saved."
    )
    allowed_signers: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Require a signature by a key in this OpenSSH allowed-signers file."
    )
    revoked_keys: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="Refuse the public keys in this file or OpenSSH revocation list."
    )

    def checked(self, session: Session) -> CheckedBundle:
        lists = self.allowed_signers, self.revoked_keys
        return check_bundle(session.workspace, session.caller, self.bundle, self.shown_text, *lists)


class UseRequest(BundleRequest):
    assemble_first: Annotated[bool | None, Cli.HIDDEN] = Field(
        default=None, description="Whether to assemble the current flow, if the default bundle is another's."
    )


class VerifyRequest(BundleRequest):
    """Checks the signature and signer, strict JSON, the schema, each section, the whole and the prompt file.

    It recognises your own keys and the signers whom you trust. If there is no signature, or another key's,
    it says that no signer was checked. With --allowed-signers, that fails.
    """

    fresh: bool = Field(
        default=False, description="Also fail if an item's code is no longer in the workspace."
    )


class VerifyResult(Result):
    ok: bool
    level: Level = Field(description="Changed code and an unknown signer are warnings.")
    summary: str
    page: str = Field(description="The whole verdict for people, in Markdown.")
    bundle_path: str
    digest: str | None = Field(description="Null unless the bundle is intact.")
    signature: SignatureStatus
    signer: str | None = Field(description="Null unless a trusted or allowed signer signed these bytes.")
    fingerprint: str | None
    public_key: str | None
    checks: list[Check]
    freshness: list[Freshness] | None = None

    def exit_status(self) -> int:
        return 0 if self.ok else 1


def verify(session: Session, request: VerifyRequest, reporter: Reporter) -> VerifyResult:
    checked = request.checked(session)
    verdict = checked.verdict
    bundle = verdict.bundle
    freshness = freshness_in(session.workspace, bundle) if request.fresh and bundle else None
    text = VerdictText(checked.name, verdict, freshness, note_on_another_flow(session.workspace, checked))
    return VerifyResult(
        ok=bundle is not None and not text.stale,
        level=text.level,
        summary=text.summary,
        page=text.page,
        bundle_path=str(checked.path),
        digest=bundle.evidence_signature if bundle else None,
        signature=verdict.signature,
        signer=verdict.signer,
        fingerprint=verdict.fingerprint,
        public_key=verdict.public_key,
        checks=verdict.checks,
        freshness=freshness,
    )


def checked_for_use(session: Session, request: UseRequest, reporter: Reporter) -> CheckedBundle:
    """After a switch, the default bundle is still the last flow's. An editor asks; a script is told."""
    checked = request.checked(session)
    if not (note := note_on_another_flow(session.workspace, checked)):
        return checked
    if request.bundle is None and request.assemble_first:
        from lsp_server.operations.bundles.assemble import AssembleRequest, assemble

        assemble(session, AssembleRequest.parse(session.used_options.last() or {}), reporter)
        return request.checked(session)
    if request.bundle is None and request.assemble_first is None and session.caller is FrontEnd.LSP:
        choices = {"Assemble the current flow first": True, "Use this bundle": False}
        raise InputNeeded(note, "Assemble again, or name it.", field="assemble_first", choices=choices)
    if request.assemble_first is None:
        reporter.say(note)
    return checked
