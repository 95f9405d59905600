"""`verify`."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.bundle.document import Bundle
from lsp_server.bundle.freshness import Freshness, freshness_of
from lsp_server.bundle.outputs import BUNDLE_FILE
from lsp_server.bundle.payloads import EvidencePayload, TaskPayload, WorkspacePayload, read_payload
from lsp_server.bundle.verification import Check, GivenPrompt, Trust, Verdict, verify_bytes, verify_file
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.service.bundles.opened import bundle_of, bytes_shown, is_prompt, name_of
from lsp_server.service.bundles.options import UsedOptions, current_flow
from lsp_server.service.claims.known_secrets import RememberedSecrets
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.service.operation import FrontEnd
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.wording import counted, one_line
from lsp_server.workspace.workspace import Workspace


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


class UseRequest(BundleRequest):
    assemble_first: Annotated[bool | None, Cli.HIDDEN] = Field(
        default=None, description="Whether to assemble the current flow, if the default bundle is another's."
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


@dataclass(frozen=True)
class Checked:
    path: Path
    """The bundle's."""
    name: str
    """Of the file that was asked about, for messages."""
    verdict: Verdict

    def passed(self) -> Verdict:
        if self.verdict.failures:
            fix = "See `claimant verify`, or assemble the bundle again."
            raise ClaimantError(f"{self.name}: {self.verdict.summary}", fix)
        return self.verdict

    def prompt(self) -> str:
        payload = self.passed().verified().payload("prompt")
        if payload is None:
            raise ClaimantError(f"{self.name} has no prompt.", "Make a bundle with `claimant flow assemble`.")
        return str(payload["text"])


def verify(context: Context, request: VerifyRequest) -> VerifyResult:
    checked = verdict_for(context, request)
    verdict = checked.verdict
    bundle, summary = verdict.bundle, f"{checked.name}: {verdict.summary}"
    freshness = freshness_in(context.workspace, bundle) if request.fresh and bundle else None
    stale = [f"E{item.evidence_id}" for item in freshness or () if item.is_stale]
    if stale:
        subject = counted(len(stale), "item no longer matches", "items no longer match")
        summary += f" {subject} the workspace: {', '.join(stale)}."
    elif freshness is not None:
        summary += " No item has changed in the workspace."
    return VerifyResult(
        ok=bundle is not None and not stale,
        summary=f"{summary} {_of_another_flow(context.workspace, checked)}".strip(),
        bundle_path=str(checked.path),
        digest=bundle.evidence_signature if bundle else None,
        signer=verdict.signer,
        fingerprint=verdict.fingerprint,
        checks=verdict.checks,
        freshness=freshness,
    )


def verdict_for(context: Context, request: BundleRequest) -> Checked:
    workspace = context.workspace
    asked = _named(context, request.bundle) or workspace.stored(f"build/{BUNDLE_FILE}")
    if os.path.isdir(asked):  # noqa: PTH112
        asked /= BUNDLE_FILE
    shown = None if request.shown_text is None else bytes_shown(asked, request.shown_text)
    if not shown and not os.path.lexists(asked):
        fix = "Check the path." if request.bundle else "Make one with `claimant flow assemble`."
        raise ClaimantError(f"There is no bundle at {asked}.", fix, code=ErrorCode.NOT_FOUND, field="bundle")
    signers, revoked = _named(context, request.allowed_signers), _named(context, request.revoked_keys)
    path, trust, name = bundle_of(asked), trust_of(workspace, signers, revoked), name_of(workspace, asked)
    if shown and not shown.are_saved:
        if path != asked and not is_prompt(asked):
            raise ClaimantError(f"{name} has unsaved edits, so it was not checked.", "Save or undo them.")
        name += " (as shown, not as saved)"
    if path == asked:
        return Checked(
            path, name, verify_bytes(shown.data, path, trust) if shown else verify_file(path, trust)
        )
    _named(context, str(path))  # The bundle beside it may be a link that an agent must not follow.
    prompt = GivenPrompt(asked.name, shown.data if shown else read_bytes(asked)) if is_prompt(asked) else None
    return Checked(path, f"{name} with {one_line(path.name)}", verify_file(path, trust, prompt))


def verdict_for_use(context: Context, request: UseRequest) -> Checked:
    """After a switch, the default bundle is still the last flow's. An editor asks; a script is told."""
    checked = verdict_for(context, request)
    if not (remark := _of_another_flow(context.workspace, checked)):
        return checked
    if request.bundle is None and request.assemble_first:
        context.run("flow.assemble", context.residence.kept(UsedOptions).last() or {})
        return verdict_for(context, request)
    if request.bundle is None and request.assemble_first is None and context.caller is FrontEnd.LSP:
        choices = {"Assemble the current flow first": True, "Use this bundle": False}
        raise InputNeeded(remark, "Assemble again, or name it.", field="assemble_first", choices=choices)
    if request.assemble_first is None:
        context.reporter.say(remark)
    return checked


def _of_another_flow(workspace: Workspace, checked: Checked) -> str:
    """A sentence, if it is the workspace's own bundle and the current flow is not the one in it."""
    bundle = checked.verdict.bundle
    if bundle and checked.path == workspace.store / "build" / BUNDLE_FILE:
        with suppress(ClaimantError):
            its, current = read_payload(bundle, "task", TaskPayload).flow, current_flow(workspace)
            if its != current:
                of = f"the flow {one_line(its)}" if its else "no flow"
                now = f"the current flow is {current}" if current else "no flow is current"
                return f"{name_of(workspace, checked.path)} was assembled for {of}, and {now}."
    return ""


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

    masking = read_payload(bundle, "workspace", WorkspacePayload).masking
    masker = Masker(RememberedSecrets(workspace).now(), personal="personal_data" in masking, thorough=True)
    return freshness_of(read_payload(bundle, "evidence", EvidencePayload).items, read_text, masker)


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
