import re
import shutil
from pathlib import Path

from lsp_server.evidence.closure import dependencies_first
from lsp_server.service.evidence.desk import Desk


def test_a_moved_pin_passes_the_gate_and_only_refresh_records_it(shelf, cli):
    shelf.add()
    files = shelf.files()
    shelf.edit("def find", "import os\n\n\ndef find")
    anchor = cli("e", "list", "--format", "json").json["evidence"][0]["anchor"]
    assert anchor == {
        "status": "moved",
        "file_path": "app/db.py",
        "start_line": 4,
        "end_line": 6,
        "reason": "",
    }
    assert cli("e", "refresh", "--check").status == 0
    assert shelf.files() == files
    assert "app/db.py:1-3 -> app/db.py:4-6  (recorded)" in cli("e", "refresh").out
    assert (shelf.item(100).span, shelf.item(100).anchor.status) == ("lines=4:6", "fresh")


def test_a_changed_pin_waits_for_acceptance(shelf, cli, request):
    shelf.add(), shelf.add("app/db.py::remove"), shelf.add("app/db.py")
    shelf.edit("database.", "db.")
    files = shelf.files()
    done = cli("e", "refresh")
    assert "-    return database.run(query)\n  +    return db.run(query)" in done.out
    assert (cli("e", "refresh", "--check").status, shelf.files()) == (1, files)
    assert "+    return db.run" in cli("e", "context", 100).out
    cli("e", "refresh", 120, "--accept")
    request.getfixturevalue("terminal")
    assert "+    return db.delete(name)" in cli("e", "refresh", stdin="leave\naccept\n").err
    assert [item.anchor.status for item in shelf("list").evidence] == ["changed", "fresh", "fresh"]


def test_a_lost_pin_fails_the_gate_until_it_is_pinned_again_or_archived(shelf, cli):
    shelf.add(), shelf.add("app/db.py::remove")
    (shelf.project.root / "app/db.py").unlink()
    shelf.project.write({"new.sh": "echo new\n"})
    anchor = shelf.item(100).anchor
    assert (anchor.status, anchor.file_path, anchor.start_line) == ("lost", None, None)
    assert cli("e", "refresh", "--check").status == 1
    assert "select * from" in cli("e", "context", 100).out
    cli("e", "update", 100, "--source", "new.sh::1,1"), cli("e", "archive", 110)
    assert cli("e", "refresh", "--check").status == 0
    assert (shelf.item(100).stored_text, shelf.item(100).title) == ("echo new", "new.sh")


def test_a_whole_file_stays_whole(shelf):
    shelf.add("app/db.py")
    (shelf.project.root / "app/db.py").rename(shelf.project.root / "store.py")
    shelf.edit("self.lines)\n", "self.lines)\n\nEXTRA = 1\n", "store.py")
    anchor = shelf.item(100).anchor
    assert (anchor.status, anchor.file_path, anchor.start_line, anchor.end_line) == (
        "changed",
        "store.py",
        1,
        15,
    )


def test_a_broken_file_is_reported_and_left_and_hides_nothing(shelf, cli):
    shelf.add()
    broken = shelf.add()
    shelf.edit("tags: []", "<<<<<<< HEAD\ntags: [a]\n=======\ntags: [b]\n>>>>>>> other", broken.path)
    (shelf.folder / "120_latin.evidence.md").write_bytes(b"one\ncaf\xe9")
    (shelf.folder / "130_link.evidence.md").symlink_to(broken.path)
    (shelf.folder / "140_huge.evidence.md").write_bytes(b"x" * 5_000_000)
    files = shelf.files()
    done = cli("e", "list")
    assert (done.status, shelf.ids()) == (0, ["100"])
    assert re.findall(r"md:(\d+): (It \w+ \w+ \w+)", done.err) == [
        ("10", "It has a merge"),
        ("2", "It is not text"),
        ("1", "It is a link"),
        ("1", "It is over 4"),
    ]
    assert "merge conflict" in cli("e", "update", 110, "-w", "x").err
    assert [cli("e", *words).status for words in (["refresh"], ["migrate"], ["refresh", "--check"])] == [
        0,
        0,
        1,
    ]
    assert shelf.files() == files
    assert shelf.add().evidence_id == "150"


def merged(shelf, ours, theirs):
    project = shelf.project
    project.commit(), project.git("checkout", "-b", "other")
    theirs()
    project.commit(), project.git("checkout", "main")
    ours()
    project.commit(), project.git("merge", "other", "-m", "Merge")


def test_two_branches_take_the_same_ids(shelf, cli):
    def branch(name):
        def work():
            base = shelf.add(note=f"{name} base")
            shelf.add(note=f"{name} user", depends_on=[base.evidence_id], relates=[100])

        return work

    def dependencies():
        collection = Desk(shelf.project.context).collection
        return {i.context_note: d.context_note for i in collection.items for d in collection.dependencies(i)}

    shelf.add()
    merged(shelf, branch("our"), branch("their"))
    assert shelf.ids() == ["100", "110", "110", "120", "120"]
    assert dependencies() == {"our user": "our base", "their user": "their base"}
    assert "Name one by its uid" in cli("e", "why", 110).err
    assert cli("e", "refresh", "--check").status == 0
    assert len(shelf("refresh").renumbered) == 2
    assert shelf.ids() == ["100", "110", "120", "130", "140"]
    assert dependencies() == {"our user": "our base", "their user": "their base"}
    for item in shelf("list").evidence:
        assert Path(item.path).name.startswith(f"{item.evidence_id}_")
        assert re.findall(r"depends_on: \[(\d+)", Path(item.path).read_text("utf-8")) == item.depends_on


def test_a_cycle_made_by_a_merge_is_reported_and_still_ordered(shelf, cli):
    shelf.add(), shelf.add()
    merged(
        shelf,
        lambda: shelf("update", id=100, depends_on=110),
        lambda: shelf("update", id=110, depends_on=100),
    )
    done = cli("e", "refresh", "--check")
    assert (done.status, "E100 -> E110 -> E100" in done.err) == (1, True)
    collection = Desk(shelf.project.context).collection
    assert dependencies_first(reversed(collection.items), collection.dependencies) == collection.items


def test_a_copied_file_becomes_an_item_of_its_own(shelf):
    original = shelf.add()
    shelf.add(relates=[100])
    shutil.copy(original.path, shelf.folder / "100_a_copy.evidence.md")
    shelf.edit("tags: []", "tags: []\nsupports: [100]", shelf.item(110).path)
    copy = shelf.item("100_a_copy.evidence.md")
    assert "without a uid" in shelf("refresh", ids=[copy.uid]).warnings[0]
    assert (shelf.item(120).uid, shelf.item(100).uid, shelf.item(110).relates_to) == (
        copy.uid,
        original.uid,
        ["100"],
    )


def test_a_hand_written_file_can_be_related_to_renamed_and_anchored(shelf):
    block = "<!--evidence\nsource_uri: app/db.py\nspan: lines=6:6\njustification: Mine\n-->"
    shelf.project.write({"ctx/evidence/100_mine.evidence.md": f"{block}\n```\ndef remove(name):\n```\n"})
    shelf.add(depends_on=[100])
    (shelf.folder / "100_mine.evidence.md").rename(shelf.folder / "100_renamed.evidence.md")
    assert [pin.recorded for pin in shelf("refresh").pins] == [True, False]
    assert [near.evidence.name for near in shelf("related", id=110).related] == ["renamed"]
    assert b'anchor: {"symbol": "remove"' in shelf.files()["100_renamed.evidence.md"]
