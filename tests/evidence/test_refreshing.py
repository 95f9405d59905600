import re
import shutil
from pathlib import Path

from lsp_server.evidence.closure import dependencies_first


def test_a_moved_pin_passes_the_gate_and_only_refresh_records_it(evidence, cli):
    evidence.add()
    files = evidence.files()
    evidence.edit("def find", "import os\n\n\ndef find")
    anchor = cli("e", "list", "--format", "json").json["evidence"][0]["anchor"]
    assert anchor == {
        "status": "moved",
        "file_path": "app/db.py",
        "start_line": 4,
        "end_line": 6,
        "reason": "",
    }
    assert cli("e", "refresh", "--check").status == 0
    assert evidence.files() == files
    assert "app/db.py:1-3 -> app/db.py:4-6  (recorded)" in cli("e", "refresh").out
    assert (evidence.item(100).span, evidence.item(100).anchor.status) == ("lines=4:6", "fresh")


def test_a_changed_pin_waits_for_acceptance(evidence, cli, request):
    evidence.add(), evidence.add("app/db.py::remove"), evidence.add("app/db.py")
    evidence.edit("database.", "db.")
    files = evidence.files()
    done = cli("e", "refresh")
    assert "-    return database.run(query)\n  +    return db.run(query)" in done.out
    assert (cli("e", "refresh", "--check").status, evidence.files()) == (1, files)
    assert "+    return db.run" in cli("e", "context", 100).out
    cli("e", "refresh", 120, "--accept")
    request.getfixturevalue("terminal")
    assert "+    return db.delete(name)" in cli("e", "refresh", stdin="leave\naccept\n").err
    assert [item.anchor.status for item in evidence("list").evidence] == ["changed", "fresh", "fresh"]


def test_a_lost_pin_fails_the_gate_until_it_is_pinned_again_or_archived(evidence, cli):
    evidence.add(), evidence.add("app/db.py::remove")
    (evidence.project.root / "app/db.py").unlink()
    evidence.project.write({"new.sh": "echo new\n"})
    anchor = evidence.item(100).anchor
    assert (anchor.status, anchor.file_path, anchor.start_line) == ("lost", None, None)
    assert cli("e", "refresh", "--check").status == 1
    assert "select * from" in cli("e", "context", 100).out
    cli("e", "update", 100, "--source", "new.sh::1,1"), cli("e", "archive", 110)
    assert cli("e", "refresh", "--check").status == 0
    assert (evidence.item(100).stored_text, evidence.item(100).title) == ("echo new", "new.sh")


def test_a_whole_file_stays_whole(evidence):
    evidence.add("app/db.py")
    (evidence.project.root / "app/db.py").rename(evidence.project.root / "store.py")
    evidence.edit("self.lines)\n", "self.lines)\n\nEXTRA = 1\n", "store.py")
    anchor = evidence.item(100).anchor
    assert (anchor.status, anchor.file_path, anchor.start_line, anchor.end_line) == (
        "changed",
        "store.py",
        1,
        15,
    )


def test_a_broken_file_is_reported_and_left_and_hides_nothing(evidence, cli):
    evidence.add()
    broken = evidence.add()
    evidence.edit("tags: []", "<<<<<<< HEAD\ntags: [a]\n=======\ntags: [b]\n>>>>>>> other", broken.path)
    (evidence.folder / "120_latin.evidence.md").write_bytes(b"one\ncaf\xe9")
    (evidence.folder / "130_link.evidence.md").symlink_to(broken.path)
    (evidence.folder / "140_huge.evidence.md").write_bytes(b"x" * 5_000_000)
    files = evidence.files()
    done = cli("e", "list")
    assert (done.status, evidence.ids()) == (0, ["100"])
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
    assert evidence.files() == files
    assert evidence.add().evidence_id == "150"


def merged(evidence, ours, theirs):
    project = evidence.project
    project.commit(), project.git("checkout", "-b", "other")
    theirs()
    project.commit(), project.git("checkout", "main")
    ours()
    project.commit(), project.git("merge", "other", "-m", "Merge")


def test_two_branches_take_the_same_ids(evidence, cli):
    def branch(name):
        def work():
            base = evidence.add(note=f"{name} base")
            evidence.add(note=f"{name} user", depends_on=[base.evidence_id], relates=[100])

        return work

    def dependencies():
        collection = evidence.project.session.collection().collection
        return {i.context_note: d.context_note for i in collection.items for d in collection.dependencies(i)}

    evidence.add()
    merged(evidence, branch("our"), branch("their"))
    assert sorted(evidence.ids()) == ["100", "110", "110", "120", "120"]
    assert dependencies() == {"our user": "our base", "their user": "their base"}
    assert "Name one by its uid" in cli("e", "why", 110).err
    assert cli("e", "refresh", "--check").status == 0
    assert len(evidence("refresh").renumbered) == 2
    assert sorted(evidence.ids()) == ["100", "110", "120", "130", "140"]
    assert dependencies() == {"our user": "our base", "their user": "their base"}
    for item in evidence("list").evidence:
        assert Path(item.path).name.startswith(f"{item.evidence_id}_")
        assert re.findall(r"depends_on: \[(\d+)", Path(item.path).read_text("utf-8")) == item.depends_on


def test_a_cycle_made_by_a_merge_is_reported_and_still_ordered(evidence, cli):
    evidence.add(), evidence.add()
    merged(
        evidence,
        lambda: evidence("update", id=100, depends_on=110),
        lambda: evidence("update", id=110, depends_on=100),
    )
    done = cli("e", "refresh", "--check")
    assert (done.status, '(E100) -> "It matters" (E110) -> E100' in done.err) == (1, True)
    collection = evidence.project.session.collection().collection
    assert dependencies_first(reversed(collection.items), collection.dependencies) == collection.items


def test_a_copied_file_becomes_an_item_of_its_own(evidence):
    original = evidence.add()
    evidence.add(relates=[100])
    shutil.copy(original.path, evidence.folder / "100_a_copy.evidence.md")
    evidence.edit("tags: []", "tags: []\nsupports: [100]", evidence.item(110).path)
    copy = evidence.item("100_a_copy.evidence.md")
    assert "without a uid" in evidence("refresh", ids=[copy.uid]).warnings[0]
    assert (evidence.item(120).uid, evidence.item(100).uid, evidence.item(110).relates_to) == (
        copy.uid,
        original.uid,
        ["100"],
    )


def test_a_hand_written_file_can_be_related_to_renamed_and_anchored(evidence):
    block = "<!--evidence\nsource_uri: app/db.py\nspan: lines=6:6\njustification: Mine\n-->"
    evidence.project.write({"ctx/evidence/100_mine.evidence.md": f"{block}\n```\ndef remove(name):\n```\n"})
    evidence.add(depends_on=[100])
    (evidence.folder / "100_mine.evidence.md").rename(evidence.folder / "100_renamed.evidence.md")
    assert [pin.recorded for pin in evidence("refresh").pins] == [True, False]
    assert [near.evidence.name for near in evidence("related", id=110).related] == ["renamed"]
    assert b'anchor: {"symbol": "remove"' in evidence.files()["100_renamed.evidence.md"]
