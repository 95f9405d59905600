import re

import pytest

from lsp_server.bundles.selection import OverBudget
from lsp_server.contracts.errors import ClaimantError
from tests.benchmarks.random_collections import check_random_collection
from tests.bundles.samples import INJECTION, assembled, ids, pin


def test_rank_orders_the_prompt_but_dependencies_come_first():
    assert ids(assembled([pin(1, depends_on=[3]), pin(2, relevance="high"), pin(3)])) == [3, 1, 2]


def test_smart_puts_high_relevance_first_then_the_best_of_the_rest():
    pins = [
        pin(1, score=1),
        pin(2, score=5),
        pin(3, relevance="high", depends_on=[4]),
        pin(4, relevance="low"),
    ]
    assert ids(assembled(pins, smart=True)) == [4, 3, 2, 1]
    tight = assembled(pins, smart=True, budget=assembled(pins, smart=True).tokens - 1)
    assert ids(tight) == [4, 3, 2]
    assert re.fullmatch(r"it needs (\d+) tokens, and \d+ were left", tight.left_out["1"])
    assert [item.reason for item in tight.included[:2]] == ["E3 depends on it", "its relevance is high"]


@pytest.mark.parametrize("layout", ["markdown", "xml"])
def test_a_budget_of_exactly_the_prompts_size_leaves_nothing_out(layout):
    pins = [pin(1, "views.py", 1, 3), pin(2, "db.py", 1, 2, depends_on=[1]), pin(3, end_line=30)]
    full = assembled(pins, [INJECTION], settings={"prompt_format": layout})
    assert (
        assembled(pins, [INJECTION], settings={"prompt_format": layout}, budget=full.tokens).prompt
        == full.prompt
    )


def test_a_small_item_still_gets_in_after_a_large_one_did_not():
    assert ids(assembled([pin(1, end_line=200), pin(2)], budget=300)) == [2]


def test_a_dependency_comes_along_despite_filters_but_not_when_barred():
    pins = [
        pin(1, depends_on=[2]),
        pin(2, passed_over="its type is example"),
        pin(3, depends_on=[4]),
        pin(4, depends_on=[5]),
        pin(5, barred="it has the excluded tag private"),
    ]
    composition = assembled(pins)
    assert ids(composition) == [2, 1]
    assert composition.left_out == {
        "3": "it depends on E4, which is left out",
        "4": "it depends on E5, which is left out",
        "5": "it has the excluded tag private",
    }


def test_the_item_limit_keeps_the_most_relevant_and_counts_dependencies():
    pins = [pin(1, relevance="low"), pin(2, depends_on=[1]), pin(3), pin(4, relevance="high")]
    assert ids(assembled(pins, max_evidence=2)) == [3, 4]
    assert ids(assembled(pins, max_evidence=3)) == [1, 2, 4]


def test_a_cycle_and_a_long_chain_are_taken_whole():
    assert sorted(ids(assembled([pin(1, depends_on=[2]), pin(2, depends_on=[1, 2])]))) == [1, 2]
    chain = [pin(number, depends_on=[number + 1] * (number < 1200)) for number in range(1, 1201)]
    assert ids(assembled(chain)) == list(range(1200, 0, -1))


def test_too_much_that_must_go_in_is_an_error_whose_advice_works():
    pins = [pin(1, relevance="high"), pin(2, end_line=200, relevance="high"), pin(3)]
    with pytest.raises(OverBudget, match=r"or drop E2 at notes.txt:1-200 \([\d,]+ tokens\): ") as refusal:
        assembled(pins, budget=300)
    assert ids(assembled(pins, budget=refusal.value.needed)) == [1, 2]
    assert ids(assembled([pins[0], pins[2]], budget=300)) == [1, 3]


def test_an_empty_prompt_is_never_made():
    with pytest.raises(OverBudget, match="No item fits") as refusal:
        assembled([pin(1, end_line=9), pin(2)], budget=5)
    assert ids(assembled([pin(1, end_line=9), pin(2)], budget=refusal.value.needed)) == [2]
    with pytest.raises(ClaimantError, match=r"E1 at notes.txt:1: it is inactive.*Loosen"):
        assembled([pin(1, passed_over="it is inactive")])


def test_random_collections_fit_and_lack_no_dependency():
    outcomes = [check_random_collection(seed) for seed in range(120)]
    assert [outcome for outcome in outcomes if outcome.faults] == []
    assert {outcome.kind for outcome in outcomes} == {"whole", "trimmed", "refused"}
