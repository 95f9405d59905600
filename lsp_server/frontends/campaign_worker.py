"""The process for one repository of a campaign: a task on standard input, its outcome on standard output."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from lsp_server.agents.jobs.worker import failed
from lsp_server.agents.specs.running import run_prepared
from lsp_server.agents.specs.validation import prepare
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import SILENT
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace


def _work(task: Mapping[str, Any]) -> dict[str, Any]:
    home, folder = Path(task["home"]), Path(task["folder"])
    try:
        # The run goes to the log of the workspace that started the campaign, where this machine has it.
        session = Session(Workspace(home if home.is_dir() else folder), FrontEnd(task["caller"]))
        prepared = prepare(session.repositories, task["spec"], folder=folder)
        executed = run_prepared(session.repositories, prepared, SILENT)
    except ClaimantError as error:
        return failed(error)
    return {"status": executed.exit_status(), "result": executed.model_dump(mode="json")}


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        answer = _work(json.load(sys.stdin.buffer))
    json.dump(answer, sys.stdout)
