import io
import json

import pytest

from lsp_server.frontends.mcp.server import serve

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


def initialize(version):
    return request(
        0, "initialize", protocolVersion=version, capabilities={}, clientInfo={"name": "c", "version": "1"}
    )


def replies(project, *lines):
    outgoing = io.BytesIO()
    serve(project.workspace, io.BytesIO("\r\n\n".join(lines).encode()), outgoing)
    return {reply["id"]: reply for reply in map(json.loads, outgoing.getvalue().splitlines())}


@pytest.mark.parametrize(
    ("wanted", "agreed"), [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("1999", "2025-11-25")]
)
def test_an_older_client_agrees_on_a_version_first(project, wanted, agreed):
    got = replies(project, initialize(wanted), request(1, "tools/list"), request("two", "ping"))
    assert got[0]["result"]["protocolVersion"] == agreed
    assert got[1]["result"].keys() == {"tools"}
    assert got["two"]["result"] == {}


def test_a_newer_client_names_its_version_in_each_request(project):
    future = MODERN | {"io.modelcontextprotocol/protocolVersion": "2999-01-01"}
    got = replies(
        project, request(1, "server/discover", _meta=MODERN), request(2, "tools/list", _meta=future)
    )
    assert got[1]["result"]["supportedVersions"] == got[2]["error"]["data"]["supported"] == ["2026-07-28"]
    assert got[1]["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "claimant"


def test_a_request_with_no_version_is_told_what_to_send(project):
    assert "initialize" in replies(project, request(1, "tools/list"))[1]["error"]["message"]


@pytest.mark.parametrize(
    ("line", "number", "code"),
    [
        ("{not json", None, -32700),
        ("[1]", None, -32600),
        (request(1, "tools/call", name="half of \ud83d"), 1, -32700),
        (request(1, "prompts/list"), 1, -32601),
        (request(1, "tools/call"), 1, -32602),
        (request(1, "tools/call", name="check", _meta=7), 1, -32602),
    ],
)
def test_a_bad_message_gets_an_error_and_the_next_an_answer(project, line, number, code):
    got = replies(project, initialize("2025-11-25"), line, request(2, "ping"))
    assert (got[number]["error"]["code"], got[2]["result"]) == (code, {})
