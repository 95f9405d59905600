import json

import pytest

from lsp_server.agents.specs.executors import executor_for
from lsp_server.agents.specs.parsing import EXAMPLES, parse_spec
from lsp_server.contracts.errors import ErrorCode
from lsp_server.contracts.specs import SPEC_TYPES
from tests.agents.specs.shop import SCOPE, analyze, configure, refusal, rename


def operation(**fields):
    return rename() | {"operations": [fields]}


@pytest.mark.parametrize(
    ("spec", "field", "suggestion"),
    [
        ({"template_id": "xss", "scope": SCOPE}, "intent", 'This looks like "analyze"'),
        ({"intent": "analyse"}, "intent", 'This looks like "analyze"'),
        ({"intent": ["edit"], "operations": []}, "intent", 'This looks like "edit"'),
        ({"intent": "analyze"}, "scope", '{"repo_id": ".", "snapshot_id": "worktree"}'),
        (analyze(scope={"snapshot_id": "HEAD"}), "scope.snapshot_id", '"git:<rev>"'),
        (analyze(scope={"snapshot_id": "snap:456"}), "scope.snapshot_id", "metrics.snapshot_id"),
        (analyze(scope={"parent_snapshot_id": "git:nowhere"}), "scope.parent_snapshot_id", "Name a commit"),
        (analyze(scope={"repo_id": "repo:123"}), "scope.repo_id", "Use '.'"),
        (analyze("sql_injektion"), "template_id", 'Use "sql_injection"'),
        (analyze(severity_min="high"), "severity_min", "Move `severity_min` to `params.severity_min`"),
        (analyze(limits={"max_path": 1}), "limits.max_path", "to `max_paths`"),
        (analyze(limits={"timeout_ms": 0}), "limits.timeout_ms", "greater than or equal to 1"),
        (analyze(params={"mode": "slow"}), "params.mode", "'quick', 'realtime', 'deep' or 'audit'"),
        (analyze(params={"paths": ["../other"]}), "params.paths", "relative to the repository"),
        (analyze(params={"paths": ["shopp"]}), "params.paths", "Name a Python file"),
        (analyze(colour="red"), "colour", "Remove `colour`"),
        ({"intent": "retrieve", "scope": SCOPE}, "", "Give `seed_symbols`"),
        (operation(type="rename", target="a.b"), "operations.0.type", "one of rename_symbol, add_parameter"),
        (operation(target="a.b"), "operations.0.type", "inline_function"),
        (operation(type="rename_symbol", target="a.b"), "operations.0.params", "with new_name"),
        (operation(type="remove_parameter", target="a", params={}), "operations.0.params.name", "Give"),
        (rename(constraints={"forbidden_paths": ["../a"]}), "constraints.forbidden_paths", ".gitignore"),
    ],
)
def test_an_error_says_how_to_repair_the_spec(shop, spec, field, suggestion):
    error = refusal(shop.agent, "validate", spec=spec)
    assert suggestion in dict(error.fixes)[field]


def test_a_missing_field_comes_with_those_beside_it(shop):
    error = refusal(shop.client, "execute", spec={"intent": "analyze", "scope": {"snapshot_id": "worktree"}})

    assert (error.code, error.message) == (ErrorCode.VALIDATION, "scope.repo_id is required.")
    assert error.hint_schema["required_fields"] == ["repo_id", "snapshot_id"]
    assert error.hint_schema["optional_fields"] == ["parent_snapshot_id"]
    assert shop.run("validate", spec=error.hint_schema["example"]).valid


@pytest.mark.parametrize("intent", EXAMPLES)
def test_the_examples_in_errors_are_valid(intent):
    assert parse_spec(EXAMPLES[intent]).intent == intent


@pytest.mark.parametrize(
    ("fields", "mode", "route", "is_lowered"),
    [
        ({}, "deep", "deep", False),
        ({"limits": {"max_paths": 100}}, "realtime", "fast", False),
        ({"limits": {"max_paths": 100}, "params": {"mode": "deep"}}, "deep", "deep", False),
        ({"limits": {"timeout_ms": 999}}, "realtime", "fast", True),
        ({"limits": {"timeout_ms": 4999}, "params": {"mode": "audit"}}, "deep", "deep", True),
        ({"params": {"mode": "audit"}}, "audit", "deep", False),
        ({"params": {"mode": "quick"}}, "quick", "fast", False),
        ({"template_id": "null_deref_audit"}, "audit", "deep", False),
    ],
)
def test_limits_choose_the_route(shop, fields, mode, route, is_lowered):
    result = shop.run("validate", spec=analyze(**fields))

    assert (result.resolved_spec["params"]["mode"], result.route) == (mode, route)
    assert bool(result.warnings) is is_lowered
    assert result.resolved_spec["scope"]["snapshot_id"] == shop.workspace.snapshot().id


def test_validation_foretells_an_escalation(shop):
    [warning] = shop.run("validate", spec=analyze(limits={"max_paths": 9999})).warnings
    assert "a person's approval" in warning


@pytest.mark.parametrize("intent", SPEC_TYPES)
def test_every_intent_has_an_executor(intent):
    executor = executor_for(intent)
    assert callable(executor.validate) and callable(executor.execute)


def test_no_spec_reaches_outside_the_configured_repositories(shop, tmp_path, claimant_home):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "private.py").write_text("x = 1\n")
    (outside / "mine.toml").write_text('id = "mine"\n')
    shop.write({"claimant.toml": f"[repositories]\nuntrusted = '{outside}'\n"})

    for repo_id in (str(outside), "../outside", "untrusted"):
        assert refusal(shop.agent, "execute", spec=analyze(scope={"repo_id": repo_id})).code == "NOT_FOUND"
    assert "no template" in refusal(shop.agent, "execute", spec=analyze(str(outside / "mine.toml"))).message

    shop.write({"claimant.toml": ""})
    configure(shop, claimant_home, f"repositories = {{ other = '{outside}' }}")
    theirs = shop.agent.run("execute", {"spec": analyze(scope={"repo_id": "other"})}).metrics
    assert theirs["files_analyzed"] == 1
    borrowed = analyze(scope={"snapshot_id": theirs["snapshot_id"]})
    assert refusal(shop.agent, "execute", spec=borrowed).code == "NOT_FOUND"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_spec_reads_the_same_however_it_was_saved(shop, cli, encoding, is_wrapped):
    text = json.dumps({"spec": analyze()} if is_wrapped else analyze(), indent=4).replace("\n", "\r\n")
    shop.write({"spec.json": (("\ufeff" if encoding == "utf-16-be" else "") + text).encode(encoding)})

    done = cli("validate", "spec.json", "--format", "json")
    assert (done.status, done.json["resolved_spec"]) == (
        0,
        shop.run("validate", spec=analyze()).resolved_spec,
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"intent": ', "line 1"),
        (b"[" * 99_999, "nest"),
        (b"[]", "dictionary"),
        (b'{"a":1,"a":2}', "'a'"),
    ],
    ids=["empty", "cut short", "deep", "a list", "a repeated key"],
)
def test_a_file_that_is_no_spec_is_refused_with_its_cause(shop, cli, content, cause):
    shop.write({"spec.json": content})
    done = cli("execute", "spec.json")
    assert done.status == 2
    assert cause in done.err


def test_the_command_line_names_the_route_and_the_warnings(shop, cli):
    done = cli("validate", "-", stdin=json.dumps(analyze(limits={"timeout_ms": 500})))
    assert "The spec is valid. It takes the fast route in realtime mode" in done.out
    assert "because deep needs" in done.out
