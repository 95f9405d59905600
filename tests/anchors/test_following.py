"""`«` marks a pin's first line and `»` its last, both before a change and, where it is expected, after."""

import re
import textwrap

import pytest

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.locator import Locator
from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.workspace import Workspace


def unmarked(files):
    texts, place = {}, None
    for path, text in (files if isinstance(files, dict) else {"a.py": files}).items():
        text = textwrap.dedent(text).lstrip("\n")
        if "«" in text:
            place = (path, text[: text.index("«")].count("\n") + 1, text[: text.index("»")].count("\n") + 1)
        texts[path] = text.replace("«", "").replace("»", "")
    return Locator.of_texts(texts), place


def follows(before, after, status):
    (old, pinned), (new, expected) = unmarked(before), unmarked(after)
    anchor = Anchor.from_json(old.capture(*pinned).to_json())
    assert old.locate(anchor).status == "fresh"
    placement = new.locate(anchor)
    assert (placement.status, placement.place) == (status, expected)
    return placement


HEAD = "import os\n\nLIMIT = 10\n\n\n"
TOTAL = """def total(orders, discount):
    amount = sum(order.price for order in orders)
    if discount:
        amount -= amount * discount.rate
    return round(amount, 2)"""
TAIL = "\n\n\ndef unrelated(path):\n    return os.path.exists(path)\n"
WHOLE = f"{HEAD}«{TOTAL}»{TAIL}"
PART = HEAD + TOTAL.replace("    amount = sum", "«    amount = sum").replace(".rate", ".rate»") + TAIL


@pytest.mark.parametrize("pinned", [WHOLE, PART], ids=["function", "part"])
@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("LIMIT = 10", "LIMIT = 11", "fresh"),
        ("import os", "import os\nimport sys", "moved"),
        ("    ", "\t", "moved"),
        ("\n", "\r\n", "fresh"),
        ("discount:", "discount:  ", "fresh"),
        ("order.price", "order.price * order.count", "changed"),
        ("    if discount:", "    audit(amount)\n    notify(orders)\n    if discount:", "changed"),
        ("        amount -=", "    amount -=", "changed"),
        ("amount", "value", "changed"),
    ],
)
def test_an_edit_in_its_file(pinned, old, new, status):
    follows(pinned, pinned.replace(old, new), status)


def test_a_renamed_function():
    follows(WHOLE, WHOLE.replace("total", "order_sum"), "changed")
    follows(PART, "\n" + HEAD + PART.replace("total", "order_sum"), "moved")


def test_a_whole_function_grows_and_is_rewritten():
    follows(WHOLE, WHOLE.replace("2)»", "2)\n    print('never')»"), "changed")
    follows(WHOLE, f"{HEAD}«def total(cart):\n    return cart.sum()»{TAIL}", "changed")


def test_a_function_becomes_a_method():
    follows(WHOLE, f"{HEAD}class Cart:\n«{textwrap.indent(TOTAL, '    ')}»{TAIL}", "moved")


@pytest.mark.parametrize("pinned", [WHOLE, PART], ids=["function", "part"])
def test_a_move_to_another_file(pinned):
    moved = pinned.removeprefix(HEAD).removesuffix(TAIL)
    follows(pinned, {"a.py": HEAD + TAIL, "pkg/b.py": moved}, "moved")
    follows(pinned, {"renamed.py": pinned}, "moved")
    follows(pinned, {"a.py": HEAD + TAIL, "pkg/b.py": moved.replace("order.price", "order.net")}, "changed")


def test_lines_extracted_into_a_helper():
    lines = PART[PART.index("«") : PART.index("»") + 1]
    rest = "def total(orders, discount):\n    return round(helper(orders, discount), 2)"
    follows(
        PART, f"{HEAD}{rest}{TAIL}\n\ndef helper(orders, discount):\n{lines}\n    return amount\n", "moved"
    )


def test_deleted_code_is_lost_although_it_is_quoted():
    quoted = {"README.md": TOTAL, "ctx/evidence/x.py": TOTAL}
    follows(WHOLE, {"a.py": HEAD + TAIL, **quoted}, "lost")
    follows(PART, {}, "lost")


def test_a_copy_that_was_always_elsewhere_is_not_taken_for_a_move():
    follows({"a.py": WHOLE, "b.py": TOTAL}, {"a.py": HEAD + TAIL, "b.py": TOTAL}, "lost")
    follows({"x/a.py": WHOLE, "x/b.py": TOTAL}, {"y/a.py": HEAD + TAIL, "y/b.py": TOTAL}, "lost")
    follows({"x/a.py": WHOLE, "x/b.py": TOTAL}, {"y/a.py": WHOLE, "y/b.py": TOTAL}, "moved")


def test_a_similar_function_is_not_taken_for_a_rename():
    similar = TOTAL.replace("total", "net_total").replace("price", "net")
    follows(f"{HEAD}«{TOTAL}»\n\n\n{similar}{TAIL}", f"{HEAD}{similar}{TAIL}", "lost")


def test_two_similar_functions_are_both_renamed():
    similar = (
        TOTAL.replace("total", "net").replace("order.price", "order.net - order.tax").replace("2)", "0)")
    )
    renamed = f"{similar.replace('def net', 'def two')}\n\n\n«{TOTAL.replace('total', 'one')}»"
    follows(f"{HEAD}«{TOTAL}»\n\n\n{similar}{TAIL}", renamed, "changed")


def test_a_copy_in_each_of_two_new_files_is_ambiguous():
    placement = follows(WHOLE, {"a.py": HEAD, "b.py": TOTAL, "c.py": TOTAL}, "ambiguous")
    assert placement.candidates == (("b.py", 1, 5), ("c.py", 1, 5))


def test_a_name_that_has_passed_to_other_code_is_ambiguous():
    follows(WHOLE, f"{HEAD}def total():\n    pass\n\n\n{TOTAL.replace('total', 'old')}{TAIL}", "ambiguous")


GUARD = "    if not user.is_staff:\n        raise Forbidden(user)"
FIRST, SECOND = f"def edit(user):\n{GUARD}\n    save()\n", f"def drop(user):\n«{GUARD}»\n    remove()\n"


def test_twins_in_two_functions():
    follows(FIRST + SECOND, SECOND + FIRST, "moved")
    follows(FIRST + SECOND, FIRST + SECOND.replace("drop", "erase"), "fresh")
    follows(FIRST + SECOND, FIRST + SECOND.replace("is_staff", "is_admin"), "changed")
    follows(SECOND + FIRST, FIRST, "lost")


def test_twins_in_one_function():
    before = f"def f(user):\n    load()\n{GUARD}\n    work()\n    more()\n«{GUARD}»\n    finish()\n"
    follows(before, before.replace("load()", "load()\n    a()\n    b()\n    c()\n    d()"), "moved")
    follows(before, before.replace("Forbidden(user)»", "Denied(user)»"), "changed")
    follows(before, before.replace(f"«{GUARD}»\n", ""), "ambiguous")


def test_twins_that_nothing_tells_apart():
    before = "tick()\n" * 30 + "«tick()»\n" + "tick()\n" * 30
    follows(before, "tick()\n" * 64, "ambiguous")


def test_a_short_line_is_not_found_by_chance():
    before = "def f(x):\n    check(x)\n«    return None»\n"
    follows(before, {"a.py": "", "b.py": "def g():\n    work()\n    return None\n\nrun()\n"}, "lost")


def test_a_removed_setting_does_not_become_its_neighbour():
    before = {"a.cfg": "retries_read = 3\n«retries_write = 3»\nretries_open = 3\n"}
    follows(before, {"a.cfg": "retries_read = 3\nretries_open = 3\n"}, "lost")
    follows(before, {"a.cfg": "retries_read = 3\n«retries_write = 5»\nretries_open = 3\n"}, "changed")


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("a.go", "func (s *Shop) NAME(user User) error {"),
        ("a.sh", "NAME() {"),
        ("a.js", "function NAME(user) {"),
        ("a.rs", "pub fn NAME(user: &User) {"),
        ("A.java", "public void NAME(User user) {"),
        ("a.zig", "fn NAME() {"),
    ],
)
def test_twins_and_edits_in_other_languages(path, header):
    def function(name, body):
        return f"{header.replace('NAME', name)}\n{body}\n}}\n"

    body = "    verify_token(user.token)\n    record_access(user.name)"
    edit, drop = function("edit", body), function("drop", f"«{body}»")
    follows({path: edit + drop}, {path: drop + edit}, "moved")
    follows({path: edit + drop}, {path: drop.replace("user.name", "user.email") + edit}, "changed")
    follows({path: edit + drop}, {path: edit, f"new/{path}": drop}, "moved")


def test_blank_lines_at_the_ends_stay_selected():
    follows("a = 1\n«\nb = 2\n»\nc = 3\n", "z = 0\na = 1\n«\nb = 2\n»\nc = 3\n", "moved")


def test_masked_characters_match_anything():
    text = "def connect():\n    password = 'hunter22'\n    return open_link(password)\n"
    anchor = Locator.of_texts({"a.py": text}).capture("a.py", 2, 2, re.sub("'.*'", "'********'", text))
    assert "hunter22" not in str(anchor.to_json())
    assert Locator.of_texts({"a.py": "\n" + text}).locate(anchor).status == "moved"
    assert (
        Locator.of_texts({"a.py": text.replace("password =", "secret =")}).locate(anchor).status == "changed"
    )


def test_the_locator_sees_the_disk_and_unsaved_buffers(project):
    project.write({"a.py": TOTAL})
    locator = Locator(project.workspace)
    anchor = locator.view().capture("a.py", 1, 5)
    project.workspace.buffers = {"a.py": "\n\n" + TOTAL}
    assert locator.view().locate(anchor).place == ("a.py", 3, 7)
    project.workspace.buffers = {}
    project.write({"a.py": "pass"})
    assert locator.view().locate(anchor).status == "lost"
    project.write({"b.py": "other = 1"})
    assert locator.view().locate(anchor).status == "lost"
    project.write({"b.py": TOTAL})
    assert locator.view().locate(anchor).place == ("b.py", 1, 5)


def test_a_damaged_anchor_is_refused():
    with pytest.raises(ClaimantError, match="not valid"):
        Anchor.from_json({"file_path": "a.py", "start_line": "one", "end_line": 1, "text": ""})


def table(rows):
    return "".join(
        f"price_{row} = rate({row * 7919 % 1000}, 'item {row}', zone_{row % 13})\n" for row in rows
    )


@pytest.mark.parametrize("rows", [150, 900], ids=["long", "too long to compare by word"])
def test_a_long_span_is_followed_through_an_edit_and_a_move(rows):
    before = f"{HEAD}«{table(range(rows)).rstrip()}»{TAIL}"
    after = (
        before.replace(table([40, 41]), "").replace("price_90 =", "cost =").replace("LIMIT", "A = 1\nLIMIT")
    )
    follows(before, after, "changed")


def test_one_of_thousands_of_equal_lines_is_told_by_its_neighbours():
    before = "".join(f"step({row})\n{'«commit()»' if row == 1700 else 'commit()'}\n" for row in range(3000))
    follows(before, f"import os\n{before}", "moved")


def test_lines_that_left_for_another_file_are_not_mistaken_for_what_replaced_them():
    body = TOTAL.split("\n")[1:4]
    stand_in = TOTAL.replace(
        "\n".join(body), "    amount = sum(prices(orders))\n    if discount:\n        log(rate)"
    )
    after = {
        "a.py": HEAD + stand_in + TAIL,
        "b.py": "def net(orders, discount):\n«" + "\n".join(body) + "»\n",
    }
    follows(PART, after, "moved")


def test_a_long_lived_locator_drops_its_indexes_and_still_finds_pins(tmp_path, monkeypatch):
    monkeypatch.setattr("lsp_server.anchors.locator._MOST_INDEXED_CHARACTERS", 10)
    (tmp_path / "a.py").write_text(HEAD + TOTAL)
    locator = Locator(Workspace(tmp_path))
    anchor = locator.view().capture("a.py", 7, 9)
    view = locator.view()
    assert not view.source("a.py").is_indexed
    assert view.locate(anchor).place == ("a.py", 7, 9)
    assert view.source("a.py").is_indexed
