"""One retrieve spec, through each real server."""

import os

import pytest
from mcp import Client, StdioServerParameters

from tests.frontends.http.served import CLAIMANT, served
from tests.frontends.mcp.test_server import call
from tests.retrieval.store import spec

CALLER = "store.billing.charge is called by store.views.checkout."


def messages(envelope):
    return [claim["message"] for claim in envelope["claims"]]


async def test_over_mcp(store):
    command = StdioServerParameters(
        command=CLAIMANT[0], args=[*CLAIMANT[1:], "mcp"], cwd=store.root, env=dict(os.environ)
    )
    async with Client(command) as client:
        assert CALLER in messages(await call(client, "execute", spec=spec("charge")))
        unknown = await client.call_tool("execute", {"spec": spec("chrage")})
    assert unknown.is_error and "store.billing.charge" in unknown.content[0].text


def test_over_http(store):
    pytest.importorskip("fastapi")
    with served(store.root) as client:
        assert CALLER in messages(client.post("/rfc/execute", json={"spec": spec("charge")}).json())
        unknown = client.post("/rfc/execute", json={"spec": spec("chrage")})
    assert unknown.status_code == 404
    assert unknown.json()["hint_schema"]["nearest_names"][0] == "store.billing.charge"
