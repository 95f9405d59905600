"""One repository of a campaign, in a process of its own, so that nothing it does can stop the others."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from lsp_server.contracts.envelope import StructuredError
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.service.context import Context, Residence
from lsp_server.service.operation import FrontEnd
from lsp_server.service.specs.running import run_prepared
from lsp_server.service.specs.validation import prepare
from lsp_server.workspace.processes import python_command, run_process
from lsp_server.workspace.workspace import Workspace

COMMAND = python_command(__name__)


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


def _work(task: Mapping[str, Any]) -> dict[str, Any]:
    home, folder = Path(task["home"]), Path(task["folder"])
    try:
        # The run goes to the log of the workspace that started the campaign, where this machine has it.
        context = Context(Residence(Workspace(home if home.is_dir() else folder)), FrontEnd(task["caller"]))
        executed = run_prepared(context, prepare(context, task["spec"], folder=folder))
    except ClaimantError as error:
        return failed(error)
    return {"status": executed.exit_status(), "result": executed.model_dump(mode="json")}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        answer = _work(json.load(sys.stdin.buffer))
    json.dump(answer, sys.stdout)
