"""Claims depend on the code that they read: not on other code, on the order of files or on past edits."""

import os
import random
import re
from dataclasses import replace

import pytest

from lsp_server.engine.api import Engine, Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from tests.engine.taint.test_cases import CASES

SEEDS = range(int(os.environ.get("CLAIMANT_SEEDS", "120")) // 10)
MODULES = ("mod_a", "mod_b", "mod_c", "mod_d")
FUNCTIONS = ("first", "second", "third")
HEAD = f"""\
import os, shlex, {", ".join(MODULES)}
from flask import request
SHARED = 'ls'
TABLE = {{'k': 'ls'}}
class Box:
    def __init__(self, held): self.held = held
    def put(self, value): self.held = value
    def get(self): return self.held
BOX = Box('ls')
"""
STATEMENTS = (
    "x = request.args['q']",
    "x = x + request.form['f']",
    "x = 'ls'",
    "x = shlex.quote(x)",
    "x = {module}.{function}(x)",
    "x = {module}.{function}(x)",
    "{module}.{function}(request.args['r'])",
    "x = {module}.SHARED",
    "{module}.SHARED = x",
    "x = x + {module}.TABLE['k']",
    "{module}.TABLE['k'] = x",
    "x = {module}.BOX.get()",
    "{module}.BOX.put(x)",
    "x = {module}.Box(x).get()",
    "if len(x) > 3: return x",
    "os.system('ls ' + x)",
    "os.system('ls ' + x)",
    "eval(x)",
)
# Its methods and fields have the names that others use.
HANDLES_INPUT = """\
class Note{n}:
    def __init__(self, held): self.held = self.value = self.name = held
    def put(self, value): self.held = value
    def get(self): return self.held
    def run(self, value): return len(value)
NOTE{n} = Note{n}('')
def note{n}():
    global LAST{n}
    LAST{n} = request.args['note']
    NOTE{n}.put(LAST{n})
    return Note{n}(NOTE{n}.get()).run(LAST{n})
"""
UNRELATED = {
    "empty functions": "".join(f"def empty{n}(): pass\n" for n in range(4000)),
    "handlers of input": "from flask import request\n"
    + "".join(HANDLES_INPUT.format(n=n) for n in range(30)),
}


def random_function(chance, name):
    body = [
        chance.choice(STATEMENTS).format(module=chance.choice(MODULES), function=chance.choice(FUNCTIONS))
        for _ in range(chance.randint(2, 5))
    ]
    return "\n    ".join([f"def {name}(x):", *body, "return x\n"])


def random_program(chance):
    return {
        f"{module}.py": HEAD + "".join(random_function(chance, name) for name in FUNCTIONS)
        for module in MODULES
    }


def marked_case(folder):
    paths = [path for path in sorted(folder.rglob("*.*")) if path.suffix != ".pyc"]
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def snapshot(texts):
    return Snapshot({path: SourceFile.of(text) for path, text in texts.items()})


def findings(texts, engine=None):
    return (engine or Engine(Options())).analyse(snapshot(texts)).findings


@pytest.mark.parametrize("kind", UNRELATED)
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 4])
def test_unrelated_code_changes_no_claim(seed, kind):
    chance = random.Random(seed)
    texts = random_program(chance)
    expected = findings(texts)
    path = chance.choice(["aaa.py", "zzz.py", "tests/test_notes.py"])
    extended = chance.choice(sorted(texts))

    assert any(one.paths for one in expected)
    assert findings(texts | {path: UNRELATED[kind]}) == expected
    assert findings(texts | {extended: texts[extended] + UNRELATED[kind]}) == expected


@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_the_marked_cases_keep_their_claims_among_unrelated_code_and_in_any_order(folder):
    texts = marked_case(folder)
    files = [*texts.items(), ("notes.py", UNRELATED["handlers of input"])]
    random.Random(folder.name).shuffle(files)

    assert findings(dict(files)) == findings(texts)


def renamed(text, names):
    return re.sub(r"\bmod_\w\b", lambda match: names[match[0]], text)


def claims_by_place(texts, names):
    """Under other names for the modules, told in the usual ones. Equally good paths come in any order."""
    usual = {new: old for old, new in names.items()}

    def place(span):
        return span._replace(file_path=renamed(span.file_path, usual))

    found = findings({renamed(path, names): renamed(text, names) for path, text in texts.items()})
    return {
        (place(one.span), one.type): (one.basis, sorted([place(step.span) for step in p] for p in one.paths))
        for one in found
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_renaming_files_changes_no_claim(seed):
    chance = random.Random(seed)
    texts = random_program(chance)
    expected = claims_by_place(texts, dict(zip(MODULES, MODULES, strict=True)))

    for names in (MODULES[::-1], chance.sample(MODULES, len(MODULES))):
        assert claims_by_place(texts, dict(zip(MODULES, names, strict=True))) == expected


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_the_way_in_which_a_program_was_written_changes_no_claim(seed, tmp_path):
    """Another program becomes this one, file by file, with restarts from the cache on the way."""
    chance = random.Random(seed)
    texts, final = random_program(chance), random_program(chance)
    engine = Engine(Options(), tmp_path)
    findings(texts, engine)

    for path in chance.sample(sorted(final), len(final)):
        if chance.random() < 0.5:
            engine.store()
            engine = Engine(Options(), tmp_path)
        texts[path] = final[path]
        report, cold = engine.analyse(snapshot(texts)), Engine(Options()).analyse(snapshot(texts))
        assert replace(report, solved=0) == replace(cold, solved=0)


GUESSED = {
    "jobs.py": """\
import os
from flask import request
class Job:
    def launch(self, command): os.system(command)
    def wanted(self): return request.args['q']
""",
    "views.py": """\
import os, jobs
from flask import request
def start(job): job.launch(request.args['q'])
def repeat(job): os.system(job.wanted())
""",
}


def test_methods_of_the_same_name_in_an_unrelated_file_change_no_claim():
    methods = "    def launch(self, command): pass\n    def wanted(self): return ''\n"
    namesakes = "".join(f"class Other{n}:\n{methods}" for n in range(30))

    assert len(findings(GUESSED)) == 2
    assert findings(GUESSED | {"others.py": namesakes}) == findings(GUESSED)
