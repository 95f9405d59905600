import errno
import os

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.processes import find_program

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs file modes and links")


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "a", "old\r\n")
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(ClaimantError, match="No space left"):
        write_atomically(tmp_path / "a", "new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a": b"old\r\n"}


@posix_only
def test_modes_are_kept_and_private_files_are_private(tmp_path):
    (tmp_path / "script").touch()
    (tmp_path / "script").chmod(0o750)
    write_atomically(tmp_path / "script", "new")
    write_atomically(tmp_path / "secret", "new", private=True)
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("script", "secret")] == [0o750, 0o600]


@posix_only
def test_no_write_follows_a_link(project, tmp_path):
    (tmp_path / "victim").write_text("whole")
    (project.root / "file").symlink_to(tmp_path / "victim")
    write_atomically(project.root / "file", "new")
    assert (tmp_path / "victim").read_text() == "whole"
    (project.root / "build").symlink_to(tmp_path)
    with pytest.raises(ClaimantError, match="links outside"):
        project.workspace.stored("build/bundle.json")


@posix_only
def test_the_current_folder_supplies_no_program(tmp_path, monkeypatch):
    (tmp_path / "planted").touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", "."]))
    assert find_program("planted") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_program("planted") == str(tmp_path / "planted")


@posix_only
@pytest.mark.parametrize("folder", [".local/bin", "beside the command"])
def test_a_tool_is_found_where_the_server_may_be_installed(tmp_path, monkeypatch, folder):
    (tool := tmp_path / folder / "planted").parent.mkdir(parents=True)
    tool.touch(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("sys.argv", [str(tmp_path / "beside the command/claimant"), "lsp"])
    assert find_program("planted") == str(tool)


def test_the_time_can_be_fixed(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert timestamp() == "1970-01-02T00:00:00Z"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    with pytest.raises(ClaimantError, match="not a time"):
        timestamp()
