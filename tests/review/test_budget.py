"""The budget goes to what was chosen."""

import json
import re

import pytest

from lsp_server.workspace.tokens import count_tokens
from tests.review.samples import SHOP, STORE, VIEWS, at, written_prompt

SINK = at("store.py", "execute(query)")
OTHER_ROUTES = "".join(
    f'\n\n@app.get("/other/{n}")\ndef other_{n}():\n    return {{"rows": find(request.args["q{n}"])}}\n'
    for n in range(12)
)
FILLER = "".join(f"    total_{n} = compute_subtotal(basket_{n}, rate={n})\n" for n in range(120))


def assembled(project, **arguments):
    return project.run("flow.assemble", **arguments).model_copy(update={"prompt": written_prompt(project)})


def quoted_lines(prompt):
    return re.findall(r"(?m)^ *\d+ \| (.*\S)", prompt)


def test_pins_outrank_paths(project):
    project.write({**SHOP, "views.py": VIEWS + OTHER_ROUTES})
    project.run("evidence.add", source="store.py::4,7", why="Builds the query.", relevance="high")
    project.run("evidence.add", source="auth.py::6,13", why="The only check.", relevance="low")
    whole = assembled(project)
    tight = assembled(project, budget=sum(one.tokens for one in whole.included) + 120)
    assert tight.left_out == [] and "abort(401)" in tight.prompt
    assert tight.tokens <= tight.budget < whole.tokens


def test_only_paths_that_touch_a_pin_enter(project):
    project.write({**SHOP, "views.py": VIEWS + OTHER_ROUTES})
    project.run("evidence.add", source="views.py::16,22", why="The search route.")
    prompt = assembled(project).prompt
    assert prompt.count("untrusted input") == 1 and "at views.py:19: untrusted input" in prompt
    assert "Left out: 12 paths" in prompt and "Left out: 12 paths" in project.run("report").text


def test_beside_a_gathered_claim_the_others_are_named_without_their_paths(project):
    store = STORE.replace(
        "    return cursor.execute(query)", "    open(name)\n    return cursor.execute(query)"
    )
    project.write({**SHOP, "store.py": store}).run("flow.gather", sink="store.py:8")
    prompt = assembled(project).prompt
    assert "path_traversal at `store.py:7`" in prompt and prompt.count(": untrusted input\n") == 1


def test_a_claim_that_only_passes_a_gathered_pin_is_counted_and_not_quoted(project):
    views = VIEWS.replace("    if not is_short(name)", "    archive(name)\n    if not is_short(name)")
    project.write({**SHOP, "views.py": views}).run("flow.gather", sink=SINK)
    assert "command_injection" not in assembled(project).prompt
    assert "3 more findings stand elsewhere" in project.run("report").text
    project.run(
        "evidence.add", source="views.py::search", why="A person's pin brings in all that touches it."
    )
    assert "command_injection" in assembled(project).prompt


def test_no_code_is_quoted_twice(project):
    project.write(SHOP).run("flow.gather", sink=SINK)
    project.run("evidence.add", source="store.py::6,7", why="Lies inside another pin.")
    prompt = assembled(project).prompt
    assert "Lies inside another pin." in prompt
    assert prompt.count("SELECT * FROM products WHERE") == 1
    assert len(set(quoted_lines(prompt))) == len(quoted_lines(prompt))


def test_a_long_function_shrinks_to_what_matters_and_says_so(project):
    views = VIEWS.replace('    return {"rows": find(name)}', FILLER + '    return {"rows": find(name)}')
    project.write({**SHOP, "views.py": views}).run("flow.gather", sink=SINK)
    assert "total_60" in assembled(project).prompt
    short = assembled(project, budget=1200)
    assert short.left_out == [] and short.tokens <= 1200 and "1 shortened" in short.summary
    assert "total_60" not in short.prompt and "shortened" in short.prompt.lower()
    for code in ("@login_required", "def search():", "request.args", "abort(400)", "find(name)}"):
        assert any(code in line for line in quoted_lines(short.prompt))
    assert project.run("verify").exit_status() == 0


@pytest.mark.parametrize("budget", [None, 700])
def test_the_tokens_shown_are_those_of_the_prompt(project, budget):
    project.write({**SHOP, "claimant.toml": f"token_budget = {budget}\n" * bool(budget)})
    project.run("flow.gather", sink=SINK)
    listing, result = project.run("evidence.list", tokens=True), assembled(project)
    assert (listing.prompt_tokens, listing.budget) == (count_tokens(result.prompt), budget)
    shown = {one.evidence_id: one for one in listing.evidence}
    assert all(shown[one.evidence_id].tokens == one.tokens for one in result.included)
    left_out = [name for name, one in shown.items() if one.left_out]
    assert left_out == sorted(one.evidence_id for one in result.left_out) and bool(left_out) == bool(budget)


@pytest.mark.parametrize("operation", ["evidence.add", "flow.gather"])
def test_another_tools_claim_is_in_the_bundle_once_it_is_pinned(project, cli, tmp_path, operation):
    region = {"startLine": 12}
    place = {"physicalLocation": {"artifactLocation": {"uri": "store.py"}, "region": region}}
    finding = {"ruleId": "odd-order", "message": {"text": "An odd order"}, "locations": [place]}
    run = {"tool": {"driver": {"name": "scanner"}}, "results": [finding]}
    (report := tmp_path / "report.sarif").write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    project.write(SHOP)
    claims = cli("check", "--import", report, "--format", "json").json["claims"]
    [name] = [claim["id"] for claim in claims if claim["message"] == "An odd order"]
    assert cli(*operation.split("."), "--claim", name).status == 0

    report.unlink()
    cli("check")
    project.write({"store.py": "# The store.\n" + STORE})
    assert "An odd order" in assembled(project).prompt
    assert name in (project.root / "build/bundle.json").read_text()
