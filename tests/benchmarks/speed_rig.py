"""The workspace, the processes and the gauges that `speed.py` measures with."""

import contextlib
import os
import shutil
import subprocess
import sysconfig
import threading
import time
from pathlib import Path
from typing import NamedTuple

import lsp_server
from examples.scripted_editor import ScriptedEditor
from lsp_server.workspace.processes import find_program
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.workspace import Workspace


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak, over the process and its descendants."""


class Rig:
    """A folder that may be edited, made a git repository, with a home folder for Claimant."""

    def __init__(self, root, home):
        self.root, self._home = root, home
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("CLAIMANT_")
        }
        self._environment["CLAIMANT_HOME"] = str(home)
        self._environment["PYTHONPATH"] = str(Path(lsp_server.__file__).parent.parent)
        # An installed program has its bytecode.
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)
        for arguments in (("init", "-q"), ("add", "-A")):
            subprocess.run(["git", *arguments], cwd=root, check=True, stderr=subprocess.DEVNULL)
        files = Workspace(root).snapshot().files
        self.texts = {name: file.text for name, file in files.items() if kind_of(name) == "python"}
        self.lines = sum(text.count("\n") for text in self.texts.values())

    @classmethod
    def on_copy_of(cls, folder, scratch, package=""):
        """`package` is the only part of the folder to copy."""
        root, ignored = scratch / "workspace", shutil.ignore_patterns("__pycache__", ".git")
        shutil.copytree(folder / package, root / package, symlinks=True, ignore=ignored)
        return cls(root, scratch / "home")

    def with_only(self, text):
        """Another workspace, of one file."""
        root = self.root.with_name("one-file")
        root.mkdir(exist_ok=True)
        (root / "long.py").write_text(text, "utf-8")
        return Rig(root, root.with_name("one-file-home"))

    def enlarged(self, folders, times):
        """This workspace and further real packages, whole and in order of name, up to `times` its lines."""
        root = shutil.copytree(
            self.root, self.root.with_name("larger"), ignore=shutil.ignore_patterns(".git")
        )
        folders = folders or [Path(sysconfig.get_path(name)) for name in ("purelib", "stdlib")]
        room = (times - 1) * self.lines
        for package in (
            marker.parent for folder in folders for marker in sorted(folder.glob("*/__init__.py"))
        ):
            files = list(package.rglob("*.py"))
            if (lines := sum(file.read_bytes().count(b"\n") for file in files)) > room or (
                root / package.name
            ).exists():
                continue
            room -= lines
            for file in files:
                copy = root / file.relative_to(package.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        return Rig(root, self._home)

    def emptied(self):
        """With no cache."""
        shutil.rmtree(self._home, ignore_errors=True)
        return self

    def run(self, program, *arguments, with_memory=False):
        """Exit status 1 means findings, to all three programs."""
        command = [find_program(program) or program, *arguments]
        options = {"cwd": self.root, "env": self._environment, "stdout": subprocess.DEVNULL}
        began, used = time.perf_counter(), _cpu_of_children()
        with subprocess.Popen(command, **options) as process:
            peak = PeakMemory(process.pid)
            with peak if with_memory else contextlib.nullcontext():
                process.wait()
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, command)
        return Cost(time.perf_counter() - began, _cpu_of_children() - used, peak.megabytes)

    def bandit(self):
        """On the Python files that Claimant analyses."""
        return self.run("bandit", "-q", "-f", "json", *self.texts)

    def check(self, with_memory=False):
        return self.run("claimant", "check", with_memory=with_memory)

    @contextlib.contextmanager
    def written(self, name, text):
        """A file holds this text for a while."""
        file = self.root / name
        before = file.read_bytes() if file.exists() else None
        file.write_bytes(text.encode())
        try:
            yield
        finally:
            file.unlink() if before is None else file.write_bytes(before)

    @contextlib.contextmanager
    def editor(self, *opened, store=None):
        """A new server, with these files open."""
        environment = self._environment | ({"CLAIMANT_STORE": str(store)} if store else {})
        with ScriptedEditor(self.root, env=environment, patience=600) as editor:
            editor.unanswered = []
            """The edits for which `timed_saves` saw no claim."""
            editor.start(initializationOptions={"prompts": True, "notifications": True})
            for name in opened:
                editor.open(name)
            yield editor
            editor.request("shutdown", None)


def timed_saves(editor, edit, rest):
    """Seconds from sending the text to its diagnostics, for the edit and for its undoing."""
    seconds = []
    for text, has_claim in ((edit.after, True), (edit.before, False)):
        time.sleep(rest)
        began = time.perf_counter()
        diagnostics = editor.diagnostics_of(edit.file, editor.save(edit.file, text))
        seconds.append(time.perf_counter() - began)
        if has_claim and not edit.is_shown_by(diagnostics):
            editor.unanswered.append(edit)
    return seconds


def pin(editor, spans):
    for span in spans:
        editor.command("claimant.evidence.add", {"source": span, "why": f"Shows how {span} works."})


def _cpu_of_children():
    return sum(os.times()[2:4])


def _family(process_id):
    yield process_id
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{process_id}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield from _family(int(child))


def _summed(process_id, file, read):
    total = 0
    for member in _family(process_id):
        with contextlib.suppress(OSError):
            total += read(Path(f"/proc/{member}/{file}").read_text())
    return total


def resident_megabytes(process_id):
    """Of a process and its descendants. Pages that they share count once for each."""
    return _summed(process_id, "statm", lambda text: int(text.split()[1])) * os.sysconf("SC_PAGE_SIZE") / 1e6


def cpu_seconds(process_id):
    ticks = _summed(process_id, "stat", lambda text: sum(map(int, text.rpartition(")")[2].split()[11:13])))
    return ticks / os.sysconf("SC_CLK_TCK")


class PeakMemory:
    def __init__(self, process_id):
        self.megabytes = 0
        self._process_id = process_id
        self._done = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._sample, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._done.set()

    def _sample(self):
        while not self._done.wait(0.05):
            self.megabytes = max(self.megabytes, resident_megabytes(self._process_id))
