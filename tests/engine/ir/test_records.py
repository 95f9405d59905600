"""Answers that pass from one memo to the next through records, on a spreadsheet."""

import contextlib
import os
import pickle
import random
from collections import defaultdict

import pytest

from lsp_server.contracts.grades import Basis
from lsp_server.engine import ir
from lsp_server.engine.facts import Gap
from lsp_server.engine.ir import pickling, recording
from lsp_server.engine.ir.memo import Memo, remembered, tracked_input
from lsp_server.engine.ir.recording import record
from lsp_server.engine.ir.records import Records
from lsp_server.engine.resolve.symbols import Unit, const


class Cancelled(BaseException):
    pass


class Sheet:
    """A cell is a number and other cells' names. The totals of those named in capitals are persistent."""

    def __init__(self, cells, rows=None):
        self.cells, self.memo = dict(cells), Memo(self)
        self.computed, self.cancels_at = [], None
        self.memo.restore(Records(rows))

    def set(self, name, *content):
        with self.memo.changing([(cell, name)]):
            self.cells[name] = content

    def restarted(self):
        return Sheet(self.cells, record(self.memo))


@tracked_input
def cell(sheet, name):
    return sheet.cells[name]


def add_up(sheet, name):
    """What it reads depends on what it has read, and many changes leave its total as it was."""
    result, *others = cell(sheet, name)
    if name == sheet.cancels_at:
        raise Cancelled
    sheet.computed.append(name)
    if result < 0:
        raise ValueError(name)
    for other in others:
        if not (part := total(sheet, other)):
            break
        result += part
    return result % 7


@remembered(on_cycle=3, persistent=True)
def kept(sheet, name):
    return add_up(sheet, name)


@remembered(on_cycle=3)
def passing(sheet, name):
    return add_up(sheet, name)


@remembered(persistent=True)
def guarded(sheet, name):
    try:
        return total(sheet, name)
    except ValueError:
        return "failed"


def total(sheet, name):
    return (kept if name.isupper() else passing)(sheet, name)


def asked(cells, *names):
    sheet = Sheet(cells)
    for name in names:
        total(sheet, name)
    return sheet.restarted()


def test_a_restored_answer_is_not_computed():
    sheet = asked({"A": (1, "b"), "b": (2, "C"), "C": (3,)}, "A")
    assert (total(sheet, "A"), sheet.computed) == (6, [])


def test_a_change_is_noticed_through_an_answer_that_is_not_stored():
    sheet = asked({"A": (1, "b"), "b": (2, "C"), "C": (3,)}, "A")
    sheet.set("b", 1, "C")
    assert (total(sheet, "A"), sheet.computed) == (5, ["A", "b"])


def test_an_equal_value_ends_the_work_and_its_readers_stay_undecoded(monkeypatch):
    sheet = asked({"A": (1, "B"), "B": (1, "c"), "c": (2, "D"), "D": (1,)}, "A")
    decoded, value = [], sheet.memo.records.value
    monkeypatch.setattr(sheet.memo.records, "value", lambda n: decoded.append(n) or value(n))
    sheet.set("D", 8)
    assert (total(sheet, "A"), sheet.computed) == (5, ["D"])
    assert [sheet.memo.records.key(number)[1] for number in decoded] == [("D",), ("A",)]


def test_a_cycle_of_persistent_answers_is_verified_without_computing_it():
    sheet = asked({"A": (1, "B"), "B": (1, "A", "C"), "C": (1,)}, "A")
    sheet.set("C", 8)
    assert (total(sheet, "B"), total(sheet, "A"), sheet.computed) == (5, 4, ["C"])


def test_a_caught_exception_is_not_kept():
    sheet = Sheet({"A": (1, "b"), "b": (-1,)})
    assert guarded(sheet, "A") == "failed"
    restarted = sheet.restarted()
    sheet.memo.sweep()
    for one in (sheet, restarted):
        one.set("b", 2)
        assert guarded(one, "A") == 3


def test_a_small_change_rewrites_few_rows():
    cells = {f"N{number}": (1, f"n{number}") for number in range(5000)}
    first = Sheet(cells | {name.lower(): (1,) for name in cells})
    for name in cells:
        total(first, name)
    before = record(first.memo)
    sheet = Sheet(first.cells, before)
    sheet.set("n7", 2)
    assert total(sheet, "N7") == 3
    assert sum(before.get(name) != row for name, row in record(sheet.memo).items()) <= 5 < len(before) / 50


def test_many_readers_of_a_wide_answer_share_its_reads():
    wide = [f"w{number}" for number in range(200)]
    readers = {f"R{number}": (1, "all") for number in range(200)}
    sheet = asked({**readers, "all": (1, *wide), **dict.fromkeys(wide, (1,))}, *readers)
    assert sum(len(one.reads) for one in sheet.memo.records.graph) < 1000


def test_records_do_not_pile_up():
    sheet = Sheet({"A": (1, "b"), "b": (1,), **{f"X{number}": (1,) for number in range(2)}})
    for number in range(50):
        sheet.set("b", number, f"X{number % 2}")
        total(sheet, "A")
        sheet = sheet.restarted()
    assert len(sheet.memo.records.graph) <= 7


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLAIMANT_SEEDS", "120"))))
def test_answers_equal_a_new_sheets_through_edits_restarts_and_cancellations(seed, monkeypatch):
    draw = random.Random(seed)
    monkeypatch.setattr(recording, "_MOST_INLINED", draw.choice((0, 2, 12)))
    share, fanout = draw.choice((0.3, 0.7, 1)), draw.choice((2, 3, 4))
    names = [name.upper() if draw.random() < share else name for name in "abcdefghij"[: draw.randint(3, 10)]]

    def content():
        return draw.choice((0, 1, 2, 7, 8)), *draw.sample(names, draw.randrange(fanout))

    sheet = Sheet({name: content() for name in names})
    for _ in range(120):
        for name in draw.sample(names, draw.randrange(3)):
            # Adding 7 changes the input, and no total.
            number, *others = sheet.cells[name]
            sheet.set(name, *draw.choice((content(), (number + 7, *others))))
        if draw.random() < 0.15:
            sheet.cancels_at = draw.choice(names)
            with contextlib.suppress(Cancelled):
                total(sheet, draw.choice(names))
            sheet.cancels_at = None
        for name in draw.sample(names, draw.randrange(len(names))):
            assert total(sheet, name) == total(Sheet(sheet.cells), name)
        match draw.randrange(8):
            case 0 | 1:
                sheet = sheet.restarted()
            case 2:
                record(sheet.memo)
            case 3:
                sheet.memo.sweep()
            case 4 if not sheet.memo.records.graph:
                other = asked(sheet.cells, *draw.sample(names, 3))
                sheet.memo.restore(other.memo.records)
            case 5 if draw.random() < 0.2:
                sheet = Sheet(sheet.cells)


def test_the_engines_data_comes_back_equal():
    value = [
        *map(const, (None, 1, True, 1.5, "\udc80", b"")),
        Unit("a.py", "f"),
        ir.Instruction(ir.Op.CALL, (1, 2)),
        Gap("syntax", "a.py", 1, ""),
        Basis.PROVEN,
        defaultdict(set, a={frozenset((1,))}),
    ]
    back = pickling.loads(pickling.dumps(value))
    assert (back, list(map(type, back))) == (value, list(map(type, value)))


@pytest.mark.parametrize("value", [os.getcwd, pickling.loads, Memo, random.Random(), object()])
def test_nothing_else_is_unpickled(value):
    with pytest.raises(pickling.Unreadable, match="not one of the engine's data classes"):
        pickling.loads(pickle.dumps(value))


def test_another_kind_of_object_is_refused_when_it_is_stored():
    with pytest.raises(pickle.PicklingError, match="Random"):
        pickling.dumps([random.Random()])
