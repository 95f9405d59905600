"""The workspace, the processes and the gauges that `speed.py` measures with."""

import ast
import contextlib
import os
import random
import shutil
import subprocess
import sysconfig
import threading
import time
from pathlib import Path

from examples.scripted_editor import ScriptedEditor
from lsp_server.workspace.processes import find_program

_EDITED_LINES = 1500
_SINK = """
def benchmark_sink(name):
    import sqlite3
    sqlite3.connect("db").execute("SELECT * FROM t WHERE name = " + name)
"""
_SOURCE = """def benchmark_source():
    from flask import request
    from {module} import benchmark_sink
    note = "save {number}"
    benchmark_sink({argument})
"""


def _line_count(file):
    return file.read_bytes().count(b"\n")


class Rig:
    """A git repository of real code, with one injection whose source and sink are in two of its files."""

    def __init__(self, root, home):
        self.root, self._home = root, home
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("CLAIMANT_")
        }
        self._environment["CLAIMANT_HOME"] = str(home)
        # An installed program has its bytecode.
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self._sizes = {
            file.relative_to(root).as_posix(): _line_count(file) for file in sorted(root.rglob("*.py"))
        }
        self.lines = sum(self._sizes.values())

    @classmethod
    def on_copy_of(cls, package, scratch):
        root = scratch / "workspace"
        shutil.copytree(package, root / package.name, ignore=shutil.ignore_patterns("__pycache__", ".git"))
        rig = cls(root, scratch / "home")
        rig._plant_injection()
        return rig._tracked()

    def _plant_injection(self):
        by_nearness = sorted(self._sizes, key=lambda name: abs(self._sizes[name] - _EDITED_LINES))
        self.edited_file = by_nearness[0]
        self.sink_file = next(name for name in by_nearness[1:] if not name.endswith("__init__.py"))
        self.edited_lines = self._sizes[self.edited_file]
        with (self.root / self.sink_file).open("a", encoding="utf-8") as file:
            file.write(_SINK)
        self.sink_line = _line_count(self.root / self.sink_file) - 1
        text = (self.root / self.edited_file).read_text("utf-8")
        first = next(
            node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef | ast.ClassDef)
        )
        cut, lines = min(node.lineno for node in (first, *first.decorator_list)) - 1, text.split("\n")
        self._around_source = "\n".join(lines[:cut]) + "\n", "\n".join(lines[cut:])
        (self.root / self.edited_file).write_text(self._edited_text(-1), "utf-8")

    def _edited_text(self, number):
        """Odd versions have the injection. Each is new text, and moves every function below it."""
        module = self.sink_file.removesuffix(".py").replace("/", ".")
        argument = 'request.args["name"]' if number % 2 else "note"
        source = _SOURCE.format(module=module, number=number, argument=argument) + "\n" * (2 + number % 2)
        return source.join(self._around_source)

    def _tracked(self):
        for arguments in (("init", "-q"), ("add", "-A")):
            subprocess.run(["git", *arguments], cwd=self.root, check=True)
        return self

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
            if (lines := sum(map(_line_count, files))) > room or (root / package.name).exists():
                continue
            room -= lines
            for file in files:
                copy = root / file.relative_to(package.parent)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
        return Rig(root, self._home)._tracked()

    def emptied(self):
        """With no cache."""
        shutil.rmtree(self._home, ignore_errors=True)
        return self

    def run(self, program, *arguments, peaks=None):
        """Wall seconds. Exit status 1 means findings, to all three programs."""
        command = [find_program(program) or program, *arguments]
        began = time.perf_counter()
        options = {"cwd": self.root, "env": self._environment, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, **options) as process:
            if peaks is not None:
                with PeakMemory(process.pid) as peak:
                    process.wait()
                peaks.append(peak.megabytes)
        if process.returncode not in (0, 1):
            raise subprocess.CalledProcessError(process.returncode, command)
        return time.perf_counter() - began

    def check(self, peaks=None):
        return self.run("claimant", "check", peaks=peaks)

    def check_after_edit(self):
        (self.root / self.edited_file).write_text(self._edited_text(1), "utf-8")
        try:
            return self.check()
        finally:
            (self.root / self.edited_file).write_text(self._edited_text(-1), "utf-8")

    @contextlib.contextmanager
    def judging_ruff(self):
        (settings := self.root / "claimant.toml").write_text('tools = ["ruff"]\n')
        try:
            yield
        finally:
            settings.unlink()

    @contextlib.contextmanager
    def editor(self):
        """A new server with both files open."""
        with ScriptedEditor(self.root, env=self._environment, patience=600) as editor:
            try:
                editor.start(initializationOptions={"prompts": True, "notifications": True})
                editor.open(self.sink_file)
                editor.open(self.edited_file)
                yield editor
            finally:
                (self.root / self.edited_file).write_text(self._edited_text(-1), "utf-8")

    def has_the_claim(self, diagnostics):
        """Ours, with its path. A linter's stands there either way."""
        return any(
            one["range"]["start"]["line"] == self.sink_line and one.get("relatedInformation")
            for one in diagnostics
        )

    def save(self, editor, number, rest=0):
        """Seconds from sending the changed text to the diagnostic appearing or clearing."""
        time.sleep(rest)
        text, began = self._edited_text(number), time.perf_counter()
        editor.save(self.edited_file, text)
        editor.next_diagnostics(self.sink_file, lambda found: self.has_the_claim(found) == bool(number % 2))
        return time.perf_counter() - began

    def store_with_pins(self, count):
        store, chance = self.root.with_name("store"), random.Random(0)
        store.mkdir(exist_ok=True)
        long_enough = [name for name, lines in self._sizes.items() if lines >= 100]
        with ScriptedEditor(
            self.root, env=self._environment | {"CLAIMANT_STORE": str(store)}, patience=600
        ) as editor:
            editor.start()
            for number in range(count):
                name = chance.choice(long_enough)
                first = chance.randint(1, self._sizes[name] - 15)
                editor.command(
                    "claimant.evidence.add",
                    {"source": f"{name}::{first},{first + 14}", "why": f"Pin {number}"},
                )
        return str(store)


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
