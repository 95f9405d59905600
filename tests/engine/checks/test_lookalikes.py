"""Literals and settings that look dangerous, beside those that are (model-labelled)."""

import pytest

from lsp_server.engine.api import Engine, Options
from tests.engine.test_independence import snapshot


def only_finding(line):
    text = f"import bottle, flask\napp = flask.Flask('a')\ndef f(user, password, form, table):\n    {line}\n"
    (finding,) = Engine(Options()).analyse(snapshot({"app.py": text})).findings
    return finding


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("return user.password == 'RADIUS'", "a marker"),
        ("return user.password != 'unusable'", "a marker"),
        ("user.password = 'ldap'", "a marker"),
        ("connect(token='xoxb-dummy')", "a placeholder"),
        ("css_classes = {'password': 'wide'}", "a field's label"),
        ("table['text'] = table['url'] = table['password'] = 'wide'", "a field's label"),
        ("return {'text': 'wide', 'url': 'wide', 'password': 'wide'}", "a field's label"),
    ],
)
def test_a_literal_with_another_meaning_is_heuristic(line, meaning):
    finding = only_finding(line)
    assert finding.basis == "heuristic"
    assert finding.unknowns[0].endswith(f"its value is not {meaning}")


@pytest.mark.parametrize(
    "line",
    [
        "return password == 'LETMEIN'",
        "return password == 'external'",
        "return user.password == 'letmein'",
        "return user.password == 'HUNTER2'",
        "user.password = 'LETMEIN'",
        "app.secret_key = 'dummy'",
        "connect(token='dummy-8f3a91c27d')",
        "connect(token='validation')",
        "return {'user': 'postgres', 'name': 'postgres', 'password': 'postgres'}",
        "return {'email': 'admin', 'password': 'admin'}",
        "labels = {'password': 'c0rrect-h0rse'}",
    ],
)
def test_a_near_miss_is_still_a_secret(line):
    finding = only_finding(line)
    assert (finding.type, finding.basis) == ("hardcoded_secret", "inferred")


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("app.run(debug=True, host='127.0.0.1')", "low"),
        ("app.run('localhost', debug=True)", "low"),
        ("bottle.run(app, host='::1', debug=True)", "low"),
        ("app.run(debug=True, host='0.0.0.0')", "medium"),
        ("app.run(debug=True, host=form.host)", "medium"),
        ("app.run(debug=True, host='0.0.0.0' if user else '127.0.0.1')", "medium"),
        ("app.run(debug=True, host=form.host or '127.0.0.1')", "medium"),
        ("app.run(debug=True)", "medium"),
    ],
)
def test_debug_mode_is_low_only_where_the_server_is_surely_bound_to_this_machine(line, severity):
    finding = only_finding(line)
    assert (finding.type, finding.severity) == ("debug_enabled", severity)
