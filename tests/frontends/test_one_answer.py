"""With default settings, every front end gives the same claims, and a server holds one engine."""

import json
import random
import subprocess
import sys

import pytest

from examples.scripted_editor import ScriptedEditor
from lsp_server.claims.inputs import Query
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.claims import Claim
from lsp_server.engine import pool
from tests.agents.specs.shop import FILES, SCOPE, analyze, rename
from tests.frontends.lsp.test_exactness import MODULES, file_of, mutated, random_module


def checked(project, *options):
    command = [sys.executable, "-P", "-m", "lsp_server", "check", "--format", "json", *options]
    return json.loads(subprocess.run(command, cwd=project.root, capture_output=True).stdout)["claims"]


def gist(claims):
    return {one["id"]: (one["severity"], one["confidence_basis"], one["message"]) for one in claims}


@pytest.mark.parametrize("seed", [1, 2])
def test_the_editor_both_checks_and_a_bundle_agree(project, seed):
    chance = random.Random(seed)
    texts = {file_of(module): random_module(chance) for module in MODULES}
    project.write({"pkg/__init__.py": "", **{name: text.encode() for name, text in texts.items()}})
    project.commit()
    checked(project)
    with ScriptedEditor(project.root) as editor:
        editor.start()
        for name in texts:
            editor.open(name)
        for name in chance.choices(sorted(texts), k=8):
            texts[name] = mutated(chance, texts[name])
            editor.save(name, texts[name])
            editor.claims()
        for name, text in texts.items():
            source = f"{name}::1,{len(text.splitlines())}"
            editor.command("claimant.evidence.add", {"source": source, "why": "All of it."})
        shown = [{key: claim[key] for key in Claim.model_fields} for claim in editor.claims()]
        editor.command("claimant.flow.assemble", {})
    bundle = json.loads(next(project.root.glob("build/**/bundle.json")).read_text())

    assert len(shown) > 2
    assert checked(project) == shown, "from what is on disk"
    assert checked(project, "--no-cache") == shown
    quoted = next(one["payload"] for one in bundle["sections"] if "elsewhere" in one["payload"])
    assert gist(quoted["claims"]) == gist(claim for claim in shown if not claim["suppressed"])


@pytest.mark.parametrize("caller", [FrontEnd.LSP, FrontEnd.MCP, FrontEnd.HTTP])
def test_default_requests_share_one_engine(project, monkeypatch, caller):
    project.write(FILES).run("evidence.add", source="shop/db.py::4,6", why="The query.")
    made, engine = [], pool.Engine
    monkeypatch.setattr(pool, "Engine", lambda *given: made.append(given) or engine(*given))
    client = project.client.through(caller)
    retrieval = {"intent": "retrieve", "scope": SCOPE, "seed_symbols": ["shop.db.find"]}

    diagnosed = client.session.checker.check(Query(project.workspace.settings.editor_mode))
    answers = [client.run("execute", {"spec": analyze("", limits=given)}) for given in ({}, {"max_paths": 9})]
    for spec in (retrieval, rename()):
        client.run("execute", {"spec": spec})
    if caller is not FrontEnd.HTTP:
        answers.append(client.run("check", {}))
        client.run("flow.assemble", {})

    assert len(made) == 1
    assert diagnosed.claims
    assert all(answer.claims == diagnosed.claims for answer in answers)
