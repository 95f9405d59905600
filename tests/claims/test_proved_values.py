"""A refutation names the values that were proved safe, and gives no secret away."""

import pytest

START = "Refuted: the value is safe on every path: "


def reason(project, code, **files):
    project.write({"app.py": code, **files})
    reasons = [claim.suppression_reason or "" for claim in project.run("check", with_=["ruff"]).claims]
    [refuted] = [text for text in reasons if text.startswith("Refuted")]
    return refuted.removeprefix(START)


def query(text, before="pass", constants=""):
    return f"{constants}\ndef f(db, x):\n    {before}\n    db.execute({text})\n"


@pytest.mark.parametrize(
    ("code", "named"),
    [
        (
            query('f"SELECT a FROM {TABLE} LIMIT {int(x)}"', constants='TABLE = "ledger"'),
            "`TABLE` is 'ledger'; `int(x)` is an integer",
        ),
        (
            query('"SELECT a FROM t ORDER BY " + order', 'order = "age" if x else "name"'),
            "`order` is 'age' or 'name'",
        ),
        (
            query("f\"SELECT a FROM t WHERE b = '{x}'\"", "if not x.isdigit(): return"),
            "`x` is a string of digits",
        ),
        (
            query('"SELECT a FROM t LIMIT %d" % x'),
            '`"SELECT a FROM t LIMIT %d" % x` is made of literals and an integer',
        ),
        (
            query('"SELECT a FROM " + table', 'table = "notes"\n    if x: table = "drafts"'),
            "`table` is 'drafts' or 'notes'",
        ),
        ('import os\nos.system("uname -a")\n', '`"uname -a"` is a literal'),
    ],
)
def test_each_part_is_named_with_what_it_can_be(project, code, named):
    assert reason(project, code) == named


def test_a_long_list_of_values_is_cut(project):
    numbers = " + ".join(f"{{int(x[{n}])}}" for n in range(9))
    assert reason(project, query(f'f"SELECT {numbers} FROM t"')).endswith("an integer; and 3 more")


@pytest.mark.parametrize(
    ("constants", "value"),
    [
        ('PASSWORD = "elm"', "PASSWORD"),
        ('PASSWORD = "elm"\nCOPY = PASSWORD', "COPY"),
        ('PASSWORD = "elm2031Grove"\nSTART = PASSWORD[:7]', "START"),
        ('PASSWORD = "ELM2031GROVE"\nSMALL = PASSWORD.lower()', "SMALL"),
        ("from vault import PASSWORD as imported", "imported"),
        ('ADDRESS = "postgres://ada:2elm2031Grove@db/shop"', "ADDRESS"),
    ],
)
def test_a_secret_is_not_shown_in_any_form(project, constants, value):
    code = query(f"f\"SELECT a FROM t WHERE b = '{{{value}}}' AND c = ?\", x", constants=constants)
    named = reason(project, code, **{"vault.py": 'PASSWORD = "elm2031Grove"\n'})
    assert named.startswith(f"`{value}` is ") and "elm" not in named.lower()


def test_a_secret_inside_a_literal_argument_is_masked(project):
    named = reason(project, 'import os\nos.system("echo API_TOKEN=Elm2031Grove77Qx")\n')
    assert named.startswith('`"echo API_TOKEN=') and "Elm" not in named


def test_no_word_is_shown_in_part(project):
    text = "a " * 25 + "lengthy_column_name"
    code = query('f"SELECT {LONG}, {PART} FROM t"', constants=f'LONG = "{text}"\nPART = LONG[-11:]')
    assert reason(project, code) == f"`LONG` is '{'a ' * 25}…'; `PART` is a constant"
