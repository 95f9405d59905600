"""One command in an editor writes a report."""

from pathlib import Path

import pytest

from tests.claims.samples import HEADER, UNSAFE

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_report_of_either_scope_asks_nothing_and_names_no_flag(plugin, project):
    await plugin.enter(project.write({"app.py": HEADER + UNSAFE}).root)
    await plugin.command("evidence.add", source="app.py::11,16", why="The search")
    for scope in ("flow", "workspace"):
        result = await plugin.command("report", scope=scope, format="html")
        page = Path(result["output_path"]).read_text("utf-8")
        assert "1. SQL injection at" in page and "The search" in page
        said = " ".join([result["summary"], *result["warnings"]])
        assert not result["signed"] and "unsigned" in said
        assert "--" not in said and "`claimant" not in said
