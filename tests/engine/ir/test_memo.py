"""Remembered answers, on a spreadsheet small enough to count what is computed."""

import contextlib
import random

import pytest

from lsp_server.engine.ir.memo import History, Memo, is_known, remembered, tracked_input


class Cancelled(Exception):
    pass


class Sheet:
    """A cell is a number and the names of other cells. Its total adds theirs, up to the first that is 0."""

    def __init__(self, cells, has_history=True):
        self.cells = dict(cells)
        self.memo = Memo(self)
        self.computed, self.reused = [], []
        self.cancels_at = None
        self.history = History(total, on_reuse=lambda arguments: self.reused.append(*arguments))
        self.memo.history = self.history if has_history else None

    def set(self, name, number, *others):
        with self.memo.changing([(cell, name)]):
            self.cells[name] = (number, *others)
        self.computed, self.reused = [], []


@tracked_input
def cell(sheet, name):
    return sheet.cells[name]


@remembered(on_cycle=1000)
def total(sheet, name):
    result, *others = cell(sheet, name)
    if name == sheet.cancels_at:
        raise Cancelled
    sheet.computed.append(name)
    for other in others:
        if not (part := total(sheet, other)):
            break
        result += part
    return result


def there_and_back(sheet):
    for number in (2, 5, 2):
        sheet.set("b", number)
        answer = total(sheet, "a")
    return answer


def test_a_change_that_is_undone_computes_nothing():
    sheet = Sheet({"a": (1, "b"), "b": (2,)})
    assert there_and_back(sheet) == 3
    assert (sheet.computed, sheet.reused) == ([], ["b", "a"])


def test_without_a_history_it_is_computed_again():
    sheet = Sheet({"a": (1, "b"), "b": (2,)}, has_history=False)
    assert there_and_back(sheet) == 3
    assert sorted(sheet.computed) == ["a", "b"]


def test_a_reused_answer_follows_what_it_read_before_a_sweep():
    sheet = Sheet({"a": (1, "b"), "b": (2,)})
    total(sheet, "a")
    sheet.set("a", 1)
    total(sheet, "a")
    sheet.memo.sweep()
    assert not is_known(sheet, total, "b")

    sheet.set("a", 1, "b")
    assert total(sheet, "a") == 3
    assert "a" in sheet.reused
    sheet.set("b", 7)
    assert total(sheet, "a") == 8


@pytest.mark.parametrize(("ages", "computed"), [(1, []), (2, ["a"])])
def test_a_history_forgets_what_a_whole_run_did_not_use(ages, computed):
    sheet = Sheet({"a": (1,)})
    total(sheet, "a")
    sheet.set("a", 2)
    total(sheet, "a")
    for _ in range(ages):
        sheet.history.age()
    sheet.set("a", 1)
    assert total(sheet, "a") == 1
    assert sheet.computed == computed


def test_a_change_reaches_each_of_many_readers():
    sheet = Sheet({"base": (1,), **{number: (number, "base") for number in range(40)}})
    assert [total(sheet, number) for number in range(40)] == list(range(1, 41))
    sheet.set("base", 2)
    assert [total(sheet, number) for number in range(40)] == list(range(2, 42))


@pytest.mark.parametrize("seed", range(40))
def test_answers_equal_a_new_sheets_through_edits_sweeps_and_cancellations(seed):
    draw, names = random.Random(seed), list("abcdef")
    # Two spellings of each cell, so that former states come back.
    spellings = {
        name: [(draw.randrange(3), *draw.sample(names, draw.randrange(3))) for _ in range(2)]
        for name in names
    }
    sheet = Sheet({name: spellings[name][0] for name in names})
    for _ in range(150):
        name = draw.choice(names)
        sheet.set(name, *draw.choice(spellings[name]))
        sheet.memo.history = sheet.history if draw.random() < 0.8 else None
        if draw.random() < 0.2:
            sheet.cancels_at = draw.choice(names)
            with contextlib.suppress(Cancelled):
                total(sheet, draw.choice(names))
            sheet.cancels_at = None
        for asked in draw.sample(names, 2):
            assert total(sheet, asked) == total(Sheet(sheet.cells, has_history=False), asked)
        if draw.random() < 0.3:
            sheet.memo.sweep()
        if draw.random() < 0.1:
            sheet.history.age()
