import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.graph import all_dependents
from tests.redaction.samples import GITHUB_TOKEN


def test_the_example_workflow(project, cli):
    def script(name, length):
        return "".join(f"echo {name} step {number}\n" for number in range(1, length + 1))

    project.write({"core/auth.sh": script("auth", 200), "tests/auth_test.sh": script("test", 80)})
    project.write({"models/user.sh": script("user", 50)})
    for command in (
        'flow create "Fix authentication bypass bug"',
        'e add core/auth.sh::145,165 --type bug_investigation --why "Shows null user bypass"'
        " --tags auth,security,bug,critical --relevance high",
        'e add tests/auth_test.sh::50,75 --type test_specification --why "Test demonstrating exploit"'
        " --tags auth,test --relates 100",
        'e add models/user.sh::20,45 --type context_definition --why "Defines the user model"'
        " --tags auth,model --relates 100,110",
    ):
        assert cli(*shlex.split(command)).status == 0
    assert re.search(r"100 +bug +high +core/auth.sh:145-165 +fresh +Shows null", cli("e", "list").out)
    assert (
        "[100] Shows null user bypass  core/auth.sh:145-165\n  ├─ relates to: [110] Test"
        in cli("e", "graph").out
    )
    assert re.findall(r"related from +(E\d+)", cli("e", "related", "100").out) == ["E110", "E120"]
    assert "Shows null user bypass" in cli("e", "why", "100").out
    assert cli("flow", "assemble", "--tags", "critical").status == 0
    prompt = (project.root / "build/prompt.mdctx").read_text("utf-8")
    assert "Fix authentication bypass bug" in prompt
    assert "echo auth step 145" in prompt
    assert "echo test" not in prompt


def test_ranks(evidence):
    assert [evidence.add(rank=rank).evidence_id for rank in (None, None, 115, None, 5)] == [
        "100",
        "110",
        "115",
        "120",
        "5",
    ]
    assert evidence.ids() == ["5", "100", "110", "115", "120"]
    with pytest.raises(ClaimantError, match="115 is taken"):
        evidence.add(rank=115)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"why": " \n"}, "justification is empty"),
        ({"why": None}, "Why does this code matter"),
        ({"why": "x" * 20_001}, "at most 20000"),
        ({"source": "app/db.py::4,5"}, "blank"),
        ({"source": "nope.py::1,2"}, "no file nope.py"),
        ({"source": "../outside.py"}, "outside the workspace"),
        ({"source": "link.py"}, "outside the workspace"),
        ({"source": "logo.png"}, "binary"),
        ({"source": "big.txt"}, "over 1 MiB"),
        ({"relates": [990]}, "no evidence 990"),
        ({"type": "gossip"}, "not an evidence type"),
        ({"tags": [f"t{number}" for number in range(101)]}, "limit is 100 tags"),
        ({"flow": "nope"}, "no flow"),
    ],
)
def test_a_refused_pin_writes_nothing(evidence, arguments, message):
    root = evidence.project.write({"logo.png": b"\x89PNG\0", "big.txt": "word\n" * 220_000}).root
    (root.parent / "outside.py").write_text("secret = 1\n")
    (root / "link.py").symlink_to(root.parent / "outside.py")
    with pytest.raises(ClaimantError, match=message):
        evidence.add(**arguments)
    assert not (root / "ctx").exists()


def test_an_evidence_file_cannot_show_code_from_outside(evidence):
    item = evidence.add("app/db.py")
    (evidence.project.root / "app/db.py").rename(evidence.project.root.parent / "outside.py")
    evidence.edit("file://app/db.py", "file://../outside.py", item.path)
    assert (evidence.item(100).anchor.status, evidence.item(100).text) == ("lost", "")


def test_filters(evidence):
    evidence.add(type="bug", tags=["auth"], relevance="High")
    evidence.add(type="example", tags=["auth", "db"], relates=[100], relevance="low")
    evidence.project.write({"b.py": "x = 1\n"})
    evidence.add("b.py#db")
    evidence("toggle", id=120)
    evidence("draft", source="b.py")
    assert evidence.ids() == ["100", "110", "120", "130"]
    assert evidence.ids(by_type="bug_investigation") == evidence.ids(related_to=110) == ["100"]
    assert evidence.ids(by_tag="db") == ["110", "120"]
    assert evidence.ids(by_tag="db", active=True) == evidence.ids(related_to="E100") == ["110"]
    assert evidence.ids(by_relevance="med") == evidence.ids(file="b.py") == ["120", "130"]
    assert evidence.ids(inactive=True) == ["120"]
    assert evidence.ids(state="draft") == ["130"]
    assert evidence.ids(status="lost") == []
    assert evidence.ids(by_score=True) == ["100", "120", "130", "110"]
    assert [item.evidence_id for item in evidence("find", query="auth+high").evidence] == ["100"]


def test_each_input_raises_the_score(evidence, cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    evidence.project.run("flow.create", title="Fix the login", tags=["auth"])
    scores = [evidence.add().score, evidence("update", id=100, relevance="high").evidence[0].score]
    evidence.add(supports=[100])
    scores += [evidence.item(100).score, evidence("update", id=100, add_tags="auth,login").evidence[0].score]
    files, view = evidence.files(), evidence.project.session.collection()
    view.record_use(view.items[:1])
    scores.append(evidence.item(100).score)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1800000000 + 14 * 86400))
    assert [*scores, evidence.item(100).score] == [0.3, 0.5, 0.55, 0.7, 0.85, 0.775]
    assert evidence.project.session.collection().score(view.items[0], recency=False).total == 0.7
    assert evidence.files() == files
    assert re.search(r"recency +0.15 x 0.50 = 0.07 +last assembled 14 days ago", cli("e", "context", 100).out)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")], ids=str
)
def test_an_update_keeps_what_people_wrote(evidence, encoding, newline):
    file = Path(evidence.add(tags=["a", "b"], title="coding: nonsense").path)
    evidence.add()
    text = (
        file.read_text("utf-8").replace("added:", "# ask first\nowner: {team: é}\nadded:") + "\nMy notes.\n"
    )
    file.write_bytes(text.replace("\n", newline).encode(encoding))
    evidence("update", id=100, why="New --> reason", add_tags=["no"], remove_tags=["A"], relevance="low")
    text = text.replace("It matters", '"New --\\u003e reason"').replace("[a, b]", '[b, "no"]')
    assert file.read_bytes() == text.replace("medium", "low").replace("\n", newline).encode(encoding)
    assert (evidence.item(100).justification, evidence.item(100).notes) == ("New --> reason", "My notes.")


@pytest.mark.parametrize("relation", ["relates", "depends_on", "supports", "contradicts", "supersedes"])
def test_relations_are_set_added_and_removed(evidence, relation):
    def after(**change):
        item = evidence("update", id=120, **change).evidence[0]
        return getattr(item, "relates_to" if relation == "relates" else relation)

    evidence.add(), evidence.add(), evidence.add(**{relation: [100]})
    assert after(**{f"add_{relation}": [110, 100]}) == ["100", "110"]
    assert (
        evidence.states()["100"]
        == evidence.states()["110"]
        == ("archived" if relation == "supersedes" else "active")
    )
    assert after(**{f"remove_{relation}": [100]}) == ["110"]
    assert after(**{relation: [100]}) == ["100"]
    assert after(**{relation: []}) == []
    with pytest.raises(ClaimantError, match="itself"):
        after(**{relation: [120]})


def test_dependencies_come_first_and_form_no_cycle(evidence):
    evidence.add(), evidence.add(), evidence.add(), evidence.add()
    evidence("update", id=100, depends_on=[120]), evidence("update", id=120, depends_on=[130])
    files = evidence.files()
    with pytest.raises(ClaimantError, match=r"E130\) -> .*E100\) -> .*E120\) -> E130"):
        evidence("update", id=130, why="Other", depends_on=[100])
    assert evidence.files() == files
    collection = evidence.project.session.collection().collection
    first, *_, last = collection.items
    assert [item.rank for item in dependencies_first(collection.items, collection.dependencies)] == [
        130,
        120,
        100,
        110,
    ]
    assert [item.rank for item in all_dependents(collection, last)] == [100, 120]
    assert all_dependents(collection, first) == []


def test_graphs(evidence, cli):
    evidence.add(why='A&b;"c"\nMore')
    evidence.add("app/db.py:6", why="Second", depends_on=[100], relates=[100])
    assert cli("e", "graph", "--format", "mermaid").out.split("\n    ") == [
        "graph TD",
        'E100["[100] A#38;b#59;#34;c#34;<br>app/db.py#58;1-3"]',
        'E110["[110] Second<br>app/db.py#58;6"]',
        "E100 ==>|needed by| E110\n",
    ]
    dot = cli("e", "graph", "--format", "dot").out
    assert r'E100 [label="[100] A&b;\"c\"\napp/db.py:1-3"];' in dot
    assert 'E100 -> E110 [label="needed by", style=bold];\n}' in dot
    graph = cli("e", "graph", "--format", "json").json
    first, second = (node["uid"] for node in graph["nodes"])
    ends = {"source": second, "target": first, "from": first, "to": second}
    assert graph["edges"] == [ends | {"relation": "depends_on", "label": "needed by"}]


def test_the_life_of_an_item(evidence):
    def after(verb, **arguments):
        item = evidence(verb, id=100, **arguments).evidence[0]
        return item.state + ".skip" * item.path.endswith(".skip")

    evidence("draft", source="app/db.py")
    for verb, message in (("activate", "no justification"), ("toggle", "is a draft"), ("restore", "neither")):
        with pytest.raises(ClaimantError, match=message):
            after(verb)
    assert after("update", why="Now I know") == "draft"
    verbs = ["activate", "toggle", "toggle", "archive", "restore", "toggle", "delete", "restore", "archive"]
    states = ["active", "inactive.skip", "active", "archived", "active", "inactive.skip", "deleted.skip"]
    assert list(map(after, verbs)) == [*states, "inactive.skip", "archived"]
    with pytest.raises(ClaimantError, match="evidence restore 100"):
        after("activate")


def test_toggling_off_what_others_depend_on(evidence, cli, request):
    (
        evidence.add(),
        evidence.add(depends_on=[100]),
        evidence.add(depends_on=[110]),
        evidence.add(relates=[100]),
    )
    with pytest.raises(InputNeeded, match=r"E110\) and .*E120\) depend on .*E100") as question:
        evidence("toggle", id=100)
    assert list(question.value.choices.values()) == ["off", "keep", "cancel"]
    assert cli("e", "toggle", 100).status == 2
    assert [cli("e", "toggle", 100, "--dependents", choice).status for choice in ("keep", "cancel")] == [0, 0]
    assert evidence.ids(inactive=True) == []
    request.getfixturevalue("terminal")
    cli("e", "toggle", 100, stdin="1\n")
    assert evidence.ids(inactive=True) == ["100", "110", "120"]
    assert evidence("toggle", id=110).warnings == [
        '"It matters" (E110) depends on "It matters" (E100), which is inactive.'
    ]


def test_delete_cleans_up_and_can_be_undone(evidence):
    evidence.add(), evidence.add(relates=[100]), evidence.add(depends_on=[110], supports=[100, 110])
    evidence("delete", id=120)
    assert evidence.add().evidence_id == "130"
    evidence("restore", id=120)
    files = evidence.files()
    evidence("delete", id=110)
    assert (evidence.item(120).depends_on, evidence.item(120).supports) == ([], ["100"])
    assert (evidence.ids(), evidence.ids(state="deleted")) == (["100", "120", "130"], ["110"])
    evidence("restore", id=110)
    assert {name: sorted(data.split(b"\n")) for name, data in evidence.files().items()} == {
        name: sorted(data.split(b"\n")) for name, data in files.items()
    }
    evidence("delete", id=110), evidence.add(rank=110)
    assert evidence("restore", id=110).evidence[0].evidence_id == "140"
    assert evidence.item(120).depends_on == ["140"]


def test_flows(evidence, cli):
    run = evidence.project.run
    evidence.add()
    assert run("flow.create", title="Fix the café").flow.slug == "fix-the-cafe"
    evidence.add()
    assert re.fullmatch(r"flow-\w{6}", run("flow.create", title="인증", request="Do --> it\n# now").flow.slug)
    evidence.add()
    assert (evidence.ids(), evidence.ids(flow="fix")) == (["100", "120"], ["100", "110"])
    assert evidence.project.session.collection().flow.request == "Do --> it\n# now"
    assert cli("flow", "switch", "Fix the café").status == 0
    assert re.search(r"\* +fix-the-cafe +1 item", cli("flow", "list").out)
    evidence("update", id=120, flow="fix")
    assert evidence.ids() == ["100", "110", "120"]
    assert run("flow.create", title="con").flow.slug != "con"
    run("flow.switch", none=True)
    assert evidence.add().flow is None
    assert "exists" in cli("flow", "create", "Fix the café").err
    assert "Choose from" in cli("flow", "switch", "nope").err


def test_auto_tags(evidence, cli, request):
    evidence.add(tags=["users"])
    item = evidence.add(why="SQL injection", auto_tag=True, relates=[100])
    assert (item.tags, item.evidence_type, item.relevance) == (
        ["sql", "users"],
        "bug_investigation",
        "high",
    )
    request.getfixturevalue("terminal")
    done = cli("e", "add", "app/db.py#mine", "-w", "Reads", "--auto-tag", stdin="no\n")
    assert "Suggested tags: sql." in done.err
    assert evidence.item(120).tags == ["mine"]


def test_templates(evidence, cli, request):
    assert cli("e", "template", "bug").status == 2
    assert cli("e", "template", "feature", "app/db.py::total", "-w", "Sums").status == 0
    request.getfixturevalue("terminal")
    assert (
        "What goes wrong" in cli("e", "template", "bug", stdin="app/db.py::1,3\nUnquoted\nsql,db\n100\n").err
    )
    item = evidence.item(110)
    assert (item.evidence_type, item.tags, item.relates_to) == (
        "bug_investigation",
        ["bug", "sql", "db"],
        ["100"],
    )
    assert evidence.item(100).evidence_type == "feature_implementation"


def test_suggestions(evidence, cli):
    (
        evidence.add("app/db.py::Cart"),
        evidence.add("app/db.py::total"),
        evidence.add(relevance="low"),
        evidence.add("app/db.py::6,8"),
    )
    evidence.edit(
        'def remove(name):\n    audit.record("removing", name)\n    return database.delete(name)', ""
    )
    found = {
        s.evidence.evidence_id: (s.action, s.reasons[0].partition(":")[0])
        for s in evidence("suggest").suggestions
    }
    assert found == {
        "110": ("toggle_off", '"It matters" (E100) already shows its lines'),
        "120": ("toggle_off", "its score is 0.10"),
        "130": ("archive", "its code is gone from app/db.py"),
    }
    evidence("update", id=100, depends_on=[110, 120])
    assert re.findall("claimant evidence .*", cli("e", "suggest").out) == ["claimant evidence archive 130"]


def test_secrets_are_stored_masked_and_the_pin_still_follows(evidence):
    code = 'def connect():\n    password = "Tr0ub4dor&3x"\n    return link(password)\n'
    evidence.project.write({"app/link.py": code, ".env": "MODE=plainword\n"})
    first = evidence("add", source="app/link.py::connect", why="Tr0ub4dor&3x is in the code")
    assert ["holds a secret" in first.warnings[0], "meant to be committed" in first.warnings[1]] == [
        True,
        True,
    ]
    assert ["forbidden" in warning for warning in evidence("add", source=".env", why="Mode").warnings] == [
        True
    ]
    evidence.edit("def connect", "import os\ndef connect", "app/link.py")
    assert [item.anchor.status for item in evidence("list").evidence] == ["moved", "fresh"]
    evidence.edit("link(password)", "link(password, 1)", "app/link.py")
    shown = evidence("refresh", accept=True).model_dump_json() + evidence.item(100).model_dump_json()
    stored = str(evidence.files())
    assert "link(password, 1)" in stored
    assert not re.search("(?i)tr0ub4dor|plainword", stored + shown)


def test_a_secret_in_what_the_user_writes_is_stored_masked(evidence):
    evidence.project.write({"app/link.py": 'password = "Tr0ub4dor&3x"\n'})
    plain = "The password is checked with == since 9f3c2a71d0be"
    assert evidence("add", source="app/db.py", why=plain).evidence[0].justification == plain
    added = evidence("add", source="app/db.py:1", why=f"Try {GITHUB_TOKEN}", note=GITHUB_TOKEN)
    assert sum("holds a secret" in warning for warning in added.warnings) == 1
    assert "holds a secret" in evidence("update", id=100, title=GITHUB_TOKEN).warnings[0]
    evidence("add", source="app/link.py", why="Has a password")
    evidence("update", id=120, title="Tr0ub4dor&3x is in the code")
    assert not re.search(f"(?i)tr0ub4dor|{GITHUB_TOKEN[4:]}", str(evidence.files()))


def test_a_store_keeps_everything_out_of_the_repository(evidence, cli, tmp_path):
    before = sorted(evidence.project.root.rglob("*"))
    for command in (
        ("flow", "create", "T"),
        ("e", "add", "app/db.py", "-w", "x"),
        ("e", "toggle", 100),
        ("e", "refresh"),
    ):
        assert cli(*command, "--store", tmp_path / "store").status == 0
    assert sorted(evidence.project.root.rglob("*")) == before
    assert len(list((tmp_path / "store/ctx/evidence").glob("100_*.skip"))) == 1


def test_listing_loads_nothing_heavy(evidence):
    evidence.add(), evidence.add(depends_on=[100])
    evidence.edit("def find", "\n\ndef find")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "lsp_server",
        "evidence",
        "list",
        "--root",
        evidence.project.root,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.count("moved") == 2
    assert not re.search(
        r"networkx|tiktoken|kingfisher|ruamel|rapidfuzz|pygls|tree_sitter|filelock", done.stderr
    )
