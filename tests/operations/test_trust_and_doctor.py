import shutil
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


def details(cli, status):
    checks = cli("doctor", "--format", "json").json["checks"]
    return " ".join(check["detail"] for check in checks if check["status"] == status)


@pytest.mark.skipif(sys.platform == "win32", reason="The tool is a shell script.")
@pytest.mark.parametrize("program", ["./lint", "bin/lint"])
def test_doctor_finds_a_tool_where_check_does(cli, project, claimant_home, program):
    report = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "own"}}, "results": []}]}'
    project.write({program: f"#!/bin/sh\necho '{report}'\n", "app.py": ""})
    (project.root / program).chmod(0o755)
    (claimant_home / "claimant.toml").write_text(f"tools = ['own']\ntool_commands.own = ['{program}']")
    assert cli("check").status == 0
    assert f"own is {project.root / program}." in details(cli, "ok")


def test_doctor_on_a_shallow_clone_of_other_languages(cli, project):
    commit = project.write({"main.go": "package main\n"}).commit()
    project.write({".git/shallow": f"{commit}\n", **{f"m{number}.py": b"\xff\0" for number in range(30)}})
    assert "1 Go file" in details(cli, "note")
    assert all(words in details(cli, "warning") for words in ("--unshallow", "So are"))


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_doctor_says_whether_the_signing_key_is_there(cli, claimant_home):
    (claimant_home / "claimant.toml").write_text(f"signing_key = '{claimant_home / 'key'}'")
    assert "There is no key" in details(cli, "problem")
    (claimant_home / "key").touch()
    assert "signed with the key" in details(cli, "ok")


def test_doctor_names_a_home_that_cannot_be_made(cli, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("CLAIMANT_HOME", str(tmp_path / "a file/home"))
    assert "cannot be written" in details(cli, "problem")


def test_a_dry_run_cannot_revoke(cli, project):
    project.write({"claimant.toml": SETTINGS})
    cli("trust")
    assert cli("trust", "--dry-run", "--revoke").status == 2
    assert in_force(project) == ["./run-tests"]


@pytest.mark.skipif(sys.platform != "linux", reason="the XDG folders")
def test_with_no_home_of_its_own_it_keeps_to_the_systems_folders(cli, project, tmp_path, monkeypatch):
    monkeypatch.delenv("CLAIMANT_HOME")
    for kind in ("config", "cache", "state"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(tmp_path / kind))
    project.write({"a.py": "x = 1\n", "../config/claimant/claimant.toml": 'exclude = ["a.py"]'})
    assert "0 files" in cli("check").out
    assert list(tmp_path.glob("cache/claimant/*/*")) and list(tmp_path.glob("state/claimant/*/audit.sqlite3"))
