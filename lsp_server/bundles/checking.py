"""Verifying the bundle or the prompt that someone names, and comparing it with the workspace."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lsp_server.bundles.document import Bundle
from lsp_server.bundles.freshness import Freshness, freshness_of
from lsp_server.bundles.opened import bundle_of, bytes_shown, is_prompt, name_of
from lsp_server.bundles.outputs import BUNDLE_FILE
from lsp_server.bundles.payloads import (
    EvidencePayload,
    TaskPayload,
    WorkspacePayload,
    read_payload,
)
from lsp_server.bundles.verification import REPLACE_BUNDLE, GivenPrompt, Verdict, verify_bytes, verify_file
from lsp_server.claims.remembered_secrets import RememberedSecrets
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.flows import Flows
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.signing.signers import trusted_signers
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace


@dataclass(frozen=True)
class CheckedBundle:
    path: Path
    """The bundle's."""
    name: str
    """Of the file that was asked about, for messages."""
    verdict: Verdict

    def passed(self) -> Verdict:
        if self.verdict.failures:
            raise ClaimantError(f"{self.name}: {self.verdict.summary}", REPLACE_BUNDLE)
        return self.verdict

    def prompt(self) -> str:
        payload = self.passed().verified().payload("prompt")
        if payload is None:
            raise ClaimantError(
                f"{self.name} has no prompt.", "Assemble a flow to make a bundle that has one."
            )
        return str(payload["text"])


def check_bundle(
    workspace: Workspace,
    caller: FrontEnd,
    named: str | None,
    shown_text: str | None = None,
    allowed_signers: str | None = None,
    revoked_keys: str | None = None,
) -> CheckedBundle:
    """`named` is a bundle, its prompt or its folder. `shown_text` is checked in place of what is saved."""
    path_of = partial(_named, workspace, caller)
    asked = path_of(named) or workspace.stored(f"build/{BUNDLE_FILE}")
    if os.path.isdir(asked):  # noqa: PTH112
        asked /= BUNDLE_FILE
    shown = None if shown_text is None else bytes_shown(asked, shown_text)
    if not shown and not os.path.lexists(asked):
        fix = "Check the path." if named else "Make one with `claimant flow assemble`."
        raise ClaimantError(
            f"There is no bundle at {asked}.",
            fix,
            code=ErrorCode.NOT_FOUND,
            field="bundle",
            editor_fix=None if named else "Assemble one, or open the one that you mean.",
        )
    signers, revoked = path_of(allowed_signers), path_of(revoked_keys)
    path, trust, name = (
        bundle_of(asked),
        trusted_signers(workspace, signers, revoked),
        name_of(workspace, asked),
    )
    if shown and not shown.are_saved:
        if path != asked and not is_prompt(asked):
            raise ClaimantError(f"{name} has unsaved edits, so it was not checked.", "Save or undo them.")
        name += " (as shown, not as saved)"
    if path == asked:
        return CheckedBundle(
            path, name, verify_bytes(shown.data, path, trust) if shown else verify_file(path, trust)
        )
    path_of(str(path))  # The bundle beside it may be a link that an agent must not follow.
    prompt = GivenPrompt(asked.name, shown.data if shown else read_bytes(asked)) if is_prompt(asked) else None
    return CheckedBundle(path, f"{name} with {one_line(path.name)}", verify_file(path, trust, prompt))


def note_on_another_flow(workspace: Workspace, checked: CheckedBundle) -> str:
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


def freshness_in(workspace: Workspace, bundle: Bundle) -> list[Freshness]:
    def read_text(path: str) -> str:
        # A bundle from a stranger must not be able to test guesses at what a key file holds.
        refuse_forbidden(workspace.relative(path), workspace.settings)
        return workspace.read_text(path)

    masking = read_payload(bundle, "workspace", WorkspacePayload).masking
    masker = Masker(RememberedSecrets(workspace).now(), personal="personal_data" in masking, thorough=True)
    return freshness_of(read_payload(bundle, "evidence", EvidencePayload).items, read_text, masker)


def _named(workspace: Workspace, caller: FrontEnd, name: str | None) -> Path | None:
    """A person may name any file; an agent only those in the workspace and its store."""
    if name is None:
        return None
    if not name or "\0" in name:
        raise ClaimantError(f"{name!r} is not a path.", "Name a file.")
    path = workspace.root / name
    if not caller.is_person and not Path(os.path.realpath(path)).is_relative_to(workspace.store):
        workspace.relative(path)
    return path


def current_flow(workspace: Workspace) -> str | None:
    flow = Flows(workspace).current
    return flow.slug if flow else None
