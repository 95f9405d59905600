"""Every command that writes, killed just before each of its changes to the disk.

The changes are those that the interpreter itself reports, so a new way of writing cannot go unseen.
The tests of each area say more about what a kill may leave there.
"""

import itertools
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.operations.table import offered_by

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks a process to kill"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

CLAIM = "c_08d87067662031d1"
FLOW = "review-the-views"
COMMANDS = {
    "baseline": "",
    "claims.add": "app.py::1,1 --why Unused",
    "claims.remove": "c_d2d62566b6838fa9",
    "claims.submit": "findings.json",
    "evidence.activate": "120",
    "evidence.add": f"--claim {CLAIM} --why Traced",
    "evidence.archive": "110",
    "evidence.deactivate": "100 --dependents off",
    "evidence.delete": "100",
    "evidence.draft": "app.py::2,2",
    "evidence.import": "intro.tour",
    "evidence.migrate": "",
    "evidence.move": "100 110 --flow ''",
    "evidence.refresh": "",
    "evidence.relate": "110 100 --relation supersedes --archive",
    "evidence.restore": "140",
    "evidence.suggest": "100 --add",
    "evidence.template": "bug app.py::2,2 --why Wrong --relevance low --tags os --note Seen",
    "evidence.toggle": "100 --dependents off",
    "evidence.unrelate": "110 100",
    "evidence.update": "110 --why Other --supersedes 100",
    "feedback.accept": CLAIM,
    "feedback.defer": CLAIM,
    "feedback.migrate": "",
    "feedback.modify": f"{CLAIM} --severity low --why Staff",
    "feedback.reject": f"{CLAIM} --why Again",
    "feedback.withdraw": CLAIM,
    "flow.assemble": "--no-sign",
    "flow.create": "Another",
    "flow.delete": f"{FLOW} --pins delete",
    "flow.gather": f"--claim {CLAIM}",
    "flow.rename": f"{FLOW} Other",
    "flow.restore": FLOW,
    "flow.submit": "",
    "flow.switch": "--none",
    "key.choose": "--none",
    "key.distrust": "Client",
    "key.trust": "build/bundle.json --name Client",
    "policy.sign": "ctx/policy/team.json --no-sign",
    "purge": "--all",
    "report": "--scope workspace --no-sign",
    "trust": "--revoke",
}
RUN_FIRST = {
    "flow.restore": f"flow delete {FLOW} --pins delete",
    "key.distrust": "key trust build/bundle.json --name Client",
    "purge": "check",
}
# These write to the audit log, where each statement is a write point; or as an edit or a submission does.
TESTED_ELSEWHERE = {"campaign", "execute", "jobs", "resume", "review", "sessions"}
FINDING = {"type": "xss", "file_path": "app.py", "start_line": 2, "quote": "import os", "reason": "A guess."}
STEPS = [{"description": f"Step {line}", "file": "app.py", "line": line} for line in (2, 3)]
KILLED = 90


def test_every_command_that_writes_is_here():
    writers = {operation.name for operation in offered_by(FrontEnd.CLI) if operation.effect != "reads"}
    assert writers == COMMANDS.keys() | TESTED_ELSEWHERE


def status_when_killed_at(point, run, folders):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    changes = itertools.count()

    def watch(event, arguments):
        is_opening = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if not (is_opening or event in ("os.rename", "os.remove", "os.chmod", "os.truncate")):
            return
        if not any(str(arguments[0]).startswith(str(folder)) for folder in folders):
            return
        # To open a folder for writing is to make a file with no name.
        if is_opening and not (
            str(arguments[0]).endswith((".partial", ".lock")) or Path(arguments[0]).is_dir()
        ):
            os.write(2, f"Written in place: {arguments[0]}".encode())
            os._exit(1)
        if next(changes) == point:
            os._exit(KILLED)

    status = 1
    try:
        sys.addaudithook(watch)
        status = run().status
    finally:
        os._exit(status)


def stored(folders):
    files = (file for folder in folders for file in folder.rglob("[!.]*") if file.is_file())
    return {file: file.read_bytes() for file in files if "audit.sqlite3" not in file.name}


@pytest.mark.parametrize("operation", COMMANDS)
def test_a_kill_at_each_change_loses_nothing(operation, cli, version_1, claimant_home, tmp_path, ssh_home):
    root, folders = (
        version_1.root,
        (version_1.root, claimant_home if operation.startswith("key.") else claimant_home / "state"),
    )
    with (claimant_home / "claimant.toml").open("a") as settings:
        settings.write('\nagent_command = ["cat"]')
    policy = json.loads((root / "ctx/policy/team.json").read_bytes())
    del policy["policy_signature"]
    version_1.write(
        {
            "app.py": b"\n" + (root / "app.py").read_bytes() + b"\n\ndef caller():\n    leak('x')\n",
            "findings.json": json.dumps([FINDING]),
            "intro.tour": json.dumps({"steps": STEPS}),
            "ctx/evidence/160_old.md": "Old prose\n",
            "ctx/policy/team.json": json.dumps(policy),
        }
    )
    if operation in RUN_FIRST:
        cli(*RUN_FIRST[operation].split())
    for folder in folders:
        shutil.copytree(folder, tmp_path / "before" / folder.name)

    def run():
        return cli(*operation.split("."), *shlex.split(COMMANDS[operation]))

    def start_again():
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / "before" / folder.name, folder)
        os.chdir(root)

    old = stored(folders)
    # This also imports what the command needs, once for all the children.
    assert run().status == 0
    new = stored(folders)
    assert new != old
    untouched = old.items() & new.items()

    for point in itertools.count():
        start_again()
        if (status := status_when_killed_at(point, run, folders)) == 0:
            break
        assert status == KILLED
        left = stored(folders)
        assert left.items() >= untouched
        assert left.keys() >= old.keys() & new.keys()
        if left != old:
            assert_all_is_readable(cli)
    assert point > 0


def assert_all_is_readable(cli):
    listed = cli("evidence", "list", "--all-flows", "--format", "json").json
    assert all("migrate" in str(problem) for problem in listed["problems"])
    assert cli("feedback", "export", "--format", "json").json["problems"] == []
    checked = cli("check", "--fail-on", "never")
    assert (checked.status, "not valid" in checked.err, "not used" in checked.err) == (0, False, False)
    assert cli("evidence", "add", "app.py::2,2", "--why", "No lock was left.").status == 0
