"""Order, flows, relations and states of several pins, and taking each change back."""

import random

import pytest

from lsp_server.contracts.errors import ClaimantError, InputNeeded
from tests.evidence.test_refreshing import merged


def undo(evidence, result):
    return evidence.project.run(result.undo.operation, **result.undo.arguments)


def lines_of(evidence):
    """A field that was removed and written again may be on another line."""
    return {name: sorted(data.split(b"\n")) for name, data in evidence.files().items()}


def in_prompt(evidence):
    return [item.evidence_id for item in evidence.project.run("flow.assemble", dry_run=True).included]


@pytest.fixture
def four(evidence):
    for number, line in enumerate((1, 2, 6, 7)):
        evidence.add(f"app/db.py:{line}", why=f"Reason {number}")
    return evidence


@pytest.mark.parametrize(
    ("arguments", "order"),
    [
        ({"id": 130, "before": 100}, "130 100 110 120"),
        ({"id": 100, "after": 130}, "110 120 130 100"),
        ({"id": 100, "after": 110}, "110 100 120 130"),
        ({"id": [130, 100], "before": 120}, "110 130 100 120"),
    ],
)
def test_a_move_changes_only_the_moved_files_and_shows_everywhere(four, cli, arguments, order):
    files = four.files()
    moved = four("move", **arguments)
    assert four.ids() == in_prompt(four) == order.split()
    assert {name[:3] for name in files if files[name] != four.files()[name]} == {
        item.evidence_id for item in moved.evidence
    }
    cli("flow", "assemble")
    report = cli("report", "--format", "md").out
    assert sorted(order.split(), key=lambda name: report.rindex(f"Reason {name[1]}")) == order.split()
    assert four.add().evidence_id == four.ids()[-1]
    undo(four, moved)
    assert files.items() <= four.files().items()


def test_a_pin_moved_to_where_its_id_puts_it_stores_no_order(four):
    files = four.files()
    four("move", id=110, after=130), four("move", id=110, after=100)
    assert four.files() == files
    assert four("move", id=110, after=100).undo is None


def test_a_dependency_is_still_read_first(four):
    four("relate", id=100, other=120, relation="depends_on")
    assert four.ids() == in_prompt(four) == ["120", "100", "110", "130"]
    refused = four("move", id=120, after=100)
    assert (refused.message, "still read first" in refused.warnings[0]) == ("Nothing was moved.", True)
    four("move", id=130, before=120)
    assert four.ids() == ["130", "120", "100", "110"]
    four("move", id=100, after=110)
    assert four.ids() == in_prompt(four) == ["130", "120", "110", "100"]
    assert four("move", id=100, before=130).warnings
    assert four.ids() == in_prompt(four) == ["120", "100", "130", "110"]


def test_any_series_of_moves_gives_the_order_asked_for(four):
    order, chance = four.ids(), random.Random(1)
    # The first moves halve one gap until it has no room.
    steps = [(order[2 + turn % 2], "after", "100") for turn in range(30)]
    steps += [
        (one, chance.choice(["before", "after"]), other)
        for one, other in (chance.sample(order, 2) for _ in range(30))
    ]
    for name, side, other in steps:
        order.remove(name)
        order.insert(order.index(other) + (side == "after"), name)
        four("move", id=name, **{side: other})
        assert four.ids() == order


def test_two_branches_reorder_without_a_conflict(four):
    merged(four, lambda: four("move", id=130, after=100), lambda: four("move", id=120, after=100))
    assert (four.ids(), four("list").problems) == (["100", "120", "130", "110"], [])
    four("move", id=110, after=120)
    assert four.ids() == ["100", "120", "110", "130"]


def test_a_wrong_order_field_is_reported_and_ignored(four):
    four.edit("relevance:", "order: NaN\nrelevance:", four.item(110).path)
    assert four.ids() == ["100", "110", "120", "130"]
    assert "not a place in the order" in four("list").problems[0].message


def test_pins_made_before_the_first_flow_are_named_and_can_be_moved(four):
    run = four.project.run
    assert "4 pins belong to no flow" in run("flow.create", title="First task").warnings[0]
    moved = four("move", id=[100, 110, 120], flow="First")
    assert moved.message.endswith('to the flow "First task".')
    assert '"Reason 3" (E130) belongs to no flow' in run("flow.create", title="Second").warnings[0]
    assert in_prompt(four) == ["130"]
    four("move", id=110, flow="", after=130)
    assert in_prompt(four) == ["130", "110"]
    undo(four, moved)
    assert four.ids() == ["100", "120", "130", "110"]


def test_several_are_activated_all_or_nothing(four):
    four("deactivate", id=[100, 110])
    four("draft", source="app/db.py:8", why="Ready"), four("draft", source="app/db.py:3")
    files = four.files()
    with pytest.raises(ClaimantError, match=r"app/db.py:3 \(E150\) has no justification"):
        four("activate", id=[100, 140, 150])
    assert four.files() == files
    assert four("activate", id="100,110,120,140").message == "Activated 4 pins."
    assert four.ids(active=True) == ["100", "110", "120", "130", "140"]


def test_a_pin_and_its_dependents_are_turned_off_together_without_a_question(four):
    four("relate", id=110, other=100, relation="depends_on")
    four("deactivate", id=[100, 110])
    assert four.ids(inactive=True) == ["100", "110"]


@pytest.mark.parametrize("verb", ["archive", "delete"])
def test_undo_gives_each_pin_its_state_and_relations_back(four, verb):
    four("update", id=130, supports=[100, 110, 120]), four("update", id=110, depends_on=[100])
    four("deactivate", id=110), four("draft", source="app/db.py:8", why="Ready")
    files = lines_of(four)
    done = four(verb, id=[100, 110, 140])
    assert four.ids(state="draft,active,inactive") == ["120", "130"]
    undo(four, done)
    assert four.states() == {
        "100": "active",
        "110": "inactive",
        "120": "active",
        "130": "active",
        "140": "draft",
    }
    assert sorted(four.item(130).supports) == ["100", "110", "120"]
    assert all(lines_of(four)[name] == files[name] for name in files if name[:3] != "130")


def test_a_restore_that_fails_half_way_forgets_no_deletion(four):
    path = four.item(110).path
    four("delete", id=[100, 110])
    four.project.write({path: "Mine"})
    with pytest.raises(ClaimantError, match="in the way"):
        four("restore", id=[100, 110])
    assert sorted(four.ids(state="deleted")) == ["100", "110"]


def test_superseding_asks_and_can_be_undone(four):
    four("deactivate", id=100)
    files = four.files()
    with pytest.raises(InputNeeded, match=r'"Reason 0" \(E100\) archives it'):
        four("relate", id=110, other=100, relation="supersedes")
    assert four("relate", id=110, other=100, relation="supersedes", archive=False).undo is None
    assert four.files() == files
    done = four("relate", id=110, other=100, relation="supersedes", archive=True)
    assert (four.states()["100"], four.item(110).supersedes) == ("archived", ["100"])
    undo(four, done)
    assert four.files() == files


def test_a_relation_is_removed_from_either_end(four):
    four("update", id=100, relates=[110, 120], supports=[110]), four("update", id=110, relates=[100])
    removed = four("unrelate", id=110, other=100, relation="supports")
    assert (four.item(100).supports, four.item(100).relates_to) == ([], ["110", "120"])
    undo(four, removed)
    assert four.item(100).supports == ["110"]
    four("unrelate", id=110, other=100)
    assert [near.evidence.evidence_id for near in four("related", id=100).related] == ["120"]


@pytest.mark.parametrize("deleted", [(100, 110), (110, 100)])
@pytest.mark.parametrize("restored", [(100, 110), (110, 100)])
def test_a_relation_comes_back_in_any_order_of_deleting_and_restoring(four, deleted, restored):
    four("relate", id=100, other=110, relation="depends_on")
    for verb, names in (("delete", deleted), ("restore", restored)):
        for name in names:
            four(verb, id=name)
    assert four("context", id=100).depends_on == ["110"]


def test_undoing_a_change_of_order_leaves_a_later_change_of_flow(four):
    four.project.run("flow.create", title="Later")
    reordered = four("move", id=130, before=100)
    four("move", id=130, flow="later")
    undo(four, reordered)
    assert (four.ids()[-1], four("context", id=130).flow) == ("130", "later")
