"""What only a real process shows: its imports, its pipes and its signals."""

import os
import signal
import subprocess
import sys

import pytest

from scripts.generate.commands import every_command

CLAIMANT = [sys.executable, "-m", "lsp_server"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes and signals")


def imported_by(project, *arguments):
    command = [sys.executable, "-X", "importtime", *CLAIMANT[1:], *arguments]
    # Measuring coverage would import modules of its own.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    done = subprocess.run(command, cwd=project.root, env=plain, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["evidence", "--help"], ["--version"]])
def test_help_imports_nothing_heavy(project, arguments):
    imported = imported_by(project, *arguments)
    assert "click" in imported
    assert not imported & {"pydantic", "pygls", "lsprotocol", "msgspec", "tree_sitter", "sqlite3", "asyncio"}


def test_listing_evidence_loads_neither_the_protocol_nor_the_vocabulary(project):
    imported = imported_by(project, "evidence", "list")
    assert "pydantic" in imported
    assert not imported & {
        "pygls",
        "lsprotocol",
        "networkx",
        "tiktoken",
        "mcp_types",
        "httpx",
        "msgspec",
        "pathspec",
    }


def test_every_command_has_help_for_each_option_and_takes_json():
    for context in every_command():
        options = {
            name: option for option in context.command.params for name in option.opts if name[0] == "-"
        }
        assert "json" in options["--format"].type.choices, context.command_path
        assert [name for name, option in options.items() if not (option.help or option.hidden)] == []
        assert context.get_help().startswith(f"Usage: {context.command_path} ")


def test_pipes_carry_utf_8_whatever_the_locale(project):
    project.write({"claimant.toml": 'test_command = ["봄"]'})
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0"}
    done = subprocess.run(
        [*CLAIMANT, "trust"], cwd=project.root, env=environment, capture_output=True, check=True
    )
    assert '["봄"]'.encode() in done.stdout


@posix_only
@pytest.mark.parametrize("arguments", [["trust"], ["--help"]])
def test_a_reader_that_has_left_is_no_fault(project, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*CLAIMANT, *arguments], cwd=project.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_output_that_cannot_be_written_is_a_failure(project):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*CLAIMANT, "trust"], cwd=project.root, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"No space left" in done.stderr, b"Traceback" in done.stderr) == (2, True, False)


@posix_only
def test_output_to_a_descriptor_is_written_through_it(project):
    with (project.root / "log").open("ab") as log:
        log.write(b"Earlier.\n")
        log.flush()
        subprocess.run([*CLAIMANT, "trust", "-o", "/dev/fd/1"], cwd=project.root, stdout=log, check=True)
    assert (project.root / "log").read_text() == "Earlier.\nNo setting of this workspace needs trust.\n"


@posix_only
def test_ctrl_c_ends_quietly(project):
    with subprocess.Popen(
        [*CLAIMANT, "policy", "match", "policy.json", "-"],
        cwd=project.root,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A background job's children would otherwise inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write(b" " * 2**21)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, complaint = process.communicate(timeout=60)
    assert (process.returncode, complaint.strip()) == (130, b"Interrupted.")
