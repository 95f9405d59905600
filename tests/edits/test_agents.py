"""Edits from the real MCP and HTTP servers. What is held stays held until a person decides."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.agents.specs.shop import FILES, configure, rename
from tests.frontends.http.served import CLAIMANT, served

TOO_WIDE = rename(dry_run=False, constraints={"max_files": 1})
ONCE = rename(dry_run=False, transaction_id="once")


def views(project):
    return (project.root / "shop/views.py").read_text()


async def test_over_mcp(project):
    root = project.write(FILES).root
    command = StdioServerParameters(
        command=CLAIMANT[0], args=[*CLAIMANT[1:], "mcp"], cwd=root, env=dict(os.environ)
    )
    async with Client(command) as client:
        assert not {"resume", "refactor"} & {tool.name for tool in (await client.list_tools()).tools}
        results = [await client.call_tool("execute", {"spec": spec}) for spec in (TOO_WIDE, ONCE, ONCE)]
    statuses = [result.structured_content["legacy_result"]["status"] for result in results]
    assert statuses == ["held", "applied", "already_applied"]
    assert "db.fetch(" in views(project)


def test_over_http_and_a_person_resumes(project, cli):
    pytest.importorskip("fastapi")
    with served(project.write(FILES).root) as client:
        token = client.post("/rfc/execute", json={"spec": TOO_WIDE}).json()["escalation"]["resume_token"]
        assert client.post("/rfc/resume", json={"token": token}).status_code == 404
        assert "db.find(" in views(project)
        assert cli("resume", token).status == 0
        assert "db.fetch(" in views(project)
        back = {"type": "rename_symbol", "target": "shop.db.fetch", "params": {"new_name": "find"}}
        answer = client.post("/rfc/execute", json={"spec": rename(dry_run=False, operations=[back])})
    assert answer.json()["legacy_result"]["status"] == "applied"
    assert "db.find(" in views(project)


def test_the_tests_run_no_call_of_an_agent_s(project, claimant_home, tmp_path):
    configure(
        project.write(FILES), claimant_home, f"test_command = {json.dumps([sys.executable, 'shop/db.py'])}"
    )
    params = {"name": "n", "default": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    operation = {"type": "add_parameter", "target": "shop.db.find", "params": params}
    spec = rename(operations=[operation], constraints={"require_tests": True})
    assert "makes a call" in project.agent.run("execute", {"spec": spec}).escalation.reason
    assert not (tmp_path / "ran").exists()
