APPLICATION = {
    "views.py": """
        from flask import request
        from store import find

        def search():
            name = request.args["name"]
            return find(name)
        """,
    "store.py": """
        import sqlite3

        def find(name):
            query = "select * from users where name = '" + name + "'"
            sqlite3.connect("db").cursor().execute(query)
        """,
}


def claim_of(project, kind):
    return next(claim for claim in project.run("check").claims if claim.type == kind)


def test_each_step_becomes_an_item_that_depends_on_the_one_before(evidence):
    claim = claim_of(evidence.project.write(APPLICATION), "sql_injection")
    sink = evidence("add", claim=claim.id).evidence[0]
    items = evidence("list").evidence
    places = [(item.anchor.file_path, item.anchor.start_line) for item in items]
    assert (places[0], places[-1], len(set(places))) == (("views.py", 5), ("store.py", 5), len(items))
    assert (sink, sink.justification) == (items[-1], claim.message)
    assert [item.depends_on for item in items] == [[], *([item.evidence_id] for item in items[:-1])]
    assert all(item.relates_to and item.claim_id == claim.id and item.state == "active" for item in items)
    files = evidence.files()
    assert "already pinned" in evidence("add", claim=claim.id).message
    assert evidence.files() == files


def test_what_a_claim_calls_a_secret_stays_masked(evidence):
    evidence.project.write({"conf.py": 'def door():\n    return open_with("opensesame")\n'})
    added = evidence.project.run("claims.add", source="conf.py::2,2", why="A key", type="hardcoded_secret")
    evidence("add", claim=added.claim.id)
    evidence.edit("def door", "import os\ndef door", "conf.py")
    assert evidence("refresh").pins[0].recorded
    assert 'open_with("********")' in evidence.item(100).stored_text
    assert "opensesame" not in str(evidence.files())
