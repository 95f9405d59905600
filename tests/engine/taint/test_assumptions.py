"""Rounds of solving, with a table in place of the solver: what each set of assumed facts leads it to find."""

from lsp_server.engine.taint.search.assumptions import Assumptions

GROWING = {"": "a", "a": "ab", "ab": "ab"}
CIRCLING = {"": "a", "a": "ab", "ab": "ac", "ac": "ab", "abc": "ac"}


def settled(assumptions, finds):
    """The facts that a run ends with. None if it has to start again."""
    for _ in range(20):
        before = "".join(sorted(assumptions.facts))
        if not assumptions.follow(dict.fromkeys(finds[before], True)):
            return None
        if "".join(sorted(assumptions.facts)) == before:
            assumptions.end_run()
            return before
    raise AssertionError("The rounds do not end.")


def test_rounds_that_go_in_a_circle_end_with_all_that_they_found():
    assumptions = Assumptions()
    assert settled(assumptions, CIRCLING) == "abc"
    assert settled(assumptions, CIRCLING) == "abc"


def test_a_warm_run_drops_what_no_longer_holds_without_starting_again():
    assumptions = Assumptions()
    assert settled(assumptions, GROWING) == "ab"
    assert settled(assumptions, {"ab": "a", "a": "a"}) == "a"


def test_a_warm_run_starts_again_when_it_enters_or_leaves_a_circle():
    entering, leaving = Assumptions(), Assumptions()
    settled(entering, GROWING)
    assert settled(entering, CIRCLING) is None
    settled(leaving, CIRCLING)
    assert settled(leaving, GROWING | {"abc": "ab"}) is None


def test_a_first_run_that_was_cancelled_goes_on_where_it_was():
    assumptions = Assumptions()
    assumptions.follow({"a": True})
    assert settled(assumptions, CIRCLING) == "abc"
