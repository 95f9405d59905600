"""A value is known only if nothing else can have made it, changed it or passed it."""

import re

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import MAX_FILE_BYTES
from tests.engine.refute.proofs.examining import examine
from tests.engine.refute.proofs.value_cases import PROVABLE, UNPROVABLE


@pytest.mark.parametrize("name", UNPROVABLE)
def test_no_proof_where_input_may_arrive(name):
    examination = examine(*UNPROVABLE[name])
    assert not examination.proof
    assert examination.obstacle


@pytest.mark.parametrize("name", PROVABLE)
def test_a_proof_for_the_sound_look_alike(name):
    examination = examine(*PROVABLE[name])
    assert examination.proof, examination.obstacle


@pytest.mark.parametrize("name", ["constant", "private"])
def test_an_excluded_file_blocks_what_it_could_change(name):
    assert not examine(*PROVABLE[name], excluded=("vendor/patch.py",)).proof
    assert not examine(*PROVABLE[name], passed_over={"vendor/": "it is not checked out"}).proof


def variations(program):
    """Without each other file, and with each other line turned into `pass`, so that nothing else moves."""
    lines = program.split("\n")
    for number, line in enumerate(lines):
        if line.startswith("--- "):
            yield "\n".join(lines[:number]) + "\n"
        elif line.strip() and "«" not in line:
            yield "\n".join([*lines[:number], re.sub(r"\S.*", "pass", line), *lines[number + 1 :]])


def test_a_remembered_proof_falls_with_the_edit_that_undoes_it():
    engine, undone = Engine(Options()), 0
    for claim_type, program in (*UNPROVABLE.values(), *PROVABLE.values()):
        cold = examine(claim_type, program)
        for variation in variations(program):
            if "«" in variation:
                before = examine(claim_type, variation, engine)
                assert before == examine(claim_type, variation), variation
                assert examine(claim_type, program, engine) == cold, program
                undone += bool(before.proof and not cold.proof)
    assert undone > 50


def test_a_remembered_proof_falls_when_a_file_is_left_out():
    engine = Engine(Options())
    assert examine(*PROVABLE["constant"], engine).proof
    assert not examine(*PROVABLE["constant"], engine, excluded=("vendor/patch.py",)).proof
    assert examine(*PROVABLE["constant"], engine).proof


def test_a_page_template_can_call_a_private_function():
    claim_type, program = PROVABLE["private"]
    assert not examine(claim_type, program + "--- page.html\n{{ app._run(db, request.args.q) }}").proof


@pytest.mark.parametrize(
    ("name", "script", "is_proved"),
    [
        ("bin/report", "#!/usr/bin/env python3\nimport app, sys\napp.T = sys.argv[1]\n", False),
        ("bin/report", "#!/usr/bin/env python3\nimport site_package\nsite_package.inner.T = 1\n", False),
        ("run.sh", "python -c 'from app import f; f(1, 2)'\n", False),
        ("study.ipynb", '{"cells": [{"source": ["import app\\n", "fill(app)"]}]}', False),
        ("study.ipynb", '{"cells": [{"source": "# Sales\\n%run app.py"}]}', False),
        ("study.ipynb", '{"cells": [], "plot": "%s"}' % ("a" * MAX_FILE_BYTES), False),
        ("study.ipynb", '{"cells": [{"source": "import json", "outputs": ["app"]}]}', True),
        ("nightly.cron", "import app\nfill(app)\n", False),
        ("bin/job", "import importlib, sys\nfill(importlib.import_module(sys.argv[1]))\n", False),
        ("guide.md", "import app\n", True),
        ("bin/other", "#!/usr/bin/env python3\nimport json\nprint(json.dumps(1))\n", True),
        ("NOTICE", "The app is T-shaped.\n", True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_python_in_another_kind_of_file_blocks_what_it_names(project, name, script, is_proved):
    project.write({name: script}).commit()
    engine = Engine(Options())
    assert examine(*PROVABLE["constant"], engine).proof
    for snapshot in (project.workspace.snapshot(), project.workspace.commit_snapshot("HEAD")):
        assert not snapshot.files
        assert bool(examine(*PROVABLE["constant"], engine, scripts=snapshot.scripts).proof) == is_proved
