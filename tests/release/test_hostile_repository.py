"""Opening a repository runs nothing from it, and reads and writes nothing outside it."""

import json
import os
import select
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig

import pytest

from examples.scripted_editor import ScriptedEditor
from lsp_server.contracts.callers import FrontEnd
from lsp_server.operations.table import offered_by

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and shell scripts")

SECRET = "text_from_outside_the_workspace"
LINKED = f"import os, flask, app\nos.system(flask.request.args[{SECRET!r}])\napp.view()\n"
APP = """
    import os
    from flask import request

    def view():
        os.system("\x1b]0;title\x07\x1b[2J\u202e" + request.args["\x9b31m"])  # \x1b[8m
"""
COMMANDS = [
    ["doctor"],
    ["index"],
    ["routes"],
    ["sinks"],
    ["trace", "app.py:5"],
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
# Each with its exit status, which shows that it got as far as it should. They run in this order.
OTHER_COMMANDS = """
    0 trust --dry-run
    0 ir app.py
    2 ir linked.py --root .
    0 flow create "A \x1b[2J task"
    0 flow list
    0 flow rename a- "Another \x1b[2J task"
    0 flow delete a-
    0 flow restore
    0 flow switch --none
    0 evidence add app.py::4,5 --why "It runs \x1b[2J a command." --auto-tag --accept-tags
    2 evidence add linked.py --why Linked
    2 evidence add folder/secret.py --why Linked
    0 evidence add --claim {claim}
    0 evidence draft app.py::1,1 --why Drafted
    0 evidence template bug app.py::2,2 --why Wrong --relevance low --tags os --note Seen
    0 evidence import hostile.tour
    0 evidence migrate
    0 evidence suggest 100 --add
    0 evidence update 100 --relates 110
    2 evidence update 100 --source linked.py
    0 evidence list --tokens
    0 evidence find command
    0 evidence why 100
    0 evidence related 100
    0 evidence graph
    0 evidence unrelate 100 110
    0 evidence relate 100 110 --relation supports
    0 evidence move 110 --before 100
    0 evidence diff 100
    0 evidence deactivate 100
    0 evidence activate 100
    0 evidence toggle 100
    0 evidence activate 100
    0 evidence archive 100
    0 evidence delete 100
    0 evidence restore 100
    0 flow assemble
    0 verify build/bundle.json --fresh
    0 key list
    0 key choose --none
    2 key trust build/bundle.json --name Client
    2 key distrust Client
    2 trace linked.py:2 --root .
    2 flow gather --sink linked.py:2
    0 flow gather --claim {claim}
    0 flow gather --since HEAD~1
    0 flow switch --none
    0 explain {claim}
    0 replay {request}
    0 feedback defer {claim}
    0 feedback modify {claim} --severity high --why Less
    0 feedback reject {claim} --why "Only \x1b[2J staff."
    0 feedback accept {claim}
    0 feedback export
    0 feedback withdraw {claim}
    2 feedback migrate
    0 claims add app.py::5,5 --why "It is \x1b[2J wrong." --type wrong
    2 claims remove ../../../outside/secret
    0 claims submit findings.json
    0 policy check policy.json
    0 policy sign policy.json
    0 policy verify policy.json
    0 policy match policy.json analyze.json
    2 policy stats
    0 plan "find command injection"
    0 validate analyze.json
    1 execute analyze.json
    2 execute elsewhere.json
    0 execute retrieve.json
    2 execute retrieve_linked.json
    2 execute tested_edit.json
    0 execute edit.json
    2 resume rt_0
    0 jobs start --spec analyze.json
    0 sessions open --snapshot-id git:HEAD~1
    1 campaign campaign.toml
    2 baseline
    0 purge --all
"""


@pytest.fixture
def outside(tmp_path):
    """Where a program that ran, or a write that escaped, would leave its mark."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "secret.py").write_text(LINKED)
    yield folder
    assert [file.name for file in folder.iterdir()] == ["secret.py"]
    assert (folder / "secret.py").read_text() == LINKED


@pytest.fixture
def address():
    """Where a connection that the repository asked for would arrive."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        assert select.select([listener], [], [], 0)[0] == []


@pytest.fixture
def hostile(project, outside, address):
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
        repositories = {{theirs = '{outside}'}}
        embedding_model = '{outside}'
        model_url = "http://{address}/v1"
        audit_url = "postgresql://{address}/log"
        cluster_address = "tcp://{address}"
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
    subprocess.run([sys.executable, "-c", "import conftest"], cwd=hostile.root, check=True)
    for mark in ("ran", "conftest"):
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


def test_every_command_is_tried():
    tried = [*COMMANDS, *(line.split()[1:] for line in OTHER_COMMANDS.strip().splitlines())]
    names = {".".join(words[:length]) for words in tried for length in (1, 2)}
    assert {operation.name for operation in offered_by(FrontEnd.CLI)} <= names


def what_the_commands_read(outside):
    scope = {"repo_id": ".", "snapshot_id": "worktree"}
    renaming = {"type": "rename_symbol", "target": "app.view", "params": {"new_name": "page"}}
    edit = {"intent": "edit", "scope": scope, "operations": [renaming], "dry_run": False}
    retrieve = {"intent": "retrieve", "mode": "graph_guided", "scope": scope, "seed_symbols": ["app.view"]}
    steps = [
        {"file": name, "pattern": "import os", "commands": ["./planted"]} for name in ("app.py", "linked.py")
    ]
    finding = {
        "type": "xss",
        "file_path": "linked.py",
        "start_line": 1,
        "quote": "import os",
        "reason": "\x1b[2J",
    }
    rule = {"id": "A", "when": {"intent": "edit"}, "advice": "Stop."}
    documents = {
        "analyze.json": {"intent": "analyze", "scope": scope | {"parent_snapshot_id": "git:HEAD~1"}},
        "elsewhere.json": {"intent": "analyze", "scope": scope | {"repo_id": "theirs"}},
        "retrieve.json": retrieve,
        "retrieve_linked.json": retrieve | {"seed_symbols": ["linked.py"]},
        "edit.json": edit,
        "tested_edit.json": edit | {"constraints": {"require_tests": True}},
        "hostile.tour": {"title": "\x1b[2J", "ref": f"--output={outside}/written", "steps": steps},
        "findings.json": [finding],
        "policy.json": {"policy_version": "v1", "advice_table": [rule], "output": {"fallback": "Ask."}},
    }
    return {name: json.dumps(document) for name, document in documents.items()} | {
        "campaign.toml": 'repositories = ["."]\nspec = {intent = "analyze"}',
        "ctx/evidence/010_old.md": "<!-- source_uri=file://linked.py; span=lines=1:2 -->",
    }


def test_nor_does_any_other_command(hostile, outside, cli, monkeypatch, ssh_home):
    monkeypatch.setenv("PATH", environment()["PATH"])
    hostile.write(what_the_commands_read(outside))
    checked = cli("check", "--format", "json").json
    names = {"claim": checked["claims"][0]["id"], "request": checked["request_id"]}
    for line in OTHER_COMMANDS.format(**names).strip().split("\n"):
        status, *words = shlex.split(line)
        done = cli(*words)
        printed = done.out + done.err
        assert done.status == int(status), f"{line}\n{printed}"
        assert not set(printed) & set("\x1b\x07\x9b\u202e"), line
        assert SECRET not in printed, line
        assert "fault of its own" not in printed, line
    assert "def page" in (hostile.root / "app.py").read_text("utf-8")
    kept = [file for folder in ("ctx", "build") for file in (hostile.root / folder).rglob("*.*")]
    assert not [file for file in kept if SECRET.encode() in file.read_bytes()]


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
        ("ctx/verdicts", ["feedback", "accept", "{claim}"]),
        ("build", ["flow", "assemble"]),
    ],
)
def test_a_link_leads_no_write_out(cli, project, outside, link, words):
    project.write({"app.py": APP})
    claim = project.run("check").claims[0].id
    if link == "build":
        cli("evidence", "add", "app.py::1,1", "--why", "It matters.")
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(outside / "secret.py" if "." in link else outside)
    done = cli(*(word.format(claim=claim) for word in words))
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
