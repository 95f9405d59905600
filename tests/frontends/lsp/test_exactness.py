"""After any history of edits, the running server says what a cold run says."""

import os
import random

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.claims import Claim
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace
from tests.client import Client

pytestmark = pytest.mark.asyncio(loop_scope="session")

STEPS = int(os.environ.get("CLAIMANT_EXACTNESS_STEPS", 25))
SEEDS = os.environ.get("CLAIMANT_EXACTNESS_SEEDS", "1 2").split()
BALLAST = 4000
MODULES = ["alpha", "beta", "gamma", "pkg.delta", "pkg.epsilon", "pkg.zeta"]
FUNCTIONS = ["first", "second", "third"]
STATEMENTS = [
    'value = request.args["q"]',
    'value = request.form["f"] + value',
    'value = "constant"',
    "value = shlex.quote(value)",
    "value = str(int(value))",
    "value = {module}.{function}(value)",
    "value = {module}.{function}(value)",
    '{module}.{function}(request.args["q"])',
    "value = {module}.SHARED",
    "{module}.SHARED = value",
    "value = {module}.Box(value).open()",
    "if {module}.FLAG:\n        return value",
    "if {module}.enabled():\n        return value",
    'os.system("ls " + value)',
    'sqlite3.connect("db").execute("SELECT " + value)',
    "eval(value)",
]


def file_of(module):
    return module.replace(".", "/") + ".py"


def random_module(chance):
    def statement():
        return chance.choice(STATEMENTS).format(
            module=chance.choice(MODULES), function=chance.choice(FUNCTIONS)
        )

    parts = [
        "\n" * chance.randrange(3)
        + f"import os, shlex, sqlite3, {', '.join(MODULES)}\nfrom flask import request",
        f'SHARED = "shared"\nFLAG = {chance.random() < 0.3}',
        "def flag(): return FLAG\ndef enabled(): return flag()",
        "class Box:\n    def __init__(self, held):\n        self.held = held\n"
        f"    def open(self):\n        return {chance.choice(['self.held', repr('empty')])}",
    ]
    for function in chance.sample(FUNCTIONS, chance.randint(2, 3)):
        body = [statement() for _ in range(chance.randint(3, 6))]
        parts.append("\n    ".join([f"def {function}(value):", *body, "return value"]))
    return "\n\n".join(parts) + "\n"


def ballast(count):
    return "".join(f"def f{number}(): pass\n" for number in range(count))


def mutated(chance, text):
    """One line replaced, so that most of the file's functions stay as they were."""
    lines, other = text.split("\n"), random_module(chance).split("\n")
    if chance.random() < 0.1:
        return text + "def broken(:\n"

    def simple(some):
        return [n for n, line in enumerate(some) if line.startswith("    ") and line[4] not in " di"]

    lines[chance.choice(simple(lines))] = other[chance.choice(simple(other))]
    return "\n".join(lines)


class History:
    def __init__(self, editor, project, chance):
        self.editor, self.project, self.chance = editor, project, chance
        self.buffers = {}

    def on_disk(self):
        return [name for name in map(file_of, MODULES) if (self.project.root / name).exists()]

    def type(self):
        name = self.chance.choice(self.on_disk())
        if name not in self.buffers:
            self.buffers[name] = (self.project.root / name).read_text()
            self.editor.open(name)
        self.buffers[name] = mutated(self.chance, self.buffers[name])
        self.editor.edit(name, self.buffers[name])
        return name

    def save(self):
        name = self.type()
        self.editor.save(name, self.buffers[name])

    def close(self):
        if self.buffers:
            name = self.chance.choice(sorted(self.buffers))
            del self.buffers[name]
            self.editor.close(name)

    def write(self):
        name = file_of(self.chance.choice(MODULES))
        self.project.write({name: random_module(self.chance).encode()})
        self.editor.report_changes(name)

    def delete(self):
        if len(names := self.on_disk()) > 3:
            (self.project.root / (name := self.chance.choice(names))).unlink()
            self.editor.report_changes(name)

    def rename(self):
        if len(names := self.on_disk()) > 3:
            old, new = self.chance.choice(names), file_of(self.chance.choice(MODULES))
            (self.project.root / old).replace(self.project.root / new)
            self.editor.report_changes(old, new)

    def resize(self):
        """Adds thousands of unrelated functions, or takes them away."""
        file = self.project.root / "ballast.py"
        file.write_text("" if file.read_text() else ballast(BALLAST))
        self.editor.report_changes(file.name)

    def switch_branch(self):
        self.project.commit()
        before = self.project.git("branch", "--show-current")
        self.project.git("switch", "other" if before == "main" else "main")
        self.editor.report_changes(*self.project.git("diff", "--name-only", "--no-renames", before).split())

    def cold_claims(self):
        workspace = Workspace(self.project.root)
        workspace.buffers = dict(self.buffers)
        arguments = {"mode": workspace.settings.editor_mode, "no_cache": True}
        return Client(Session(workspace, FrontEnd.CLI)).run("check", arguments)


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_running_server_equals_a_cold_run(puller, project, seed):
    chance = random.Random(seed)
    project.write({"ballast.py": ""})
    for branch in ("other", "main"):
        project.write(
            {"pkg/__init__.py": "", **{file_of(one): random_module(chance).encode() for one in MODULES}}
        )
        project.commit()
        if branch == "other":
            project.git("branch", branch)
    await puller.enter(project.root)
    history, outcomes = History(puller, project, chance), set()
    moves = ["type", "save", "save", "save", "close", "write", "delete", "rename", "resize", "switch_branch"]

    for step in range(STEPS):
        made = chance.choices(moves, k=chance.randint(1, 3))
        for move in made:
            getattr(history, move)()
        running, cold = await puller.settle(), history.cold_claims()
        story = f"step {step}: {made}, with {sorted(history.buffers)} open and {history.on_disk()} on disk"

        places = [(one.location.file_path, one.location.start_line, one.type) for one in cold.claims]
        assert [
            (one["location"]["file_path"], one["location"]["start_line"], one["type"]) for one in running
        ] == places, story

        placeless = [{key: one[key] for key in Claim.model_fields} for one in running]
        assert placeless == cold.model_dump(mode="json")["claims"], story
        for claim in running:
            steps = [
                one for one in cold.evidences if claim["id"] in one.claim_ids and one.path_index is not None
            ]
            expected = [(one.location.file_path, one.location.start_line) for one in steps]
            assert [(one["file_path"], one["line"]) for path in claim["paths"] for one in path] == expected, (
                story
            )
        for name in map(file_of, MODULES):
            shown = (await puller.pull(name)).items if name in history.buffers else puller.diagnostics(name)
            standing = [one for one in cold.claims if one.location.file_path == name and not one.suppressed]
            expected = {(one.id, one.location.start_line - 1) for one in standing}
            own = [one for one in shown if "companion" not in one.data]
            assert {(one.data["claim_id"], one.range.start.line) for one in own} == expected, story
            steps = {
                (claim["id"], step["line"] - 1)
                for claim in running
                for path in claim["paths"]
                for step in path
                if step["file_path"] == name
            }
            assert {(one.data["claim_id"], one.range.start.line) for one in shown if one not in own} <= steps
        outcomes.add(frozenset(claim["id"] for claim in running))
    assert len(outcomes) > STEPS // 4, "the edits hardly changed the claims, so little was tested"
