import sysconfig
from pathlib import Path

import pytest

from lsp_server.engine.languages.python.lowering import lower
from lsp_server.workspace.text import decode
from tests.engine.languages.python.agreement import disagreements
from tests.engine.validity import assert_valid

SAMPLE = ["_strptime.py", "asyncio/tasks.py", "contextlib.py", "dataclasses.py", "enum.py", "json/encoder.py"]
MISREAD = [
    "a ^ b & c | d & e ^ f",
    "type(x).y = 1",
    "type (x)[0] = 1",
    "[*a.b(), *c + d, *e[0].f]",
    "f(a, *b.c.d(), **e.f())",
    "y = (x := a + 1 if b else c)",
    "async def f():\n    await a ** b",
    "with a() if b else c() as d, (e) as (f, g): pass",
    "try: pass\nexcept A if b else c.D as e: pass",
    "def f():\n    return (a +\nb)\n",
    "x = [  # é\n  'é😀' 'b\\N{DASH}'[0], ñ.é(1), b'\\u1\\777', -0x10, 1_0.5,\n]".replace("DASH", "EN DASH"),
    "x = f'{a!r:>{b}} {{c}} \\n' 'd'",
    "def f(a, /, b=g(), *c, d, **e): return lambda: a + b",
    "(a.b)(c)",
    "a[1,], a[1:2, ::3], a[()]",
]


@pytest.mark.parametrize("name", SAMPLE)
def test_standard_library_agrees_with_ast(name):
    text = decode((Path(sysconfig.get_path("stdlib")) / name).read_bytes(), name)
    module = lower(text)
    assert disagreements(text, module) == []
    assert_valid(module)


@pytest.mark.parametrize("text", MISREAD)
def test_what_the_grammar_misreads_agrees_with_ast(text):
    assert disagreements(text, lower(text)) == []


@pytest.mark.parametrize(
    ("text", "other"),
    [("a - b - c", "a-(b - c)"), ("x = 'a'", "x = 'b'"), ("f(a=b)", "f(c=b)"), ("a.b", "a .b")],
)
def test_a_difference_is_noticed(text, other):
    assert disagreements(text, lower(other))
