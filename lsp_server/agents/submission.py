"""Giving a verified prompt to the user's agent command, and keeping and judging its reply."""

import secrets
from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from lsp_server.agents.command import Reply, ask_agent
from lsp_server.agents.review.outcomes import Judged
from lsp_server.agents.review.replies import judge_reply
from lsp_server.bundles.checking import CheckedBundle, freshness_in
from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.models.findings import asks_for_findings
from lsp_server.claims.known_secrets import files_with_secrets
from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import History
from lsp_server.redaction.scanner import find_tokens
from lsp_server.redaction.streaming import MaskedStream
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.settings import users_settings_file
from lsp_server.workspace.workspace import Workspace

_REPLY_FORMAT_VERSION = 1


class SubmitResult(Result):
    summary: str
    digest: str
    reply: str
    reply_path: str | None
    exit_code: int | None = Field(description="The agent's. Null where it had to be stopped.")
    findings: Judged | None = Field(description="The verdict on each finding in the reply.")
    problems: list[str]

    def exit_status(self) -> int:
        return 2 if self.problems or (self.findings and self.findings.problems) else 0


def submit_bundle(
    checked: CheckedBundle, command: list[str], checker: Checker, history: History, reporter: Reporter
) -> SubmitResult:
    workspace = checker.workspace
    prompt, bundle = checked.prompt(), checked.verdict.verified()
    if stale := [
        f'"{one.label}" (E{one.evidence_id})' for one in freshness_in(workspace, bundle) if one.is_stale
    ]:
        reporter.say(f"The code of {', '.join(stale)} has changed since this bundle was assembled.")
    folder, agent = workspace.stored("build/replies"), Path(command[0]).stem
    mask = _mask_for_reply(checker)
    shown = MaskedStream(mask, reporter.stream)
    timeout = workspace.settings.agent_timeout
    reply = ask_agent(command, prompt, workspace.root, timeout, reporter, shown.write)

    # From here on nothing may cost the user the reply.
    problems = [mask(f"The agent {agent} failed. {reply.problem}")] if reply.problem else []
    text, kept, findings = mask(reply.text), None, None
    shown.flush()
    try:
        kept = _keep(folder, bundle.evidence_signature, agent, reply, text) if text else None
        if not reply.problem:
            findings = judge_reply(checker, history, reply.text, agent, reporter)
            if findings is None and asks_for_findings(prompt):
                problems.append(
                    f"The prompt asks for findings, and the reply of {agent} has no list of them."
                )
    except ClaimantError as error:
        problems.append(str(error))
    if reply.interruption:
        raise reply.interruption
    outcome = problems or [f"The agent {agent} {'replied' if text else 'finished without a reply'}."]
    return SubmitResult(
        summary=" ".join([f"Submitted {checked.name}.", *outcome, *([findings.summary] if findings else [])]),
        digest=bundle.evidence_signature,
        reply=text,
        reply_path=str(kept) if kept else None,
        exit_code=reply.exit_code,
        findings=findings,
        problems=problems,
    )


def _mask_for_reply(checker: Checker) -> Callable[[str], str]:
    """Whatever can fail is done here, before the agent starts: reading the files and loading the scanner."""
    masker, files = checker.secrets.masker_for_showing(), list(files_with_secrets(checker.workspace))
    if masker.secrets:
        find_tokens("")

    def mask(text: str) -> str:
        masker.learn_about(text, files)
        return masker.text(text)

    return mask


def agent_command(workspace: Workspace) -> list[str]:
    if command := workspace.settings.agent_command:
        return command
    if workspace.loaded_settings.needing_trust.get("agent_command"):
        raise ClaimantError(
            "This repository's `agent_command` is not trusted, so it was not run.",
            "Read it, then run `claimant trust`.",
            code=ErrorCode.FORBIDDEN,
        )
    raise ClaimantError(
        "No agent is configured.",
        f'Set `agent_command = ["PROGRAM", "ARGUMENT"]` in {users_settings_file()}; '
        "the program gets the prompt on its standard input.",
        code=ErrorCode.UNAVAILABLE,
        field="agent_command",
    )


def _keep(folder: Path, digest: str, agent: str, reply: Reply, text: str) -> Path:
    received_at = timestamp()
    fields = {
        "format_version": _REPLY_FORMAT_VERSION,
        "bundle_digest": digest,
        "agent": agent,
        "received_at": received_at,
        "complete": "false" if reply.problem else "true",
    }
    header = "".join(f"{name}: {value}\n" for name, value in fields.items())
    moment = received_at.replace("-", "").replace(":", "")
    path = folder / f"{moment}-{digest[:8]}-{secrets.token_hex(3)}.md"
    write_atomically(path, f"<!--reply\n{header}-->\n\n{text}")
    return path
