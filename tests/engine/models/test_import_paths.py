"""The generated import paths, held to the libraries and to the engine."""

import subprocess
import sys
from textwrap import dedent

import pytest

from lsp_server.engine.api import Engine, Options
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.models.loading import choices
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from scripts.import_paths.alias_file import CHECKOUT, COMMAND, GENERATED, parse, render
from scripts.import_paths.derivation import derive, updated
from scripts.import_paths.named import Named
from scripts.import_paths.signatures import calls_in_rows, parameters_of, ways_past

TEXT = GENERATED.read_text(encoding="utf-8")
PATHS = parse(TEXT)
LIBRARY = library_for(Options())
REGENERATE = f"Correct any sink that is named, and then run `{COMMAND}`."
SAMPLES = 300


def test_the_rows_hold_for_every_installed_library():
    command = [sys.executable, "-m", "scripts.import_paths", "--check"]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}{REGENERATE}"


def test_the_file_is_as_the_script_writes_it():
    assert render(PATHS) == TEXT, REGENERATE


def test_no_path_takes_rows_from_a_name():
    named = Named(CHECKOUT, GENERATED)
    assert not LIBRARY.aliases.has_cycle
    assert not [name for name in named.fixed if LIBRARY.aliases.of(name) != named.aliases.of(name)], (
        REGENERATE
    )
    assert not [path for path in PATHS if LIBRARY.aliases.of(path) != LIBRARY.aliases.of(PATHS[path])]


def plain_sink(name):
    """The position and claim type of a sink that needs nothing but input."""
    rows = LIBRARY.behaviour(name)
    for sink, bit in rows.sinks if rows and not rows.guessed else ():
        position = choices(sink.argument)[0]
        if isinstance(position, int) and sink.part == "whole" and not (sink.when or sink.unless or sink.key):
            return position, LIBRARY.by_bit[bit].id
    return None


def sampled_calls():
    """Of functions, and of the methods of classes, each by one of its other paths."""
    methods = {
        name.rpartition(".")[0]: name.rpartition(".")[2] for name in calls_in_rows() if plain_sink(name)
    }
    calls = [(path, "", *sink) for path, usual in PATHS.items() if (sink := plain_sink(usual))]
    calls += [
        (path, f"().{methods[usual]}", *plain_sink(f"{usual}.{methods[usual]}"))
        for path, usual in PATHS.items()
        if usual in methods and usual.rpartition(".")[2][0].isupper()
    ]
    return calls[:: len(calls) // SAMPLES + 1]


@pytest.mark.parametrize(
    "spelling",
    [
        "from {module} import {last} as it; it",
        "import {module}; {module}.{last}",
        "import {module} as m; m.{last}",
    ],
)
def test_a_sink_is_found_by_its_other_paths(spelling):
    calls, lines = sampled_calls(), []
    for number, (path, method, position, _) in enumerate(calls):
        module, _, last = path.rpartition(".")
        arguments = "'a', " * position + "request.args['a']"
        lines.append(f"def f{number}(): {spelling.format(module=module, last=last)}{method}({arguments})")
    text = "\n".join([*lines, "from flask import request\n"])
    findings = Engine(Options()).analyse(Snapshot({"app.py": SourceFile.of(text)})).findings
    found = {(one.span.start_line, one.type) for one in findings}
    assert len(calls) > SAMPLES // 3
    assert not [call for line, call in enumerate(calls, 1) if (line, call[-1]) not in found]


KIT = {
    "kit/__init__.py": "from kit.core import Link, run, walk, twin, LIMIT\nfrom kit.core import run as start",
    "kit/core.py": """
        LIMIT = 3
        def run(line): ...
        def walk(top): ...
        def twin(): ...
        class Link:
            def ask(self, query): ...
        """,
    "kit/tools/__init__.py": "",
    "kit/tools/more.py": "from kit import run, Link\nSIZE = 3",
    "kit/tools/other.py": "def run(): ...",
    "kit/tools/_inner.py": "from kit import run",
    "kit/globbed.py": "from kit import Link",
    "kit/broken.py": "raise SystemExit",
    "policy/library/kit.toml": """
        [[sink]]
        call = ["kit.run", "kit.walk", "kit.Link.ask", "kit.LIMIT", "gone.run"]
        [[sink]]
        call = "kit.globbed.*.ask"
        [[pattern]]
        call = "kit.core.walk"
        [[model]]
        call = "kit.twin"
        [[model]]
        call = "kit.core.twin"
        """,
}


@pytest.fixture
def kit(tmp_path, monkeypatch):
    for name, text in KIT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(dedent(text))
    monkeypatch.syspath_prepend(tmp_path)
    named = Named(tmp_path, tmp_path / "none.toml")
    return named, derive(named, ["kit", "gone"])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_paths_are_found_by_identity_and_cost_no_name_a_row(kit):
    _, derived = kit
    assert derived.aliases == {
        "kit.core.run": "kit.run",
        "kit.start": "kit.run",
        "kit.tools.more.run": "kit.run",
        "kit.core.Link": "kit.Link",
        "kit.tools.more.Link": "kit.Link",
        # Two rows' names for one function: the rows of both then hold for both.
        "kit.core.walk": "kit.walk",
    }
    assert derived.apart == {"kit.core.twin is kit.twin", "kit.globbed.Link is kit.Link"}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_paths_of_what_is_not_installed_are_kept_while_it_has_rows(kit):
    named, derived = kit
    stored = {"gone.api.run": "gone.run", "kit.old.run": "kit.run", "gone.api.stop": "gone.stop"}
    stored |= {"kit.core.twin": "kit.twin", "kit.start": "kit.walk"}
    kept = {"gone.api.run": "gone.run", "kit.old.run": "kit.run"}
    assert updated(named, stored, derived) == kept | derived.aliases


@pytest.mark.parametrize(
    ("arguments", "faults"),
    [({0, "url"}, 0), ({0}, 1), ({"url"}, 1), ({1, "url"}, 2), ({"proxy"}, 0), ({"uri"}, 1)],
)
def test_a_sink_must_name_an_argument_in_each_way_that_it_can_be_given(arguments, faults):
    parameters = parameters_of(lambda url, data=None, *, proxy=None: None)
    assert len(list(ways_past({"ssrf": arguments}, parameters))) == faults
