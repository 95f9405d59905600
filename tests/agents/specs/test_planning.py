import pytest

from lsp_server.agents.specs.analyze import templates_of
from lsp_server.agents.specs.parsing import parse_spec
from lsp_server.agents.specs.sentences import draft_by_rule
from tests.agents.specs.shop import analyze, envelope, rename
from tests.claims.claimants.models.stand_in import KEY, Answer, says


def drafted(project, text):
    return draft_by_rule(
        text, templates_of(project.session.checker), {"shop", "shop/", "shop/db.py"}.__contains__
    )


@pytest.mark.parametrize(
    ("text", "specs"),
    [
        ("Find SQL injection vulnerabilities in this repo.", [analyze()]),
        ("are there any SQL injections?", [analyze()]),
        ("check for CWE-89", [analyze()]),
        ("look for cross-site scripting and path traversal", [analyze("xss"), analyze("path_traversal")]),
        ("find dead code; then find hard-coded secrets", [analyze("dead_code"), analyze("hardcoded_secret")]),
        ("find null dereferences", [analyze("null_deref")]),
        ("scan everything", [analyze("")]),
        ("check shop/db.py", [analyze("", params={"paths": ["shop/db.py"]})]),
        ("quickly check for xss in `shop`", [analyze("xss", params={"paths": ["shop"], "mode": "quick"})]),
        (
            "audit for high-severity security issues",
            [analyze("", params={"mode": "audit", "severity_min": "high"})],
        ),
        ("new sql injection since origin/Main", [analyze(scope={"parent_snapshot_id": "git:origin/Main"})]),
        ("find sqli at v1.2", [analyze(scope={"snapshot_id": "git:v1.2"})]),
        ("Please rename the function shop.db.find() to fetch.", [rename()]),
    ],
)
def test_rules_read_a_sentence(project, text, specs):
    draft = drafted(project, text)
    assert (list(map(parse_spec, draft.specs)), draft.questions) == (list(map(parse_spec, specs)), [])


@pytest.mark.parametrize(
    ("text", "edit_type", "params"),
    [
        (
            "add parameter limit: int = 10 to a.b",
            "add_parameter",
            {"name": "limit", "annotation": "int", "default": "10"},
        ),
        ("add a parameter tag to a.b with default None", "add_parameter", {"name": "tag", "default": "None"}),
        ("remove the unused argument limit from a.b", "remove_parameter", {"name": "limit"}),
        (
            "change the return type of a.b to dict[str, int]",
            "change_return_type",
            {"return_type": "dict[str, int]"},
        ),
        (
            "extract lines 3-9 of a.b into a function named c",
            "extract_function",
            {"start_line": "3", "end_line": "9", "name": "c"},
        ),
        ("inline a.b", "inline_function", {}),
    ],
)
def test_rules_read_each_kind_of_edit(project, text, edit_type, params):
    [spec] = drafted(project, text).specs
    assert spec["operations"] == [{"type": edit_type, "target": "a.b", "params": params}]
    assert parse_spec(spec).dry_run


def test_rules_read_retrievals(project):
    texts = ("Who calls shop.db.find?", "show code related to Cart", "find code that sends mail")
    calls, related, words = (parse_spec(drafted(project, text).specs[0]) for text in texts)

    assert (calls.seed_symbols, calls.expansion_policy.follow_imports) == (["shop.db.find"], False)
    assert (related.seed_symbols, related.expansion_policy.follow_imports) == (["Cart"], True)
    assert (words.mode, words.query) == ("hybrid", "sends mail")


@pytest.mark.parametrize(
    "text",
    [
        "make it faster",
        "fix the sql injection",
        "find race conditions",
        "check for injection",
        "find everything except xss",
        "don't rename a.b to c",
        "rename the search function",
        "find xss in web/views.py",
        "취약점을 찾아줘",
        "...",
    ],
)
def test_it_asks_rather_than_guess(shop, text):
    plan = shop.run("plan", text=text)
    assert (plan.specs, len(plan.questions), plan.exit_status()) == ([], 1, 1)


def test_words_that_a_plan_leaves_out_are_named(shop):
    plan = shop.run("plan", text="find xss and race conditions")
    assert [spec["template_id"] for spec in plan.specs] == ["xss"]
    assert '"race conditions"' in plan.questions[0]
    assert '"빼고"' in shop.run("plan", text="xss 빼고").questions[0]


def test_a_plan_is_validated_can_be_piped_to_execute_and_replays(shop, cli):
    assert "git knows no commit" in shop.run("plan", text="find xss since yesterday").questions[0]
    assert "shop/db.py:6" in cli("execute", "-", stdin=cli("plan", "find sql injection in shop").out).out

    plan = shop.run("plan", text="find xss in shop/db.py")
    (shop.root / "shop/db.py").unlink()
    assert plan.specs
    assert shop.run("replay", request_id=plan.request_id).identical


def test_a_model_plans_repairs_its_spec_and_replays_from_the_log(model, shop):
    model.answers = [says({"specs": [analyze("sqli")], "questions": []}), says({"specs": [analyze()]})]
    plan = shop.run("plan", text="could someone tamper with our queries?")

    assert (plan.planner, plan.specs, plan.questions) == ("model", [analyze()], [])
    assert "There is no template 'sqli'" in model.requests[1]["messages"][-1]["content"]
    replay = shop.run("replay", request_id=plan.request_id)
    assert (replay.identical, len(replay.llm_decisions), len(model.requests)) == (True, 2, 2)
    assert KEY not in replay.model_dump_json()


def test_a_model_may_ask_back_and_cannot_plan_to_apply(model, shop, plug):
    plug(lambda execution, spec: envelope())
    model.answers = [says({"specs": [], "questions": ["Which?"]}), says({"specs": [rename(dry_run=False)]})]

    assert shop.run("plan", text="tidy up").questions == ["Which?"]
    assert parse_spec(shop.run("plan", text="tidy up").specs[0]).dry_run


@pytest.mark.parametrize(
    "answer", [Answer(status=500), says("Sure!"), says('{"specs": [{"inte', "length"), says({"specs": [1]})]
)
def test_rules_stand_in_for_a_model_that_fails(model, shop, answer):
    model.answers = [answer]
    plan = shop.run("plan", text="find sql injection")

    assert (plan.planner, plan.specs) == ("rules", [analyze()])
    assert plan.notes[0].startswith("Planned by rule instead.")
    assert shop.run("replay", request_id=plan.request_id).identical


def test_the_model_can_be_left_out(model, shop):
    assert shop.run("plan", text="find xss", no_model=True).planner == "rules"
    assert model.requests == []
