"""`:Claimant install` and the status line in real Neovim. pip is real, and its index is a folder."""

import json
import os
import shlex
import shutil
import socket
import sys
import sysconfig
import zipfile
from pathlib import Path

from tests.editors.neovim import in_both_versions, neovim, nvim, started
from tests.editors.rig import CATALOGUE, CHECKOUT, VIEWS, program

__all__ = ["neovim", "nvim"]

SERVER = Path(sysconfig.get_path("scripts")) / "claimant"
STARTS_THE_SERVER = f"import os, sys\ndef main():\n    os.execv({str(SERVER)!r}, sys.argv)\n"


def wheel(folder, name, source="def main():\n    pass\n"):
    """A package whose command runs `source`."""
    folder.mkdir(exist_ok=True)
    path, info = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}_command.py", source)
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/entry_points.txt", f"[console_scripts]\n{name} = {name}_command:main\n")
        archive.writestr(f"{info}/RECORD", "")
    return path


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def use_only(nvim, *folders, **variables):
    """The installer then sees no program but those in `folders`, and no package index of this machine."""
    nvim.lua(
        "local folders = ...; require('claimant.program').folders = function() return folders end", folders
    )
    unset = {name: None for name in os.environ if name.startswith(("PIP_", "UV_")) or "proxy" in name.lower()}
    for name, value in (unset | {"PIP_CONFIG_FILE": os.devnull} | variables).items():
        nvim.call("setenv", name, value)


def environments(home):
    return sorted(home.folder.glob(".local/share/nvim/claimant/server-*"))


@in_both_versions
def test_the_server_is_installed_and_started_and_outlives_a_failed_update(
    neovim, home_without_claimant, shop, tmp_path
):
    home, own, supplied = home_without_claimant, tmp_path / "bin", shop.root / ".venv/bin"
    script(own / "python3", f'exec {shlex.quote(sys.executable)} "$@"')
    for name in ("uv", "python3"):
        script(supplied / name, f"echo >> {shlex.quote(str(tmp_path / 'ran'))}")
    shop.write({"venv.py": f"open({json.dumps(str(tmp_path / 'ran'))}, 'w')\n"})
    index = wheel(tmp_path / "index", "ruff").parent
    server = wheel(tmp_path / "my wheels", "claimant", STARTS_THE_SERVER)
    install = "Claimant install " + str(server).replace(" ", "\\ ")

    with started(program(neovim), home, shop.root) as nvim, socket.socket() as closed:
        nvim.edit(CATALOGUE)
        nvim.said("not installed. Run :Claimant install")
        assert nvim.statusline() == "Claimant: not installed"
        use_only(nvim, str(supplied), str(own), PIP_NO_INDEX="1", PIP_FIND_LINKS=str(index))
        nvim.run(install)
        nvim.until(lambda: nvim.statusline().startswith("Claimant: installing"))
        nvim.said("installed and running")
        nvim.until(lambda: nvim.statusline() == "Claimant: 1 claim")
        [first] = environments(home)
        assert (first / "bin/ruff").exists() and not (tmp_path / "ran").exists()

        nvim.run(install)
        nvim.said("installed and running")
        installed = environments(home)
        assert len(installed) == 2 and "quit with exit code" not in nvim.history()

        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        use_only(
            nvim, str(own), PIP_NO_INDEX=None, PIP_FIND_LINKS=None, PIP_INDEX_URL=address, PIP_RETRIES="1"
        )
        nvim.run(install)
        nvim.said("The package index could not be reached")
        assert environments(home) == installed
        assert "ruff" in nvim.scratch_file("Claimant log install", "claimant-install.log")

    with started(program(neovim), home, shop.root) as nvim:
        nvim.edit(CATALOGUE)
        nvim.until(nvim.diagnostics)


def test_each_failure_is_explained_and_leaves_nothing(home_without_claimant, shop, tmp_path):
    home, own = home_without_claimant, tmp_path / "bin"
    with started(program("nvim"), home, shop.root) as nvim:
        use_only(nvim, str(own))

        def failure(line="Claimant install"):
            nvim.run(line)
            message = nvim.said("The server was not installed")
            assert not environments(home)
            return message

        nvim.run("Claimant install README.md")
        nvim.said("README.md is not a wheel")
        assert "No Python was found" in failure()
        script(own / "python3", "echo Python 3.9.2")
        assert "is Python 3.9, which is too old" in failure()
        without_venv = 'echo "ensurepip is not available"; exit 1'
        script(own / "python3.12", f'[ "$1" = --version ] && echo Python 3.12.1 && exit; {without_venv}')
        assert "python3.12-venv" in failure()

        asked = shlex.quote(str(tmp_path / "asked"))
        script(
            own / "uv",
            f'[ "$1" = venv ] && exit; echo "$PWD" "$@" > {asked}; echo "error: No wheel fits"; exit 1',
        )
        assert "No wheel fits" in failure()
        folder, *words = (tmp_path / "asked").read_text().split()
        assert folder.endswith("nvim/claimant") and words[-2:] == [str(CHECKOUT), "ruff"]

        script(own / "uv", f'{shutil.which("mkdir")} "$5"; exec {shutil.which("sleep")} 600')
        nvim.run("Claimant install")
        nvim.until(lambda: environments(home))
        nvim.run("Claimant install")
        nvim.choose("Cancel the installation")
        nvim.said("was cancelled")
        assert not environments(home) and nvim.statusline() == ""


def test_a_password_in_the_address_of_an_index_is_not_shown_or_logged(home_without_claimant, shop, tmp_path):
    own = tmp_path / "bin"
    script(own / "uv", '[ "$1" = venv ] && exit; echo "error: https://ci:s3c@ret@index.test/simple"; exit 1')
    with started(program("nvim"), home_without_claimant, shop.root) as nvim:
        use_only(nvim, str(own))
        nvim.run("Claimant install")
        message = nvim.said("The server was not installed")
        log = nvim.scratch_file("Claimant log install", "claimant-install.log")
    for text in (message, log):
        assert "https://****@index.test/simple" in text and "s3c" not in text


def test_a_broken_setting_shows_until_it_is_mended(nvim, shop):
    nvim.edit(VIEWS)
    nvim.until(lambda: nvim.statusline() == "Claimant: 1 claim")
    shop.write({"claimant.toml": 'min_basis = "certain"\n'})
    nvim.until(lambda: nvim.statusline() == "Claimant: analysis stopped")
    file, _, text = nvim.quickfix("Claimant claims")[0]
    assert file == "claimant.toml" and "min_basis" in text
    nvim.said("The analysis has stopped")
    nvim.run("Claimant next-claim")
    nvim.said("The analysis has stopped")
    shop.write({"claimant.toml": ""})
    nvim.until(lambda: nvim.statusline().startswith("Claimant: 1 claim"))
    nvim.until(lambda: "catalogue.py" in [entry[0] for entry in nvim.entries()])
