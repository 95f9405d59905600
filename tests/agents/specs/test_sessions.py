from tests.agents.specs.shop import FIXED_DATABASE, analyze, refusal, restarted


def test_a_session_keeps_its_code_and_its_history_across_a_restart(audit_url, shop):
    session = shop.agent.run("sessions", {"action": "open"}).session
    shop.write({"shop/db.py": FIXED_DATABASE})
    client, inside = restarted(shop), {"session_id": session.session_id}

    results = [client.run("execute", {"spec": spec, **inside}) for spec in ({"intent": "analyze"}, analyze())]
    assert [len(result.claims) for result in results] == [1, 1]
    assert results[0].metrics["snapshot_id"] == session.snapshot_id
    assert client.run("execute", {"spec": analyze()}).claims == []
    history = client.run("sessions", {"action": "show", **inside}).session.history
    assert [(run.request_id, run.summary) for run in history] == [(r.request_id, r.summary) for r in results]


def test_a_session_refuses_another_scope_and_anything_once_closed(shop):
    inside = {"session_id": shop.run("sessions").session.session_id}
    elsewhere = analyze(scope={"snapshot_id": "git:HEAD"})
    assert "not the session's" in refusal(shop.client, "execute", spec=elsewhere, **inside).message
    assert refusal(shop.client, "execute", spec=analyze() | {"scope": 1}, **inside).code == "VALIDATION_ERROR"

    assert shop.run("sessions", action="close", **inside).session.state == "closed"
    assert "is closed" in refusal(shop.client, "execute", spec=analyze(), **inside).message
    assert refusal(shop.client, "sessions", action="show", session_id="ses_0").code == "NOT_FOUND"
    assert refusal(shop.client, "sessions", action="close").message == "session_id is required."


def test_the_command_line_lists_sessions(shop, cli):
    assert cli("sessions", "list").out == "There are no sessions.\n"
    session_id = cli("sessions", "open", "--format", "json").json["session"]["session_id"]
    result = shop.run("execute", spec=analyze(), session_id=session_id)

    assert session_id in cli("sessions", "list").out
    assert result.request_id in cli("sessions", "show", session_id).out
