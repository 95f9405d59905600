"""Remembered answers, on a spreadsheet small enough to count what is computed."""

import contextlib
import random

import pytest

from lsp_server.engine.ir.memo import Memo, is_known, remembered, tracked_input


class Cancelled(Exception):
    pass


class Sheet:
    """A cell is a number and the names of other cells. Its total adds theirs, up to the first that is 0."""

    def __init__(self, cells):
        self.cells = dict(cells)
        self.memo = Memo(self)
        self.computed = []
        self.cancels_at = None

    def set(self, name, number, *others):
        with self.memo.changing([(cell, name)]):
            self.cells[name] = (number, *others)
        self.computed = []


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


def test_a_swept_answer_is_computed_again_and_follows_changes():
    sheet = Sheet({"a": (1, "b"), "b": (2,)})
    total(sheet, "a")
    sheet.set("a", 1)
    total(sheet, "a")
    sheet.memo.sweep()
    assert not is_known(sheet, total, "b")

    sheet.set("a", 1, "b")
    assert total(sheet, "a") == 3
    assert "b" in sheet.computed
    sheet.set("b", 7)
    assert total(sheet, "a") == 8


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
        if draw.random() < 0.2:
            sheet.cancels_at = draw.choice(names)
            with contextlib.suppress(Cancelled):
                total(sheet, draw.choice(names))
            sheet.cancels_at = None
        for asked in draw.sample(names, 2):
            assert total(sheet, asked) == total(Sheet(sheet.cells), asked)
        if draw.random() < 0.3:
            sheet.memo.sweep()


def test_an_equal_answer_is_compared_once_however_many_read_it():
    compared = []

    class Large:
        __hash__ = None

        def __eq__(self, other):
            compared.append(self)
            return True

    @remembered()
    def large(sheet):
        cell(sheet, "a")
        return Large()

    @remembered()
    def reader(sheet, number):
        large(sheet)
        return number + min(cell(sheet, "b")[0], 0)

    sheet = Sheet({"a": (1,), "b": (1,)})
    for name in ("b", "a", "b"):
        sheet.set(name, sheet.cells[name][0] + 1)
        assert [reader(sheet, number) for number in range(5)] == [*range(5)]
        sheet.memo.sweep()
    assert len(compared) == 1
