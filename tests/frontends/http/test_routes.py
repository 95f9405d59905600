import json

import pytest

from tests.agents.specs.shop import analyze, rename

TestClient = pytest.importorskip("fastapi.testclient").TestClient
app = pytest.importorskip("lsp_server.frontends.http.app")

ROUTES = {
    *(f"post /rfc/{name}" for name in ("plan", "validate", "execute", "explain", "jobs", "sessions")),
    *("post /rfc/feedback", "post /rfc/campaigns", "get /rfc/replay/{request_id}"),
}


@pytest.fixture
def client(shop, claimant_home):
    (claimant_home / "claimant.toml").write_text('http_hosts = ["ci.example"]')
    served = app.create_app(shop.workspace, "the token")
    return TestClient(served, base_url="http://127.0.0.1:8765", headers={"Authorization": "Bearer the token"})


def refused(response):
    body = response.json()
    assert body.keys() == {"error_code", "message", "hint_schema", "suggested_fixes"}
    assert body["suggested_fixes"]
    return response.status_code, body["error_code"]


def test_the_loop_runs_over_the_nine_routes(client, shop):
    def post(route, **body):
        response = client.post(f"/rfc/{route}", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    [spec] = post("plan", text="find sql injection")["specs"]
    assert post("validate", spec=spec)["valid"]
    result = post("execute", spec=spec, session_id=post("sessions", action="open")["session"]["session_id"])
    [claim] = result["claims"]
    assert post("explain", id=claim["id"], request_id=result["request_id"])["claims"][0]["paths"]
    replay = client.get(f"/rfc/replay/{result['request_id']}").json()
    assert (replay["identical"], replay["input_spec"]["template_id"]) == (True, "sql_injection")
    assert post("jobs", action="list") == {"job": None, "jobs": []}
    assert post("campaigns", spec=spec, repositories=["elsewhere"])["repositories"][0]["status"] == 2

    target = {"type": "claim", "id": claim["id"]}
    feedback = post(
        "feedback", request_id=result["request_id"], feedback_type="reject", target=target, reason="No."
    )
    assert feedback["recorded_as"] == "proposal"
    assert not post("execute", spec=spec)["claims"][0]["suppressed"]
    assert not (shop.root / "ctx").exists()


def test_the_description_has_exactly_those_routes_and_the_real_specs(client):
    description = client.get("/rfc/openapi.json").json()
    assert {
        f"{method} {path}" for path, methods in description["paths"].items() for method in methods
    } == ROUTES
    assert {"AnalyzeSpec", "RetrieveSpec", "EditSpec", "StructuredError"} <= description["components"][
        "schemas"
    ].keys()


@pytest.mark.parametrize(
    "authorization", ["", "Bearer ", "Bearer the toke", "Basic the token", b"Bearer \xff"]
)
def test_every_route_wants_the_token(client, authorization):
    for route in (*ROUTES, "get /rfc/openapi.json", "get /nowhere"):
        response = client.request(*route.split(), headers={"Authorization": authorization})
        assert refused(response) == (401, "FORBIDDEN")
        assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:8765", 200), ("CI.example", 200), ("localhost.example", 403), ("", 403)],
)
def test_the_host_is_checked(client, host, status):
    assert client.post("/rfc/jobs", json={"action": "list"}, headers={"Host": host}).status_code == status


def test_a_large_body_is_refused_whether_or_not_it_says_its_length(client):
    body = json.dumps({"text": "x" * app.MAX_BODY_BYTES}).encode()
    for content in (body, iter([body])):
        assert refused(client.post("/rfc/plan", content=content)) == (413, "LIMIT_EXCEEDED")


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"{", b"\xff", b'{"text": "\\ud800"}', b'{"text": NaN}', b"{}", b"[" * 9999],
    ids=lambda body: repr(body[:20]),
)
def test_a_malformed_body_gets_the_structured_error(client, body):
    assert refused(client.post("/rfc/plan", content=body))[0] in (413, 422)


def test_every_other_failure_is_structured_too(client, plug):
    plug(lambda execution, spec: 1 / 0)
    assert refused(client.post("/rfc/execute", json={"spec": {"intent": "analyze"}})) == (
        422,
        "VALIDATION_ERROR",
    )
    assert refused(client.get("/rfc/replay/req_0")) == (404, "NOT_FOUND")
    assert refused(client.post("/rfc/resume", json={})) == (404, "NOT_FOUND")
    assert refused(client.get("/rfc/execute"))[0] == 405
    assert refused(client.post("/rfc/execute", json={"spec": rename()})) == (500, "INTERNAL_ERROR")


def test_changed_settings_apply_without_a_restart(client, shop):
    assert not client.post("/rfc/execute", json={"spec": analyze()}).json()["claims"][0]["suppressed"]
    (shop.root / "claimant.toml").write_text('disable = ["sql_injection"]')
    assert client.post("/rfc/execute", json={"spec": analyze()}).json()["claims"][0]["suppressed"]
