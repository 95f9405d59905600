import json

import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.agents.specs.shop import DATABASE, FILES, FIXED_DATABASE, restarted
from tests.retrieval.store import only, retrieve, rows, spec

CHARGE = "store.billing.charge"


@pytest.mark.parametrize(
    ("seed", "policy", "expected"),
    [
        (CHARGE, only("calls", 0), ""),
        (CHARGE, only("nothing", 3), ""),
        (CHARGE, only("calls"), "Amount add_tax notify checkout test_charge"),
        (CHARGE, only("calls", 2), "Amount add_tax notify checkout test_charge lookup_rate test_checkout"),
        (CHARGE, only("imports"), "store billing views test_store"),
        ("Bank", only("inheritance"), "Gateway transfer"),
    ],
)
def test_the_policy_bounds_the_walk(store, seed, policy, expected):
    _, *found = rows(retrieve(store, seed, expansion_policy=policy))
    assert sorted(name.rpartition(".")[2] for name in found) == sorted(expected.split())


def test_each_result_has_its_route_and_code_and_the_nearer_come_first(store):
    envelope = retrieve(store, CHARGE, expansion_policy=only("calls", 2))
    distances = [len(row["route"]) for row in rows(envelope).values()]
    assert distances == sorted(distances)
    assert rows(envelope)["store.money.lookup_rate"]["route"] == [
        {"from": CHARGE, "relation": "calls", "to": "store.money.add_tax"},
        {"from": "store.money.add_tax", "relation": "calls", "to": "store.money.lookup_rate"},
    ]
    position = list(rows(envelope)).index("store.money.lookup_rate")
    claim, evidence = envelope.claims[position], envelope.evidences[position]
    assert (claim.type, claim.severity, claim.confidence_basis) == ("retrieval_result", "info", "inferred")
    assert claim.message == f"{CHARGE} calls store.money.add_tax, which calls store.money.lookup_rate."
    assert (evidence.kind, evidence.content) == ("code_snippet", "def lookup_rate():\n    return 1.2")
    assert evidence.claim_ids == [claim.id]


def test_what_several_seeds_share_is_more_central(project):
    project.write(
        {"m.py": "def a(): x(); z()\ndef b(): y(); z()\ndef x(): ...\ndef y(): ...\ndef z(): ...\n"}
    )
    assert list(rows(retrieve(project, "a", "b", expansion_policy=only("calls"))))[2] == "m.z"


def test_k_cuts_and_code_can_be_left_out(store):
    envelope = retrieve(store, CHARGE, k=2, include_code=False)
    assert [(one.kind, one.content) for one in envelope.evidences] == [("call_path", "")] * 2
    assert "`k`" in envelope.conclusion.recommendation


@pytest.mark.parametrize("name", ["charge", "billing.charge", "store.charge", "store/billing.py::charge"])
def test_a_seed_is_named_as_people_name_it(store, name):
    assert list(rows(retrieve(store, name, k=1))) == [CHARGE]


def test_an_ambiguous_seed_means_all_and_says_so(store):
    envelope = retrieve(store, "transfer")
    assert sum(row["is_seed"] for row in rows(envelope).values()) == 2
    assert "names 2 symbols" in envelope.summary


def test_an_unknown_seed_gets_the_nearest_names(store):
    with pytest.raises(ClaimantError) as refusal:
        retrieve(store, CHARGE, "store.biling.chrage")
    assert refusal.value.hint_schema["nearest_names"][0] == CHARGE
    assert refusal.value.fixes[0][0] == "seed_symbols.1"


def test_without_the_extra_vector_says_how_to_install_it(store, no_extra):
    for operation in ("validate", "execute"):
        with pytest.raises(ClaimantError, match=r"install '\.\[vector\]'"):
            store.run(operation, spec=spec(CHARGE, mode="vector"))


@pytest.mark.parametrize(
    ("query", "first"),
    [("checking passwords", "verify_password"), ('"picture" NEAR( * -resize: \ud7ff', "resizePicture")],
)
def test_without_the_extra_hybrid_runs_on_text_and_says_so(store, no_extra, query, first):
    envelope = retrieve(store, mode="hybrid", query=query)
    assert next(iter(rows(envelope))) == f"store.accounts.{first}"
    assert "text alone" in envelope.summary
    assert {claim.confidence_basis for claim in envelope.claims} == {"heuristic"}


@pytest.mark.parametrize("query", ["zebra", "?!"])
def test_words_that_match_nothing_find_nothing(store, no_extra, query):
    assert retrieve(store, mode="hybrid", query=query).claims == []


def test_a_forbidden_file_is_never_a_result_and_secrets_are_masked(store, no_extra):
    token = "correct-horse-staple"
    store.write(
        {
            "claimant.toml": 'forbidden_paths = ["store/accounts.py"]',
            "keys.py": f'def github():\n    password = "{token}"\n',
        }
    )
    envelope = retrieve(store, mode="hybrid", query="password")
    assert {claim.location.file_path for claim in envelope.claims} == {"keys.py"}
    assert token not in envelope.model_dump_json()


def test_a_file_that_does_not_parse_is_an_unknown(store):
    store.write({"broken.py": "def half(:\n    ???\n", "empty.py": ""})
    conclusion = retrieve(store, CHARGE, "empty").conclusion
    assert conclusion.coverage < 1
    assert [unknown.partition(":")[0] for unknown in conclusion.unknowns] == ["broken.py"]


def test_what_changed_since_the_parent_is_marked(store):
    store.commit()
    file = store.root / "store/money.py"
    file.write_text("\n" + file.read_text().replace("1.2", "1.3"))
    envelope = retrieve(store, CHARGE, scope={"parent_snapshot_id": "git:HEAD"})
    changed = [name for name, claim in zip(rows(envelope), envelope.claims, strict=True) if claim.new]
    assert changed == ["store.money.lookup_rate"]


def test_after_edits_a_warm_index_answers_as_a_cold_one(store, no_extra):
    asked = spec(CHARGE, mode="hybrid")
    answers = [store.run("execute", spec=asked).claims]
    for path, text in [
        ("store/money.py", "def add_tax(amount):\n    return amount\n"),
        ("store/extra.py", "import store\ndef refund(total):\n    store.charge(-total)\n"),
        ("store/__init__.py", ""),
        ("store/views.py", None),
    ]:
        (store.root / path).unlink() if text is None else store.write({path: text})
        answers.append(store.run("execute", spec=asked).claims)
        assert answers[-1] == restarted(store).run("execute", {"spec": asked}).claims != answers[-2]


def test_the_next_process_links_nothing_until_the_code_changes(store, monkeypatch):
    asked = {"spec": spec(CHARGE)}
    first = restarted(store).run("execute", asked).claims
    with monkeypatch.context() as patched:
        patched.delattr("lsp_server.retrieval.index.links_from")
        assert restarted(store).run("execute", asked).claims == first
    store.write({"store/money.py": "def add_tax(amount):\n    return amount\n"})
    assert "store.money.lookup_rate" not in rows(restarted(store).run("execute", asked))


def test_sharing_the_engine_leaves_its_claims_as_a_cold_run_has_them(project):
    project.write(FILES).commit()
    for text, count in ((FIXED_DATABASE, 0), (DATABASE + "\n", 1), (FIXED_DATABASE, 0)):
        project.write({"shop/db.py": text})
        for snapshot_id in ("worktree", "git:HEAD", "worktree"):
            assert "shop.views.search" in rows(retrieve(project, "find", scope={"snapshot_id": snapshot_id}))
            claims = project.run("check").claims
            assert claims == restarted(project).run("check", {}).claims
            assert sum(claim.type == "sql_injection" for claim in claims) == count


def test_a_plan_runs_from_the_command_line_and_replays(store, cli):
    planned = cli("plan", f"who calls {CHARGE}").out
    done = cli("execute", "-", stdin=planned)
    assert (done.status, json.loads(planned)["intent"]) == (0, "retrieve")
    assert f"store/views.py:4-5\n      {CHARGE} is called by store.views.checkout." in done.out
    (store.root / "store/views.py").unlink()
    assert cli("replay", done.out.split()[-1]).status == 0
