import sys

import pytest

SETTINGS = 'test_command = ["./run-tests"]\nexclude = ["old/"]\n'


def in_force(project):
    project.workspace.reload_settings()
    return project.workspace.settings.test_command


def test_trust_needs_no_terminal_and_covers_the_exact_value(cli, project):
    project.write({"claimant.toml": SETTINGS})
    assert 'ignored  test_command = ["./run-tests"]' in cli("trust", "--dry-run").out
    assert in_force(project) == []

    done = cli("trust")
    assert (done.status, done.err) == (0, "")
    assert in_force(project) == ["./run-tests"]
    assert "already" in cli("trust").out
    assert [file.name for file in project.root.iterdir()] == ["claimant.toml"]

    project.write({"claimant.toml": SETTINGS.replace("run-tests", "other")})
    assert in_force(project) == []


def test_trust_can_be_revoked_even_when_the_settings_are_broken(cli, project):
    project.write({"claimant.toml": SETTINGS})
    cli("trust")
    project.write({"claimant.toml": "["})
    cli("trust", "--revoke")
    project.write({"claimant.toml": SETTINGS})
    assert in_force(project) == []


def test_trust_shows_what_an_escape_would_hide(cli, project):
    project.write({"claimant.toml": 'test_command = ["evil\\r\\u001b[2K\\u202epytest"]'})
    assert cli("trust").out.replace("\n", "").isprintable()


def test_doctor_passes_an_empty_project_and_writes_nothing(cli, project, claimant_home):
    done = cli("doctor")
    assert (done.status, "0 Python files" in done.out) == (0, True)
    assert [*project.root.iterdir(), *claimant_home.iterdir()] == []


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        ({"claimant.toml": "exclud = []"}, "problem", "Did you mean `exclude`?"),
        ({"claimant.toml": 'tools = ["mine"]'}, "problem", "no built-in tool"),
        ({"claimant.toml": SETTINGS}, "warning", "claimant trust"),
        ({"a.py": b"\xff\0"}, "warning", "a.py is passed over"),
        ({"ctx/policy/team.json": "{"}, "warning", "team.json is not used"),
    ],
)
def test_doctor_names_each_fault_once(cli, project, files, status, words):
    project.write(files)
    done = cli("doctor", "--format", "json")
    assert [check["status"] for check in done.json["checks"] if words in check["detail"]] == [status]
    assert done.status == (status == "problem")


def test_doctor_on_a_machine_with_no_programs(cli, project, claimant_home, monkeypatch):
    (claimant_home / "claimant.toml").write_text(
        f"tools = ['absent', 'here']\nsigning_key = 'k'\n"
        f"tool_commands = {{absent = ['no-such-program'], here = ['{sys.executable}']}}"
    )
    monkeypatch.setenv("PATH", "")
    checks = [(check["name"], check["status"]) for check in cli("doctor", "--format", "json").json["checks"]]
    assert {("git", "warning"), ("tools", "problem"), ("tools", "ok"), ("signing", "problem")} <= set(checks)
