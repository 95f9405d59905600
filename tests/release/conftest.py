import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from lsp_server.evidence.personal import Personal


@pytest.fixture
def version_1(project, claimant_home):
    """A workspace and its personal state, as the first release wrote them."""
    samples, state = Path(__file__).parent / "formats/v1", project.workspace.state_dir
    shutil.copytree(samples / "workspace", project.root, dirs_exist_ok=True)
    shutil.copytree(samples / "state", state)
    (state / "evidence").rename(Personal(project.workspace)._folder)
    with closing(sqlite3.connect(state / "audit.sqlite3")) as log:
        log.executescript((state / "audit.sqlite3.sql").read_text("utf-8"))
        for table in ("claimant_runs", "claimant_snapshots"):
            log.execute(f"UPDATE {table} SET workspace = ?", [state.name])
        log.execute("UPDATE claimant_snapshots SET repository = ?", [state.name])
        log.commit()
    with (claimant_home / "claimant.toml").open("a") as settings:
        settings.write("audit_retention_days = 0\n")
    project.workspace.reload_settings()
    return project
