"""What cannot be done is said, with its cause, and changes no file."""

import json
import shlex

import pytest

from lsp_server.evidence import importing, store

MANY_TAGS = ",".join(f"t{number}" for number in range(100))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("e add --why Because", "nothing to pin"),
        ("e add app/db.py --claim c_0123456789abcdef", "Both a source and a claim"),
        ("e add --claim c_0123456789abcdef --why ' '", "justification is empty"),
        ("e add empty.py --why Because", "is empty"),
        ("e add {evidence} --why Because", "itself evidence"),
        (f"e add app/db.py#more --why Because --tags {MANY_TAGS}", "too many tags"),
        ("e template", "Name one of bug, feature"),
        ("e update 100", "nothing to change"),
        ("e update 100 --why ' '", "justification is empty"),
        ("e update 100 --remove-relates 110", "(E100) has no relation relates_to"),
        ("e update 100 --add-supersedes 110", "supersedes"),
        ("e move 100", "no place to move to"),
        ("e move 100 --before 110 --after 110", "both before"),
        ("e move 100 110 --before 110", "next to itself"),
        ("e move 100 --flow nope", "no flow"),
        ("e move 110 990 --flow task", "no evidence 990"),
        ("e delete 100 990", "no evidence 990"),
        ("e activate", "Missing argument"),
        ("e deactivate 110 100", "is archived"),
        ("e restore 100 110", "neither archived nor deleted"),
        ("e relate 100 110", "Give --relation"),
        ("e relate 100 100 --relation supports", "itself"),
        ("e relate 100 110 --relation likes", "not a relation"),
        ("e unrelate 100 110 --relation supports", 'no relation "supports"'),
        ("flow rename task ' '", "title is empty"),
        ("flow rename task", "new title"),
        ("flow delete nope", "no flow"),
        ("flow restore", "No flow has been deleted"),
        ("e refresh --check --accept", "cannot accept"),
        ("flow create", "title"),
        ("flow create ' '", "title is empty"),
        ("flow switch task --none", "Both a flow and no flow"),
        ("flow switch", "Which flow"),
    ],
)
def test_a_command_that_makes_no_sense(evidence, cli, line, cause):
    first = evidence.add()
    evidence.add(supersedes=[100])
    evidence.project.write({"empty.py": ""}).run("flow.create", title="Task")
    before = evidence.files()
    done = cli(*shlex.split(line.format(evidence=shlex.quote(str(first.path)))))
    assert (done.status, evidence.files()) == (2, before)
    assert cause in done.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("relevance:", "state: deleted\nrelevance:", "cannot be deleted by a field"),
        ("relevance:", f"depends_on: {list(range(1001))}\nrelevance:", "1,000 ids"),
        ("tags: []", 'tags: ["\\q"]', "escape"),
    ],
    ids=["deleted", "many ids", "escape"],
)
def test_a_field_that_cannot_be_meant(evidence, old, new, cause):
    evidence.edit(old, new, evidence.add().path)
    (problem,) = evidence("list").problems
    assert cause in problem.message


@pytest.mark.parametrize(
    ("written", "meant"), [(r'"caf\xe9\_bar"', "café\xa0bar"), (r'"in C:\qa\docs"', r"in C:\qa\docs")]
)
def test_prose_in_double_quotes_is_yaml_where_it_can_be_and_else_as_typed(evidence, written, meant):
    evidence.edit("justification: It matters", f"justification: {written}", evidence.add().path)
    assert evidence.item(100).justification == meant


def test_an_empty_file_is_named(evidence):
    evidence.project.write({"ctx/evidence/100_lost.evidence.md": "\n"})
    assert [problem.message for problem in evidence("list").problems] == ["It is empty."]


def test_no_file_is_replaced_by_a_toggle_or_a_restoration(evidence, cli):
    file = evidence.project.root / evidence.add().path
    (other := file.with_name(f"{file.name}.skip")).write_text("Mine")
    assert "in the way" in cli("e", "toggle", 100).err
    assert other.read_text() == "Mine"
    other.unlink()

    evidence("delete", id=100)
    file.write_text("Mine")
    assert "in the way" in cli("e", "restore", 100).err
    assert file.read_text() == "Mine"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"# Task\n<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n", "conflict"),
        ("# Tâche\n".encode("cp1252"), "not text"),
        (f"# Task\n<!--flow\ntags: [{MANY_TAGS}, more]\n-->\n".encode(), "100"),
    ],
    ids=["conflict", "encoding", "tags"],
)
def test_a_broken_flow_is_named_and_keeps_its_items(evidence, cli, text, cause):
    evidence.project.run("flow.create", title="Task")
    evidence.add()
    evidence.project.write({"ctx/flows/task.md": text})
    (problem,) = evidence.project.run("flow.list").problems
    assert (problem.path, cause in problem.message) == ("ctx/flows/task.md", True)
    assert evidence.ids() == ["100"]


def test_too_many_items(evidence, cli, monkeypatch):
    evidence.add(), evidence.add()
    monkeypatch.setattr(store, "MAX_ITEMS", 1)
    assert "over 1 items" in cli("e", "list").err


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([{"file": "app/db.py", "line": 1}] * (importing.MAX_ANNOTATIONS + 1), "over 10,000 places"),
        ([{"file": "app/db.py", "line": 1, "description": "x" * 20_001}], "over 20,000 characters"),
    ],
    ids=["places", "text"],
)
def test_an_import_past_a_limit(evidence, cli, steps, cause):
    evidence.project.write({"a.tour": json.dumps({"steps": steps})})
    done = cli("e", "import", "a.tour")
    assert (done.status, cause in done.err, evidence.ids()) == (2, True, [])
