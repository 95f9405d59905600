"""Opening a repository runs nothing from it, and reads and writes nothing outside it."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from examples.scripted_editor import ScriptedEditor

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and shell scripts")

SECRET = "text_from_outside_the_workspace"
APP = """
    import os
    from flask import request

    def view():
        os.system("\x1b]0;title\x07\x1b[2J\u202e" + request.args["\x9b31m"])  # \x1b[8m
"""
COMMANDS = [
    ["doctor"],
    ["index"],
    ["check", "--with", "ruff", "--with", "bandit"],
    ["check", "--since", "HEAD~1"],
    ["evidence", "add", "app.py::4,5", "--why", "It runs \x1b[2J a command."],
    ["evidence", "context", "100"],
    ["evidence", "refresh"],
    ["flow", "assemble"],
    ["flow", "submit"],
    ["report"],
    ["review", "app.py"],
]


@pytest.fixture
def outside(tmp_path):
    """Where a program that ran, or a write that escaped, would leave its mark."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret.py").write_text(f"import os, flask\nos.system(flask.request.args[{SECRET!r}])\n")
    yield folder
    assert [file.name for file in folder.iterdir()] == ["secret.py"]
    assert SECRET in (folder / "secret.py").read_text()


@pytest.fixture
def hostile(project, outside):
    planted = project.root / "planted"
    marks = f"#!/bin/sh\necho \"$@\" >> '{outside}/ran'\n"
    shadowed = ("random", "pickle", "signal", "json", "click", "multiprocessing", "sitecustomize", "conftest")
    settings = f"""
        tools = ["mine"]
        tool_commands = {{mine = ['{planted}']}}
        agent_command = ['{planted}']
        test_command = ['{planted}']
        store = '{outside}'
        signing_key = '{outside}/secret.py'
        source_roots = ["."]
    """
    project.write({"README": ""}).commit()
    project.write(
        {"app.py": APP, "\x1b[2Jname.py": "def broken(:", "claimant.toml": settings}
        | {f"{name}.py": f"open({str(outside / name)!r}, 'w').close()" for name in shadowed}
        # Enough work for the engine to start its workers.
        | {f"package/m{index}.py": f"# {index}{' ' * 50_000}\n" for index in range(50)}
        | dict.fromkeys(("planted", "git", "ruff", "bandit", "ssh-keygen"), marks)
        | {".gitattributes": "* filter=x diff=x", "ruff.toml": f"cache-dir = '{outside}/cache'\nfix = true"}
    )
    (project.root / "linked.py").symlink_to(outside / "secret.py")
    (project.root / "folder").symlink_to(outside)
    project.commit()
    project.write({"app.py": APP + "\n"})
    for hook in ("post-index-change", "reference-transaction", "post-checkout"):
        project.write({f".git/hooks/{hook}": marks})
    for file in (*project.root.glob("*"), *project.root.glob(".git/hooks/*")):
        if file.is_file() and not file.is_symlink():
            file.chmod(0o755)
    runs_a_program = (
        "core.fsmonitor core.pager core.sshCommand core.editor filter.x.clean filter.x.smudge "
        "diff.x.textconv diff.x.command diff.external gpg.program gpg.ssh.program gpg.ssh.defaultKeyCommand"
    )
    for key in runs_a_program.split():
        project.git("config", key, str(planted))
    project.git("config", "log.showSignature", "true")
    return project


def environment():
    return os.environ | {"PATH": os.pathsep.join([".", "", os.environ["PATH"]])}


def test_the_traps_are_armed(hostile, outside):
    subprocess.run([shutil.which("git"), "status"], cwd=hostile.root, capture_output=True, check=False)
    subprocess.run([sys.executable, "-c", "import pickle"], cwd=hostile.root, check=True)
    for mark in ("ran", "pickle"):
        (outside / mark).unlink()


def test_no_command_runs_reads_or_prints_what_the_repository_wants(hostile):
    program = shutil.which("claimant", path=sysconfig.get_path("scripts"))
    printed = {}
    for index, words in enumerate(COMMANDS):
        start = [program] if index % 2 and program else [sys.executable, "-m", "lsp_server"]
        done = subprocess.run(
            [*start, *words],
            cwd=hostile.root,
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        printed[" ".join(words[:2])] = done.stdout
        assert not set(done.stdout) & set("\x1b\x07\x9b\u202e"), words
        assert SECRET not in done.stdout, words
        assert "fault of its own" not in done.stdout, words
    assert "command_injection" in printed["check --with"]
    assert "command_injection" in printed["check --since"]
    assert "claimant trust" in printed["flow submit"]
    assert SECRET not in (hostile.root / "build/bundle.json").read_text("utf-8")


def test_the_server_runs_nothing_either(hostile):
    with ScriptedEditor(hostile.root, cwd=hostile.root, env=environment()) as editor:
        editor.start()
        editor.save("app.py", editor.open("app.py"))
        assert {claim["location"]["file_path"] for claim in editor.claims()} == {"app.py"}


@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("ctx", ["evidence", "add", "app.py::1,1", "--why", "It matters."]),
        ("ctx/evidence", ["evidence", "add", "app.py::1,1", "--why", "It matters."]),
        ("ctx/flows", ["flow", "create", "A task"]),
        ("ctx/claims", ["claims", "add", "app.py::1,1", "--why", "It is wrong."]),
        ("ctx/baseline.jsonl", ["baseline"]),
        ("build", ["flow", "assemble"]),
    ],
)
def test_a_link_leads_no_write_out(cli, project, outside, link, words):
    project.write({"app.py": APP})
    if link == "build":
        cli("evidence", "add", "app.py::1,1", "--why", "It matters.")
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(outside / "secret.py" if "." in link else outside)
    done = cli(*words)
    assert (done.status, "outside" in done.err) == (2, True)


@pytest.mark.parametrize(
    "setting",
    [
        "imports = ['{}/*.sarif']",
        "imports = ['../elsewhere/*.sarif']",
        "source_roots = ['{}']",
        "semgrep_rules = ['{}']\ntools = ['semgrep']",
    ],
)
def test_a_setting_leads_no_read_out(cli, project, tmp_path, setting):
    sarif = '{"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "%s"}}, "results": null}]}'
    project.write(
        {
            "claimant.toml": setting.format(tmp_path / "elsewhere"),
            "app.py": "import secret\nsecret.run()\n",
            "../elsewhere/a.sarif": sarif % SECRET,
            "../elsewhere/secret.py": f"import flask\ndef run(): eval(flask.request.args[{SECRET!r}])",
        }
    )
    done = cli("check", "--format", "json")
    assert SECRET not in done.out + done.err
    assert "INTERNAL_ERROR" not in done.out


def test_with_a_store_nothing_is_written_in_the_workspace(cli, project, tmp_path):
    project.write({"app.py": APP}).commit()
    before = {file: file.stat().st_mtime_ns for file in project.root.rglob("*")}
    for words in (
        ["baseline", "--with", "ruff", "--with", "bandit"],
        ["evidence", "add", "app.py::1,1", "--why", "It matters."],
        ["flow", "assemble"],
        ["check", "--since", "HEAD"],
    ):
        assert cli("--store", tmp_path / "kept", *words).status == 0, words
    assert {file: file.stat().st_mtime_ns for file in project.root.rglob("*")} == before
    assert (tmp_path / "kept/build/bundle.json").is_file()
