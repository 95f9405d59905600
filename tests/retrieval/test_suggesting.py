import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter

AROUND_CHARGE = {
    "store.views.checkout": ("caller", "depends_on", "checkout calls charge."),
    "store.money.add_tax": ("callee", "relates_to", "add_tax is called by charge."),
    "store.billing.notify": ("callee", "relates_to", "notify is called by charge."),
    "store.money.Amount": ("type", "relates_to", "Amount is used by charge."),
    "test_store.test_charge": ("test", "supports", "test_charge calls charge."),
    "test_store.test_checkout": ("test", "supports", "test_checkout calls checkout, which calls charge."),
}


def pin(project, source="store/billing.py::charge"):
    return project.run("evidence.add", source=source, why="It charges twice").evidence[0].evidence_id


def listed(project):
    return project.run("evidence.list").evidence


def test_callers_callees_types_and_tests_are_offered_and_nothing_is_written(store):
    related = store.run("evidence.suggest", id=pin(store)).related
    assert {one.symbol: (one.role, one.relation, one.reason) for one in related} == AROUND_CHARGE
    assert len(listed(store)) == 1


SHAPES = {
    "shapes.py": """
        class Shape:
            def area(self): ...
            def describe(self): return self.area()
        class Square(Shape):
            def area(self): return Unit()
        class Tile(Square):
            def area(self): ...
        class Unit:
            def convert(self): ...
        def report(): ...
    """,
    "views.py": "import shapes\ndef report(): shapes.report()\nroutes = [shapes.report]\n",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Square.area", "override relates_to Shape.area is overridden by Square.area."),
        ("Square.area", "override depends_on Tile.area overrides Square.area."),
        ("Square.area", "type relates_to Unit is instantiated by Square.area."),
        (
            "Square.area",
            "caller depends_on Shape.describe calls Shape.area, which is overridden by Square.area.",
        ),
        ("Square", "type depends_on Tile inherits from Square."),
        ("8,8", "member relates_to Unit.convert is a member of Unit."),
        ("report", "caller depends_on views.report calls shapes.report."),
        ("report", "caller depends_on routes uses report."),
    ],
)
def test_role_relation_and_reason_follow_the_direction_of_the_tie(project, source, expected):
    related = project.write(SHAPES).run("evidence.suggest", id=pin(project, f"shapes.py::{source}")).related
    assert expected in [f"{one.role} {one.relation} {one.reason}" for one in related]


def test_drafts_have_their_reason_and_relation_and_can_be_activated(store):
    subject = pin(store)
    result = store.run("evidence.suggest", id=subject, add=True)
    assert len(result.evidence) == len(AROUND_CHARGE)
    for one, draft in zip(result.related, result.evidence, strict=True):
        role, relation, reason = AROUND_CHARGE[one.symbol]
        assert (draft.state, draft.justification, draft.tags) == ("draft", reason, [role])
        assert getattr(draft, relation) == [subject]
        assert (draft.anchor.file_path, draft.anchor.start_line) == (one.file_path, one.start_line)
    assert store.run("evidence.activate", id=draft.uid).evidence[0].state == "active"


def test_what_is_evidence_or_was_deleted_is_not_offered_again(store):
    subject = pin(store)
    store.run("evidence.delete", id=store.run("evidence.suggest", id=subject, add=True).evidence[0].uid)
    again = store.run("evidence.suggest", id=subject, add=True)
    assert (again.evidence, again.message) == (
        [],
        'All code around "It charges twice" (E100) is evidence already.',
    )


@pytest.mark.parametrize(("line", "callee"), [(5, "store.money.add_tax"), (6, "store.billing.notify")])
def test_a_limit_keeps_one_of_each_role_and_what_the_pinned_line_names(store, line, callee):
    related = store.run(
        "evidence.suggest", id=pin(store, f"store/billing.py::{line},{line}"), limit=4
    ).related
    by_role = {one.role: one.symbol for one in related}
    assert (sorted(by_role), by_role["callee"]) == (["callee", "caller", "test", "type"], callee)


def test_a_task_finds_its_own_start(store):
    store.run("flow.create", title="Wrong tax", request="The rate lookup is stale")
    result = store.run("evidence.suggest", add=True)
    found = {one.symbol: one for one in result.related}
    assert result.related[0].reason == "lookup_rate matches the task on: rate, lookup."
    assert {draft.flow for draft in result.evidence} == {"wrong-tax"}
    ids = {one.evidence_id for one in found.values() if one.role == "match"}
    assert {one.related_to for one in found.values() if one.role != "match"} <= ids
    assert found["test_store.test_charge"].relation == "supports"


def test_an_edit_during_the_search_pins_nothing(store):
    class Typist(Reporter):
        def progress(self, title, done, total):
            store.workspace.buffers["store/views.py"] = "\n" * 3 + "def other():\n    pass\n"

    with pytest.raises(ClaimantError, match=r"views\.py changed"):
        store.client.reporting_to(Typist()).run("evidence.suggest", {"id": pin(store), "add": True})
    assert len(listed(store)) == 1


def test_a_forbidden_file_is_not_offered(store):
    store.write({"claimant.toml": 'forbidden_paths = ["store/money.py"]'})
    paths = {one.file_path for one in store.run("evidence.suggest", id=pin(store)).related}
    assert paths == {"store/billing.py", "store/views.py", "tests/test_store.py"}


def test_with_nothing_to_start_from_it_says_what_to_do(store):
    with pytest.raises(ClaimantError, match="flow create"):
        store.run("evidence.suggest", add=True)
    with pytest.raises(ClaimantError, match="not in a Python file"):
        store.run("evidence.suggest", id=pin(store.write({"notes.md": "Notes\n"}), "notes.md"))
    lost = pin(store)
    (store.root / "store/billing.py").unlink()
    with pytest.raises(ClaimantError, match="is lost"):
        store.run("evidence.suggest", id=lost, add=True)


def test_the_command_lists_and_then_adds(store, cli):
    pin(store)
    shown = cli("evidence", "suggest", "E100").out
    assert "caller  store/views.py:4-5  depends on E100\n  checkout calls charge." in shown
    assert "Added 6 drafts around the task" in cli("evidence", "suggest", "--add").out
    assert cli("evidence", "suggest").out == "There is nothing to turn off.\n"
