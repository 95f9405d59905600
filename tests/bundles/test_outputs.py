import errno
import itertools
import os
import subprocess
import sys

import pytest

from lsp_server.bundles.outputs import write_outputs
from lsp_server.bundles.verification import verify_file
from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.keys import TrustedSigners
from tests.bundles.samples import assembled, pin
from tests.signing.keys import Key, needs_ssh

NAMES = ("prompt.mdctx", "bundle.json", "bundle.json.sig")

# Forks one writer for each point, which dies just before its nth change to the disk.
KILLER = """
import os, shutil, sys
from pathlib import Path
from lsp_server.bundles.outputs import write_outputs

old, new, results = map(Path, sys.argv[1:])
signature = (new / "bundle.json.sig").read_bytes() if (new / "bundle.json.sig").exists() else None
outputs = (new / "prompt.mdctx").read_bytes().decode(), (new / "bundle.json").read_bytes(), signature
for point in range(1000):
    folder = shutil.copytree(old, results / str(point))
    if os.fork() == 0:
        countdown = iter(range(point))
        def die(event, arguments):
            if event in ("open", "os.rename", "os.remove", "os.chmod") and next(countdown, None) is None:
                os._exit(9)
        sys.addaudithook(die)
        write_outputs(folder, *outputs)
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) == 0:
        break
"""


def written(folder, number, key=None):
    composition = assembled([pin(number)])
    write_outputs(
        folder, composition.prompt, composition.bundle_bytes, key and key.signature(composition.bundle_bytes)
    )
    return state_of(folder)


def state_of(folder):
    return {name: (folder / name).read_bytes() for name in NAMES if (folder / name).exists()}


@needs_ssh
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(("was_signed", "is_signed"), list(itertools.product([False, True], repeat=2)))
def test_a_kill_at_any_point_leaves_the_old_the_new_or_what_verify_refuses(tmp_path, was_signed, is_signed):
    key = Key.made(tmp_path)
    old = written(tmp_path / "old", 1, key if was_signed else None)
    new = written(tmp_path / "new", 2, key if is_signed else None)
    subprocess.run(
        [sys.executable, "-c", KILLER, *(tmp_path / name for name in ("old", "new", "at"))], check=True
    )
    folders = list((tmp_path / "at").iterdir())
    mixes = [folder for folder in folders if state_of(folder) not in (old, new)]
    assert old in map(state_of, folders) and new in map(state_of, folders) and mixes
    for folder in mixes:
        assert verify_file(folder / "bundle.json", TrustedSigners()).failures
        assert written(folder, 2, key if is_signed else None) == new
        assert not list(folder.glob(".*.next"))


@pytest.mark.parametrize("files_that_fit", [0, 1, 2])
def test_a_full_disk_leaves_the_old_outputs_whole(tmp_path, monkeypatch, files_that_fit):
    composition = assembled([pin(1)])
    write_outputs(tmp_path, composition.prompt, composition.bundle_bytes, b"old signature")
    old, listing, room, real_open = (
        state_of(tmp_path),
        set(tmp_path.iterdir()),
        iter(range(files_that_fit)),
        os.open,
    )

    def open_until_full(path, flags, *rest):
        if flags & os.O_CREAT and next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, flags, *rest)

    monkeypatch.setattr(os, "open", open_until_full)
    with pytest.raises(ClaimantError, match=r"bundle\.json: No space left"):
        write_outputs(tmp_path, "new", b"new", b"new signature")
    assert (state_of(tmp_path), set(tmp_path.iterdir())) == (old, listing)


def test_the_users_own_attributes_are_kept(tmp_path):
    (tmp_path / ".gitattributes").write_bytes(b"*.png binary")
    written(tmp_path, 1)
    written(tmp_path, 2)
    lines = (tmp_path / ".gitattributes").read_text().splitlines()
    assert lines == ["*.png binary", *(f"/{name} -text" for name in NAMES)]


def test_another_tools_bundle_is_not_replaced(tmp_path):
    (tmp_path / "bundle.json").write_text('{"chunks": []}')
    with pytest.raises(ClaimantError, match="--out"):
        written(tmp_path, 1)
    assert state_of(tmp_path) == {"bundle.json": b'{"chunks": []}'}


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_links_among_the_outputs_are_neither_read_nor_written_through(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "private").write_text("private")
    for name in (*NAMES, ".gitattributes", ".bundle.json.next"):
        (tmp_path / "build" / name).symlink_to(tmp_path / "private")
    written(tmp_path / "build", 1)
    assert (tmp_path / "private").read_text() == "private"
    assert "private" not in (tmp_path / "build/.gitattributes").read_text()
