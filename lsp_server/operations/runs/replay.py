"""`replay`."""

import copy
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import BaseModel, Field

from lsp_server.agents.review.replies import replay_review
from lsp_server.agents.review.submitting import replay_submission
from lsp_server.agents.specs.planning import replay_plan
from lsp_server.agents.specs.running import replay_spec
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.history.assemblies import replay_assembly
from lsp_server.history.checks import replay_check
from lsp_server.history.recording import Recording
from lsp_server.history.replay import Replay, compare_with_record
from lsp_server.operations.request import Cli, Identifier, Request
from lsp_server.session import Session


class ReplayRequest(Request):
    """The files may have changed since. No model is asked, no tool is run, and no edit is applied."""

    request_id: Annotated[Identifier, Cli.POSITIONAL] = Field(
        description="A result's `request_id` or `replay_ref`."
    )


def replay(session: Session, request: ReplayRequest, reporter: Reporter) -> Replay:
    recording = session.history.recording(request.request_id, session.caller)
    # A resident engine or the cache would only repeat the answer that is being checked.
    with TemporaryDirectory(prefix="claimant-replay-", ignore_cleanup_errors=True) as folder:
        workspace = copy.copy(session.workspace)
        workspace.cache_dir = Path(folder)
        again = _run_again(Session(workspace, session.caller), recording, reporter)
    return compare_with_record(recording.log, again, session.secrets.masker_for_showing())


def _run_again(session: Session, recording: Recording, reporter: Reporter) -> BaseModel | Mapping[str, Any]:
    log = recording.log
    match log.kind:
        case "check":
            return replay_check(session.checker, recording, reporter)
        case "assemble":
            return replay_assembly(session.checker, recording, reporter)
        case "analyze" | "retrieve" | "edit":
            return replay_spec(session, recording, reporter)
        case "plan":
            return replay_plan(session.repositories, recording, reporter)
        case "review":
            return replay_review(session.checker, recording, reporter)
        case "submit":
            return replay_submission(session.checker, recording, reporter)
    raise ClaimantError(
        f"This Claimant cannot replay a run of the kind {log.kind}.",
        f"Use the version that stored it, {log.engine_versions.get('claimant')}.",
        code=ErrorCode.UNAVAILABLE,
    )
