"""What a pin is called, how it is found, and how its reason and its change are shown."""

from pathlib import Path

import pytest

from lsp_server.anchors.anchor import Anchor
from lsp_server.evidence.editor.pins import pins_by_file
from lsp_server.evidence.editor.rows import rows
from lsp_server.evidence.tagging import suggested_tags
from tests.redaction.samples import GITHUB_TOKEN


def prompt(evidence):
    return evidence.project.run("flow.assemble", dry_run=True).prompt


def found(evidence, query):
    view = evidence.project.session.collection()
    return [row["evidence_id"] for row in rows(view, query) if row["matches"]]


@pytest.mark.parametrize("source", ["app/db.py::remove", "app/db.py:7"])
def test_a_heading_follows_its_function_and_its_file(evidence, source):
    ours = Path(evidence.add(source).path)
    evidence.add(source, title="My own words")
    evidence.edit("def remove", "def erase")
    assert [item.title for item in evidence("list").evidence] == ["erase in app/db.py", "My own words"]
    assert "erase in app/db.py" in prompt(evidence)
    evidence("refresh", accept=True)
    assert ours.read_text().startswith("## Evidence: erase in app/db.py\n")
    (evidence.project.root / "app/db.py").rename(evidence.project.root / "app/store.py")
    assert [item.title for item in evidence("list").evidence] == ["erase in app/store.py", "My own words"]
    assert found(evidence, "file:store") == ["100", "110"]


def test_a_lost_pin_still_names_its_file(evidence, cli):
    evidence.add("app/db.py::remove")
    (evidence.project.root / "app/db.py").unlink()
    item = evidence.item(100)
    assert (item.anchor.status, item.place, found(evidence, "db.py")) == ("lost", "app/db.py", ["100"])
    for command in ("list", "graph", "refresh", "suggest", "diff 100", "archive 100", "delete 100"):
        assert "app/db.py" in cli("e", *command.split()).out, command


@pytest.mark.parametrize(
    "rest",
    [
        "Second line",
        "\n# not a comment\n- a: b\n  indented",
        "```\ncode\n```",
        "-->\n<!--evidence",
        "---\nuid: x\t1",
    ],
)
def test_a_reason_of_several_lines(evidence, rest):
    reason = f"First line\n{rest}"
    assert evidence.add(why=reason.replace("\n", "\r\n") + "\r\n").justification == reason
    evidence("update", id=100, why="Short"), evidence("update", id=100, why=reason, add_tags="a")
    item, last = evidence.item(100), rest.split()[-1]
    assert (item.justification, item.label, item.tags) == (reason, "First line", ["a"])
    (pin,) = pins_by_file(evidence.project.session.collection())["app/db.py"]
    assert pin.lens == "First line … (E100)"
    assert pin.hover.count("  \n") == reason.count("\n")
    assert "> Why: First line\n>" in prompt(evidence)
    assert found(evidence, f"line {last}") == ["100"]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", "100 110"),
        ("unquot", "100"),
        ("db.py", "100"),
        ("app/db.py:1-3", "100"),
        ("FIND in", "100"),
        ("E110", "110"),
        ("#sq", "100"),
        ("documentation", "110"),
        ("draft", "110"),
        ("unquoted | readme", "100 110"),
        ("db.py+type:docs", ""),
        ("run(", "100"),
        ("nothing:here", ""),
    ],
)
def test_a_search_box_finds_what_rows_show(evidence, query, ids):
    evidence.add(why="Unquoted name in run(query)", tags=["sql"])
    evidence.project.write({"README.md": "Words\n"})
    evidence("draft", source="README.md")
    assert found(evidence, query) == ids.split()


def test_find_takes_a_word_as_a_tag_and_else_as_text(evidence):
    evidence.add(tags=["db"]), evidence.add(why="Other")
    tagged = evidence("find", query="db")
    assert ([item.evidence_id for item in tagged.evidence], "1 other item" in tagged.notes[0]) == (
        ["100"],
        True,
    )
    for query, count in (("text:db", 2), ("db.py", 2), ("matters", 1), ("context", 2), ("nowhere", 0)):
        assert len(evidence("find", query=query).evidence) == count


def test_a_secret_typed_into_a_file_is_in_no_message_and_matches_no_search(evidence, cli):
    evidence.edit("It matters", f"Try {GITHUB_TOKEN}", evidence.add().path)
    assert evidence("find", query=f"text:{GITHUB_TOKEN[:12]}").evidence == []
    for command in ("graph", "diff 100", "list --format json", "toggle 100", "delete 100", "restore 100"):
        said = cli("e", *command.split()).out
        assert "Try" in said and GITHUB_TOKEN[4:14] not in said, command


def test_a_diff_has_both_texts_masked(evidence, cli):
    evidence.project.write(
        {"a.py": 'def link():\n    password = "Tr0ub4dor&3x"\n    return connect(password)\n'}
    )
    evidence.add("a.py::link")
    assert "The code is the same" in cli("e", "diff", 100).out
    evidence.edit("def link", "\ndef link", "a.py"), evidence.edit("(password)", "(password, 1)", "a.py")
    compared = evidence("diff", id=100)
    assert compared.after == compared.before.replace("(password)", "(password, 1)") != compared.before
    assert (compared.file_path, compared.start_line, "Tr0ub" in compared.model_dump_json()) == (
        "a.py",
        2,
        False,
    )
    assert "+    return connect(password, 1)" in cli("e", "diff", 100).out
    (evidence.project.root / "a.py").unlink()
    assert (evidence("diff", id=100).after, evidence("diff", id=100).before) == (None, compared.before)


@pytest.mark.parametrize(
    ("path", "code", "reason", "tags"),
    [
        ("shop/views/orders.py", "raise Missing(request)\nreturn response", "It matters", ""),
        ("cps/config_sql.py", "return self.name", "The author is traced", ""),
        ("core/auth.sh", "exit 0", "It matters", "auth"),
        ("a.py", "subprocess.run(request.args['x'])", "Look", "shell user-input"),
        ("a.py", "db.run('SELECT id FROM t WHERE ' + x)", "Before the login", "auth sql"),
    ],
)
def test_automatic_tags_name_a_topic_or_nothing(path, code, reason, tags):
    assert suggested_tags(Anchor(path, 1, 1, code), reason, []) == tuple(tags.split())
