import hashlib
import json

import pytest

from lsp_server.contracts.errors import ClaimantError

FIND = (
    'def find(name):\n    query = "select * from users where name = " + name\n    return database.run(query)'
)


def test_migration(evidence, cli):
    digest = hashlib.sha256(f"{FIND}\n".encode()).hexdigest()
    line = f"<!-- source_uri=file://app/db.py; cid=sha256:{digest}; span=lines=1:3; tags=x,no; pinned=1 -->"
    old = {
        "100_quoted.evidence.md": f"## Old\n{line}\n\n```python\n{FIND}\n```\n\nKeep me.\n",
        "110_bare.evidence.md.skip": line,
        "120_auth_notes.evidence.md": "Only prose.\n",
        "130_named.md": f"## app/db.py\n\n```\n{FIND}\n```\n",
        "unranked.evidence.md": f"{line}\n```\n{FIND.replace('run', 'execute')}\n```\n",
        "README.md": "Not evidence.\n",
    }
    evidence.project.write({f"ctx/evidence/{name}": text for name, text in old.items()})
    evidence.edit("def find", "import os\ndef find")
    assert "evidence migrate" in cli("e", "list").err
    assert (cli("e", "migrate", 100).status, evidence.ids()) == (0, ["100"])
    assert "Migrated 4 files" in cli("e", "migrate").out
    items = evidence("list").evidence
    assert {(item.evidence_type, item.relevance, item.justification) for item in items} == {
        ("legacy", "medium", "Migrated from old format")
    }
    assert [
        (item.evidence_id, item.state, item.tags, item.anchor.status, item.anchor.start_line)
        for item in items
    ] == [
        ("100", "active", ["x", "no", "db"], "fresh", 2),
        ("110", "inactive", ["x", "no", "db"], "fresh", 2),
        ("120", "active", ["auth", "notes"], "lost", None),
        ("130", "active", ["db"], "fresh", 2),
        ("140", "active", ["x", "no", "db"], "changed", 2),
    ]
    files = evidence.files()
    assert (evidence.item(100).notes, evidence.item(120).notes) == ("Keep me.", "Only prose.")
    assert b'pinned: "1"' in files["100_quoted.evidence.md"]
    assert files["README.md"] == b"Not evidence.\n"
    assert (evidence("migrate").message, evidence.files()) == ("There is nothing to migrate.", files)
    assert cli("e", "migrate", 990).status == 2


def imported(evidence, name, data, encoding="utf-8"):
    evidence.project.write({name: json.dumps(data).encode(encoding)})
    return evidence("import", file=name)


def places(change):
    return [(item.anchor.start_line, item.anchor.end_line) for item in change.evidence]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_weaudit_review(evidence, encoding):
    def at(path, start, end):
        return {"path": path, "startLine": start, "endLine": end}

    details = {
        "severity": "High",
        "type": "Data Validation",
        "description": "Name is raw.",
        "exploit": "' or 1",
    }
    review = {
        "treeEntries": [
            {
                "label": "Injection",
                "details": details,
                "locations": [at("app\\db.py", 0, 2), at("app/db.py", 5, 5)],
            },
            {
                "label": "Elsewhere",
                "details": {},
                "locations": [at("../x.py", 0, 0), at("app/db.py", 90, 91), None],
            },
        ],
        "resolvedEntries": [
            {"label": "Fixed", "details": "Was slow", "locations": [at("app/db.py", 10, 12)]}
        ],
    }
    change = imported(evidence, "me.weaudit", review, encoding)
    first, second, resolved = change.evidence
    assert (places(change), change.message) == ([(1, 3), (6, 6), (11, 13)], "Imported 3 items; 3 skipped.")
    assert (first.justification, first.relevance, first.context_note) == (
        "Injection\n\nName is raw.",
        "high",
        "Exploit: ' or 1",
    )
    assert (first.tags, second.relates_to, resolved.state) == (
        ["weaudit", "data_validation"],
        ["100"],
        "archived",
    )
    assert "outside the workspace" in change.warnings[0]
    assert "3 already there" in evidence("import", file="me.weaudit").message


def test_a_tour(evidence, monkeypatch):
    monkeypatch.setattr("lsp_server.evidence.importing.PATTERN_SECONDS", 2)
    selection = {"start": {"line": 6, "character": 3}, "end": {"line": 9, "character": 1}}
    steps = [
        {"description": "Welcome"},
        {"description": "Start\n>> touch ran", "file": "app/db.py", "line": "2", "commands": ["touch ran"]},
        {"description": "Then", "file": "app/db.py", "line": 8, "selection": selection},
        {"description": "Sum", "file": "app/db.py", "pattern": "^[^\\S\\n]*def total\\(self\\)"},
        {"description": "Which?", "file": "app/db.py", "pattern": "return"},
        {"description": "Bad", "file": "app/db.py", "pattern": "("},
        {"description": "Slow", "file": "app/db.py", "pattern": "(.*.*)*!"},
    ]
    change = imported(evidence, "a.tour", {"title": "Intro", "steps": steps})
    assert places(change) == [(2, 2), (6, 8), (12, 12)]
    assert [item.relates_to for item in change.evidence] == [[], ["100"], ["110"]]
    for warning, cause in zip(
        change.warnings, ["no file", "several", "not a regular", "too long"], strict=False
    ):
        assert cause in warning
    assert not list(evidence.project.root.rglob("ran"))


def test_a_tour_of_an_older_commit_follows_its_code(evidence):
    commit = evidence.project.commit()
    evidence.edit("def find", "import os\n\n\ndef find")
    tour = {"ref": commit, "steps": [{"description": "Here", "file": "app/db.py", "line": 2}]}
    assert places(imported(evidence, "a.tour", tour)) == [(5, 5)]


@pytest.mark.parametrize(
    "data",
    [
        [],
        {"steps": 3},
        {"steps": [{"file": "app/db.py", "line": "n/a"}]},
        {"steps": [3, {"file": 4}]},
        {"treeEntries": [{"locations": 1}]},
    ],
)
def test_what_is_neither_is_refused(evidence, data):
    with pytest.raises(ClaimantError, match=r"neither|Nothing"):
        imported(evidence, "a.tour", data)
    assert not evidence.folder.exists()


def test_a_tour_says_which_steps_have_changed_or_gone_since_its_commit(evidence):
    commit = evidence.project.write({"old.py": "def legacy(order):\n    return order.ship()\n"}).commit()
    evidence.edit('"select * from users', '"select id from users')
    evidence.project.write({"old.py": "TIMEOUT = 30\nRETRIES = 2\n", "new.py": "x = 1\n"})
    steps = [{"file": file, "line": line} for file, line in (("app/db.py", 2), ("old.py", 2), ("new.py", 1))]
    change = imported(evidence, "a.tour", {"ref": commit, "steps": [*steps, {"file": "old.py"}]})
    assert places(change) == [(2, 2), (1, 1), (1, 2)]
    assert [item.state for item in change.evidence] == ["active", "draft", "active"]
    said = " ".join(change.warnings)
    assert all(words in said for words in ("Step 1: its code has changed", "is lost now", "Step 3"))


@pytest.mark.parametrize(
    ("code", "status"),
    [(f"{FIND}\n", "fresh"), (f"import os\n{FIND}\n\n\n{FIND}\n", "ambiguous"), ("x = 1\n", "lost")],
)
def test_an_item_with_a_digest_and_no_code_is_placed_only_where_that_is_certain(evidence, code, status):
    digest = hashlib.sha256(f"{FIND}\n".encode()).hexdigest()
    fields = (
        f"source_uri: file://app/db.py\nspan: lines=1:3\ncontent_digest: sha256:{digest}\njustification: Old"
    )
    evidence.project.write(
        {"app/db.py": code, "ctx/evidence/100_a.evidence.md": f"<!--evidence\n{fields}\n-->\n"}
    )
    assert evidence.item(100).anchor.status == status


@pytest.mark.parametrize(
    ("line", "start", "end", "place"),
    [(2, (1, 5), (1, 9), (2, 2)), (1, (2, 1), (3, 9), (1, 1)), (None, (3, 1), (1, 2), (1, 2))],
    ids=["stray selection above", "stray selection below", "selected upwards"],
)
def test_a_tours_step_is_pinned_where_the_tour_shows_it(evidence, line, start, end, place):
    selection = {name: {"line": at[0], "character": at[1]} for name, at in (("start", start), ("end", end))}
    step = {"file": "app/db.py", "line": line, "selection": selection}
    assert places(imported(evidence, "a.tour", {"steps": [step]})) == [place]


def test_an_exported_tour_counts_its_lines_in_the_file_that_it_carries(evidence):
    step = {"file": "app/db.py", "line": 2, "contents": (evidence.project.root / "app/db.py").read_text()}
    evidence.edit("def find", "import os\n\n\ndef find")
    assert places(imported(evidence, "a.tour", {"steps": [step]})) == [(5, 5)]
