"""Asking the configured model through a recorder, so that a replay reads its reply from the log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import Settings
from lsp_server.history.inputs import as_bytes, digest_of
from lsp_server.history.recording import Recorder


@dataclass(frozen=True)
class ModelReply:
    text: str
    is_cut_off: bool
    truncation: str
    """How the server cut the prompt, if it did."""


def ask_model(
    settings: Settings,
    recorder: Recorder,
    name: str,
    messages: Sequence[Mapping[str, str]],
    schema: Mapping[str, Any],
    reporter: Reporter,
) -> ModelReply:
    """A failure is recorded too, and raised again by a replay."""

    def ask() -> dict[str, Any]:
        from lsp_server.claims.claimants.models.endpoint import Endpoint

        facts = {"input": name, "model": settings.model, "prompt": f"sha256:{digest_of(as_bytes(messages))}"}
        try:
            reply = Endpoint.of(settings).ask(messages, schema, reporter)
        except Cancelled:
            raise
        except ClaimantError as error:
            recorder.trace_model(facts | {"failure": error.message})
            return {"failure": error.message, "fixes": error.fixes}
        cut = {"truncation": reply.truncation} if reply.truncation else {}
        recorder.trace_model(facts | {"attempts": reply.attempts, "cut_off": reply.is_cut_off} | cut)
        return {"text": reply.text, "is_cut_off": reply.is_cut_off, "messages": list(messages)} | cut

    answer = recorder.recorded(name, ask)
    if "failure" in answer:
        raise ClaimantError(answer["failure"], code=ErrorCode.UNAVAILABLE, more_fixes=answer["fixes"])
    return ModelReply(answer["text"], answer["is_cut_off"], answer.get("truncation", ""))
