import pytest

from lsp_server.claims.arbitration.canonical import canonical_outline


def form(text):
    return [(statement.tokens, statement.parent) for statement in canonical_outline(text).outline.statements]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("if a and b: f()", "if (\n    a\n    and b\n):\n    f()"),
        ("a = 1; b = 2", "a = 1\nb = 2"),
        ("x = a + \\\n b", "x = (\n    a + b  # sum\n)"),
        ("f(a, [b], {c: d})", "f(\n a,\n [b,],\n {c: (d),},\n)"),
        ("x = 'it\\'s \"so\"'", 'x = "it\'s \\"so\\""'),
        ("x = 'a' 'b' f'{c}' '{'", 'x = f"ab{c}{{"'),
        ("x = f'{a+b!r:>{w}} {d[\"k\"]}'", "x = f\"{a + b!r:>{w}} {d['k']}\""),
        ("x = U'\\xAB', R'\\d'", "x = '\\xab', r'\\d'"),
        ("x = 0XFF, 1E5, 1., .5, 10J", "x = (0xFF, 1e5, 1.0, 0.5, 10j)"),
        ("for (a, b) in (c): del (a, b)", "for a, b in c:\n    del a, b"),
        ("x = 1,", "x = (1,)"),
        ("x = -a**2", "x = -(a**2)"),
        ("with a as b, c as d: pass", "with (\n    a as b,\n    c as d,\n):\n    pass"),
        ("from a import b", "from a import (\n    b,\n)"),
        ("class A(): '''  Text  '''", 'class A:\n    """Text"""'),
        ("assert a, 'b'", "assert a, (\n    'b'\n)"),
    ],
)
def test_layout_makes_no_difference(one, other):
    assert form(one) == form(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("if a and (b or c): f()", "if a and b or c: f()"),
        ("if not (a and b): f()", "if not a and b: f()"),
        ("x = a in ('bc',)", "x = a in ('bc')"),
        ("x = (a + b).strip()", "x = a + b.strip()"),
        ("x = a - (b - c)", "x = a - b - c"),
        ("f((a, b))", "f(a, b)"),
        ("assert (a, b)", "assert a, b"),
        ("x = f()", "x = f"),
        ("x = ['a' 'b']", "x = ['a', 'b']"),
        ("x = 'a b'", "x = 'ab'"),
        ("x = r'\\n'", "x = '\\n'"),
        ("x = f'{a}'", "x = '{a}'"),
        ("x = 1.0", "x = 1"),
        ("if a:\n    f()\n    g()", "if a:\n    f()\ng()"),
    ],
)
def test_meaning_does(one, other):
    assert form(one) != form(other)


@pytest.mark.parametrize("text", ["", "f'{", "(((", ")))", "'''a", "x = f'{a:{b:{", ";;", ":", "0x", "\\"])
def test_broken_code_is_read_without_harm_to_the_lines_before_it(text):
    assert form("a = 1\n" + text)[0] == (("a", "=", "1"), None)
