"""What the evidence commands say in a terminal."""

import shutil

from lsp_server.frontends.cli.output import display_width

CODE = "def first():\n    return 1\n\n\ndef second():\n    return 2\n"


def test_an_empty_collection_says_how_to_start(cli):
    assert "claimant evidence add" in cli("e", "list").err
    assert "claimant flow create" in cli("flow", "list").out


def test_a_note_a_type_and_the_lack_of_relations(cli, project):
    project.write({"a.py": CODE})
    cli("e", "add", "a.py::first", "--why", "It is wrong")
    cli("e", "update", 100, "--note", "Since May", "--type", "bug")
    assert "Note: Since May" in cli("e", "why", 100).out
    assert "bug_investigation" in cli("e", "context", 100).out
    assert "no relations" in cli("e", "related", 100).out
    cli("e", "update", 100, "--note", "")
    assert "Note" not in cli("e", "why", 100).out


def test_a_long_reason_is_cut_to_the_terminal_in_columns_not_characters(cli, project, monkeypatch):
    monkeypatch.setattr("lsp_server.frontends.cli.output.is_terminal", lambda _: True)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("NO_COLOR", "1")
    project.write({"a.py": CODE}).run("evidence.add", source="a.py::first", why="理由" * 100)
    (row,) = (line for line in cli("e", "list").out.splitlines() if "理由" in line)
    assert row.endswith("...") and display_width(row) <= 100


def test_a_cycle_that_a_merge_made_is_named(cli, project):
    project.write({"a.py": CODE})
    first = project.run("evidence.add", source="a.py::first", why="One").evidence[0]
    project.run("evidence.add", source="a.py::second", why="Two", depends_on=[100])
    file = project.root / first.path
    file.write_text(file.read_text().replace("relevance:", "depends_on: [110]\nrelevance:"))
    assert "E100 -> E110 -> E100" in cli("e", "graph").err


def test_renumbering_names_the_new_id(cli, project):
    file = project.write({"a.py": CODE}).run("evidence.add", source="a.py::first", why="One").evidence[0].path
    shutil.copy(project.root / file, project.root / "ctx/evidence/100_twin.evidence.md")
    assert "share an id" in cli("flow", "assemble", "--dry-run").err
    assert "is now E110" in cli("e", "refresh").out
