import json
import sys
import threading

import pytest

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from tests.agents.specs.shop import FILES, SCOPE, configure, refusal, rename, restarted

BROKEN = {"type": "remove_parameter", "target": "shop.db.first", "params": {"name": "limit"}}


@pytest.fixture
def shop(project):
    return project.write(FILES)


def contents(project):
    return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}


def read(project, path):
    return (project.root / path).read_text()


def test_a_dry_run_reports_and_writes_nothing(shop):
    before = contents(shop)
    result = shop.run("execute", spec=rename())
    assert contents(shop) == before
    details = result.legacy_result
    assert details["affected_symbols"] == ["shop.db.find", "shop.views.search"]
    assert (details["status"], details["claims_gained"], details["claims_lost"]) == ("dry_run", [], [])
    [risk] = result.claims
    assert (risk.type, risk.severity, risk.location.start_line) == ("edit_risk", "low", 4)
    (shop.root / "edit.patch").write_text("".join(evidence.content for evidence in result.evidences))
    shop.git("apply", "edit.patch")
    assert "db.fetch(" in read(shop, "shop/views.py")


def test_claims_gained_and_lost(project):
    code = "import hashlib\n\n\ndef sign(data):\n    return hashlib.md5(data)\n"
    project.write({"lib.py": code, "main.py": "import lib\n\n\ndef go(data):\n    return lib.sign(data)\n"})
    operation = {"type": "inline_function", "target": "lib.sign"}
    result = project.run("execute", spec=rename(operations=[operation]))
    places = [
        result.legacy_result[key][0]["location"]["file_path"] for key in ("claims_lost", "claims_gained")
    ]
    assert places == ["lib.py", "main.py"]
    assert [claim.type for claim in result.claims if claim.new] == ["weak_hash"]


def test_a_workspace_that_is_a_known_library_has_its_tests_edited_too(project):
    project.write(
        {"src/flask/__init__.py": "def old(): pass", "tests/test_it.py": "import flask\nflask.old()"}
    )
    operation = {"type": "rename_symbol", "target": "flask.old", "params": {"new_name": "new"}}
    project.run("execute", spec=rename(dry_run=False, operations=[operation]))
    assert "flask.new()" in read(project, "tests/test_it.py")


def test_operations_build_on_each_other(shop):
    added = {"type": "add_parameter", "target": "shop.db.fetch", "params": {"name": "n", "default": "1"}}
    shop.run("execute", spec=rename(dry_run=False, operations=[*rename()["operations"], added]))
    assert "def fetch(name, n=1):" in read(shop, "shop/db.py")


def test_one_refusal_stops_all_unless_the_spec_is_not_atomic(shop):
    before, spec = contents(shop), rename(dry_run=False, operations=[*rename()["operations"], BROKEN])
    error = refusal(shop.client, "execute", spec=spec)
    assert "still in use" in error.message
    assert error.fixes[0][0] == "operations.1"
    assert contents(shop) == before
    result = shop.run("execute", spec=spec | {"atomic": False})
    assert "still in use" in result.summary
    assert result.exit_status() == 1
    assert "def fetch(name):" in read(shop, "shop/db.py")


def test_encoding_line_ends_and_mode_are_kept(project):
    latin = b"# coding: latin-1\r\ndef f():  # caf\xe9\r\n    x = 1\n    print(x)"
    project.write({"a.py": latin, "b.py": b"\xef\xbb\xbffrom a import f\r\n'\xf0\x9f\x98\x80\x0c'; f()\r\n"})
    (project.root / "a.py").chmod(0o755)
    before, mode = contents(project), (project.root / "a.py").stat().st_mode
    operation = {"type": "rename_symbol", "target": "a.f", "params": {"new_name": "g"}}
    project.run("execute", spec=rename(dry_run=False, operations=[operation]))
    assert contents(project) == {
        path: data.replace(b" f(", b" g(").replace(b"import f", b"import g") for path, data in before.items()
    }
    assert (project.root / "a.py").stat().st_mode == mode
    operation = {"type": "rename_symbol", "target": "a.g", "params": {"new_name": "名"}}
    assert (
        "iso-8859-1"
        in refusal(project.client, "execute", spec=rename(dry_run=False, operations=[operation])).message
    )


def test_too_many_files_and_breaking_changes_wait_for_a_person(shop):
    before = contents(shop)
    required = {"type": "add_parameter", "target": "shop.db.fetch", "params": {"name": "n"}}
    spec = rename(dry_run=False, constraints={"max_files": 1}, operations=[*rename()["operations"], required])
    held = shop.agent.run("execute", {"spec": spec})
    assert "2 files" in held.escalation.reason
    held = shop.run("resume", token=held.escalation.resume_token)
    assert "shop/views.py:8: this call has no value for `n`" in held.escalation.reason
    assert [claim.type for claim in held.claims] == ["edit_risk", "edit_risk", "breaking_change"]
    assert contents(shop) == before
    shop.run("resume", token=held.escalation.resume_token)
    assert "def fetch(name, n):" in read(shop, "shop/db.py")


def test_a_forbidden_path_is_a_hard_no(shop):
    spec = rename(dry_run=False, constraints={"forbidden_paths": ["views.py"], "max_files": 1})
    assert refusal(shop.client, "execute", spec=spec).code is ErrorCode.FORBIDDEN
    assert "def find" in read(shop, "shop/db.py")


@pytest.mark.parametrize(("name", "status"), [("fetch", "applied"), ("find", "tests_failed")])
def test_tests_run_on_a_copy_that_has_the_edit(shop, claimant_home, name, status):
    script = f"import shop.db; open('trace', 'w'); print('seen'); shop.db.{name}"
    configure(shop, claimant_home, f"test_command = {json.dumps([sys.executable, '-c', script])}")
    result = shop.run("execute", spec=rename(dry_run=False, constraints={"require_tests": True}))
    assert (result.legacy_result["status"], result.exit_status()) == (status, int(status != "applied"))
    assert result.evidences[-1].kind == "test_result"
    assert "\nseen\n" in result.evidences[-1].content
    assert f"def {name}(" in read(shop, "shop/db.py")
    assert not (shop.root / "trace").exists()


def test_the_terminal_shows_the_tests_output_and_each_unknown_once(shop, claimant_home, cli):
    configure(shop, claimant_home, f"test_command = {json.dumps([sys.executable, '-c', 'print(6 * 7000)'])}")
    spec = rename(constraints={"require_tests": True})
    shop.write({"spec.json": json.dumps(spec), "names.py": "NAMES = {'find': 1}\n"})
    shown = cli("execute", "spec.json").out
    assert (shown.count("42000"), shown.count("names.py:1")) == (1, 1)


def test_a_test_command_that_is_not_trusted_is_not_run(shop):
    shop.write({"claimant.toml": f"test_command = {json.dumps([sys.executable, '-V'])}"})
    assert "claimant trust" in str(
        refusal(shop.client, "execute", spec=rename(constraints={"require_tests": True}))
    )


@pytest.mark.parametrize("path", ["shop/views.py", "late.py"])
def test_files_changed_since_the_snapshot_are_refused(shop, path):
    scope = SCOPE | {"snapshot_id": shop.run("execute", spec=rename()).metrics["snapshot_id"]}
    shop.write({path: "from shop.db import find\n"})
    before = contents(shop)
    error = refusal(shop.client, "execute", spec=rename(dry_run=False, scope=scope))
    assert (error.code, error.message.split()[0]) == (ErrorCode.CONFLICT, path)
    assert contents(shop) == before


def test_a_transaction_applies_once_and_replays_without_writing(shop):
    spec = rename(dry_run=False, transaction_id="t/1")
    first = shop.run("execute", spec=spec)
    shop.write(FILES)
    again = restarted(shop).run("execute", {"spec": spec})
    assert again.legacy_result["applied_by"] == first.request_id
    assert shop.run("replay", request_id=first.request_id).exit_status() == 0
    assert "def find" in read(shop, "shop/db.py")
    assert refusal(shop.client, "execute", spec=spec | {"operations": [BROKEN]}).code is ErrorCode.CONFLICT


def test_two_transactions_on_one_symbol_do_not_interleave(shop):
    scope = SCOPE | {"snapshot_id": shop.workspace.snapshot().id}
    shop.run("execute", spec=rename(scope=scope))
    outcomes = {}

    def attempt(name):
        operation = rename()["operations"][0] | {"params": {"new_name": name}}
        try:
            restarted(shop).run(
                "execute", {"spec": rename(dry_run=False, scope=scope, operations=[operation])}
            )
            outcomes["applied"] = name
        except ClaimantError as error:
            outcomes[error.code] = name

    threads = [threading.Thread(target=attempt, args=(name,)) for name in ("one", "two")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes.keys() == {"applied", ErrorCode.CONFLICT}
    assert all(f"{outcomes['applied']}(" in read(shop, path) for path in ("shop/db.py", "shop/views.py"))


@pytest.mark.parametrize(
    ("operation", "pinned", "text"),
    [
        (rename()["operations"][0], "4,4", "def fetch(name):"),
        (rename()["operations"][0], "4,6", "def fetch(name):"),
        (
            {
                "type": "extract_function",
                "target": "shop.db.first",
                "params": {"name": "run", "start_line": 11, "end_line": 11},
            },
            "11,11",
            "    cursor.execute(",
        ),
        (
            {
                "type": "extract_function",
                "target": "shop.db.first",
                "params": {"name": "run", "start_line": 10, "end_line": 11},
            },
            "9,11",
            "def first(",
        ),
    ],
)
def test_pins_follow(shop, operation, pinned, text):
    shop.run("evidence.add", source=f"shop/db.py::{pinned}", why="It builds the query.")
    shop.agent.run("execute", {"spec": rename(dry_run=False, operations=[operation])})
    [item] = shop.run("evidence.list").evidence
    assert item.anchor.status in ("fresh", "moved")
    assert read(shop, "shop/db.py").split("\n")[item.anchor.start_line - 1].startswith(text)


def test_the_command_line_shows_the_diff(shop, cli):
    finished = cli("execute", "-", stdin=json.dumps(rename()))
    assert finished.status == 0
    assert "+def fetch(name):" in finished.out
