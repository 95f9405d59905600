import pytest

from lsp_server.contracts.spans import Span
from lsp_server.engine.languages.python.subjects import Subjects


def subject(marked):
    """Of the text between « and »."""

    def position(before):
        return before.count("\n") + 1, len(before.rpartition("\n")[2])

    before, _, rest = marked.partition("«")
    inside, _, after = rest.partition("»")
    found = Subjects(before + inside + after).at(Span("a.py", *position(before), *position(before + inside)))
    return found.symbol, found.sink_text, found.ordinal


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("«run(a)»", ("", "run(a)", 0)),
        ("class A:\n  def f(s):\n    '😀'; «run( a ,  # why\n  not b,\n )»", ("A.f", "run(a, not b)", 0)),
        ("run(a)\ndef f():\n  run( a )\n  def g(): run(a)\n  x.run(a)\n  «run(a)»", ("f", "run(a)", 1)),
        ("def f(): run(a)\ndef f(): «run(a)»", ("f", "run(a)", 1)),
        ("def f(a=«run()»): pass", ("", "run()", 0)),
        ("if a:\n  @d\n  def f(): return lambda: «run(f'a  {b}, c')»", ("f", "run(f'a  {b}, c')", 0)),
        ("def f():\n  ru«n(ab»c)", ("f", "run(abc", 0)),
        ("def f():\n«  x = 1\n  y = 2»\n", ("f", "x=1 y=2", 0)),
        ("def f():\n  «»run(a)", ("f", "run", 0)),
        ("x = 1  «# a  note»", ("", "# a note", 0)),
        ("def broken(:\n  pass\ndef f(): «run(a)»", ("f", "run(a)", 0)),
    ],
)
def test_subject(marked, expected):
    assert subject(marked) == expected


def test_a_span_beyond_the_file():
    assert Subjects("x = 1\n").at(Span("a.py", 9, 0, 9, 5)).sink_text == ""
