"""Tests and build scripts do not block proofs about the application, and may run the workspace's own code."""

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from tests.engine.refute.proofs.examining import SHELL, SQL, examine

CODE = "code_injection"
QUERY = """\
PROGRAM, NAMES = "ls", ["-l"]
def _run(db, table):
    «db.execute(f"SELECT {' '.join(NAMES)} FROM {table} WHERE a = %s", [os.path.sep])»
def f(db):
    _run(db, str(PROGRAM))
"""
COMMAND = "PROGRAM = 'ls'\ndef f():\n    «os.system(PROGRAM)»\n"
CHANGES = [
    (SQL, QUERY, "import app\ndef use(k, v):\n    setattr(app, k, v)\n"),
    (SQL, QUERY, "import importlib\ndef use(k, v):\n    setattr(importlib.import_module(k), k, v)\n"),
    (SQL, QUERY, "def use(text):\n    exec(text)  # import\n"),
    (SQL, QUERY, "import app\ndef use(v):\n    app.PROGRAM = v\n"),
    (SQL, QUERY, "from app import NAMES\ndef use(v):\n    NAMES.append(v)\n"),
    (SQL, QUERY, "from app import _run\n"),
    (SQL, QUERY, "import builtins\nbuiltins.str = repr\n"),
    (SQL, QUERY, "class Cursor:\n    def execute(self, query): ...\n"),
    (SQL, QUERY, "from psycopg2.extensions import AsIs\n"),
    (SQL, QUERY, "import app\napp.PROGRAM = = (\n"),
    (SHELL, COMMAND, "import app, os\ndef use(v):\n    os.environ['PATH'] = v\n"),
]
CHANGE = CHANGES[0][2]
ROUTE = "from flask import Flask\nsite = Flask('a')\n@site.route('/')\ndef test_page(): ...\n"


@pytest.mark.parametrize(("claim_type", "program", "change"), CHANGES, ids=[case[2] for case in CHANGES])
def test_what_blocks_a_proof_does_not_in_a_test(claim_type, program, change):
    assert not examine(claim_type, f"{program}--- tools/helper.py\n{change}").proof
    examination = examine(claim_type, f"{program}--- tests/helper.py\n{change}")
    assert examination.proof, examination.obstacle


@pytest.mark.parametrize(
    ("files", "is_proved"),
    [
        (f"--- conftest.py\n{CHANGE}", True),
        (f"--- load_test.py\n{CHANGE}def test_load(): ...\n", True),
        (f"--- setup.py\nimport setuptools\n{CHANGE}", True),
        (f"--- docs/conf.py\n{CHANGE}", True),
        (f"--- tests/a.py\n{CHANGE}--- tests/b.py\n--- main.py\nfrom tests import b\n", True),
        (f"--- tests/a.py\n{CHANGE}--- tests/__init__.py\n--- main.py\nRUNNER = 'tests.Runner'\n", True),
        (f"--- load_test.py\n{CHANGE}", False),
        (f"--- docs/tutorial.py\n{CHANGE}{ROUTE}", False),
        (f"--- docs/views.py\n{CHANGE}--- main.py\nVIEWS = 'docs.views'\n", False),
        (f"--- shop/docs/views.py\n{CHANGE}", False),
        (f"--- testing/tool.py\n{CHANGE}", False),
        (f"--- test/views.py\n{CHANGE}{ROUTE}", False),
        (f"--- setup.py\n{CHANGE}", False),
        (f"--- shop/__init__.py\n--- shop/setup.py\nimport setuptools\n{CHANGE}", False),
        (f"--- tests/a.py\n{CHANGE}--- main.py\nfrom tests import a\n", False),
        (f"--- tests/a.py\n{CHANGE}--- main.py\nfrom tests.a import *\n", False),
        (f"--- tests/a.py\n{CHANGE}--- main.py\nimport a\n", False),
        (f"--- tests/a.py\n{CHANGE}--- tests/b.py\nfrom . import a\n--- main.py\nimport tests.b\n", False),
        (f"--- tests/__init__.py\n{CHANGE}--- tests/b.py\n--- main.py\nimport tests.b\n", False),
        (f"--- tests/a.py\n{CHANGE}--- main.py\nHOOK = 'tests.a:use'\n", False),
        (f"--- shop/tests/models.py\n{CHANGE}--- main.py\nINSTALLED_APPS = ['shop.tests']\n", False),
    ],
    ids=lambda value: str(value).replace(CHANGE, ""),
)
def test_a_file_counts_as_the_application_unless_it_is_known_to_run_apart(files, is_proved):
    assert bool(examine(SQL, QUERY + files).proof) == is_proved


def test_a_remembered_proof_falls_when_the_application_imports_the_test():
    engine, program = Engine(Options()), f"{QUERY}--- tests/a.py\n{CHANGE}--- main.py\n"
    assert examine(SQL, program + "import json\n", engine).proof
    assert not examine(SQL, program + "import tests.a\n", engine).proof
    assert examine(SQL, program + "import json\n", engine).proof


PRELUDE = """\
PROGRAM, NAMES = "ls", ["-l"]
--- shop/__init__.py
--- shop/version.py
VERSION = 1
--- examples/pip.py
--- tests/test_shop.py
import app, os, subprocess, sys, tempfile, unittest
from pathlib import Path
ROOT = Path(__file__).resolve().parent.parent
"""


def in_a_test(statements, claim_type=SHELL):
    lines = "".join(f"    {line}\n" for line in statements.split("\n"))
    return claim_type, f"{PRELUDE}def test_it(x):\n{lines}"


def run(arguments, before="pass"):
    return in_a_test(f"{before}\n«subprocess.run({arguments})»")


def attribute(more="", base="unittest.TestCase"):
    head = f"class Shop({base}):\n    def setUp(self):\n        self.program = 'ls'\n"
    return SHELL, f"{PRELUDE}{head}    def test_it(self):\n        «os.system(self.program)»\n{more}"


TEMPORARY = "with tempfile.NamedTemporaryFile() as f:\n    name = f.name"
SAFE = [
    run('[sys.executable, "-m", "shop", "--help"], stdin=subprocess.PIPE'),
    run('[sys.executable, "-m", "shop.version", name], cwd=tempfile.mkdtemp()', TEMPORARY),
    run('[sys.executable, ROOT / "shop" / "version.py"]'),
    run('[sys.executable, "version.py"], cwd=ROOT.joinpath("shop")'),
    run('[sys.executable, "-m", "shop"]', 'x.chdir()\nx.write_text("a = 1")'),
    run('[sys.executable, os.path.join(os.path.dirname(__file__), "..", "shop", "version.py")]'),
    run('["make", "html"], cwd=str(ROOT / "docs")'),
    run('["npm", "run", "build"], cwd=ROOT, shell=os.name == "nt"'),
    run('["openssl", "genrsa", "-out", "/tmp/a.key", "2048"]'),
    in_a_test('«exec((ROOT / "shop/version.py").read_text(), {})»', CODE),
    in_a_test('with open(ROOT / "shop/version.py", encoding="utf-8") as f:\n    «exec(f.read(), {})»', CODE),
    attribute(),
    attribute("class Other(Shop):\n    program = 'pwd'\n"),
    attribute("--- tests/test_b.py\nclass B:\n    def test_b(cls):\n        cls.program = input()\n"),
]
UNSAFE = [
    run('[sys.executable, "-m", "shop", x]'),
    run('[sys.executable, "-m", "shop", *x]'),
    run('[sys.executable, "-m", "shop"], cwd=x'),
    run('[sys.executable, "-m", "shop"], env=x'),
    run('[sys.executable, "-m", "shop"], shell=True'),
    run('[sys.executable, "-m", "shop"]', 'os.environ["PYTHONPATH"] = x'),
    run('[sys.executable, "-m", "shop"]', "os.chdir(x)"),
    run('[sys.executable, "-m", "shop", name]', f"{TEMPORARY}\n    f.write(x)"),
    run('[sys.executable, "-m", "pytest"]'),
    run('[sys.executable, "-m", "pip"]'),
    run('[sys.executable, "submission.py"], cwd=ROOT'),
    run('[sys.executable, "shop/version.py"]'),
    run("[sys.executable, name]", TEMPORARY),
    run('[sys.executable, ROOT / x / "version.py"]'),
    run('[sys.executable, ROOT.parent / "shop/version.py"]'),
    run('[sys.executable, ROOT / "/shop/version.py"]'),
    run('[sys.executable, ROOT / "../project/shop/version.py"]'),
    run('[sys.executable, (ROOT / "shop/a/b/..").parent / "version.py"]'),
    run('["make"]'),
    run('["make"], cwd=tempfile.mkdtemp()'),
    run('["make", "-f", "-"], cwd=ROOT'),
    run('["make"], cwd=ROOT, stdin=x'),
    run('["npm", "exec", "tool"], cwd=ROOT'),
    run('["openssl", "rsa", "-engine", "/tmp/a.so"]'),
    in_a_test("app.PROGRAM = x\n«os.system(app.PROGRAM)»"),
    in_a_test("setattr(app, x, x)\n«os.system(app.PROGRAM)»"),
    in_a_test('app.NAMES.append(x)\n«os.system("ls " + " ".join(app.NAMES))»'),
    in_a_test('globals().update(x)\n«subprocess.run(["make"], cwd=ROOT)»'),
    in_a_test('exec(x, globals())\n«subprocess.run(["make"], cwd=ROOT)»'),
    in_a_test('«exec((ROOT / "uploads/job.py").read_text(), {})»', CODE),
    in_a_test('«exec((ROOT / "shop/version.py").read_text() + x, {})»', CODE),
    in_a_test('file = ROOT / "shop/version.py"\nfile.write_text(x)\n«exec(file.read_text(), {})»', CODE),
    in_a_test('with open(ROOT / "shop/version.py", "w+") as f:\n    «exec(f.read(), {})»', CODE),
    attribute("    def other(self, x):\n        self.program += x\n"),
    attribute("    def other(self, x):\n        setattr(self, x, x)\n"),
    attribute("    @property\n    def program(self):\n        return input()\n"),
    attribute("--- tests/test_b.py\nfrom test_shop import Shop\nclass B(Shop):\n    program = input()\n"),
    attribute("--- conftest.py\ndef prepare(request):\n    request.cls.program = input()\n"),
    attribute("--- main.py\nimport tests.test_shop\n"),
    attribute(base="forms.Form"),
]


def own_part(case):
    return case[1].removeprefix(PRELUDE)


@pytest.mark.parametrize("case", [*SAFE, in_a_test("«os.system(app.PROGRAM)»")], ids=own_part)
def test_a_test_may_run_what_belongs_to_the_workspace(case):
    examination = examine(*case)
    assert examination.proof, examination.obstacle


@pytest.mark.parametrize("case", SAFE, ids=own_part)
def test_the_application_may_not(case):
    assert not examine(case[0], case[1].replace("tests/test_shop.py", "shop/views.py")).proof


@pytest.mark.parametrize("case", UNSAFE, ids=own_part)
def test_being_in_a_test_proves_nothing_by_itself(case):
    examination = examine(*case)
    assert not examination.proof
    assert examination.obstacle
