"""A file means the same however an editor or PowerShell has saved it, and else a message names it."""

import shutil
from pathlib import Path

import pytest

INPUTS = Path(__file__).parent / "inputs"
SAVED_AGAIN = ("claimant.toml", "ctx/**/*.*", "report.sarif", "spec.json", "me.weaudit", "intro.tour")


def meaning(cli):
    checked = cli("check", "--import", "report.sarif", "--format", "json")
    listed = cli("evidence", "list", "--format", "json")
    return (
        checked.json["claims"],
        checked.err,
        listed.json,
        cli("flow", "list"),
        cli("validate", "spec.json"),
        [cli("evidence", "import", name).out for name in ("me.weaudit", "intro.tour")],
    )


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_every_format_in_another_encoding_and_with_other_line_ends(cli, version_1, encoding, line_end):
    shutil.copytree(INPUTS, version_1.root, dirs_exist_ok=True)
    meaning(cli)  # The imports add their items only the first time.
    clean = meaning(cli)
    for file in (file for pattern in SAVED_AGAIN for file in list(version_1.root.glob(pattern))):
        file.write_bytes(file.read_text("utf-8").replace("\n", line_end).encode(encoding))
    assert meaning(cli) == clean


def test_a_severity_in_capitals_is_answered_with_the_choices(cli, version_1):
    (file,) = version_1.root.glob("ctx/templates/*")
    file.write_text(file.read_text().replace("high", "HIGH"))
    assert "password_leak.toml:3: severity: invalid value 'HIGH'.\n  Choose from critical" in cli("check").err


def test_a_pasted_heading_with_a_no_break_space_keeps_its_title(cli, version_1):
    (file,) = version_1.root.glob("ctx/flows/*.md")
    file.write_text(file.read_text("utf-8").replace("# ", "#\xa0", 1), "utf-8")
    assert "Review the views" in cli("flow", "list").out
