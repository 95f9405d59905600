from pathlib import Path

from lsp_server.evidence.editor.assistance import (
    activate_if_justified,
    complete,
    definition,
    is_evidence_file,
)
from lsp_server.evidence.editor.pins import pins_by_file, unplaced_pins
from lsp_server.evidence.editor.validation import validate_file


def carry_out(evidence, actions, title, answer=None, **chosen):
    (action,) = [action for action in actions if title in action.title]
    return evidence.project.run(
        action.operation, **action.arguments, **chosen, **({action.ask: answer} if action.ask else {})
    )


def pins(evidence):
    return pins_by_file(evidence.project.session.collection())["app/db.py"]


def cursor(text):
    before = text[: text.index("$0")]
    return text.replace("$0", ""), before.count("\n") + 1, len(before.rpartition("\n")[2])


def test_a_pin_in_an_unsaved_buffer(evidence):
    evidence.add(why="See [x](command:run) <b>", tags=["sql"])
    evidence.project.workspace.buffers = {
        "app/db.py": "\n" + evidence.project.workspace.read_text("app/db.py")
    }
    (pin,) = pins(evidence)
    assert (pin.start_line, pin.end_line, pin.problem, pin.fixes) == (2, 4, None, [])
    assert pin.lens == "See [x](command:run) <b> (E100)"
    assert "See \\[x\\](command:run) \\<b\\>" in pin.hover


def test_actions(evidence):
    evidence.add(), evidence.add("app/db.py::remove")
    assert [action.title for action in pins(evidence)[0].actions] == [
        'Turn off "It matters" (E100)',
        'Edit the reason for "It matters" (E100)…',
        'Add tags to "It matters" (E100)…',
        'Relate E100 to "It matters" (E110)…',
        'Delete "It matters" (E100)',
    ]
    carry_out(evidence, pins(evidence)[0].actions, "Relate", relation="relates_to")
    carry_out(evidence, pins(evidence)[0].actions, "reason", "Better")
    carry_out(evidence, pins(evidence)[0].actions, "Add tags", "a, b")
    carry_out(evidence, pins(evidence)[0].actions, "Turn off")
    item = evidence.item(100)
    assert (item.relates_to, item.justification, item.tags, item.state) == (
        ["110"],
        "Better",
        ["a", "b"],
        "inactive",
    )
    assert "relates to **E100** Better" in pins(evidence)[1].hover


def test_quick_fixes(evidence):
    evidence.add(), evidence.add("app/db.py::remove"), evidence.add("app/db.py::Cart")
    removed, cart = evidence.item(110).text, evidence.item(120).text
    evidence.edit("run(", "execute("), evidence.edit(removed, ""), evidence.edit(cart, "")
    evidence.project.write({"b.py": cart, "c.py": cart})
    changed, lost, ambiguous = pins(evidence)
    assert [
        "has changed" in changed.problem,
        "is lost" in lost.problem,
        "b.py:1-3 or c.py:1-3" in ambiguous.problem,
    ] == [True] * 3
    assert unplaced_pins(evidence.project.session.collection()) == [lost, ambiguous]
    accepted = carry_out(evidence, changed.fixes, "Accept")
    assert accepted.message == 'Accepted the changed code of "It matters" (E100).'
    carry_out(evidence, lost.fixes, "Archive")
    carry_out(evidence, ambiguous.fixes, "c.py")
    assert evidence("refresh", check=True).passed
    assert evidence.item(120).anchor.file_path == "c.py"


def test_a_draft_becomes_active_when_it_is_saved(evidence):
    view_now = evidence.project.session.collection
    evidence.add()
    draft = evidence("draft", source="app/db.py::remove", supersedes=[100])
    path = Path(draft.path)
    assert is_evidence_file(evidence.project.workspace, path)
    assert not is_evidence_file(evidence.project.workspace, evidence.project.root / path.name)
    assert (activate_if_justified(view_now(), path), evidence.states()) == (
        None,
        {"100": "active", "110": "draft"},
    )
    lines = path.read_text("utf-8").split("\n")
    lines[draft.line] = lines[draft.line][: draft.column] + "It deletes: at once"
    path.write_bytes(saved := "\n".join(lines).encode())
    assert (
        activate_if_justified(view_now(), path)
        == 'Activated "It deletes: at once" (E110). Archived "It matters" (E100).'
    )
    assert (path.read_bytes(), activate_if_justified(view_now(), path)) == (saved, None)
    justified = Path(evidence("draft", source="app/db.py", why="Suggested").path)
    assert activate_if_justified(view_now(), justified) == 'Activated "Suggested" (E120).'


def test_validation(evidence):
    evidence.add()
    path = Path(evidence.add(depends_on=[100]).path)
    first = Path(evidence.item(100).path)

    def remarks(file, old="", new=""):
        text = file.read_text("utf-8").replace(old, new)
        found = validate_file(evidence.project.session.collection(), file, text)
        return [(text.split("\n")[r.line - 1].partition(":")[0], r.severity, len(r.fixes)) for r in found]

    assert remarks(path) == []
    assert remarks(path, "medium", "urgent") == [("relevance", "error", 0)]
    assert remarks(path, "tags: []", "supports: [990]\nflow: nope") == [
        ("supports", "warning", 1),
        ("flow", "warning", 0),
    ]
    assert remarks(first, "tags: []", "depends_on: [110]") == [("depends_on", "error", 0)]
    assert remarks(path, "file://app", "file://../app") == [("source_uri", "error", 0)]
    assert remarks(path, "It matters", "") == [("justification", "information", 0)]
    assert remarks(path, "tags: []", "supports: [110]") == [("supports", "warning", 1)]
    assert remarks(path, "<!--evidence", "") == [("## Evidence", "error", 1)]
    evidence.edit("evidence_id: 110", "evidence_id: 100", path)
    (shared,) = validate_file(evidence.project.session.collection(), first, first.read_text("utf-8"))
    carry_out(evidence, shared.fixes, "next free id")
    assert evidence.item(100).depends_on == ["120"]


def test_a_file_offers_to_record_where_its_code_has_moved(evidence):
    path = Path(evidence.add().path)
    evidence.edit("def find", "\ndef find")
    (moved,) = validate_file(evidence.project.session.collection(), path, path.read_text("utf-8"))
    carry_out(evidence, moved.fixes, "Record the new place")
    assert evidence.item(100).anchor.status == "fresh"


def test_a_justified_draft_is_activated_from_its_code(evidence):
    evidence("draft", source="app/db.py::find", why="Suggested")
    carry_out(evidence, pins(evidence)[0].actions, "Activate")
    assert evidence.states() == {"100": "active"}


def test_completion(evidence):
    evidence.project.run("flow.create", title="A task")
    evidence.add(tags=["sql", "auth"]), evidence.add(why="Second")

    def labels(line):
        text, *position = cursor(f"<!--evidence\nevidence_id: 120\n{line}\n-->\ntags: $1")
        found = complete(
            evidence.project.session.collection(), evidence.folder / "120_x.evidence.md", text, *position
        )
        return [(one.label, one.start_column) for one in found]

    assert labels("evidence_type: bu$0")[0] == ("bug_investigation", 15)
    assert labels("tags: [sql, a$0")[0] == ("auth", 12)
    assert labels("depends_on: [100, $0]") == [("110", 18)]
    assert labels("supports:\n  - $0") == [("100", 4), ("110", 4)]
    for field, value in (("relevance", "high"), ("state", "archived"), ("flow", "a-task")):
        assert (value, len(field) + 2) in labels(f"{field}: $0")
    assert labels("rel$0evance: high") == []
    assert ("relevance: ", 0) in labels("rel$0")
    assert labels("justification: $0") == labels("-->\ntags: $0") == []


def test_definitions(evidence):
    evidence.project.run("flow.create", title="A task")
    first = evidence.add()
    path = Path(evidence.add("app/db.py::remove", relates=[100], note="See E100").path)
    evidence.edit("def find", "\ndef find")

    def targets(old, new):
        text, *position = cursor(path.read_text("utf-8").replace(old, new, 1))
        return definition(evidence.project.session.collection(), path, text, *position)

    code = evidence.project.root / "app/db.py"
    assert targets("[100]", "[1$000]") == targets("E100", "E$0100") == [(Path(first.path), 1, 1)]
    assert targets("file://", "file:$0//") == [(code, 7, 9)]
    assert targets("audit.", "aud$0it.") == [(code, 8, 8)]
    assert targets("a-task", "a-$0task") == [(evidence.project.root / "ctx/flows/a-task.md", 1, 1)]
    assert targets("medium", "me$0dium") == []
