"""One repository of a campaign, in a process of its own, so that nothing it does can stop the others."""

import json
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from lsp_server.contracts.envelope import StructuredError
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.service.context import Context, Residence
from lsp_server.service.operation import FrontEnd
from lsp_server.service.specs.running import run_prepared
from lsp_server.service.specs.validation import prepare
from lsp_server.workspace.workspace import Workspace

# -P keeps the current folder, which may be a repository with a `json.py`, off the import path.
COMMAND = (sys.executable, "-P", "-m", __name__)

_TICK_SECONDS = 0.2


def run_apart(task: Mapping[str, Any], abandoned: threading.Event | None = None) -> dict[str, Any]:
    """The `status`, and the `result` or `error`, of a task: its `home`, `folder`, `spec` and `caller`."""
    feed: bytes | None = json.dumps(task).encode()
    with subprocess.Popen(
        COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        while True:
            try:
                output, complaints = child.communicate(feed, _TICK_SECONDS)
                break
            except subprocess.TimeoutExpired:
                feed = None
                if abandoned and abandoned.is_set():
                    child.kill()
                    return failed(Cancelled())
    if child.returncode == 0:
        outcome: dict[str, Any] = json.loads(output)
        return outcome
    last_words = complaints.decode("utf-8", "replace").strip().rpartition("\n")[2][:300]
    cause = f"Its worker ended with status {child.returncode}. {last_words}".strip()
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
