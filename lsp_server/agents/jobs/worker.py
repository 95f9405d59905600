"""One repository of a campaign, in a process of its own, so that nothing it does can stop the others."""

import json
from collections.abc import Mapping
from typing import Any

from lsp_server.contracts.envelope import StructuredError
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.workspace.processes import python_command, run_process

COMMAND = python_command("lsp_server.frontends.campaign_worker")


def run_apart(task: Mapping[str, Any], reporter: Reporter = SILENT) -> dict[str, Any]:
    """The `status`, and the `result` or `error`, of a task: its `home`, `folder`, `spec` and `caller`."""
    finished = run_process(COMMAND, feed=json.dumps(task).encode(), reporter=reporter)
    if finished.status == 0:
        outcome: dict[str, Any] = json.loads(finished.output)
        return outcome
    cause = f"Its worker ended with status {finished.status}. {finished.last_error}".strip()
    return failed(ClaimantError(cause, "Execute the spec in that repository alone.", code=ErrorCode.INTERNAL))


def failed(error: ClaimantError) -> dict[str, Any]:
    return {"status": 2, "error": StructuredError.of(error).model_dump(mode="json")}
