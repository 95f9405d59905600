import json
import re
import shlex
from pathlib import Path

from ruamel.yaml import YAML

from tests.claims.samples import APP, HEADER

TEXT = (Path(__file__).parents[2] / "examples/github-workflow.yml").read_text("utf-8")
STEPS = YAML(typ="safe").load(TEXT)["jobs"]["check"]["steps"]


def test_it_needs_nothing_that_a_fork_lacks():
    assert not re.search(r"\b(vars|secrets)\.\w|pull_request_target", TEXT)
    (upload,) = [step for step in STEPS if "upload-sarif" in step.get("uses", "")]
    assert "head.repo.fork" in upload["continue-on-error"]


def test_its_commands_write_the_report_and_fail_on_a_new_fault(project, cli, tmp_path):
    project.git("update-ref", "refs/remotes/origin/main", project.write({"app.py": HEADER}).commit())
    project.write({"app.py": APP}).commit()
    commands = [
        shlex.split(
            step["run"].replace("$RUNNER_TEMP", tmp_path.as_posix()).replace("$GITHUB_BASE_REF", "main")
        )
        for step in STEPS
        if step.get("run", "").startswith("claimant ")
    ]
    assert [cli(*command[1:]).status for command in commands] == [0, 1]
    assert len(json.loads((tmp_path / "claimant.sarif").read_bytes())["runs"][0]["results"]) == 1
