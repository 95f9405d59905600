import random
from pathlib import Path

import pytest

from lsp_server.engine.ir import Expression, Op
from lsp_server.engine.ir.listing import listing
from lsp_server.engine.ir.places import place_of
from lsp_server.engine.languages.python import lowering
from tests.engine.validity import assert_valid


def lower(text):
    module = lowering.lower(text)
    assert_valid(module)
    return module


def steps(text, op, key=""):
    return [step for step in lower(text).functions[key].instructions if step.op is op]


def test_a_condition_branches_without_a_phi():
    assert listing(lower("def f(a, b):\n    if not a or b: a = 1\n    return a").functions["f"]).split(
        "\n"
    ) == [
        "function f(a, b)",
        "  b0:",
        "    %0 = parameter 0",
        "    %1 = parameter 1",
        "    %2 = branch %0 ->b1 ->b2",
        "  b1: <-b0",
        "    %3 = branch %1 ->b2 ->b3",
        "  b2: <-b0 <-b1",
        "    %4 = constant 1",
        "    %5 = bind a %4",
        "    %6 = jump ->b3",
        "  b3: <-b1 <-b2",
        "    %8 = phi %0 %4",
        "    %7 = return %8",
    ]


def test_a_handler_sees_the_value_from_before_the_call_that_raised():
    function = lower("def f(x):\n    try: x = g()\n    except E: return x").functions["f"]
    assert [step.args for step in function.instructions if step.op is Op.RETURN and not step.name] == [(0,)]


def test_moving_a_function_changes_only_its_places():
    text = "def f(a):\n    return [lambda k=a: x for x in a]\n"
    here, there = lower(text), lower("import os\n\n\n" + text)
    assert all(here.functions[key] == there.functions[key] for key in ("f", "f.<lambda>"))
    assert here.places["f"] != there.places["f"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_columns_count_code_points(line_end):
    module = lower(f"\f{line_end}x = '😀é', f(é){line_end}")
    index = [step.op for step in module.functions[""].instructions].index(Op.CALL)
    assert place_of(module.places[""], index) == [2, 10, 2, 14]


def test_keys():
    text = "class A:\n  def f(s): return lambda: 1, lambda: 2\n  def f(s):\n    def g(): pass"
    assert list(lower(text).functions) == [
        "",
        "A",
        "A.f",
        "A.f.<lambda>",
        "A.f.<lambda>#2",
        "A.f#2",
        "A.f#2.g",
    ]


def test_what_a_module_says_of_itself():
    module = lower(
        "import a.b\nfrom ..c import *\nx = 1\n"
        "def f(self, o):\n    global x\n    x = self.own = o.p = 2\n    del o.q\n    setattr(o, 'r', x)"
    )
    assert (module.imported, module.star_imports) == (["a.b", "..c"], ["..c"])
    assert (module.rebound, module.stored_attributes) == (["x"], ["p", "q", "r"])


def test_a_comprehension_in_a_class_does_not_see_its_variables():
    assert [step.name for step in steps("class A:\n  x = 1\n  y = [x for _ in x]", Op.GLOBAL, "A")] == ["x"]


def test_annotations_are_described_and_not_evaluated():
    function = lower("def f(a: 'list[B] | None', b: Literal['C'] = -1) -> m.D: pass").functions["f"]
    a, b = function.parameters
    listed = Expression("subscript", parts=(Expression("name", "list"), Expression("name", "B")))
    assert a.annotation.parts == (listed, Expression("literal"))
    assert (b.annotation.parts[1].value, b.default.value, function.returns.name) == ("C", -1, "m.D")


@pytest.mark.parametrize(
    ("text", "called"),
    [
        ("print x, y", "print"),
        ("print >>f, x", "print"),
        ("exec s in d", "exec"),
        ("y = `x.a`", "repr"),
        ("raise E, 'no'", "E"),
    ],
)
def test_python_2_statements_are_calls(text, called):
    code = lower(text).functions[""].instructions
    assert [code[step.args[0]].name for step in code if step.op is Op.CALL] == [called]


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        ("try: a()\nexcept E, e: pass", ["e"]),
        ("try: a()\nexcept E, F: pass", []),
        ("try: a()\nexcept* E as e: pass", ["e"]),
        ("def f(a, (b, c)): pass", ["f"]),
        ("lazy import a\nlazy from b import c", ["a", "c"]),
        ("def f[T = int](a): pass\nclass A[T: (a, b) = c]: pass\ntype B[T = int] = list[T]", ["f", "A", "B"]),
        ("x = f'{d['k']}' + t'{y}'", ["x"]),
        ("match a:\n case [b, *c] | {-1: b, **c}: pass\n case A(d, e=f as g): pass", list("bcbcdfg")),
    ],
)
def test_old_and_new_syntax(text, bound):
    assert not lower(text).errors
    assert [step.name for step in steps(text, Op.BIND)] == bound


@pytest.mark.parametrize("literal", ["2**0 + 99999999999999999999", "'\\ud800'", "1j", "9" * 5000])
def test_a_constant_that_cannot_be_stored_is_unknown(literal):
    assert len(steps(f"x = {literal}", Op.UNKNOWN)) == 1


@pytest.mark.parametrize(
    "broken",
    [
        "x = (",
        "x = 1 +",
        "if x",
        "x = 'a",
        "foo(a, b]",
        "x = )",
        "else:",
        "a = b += c",
        "x = $",
        "return [1,\n2",
    ],
)
def test_a_syntax_error_costs_only_its_function(broken):
    module = lower(
        f"def before(): pass\nclass A:\n    @d\n    def broken(self):\n        {broken}\n"
        "    @d(1)\n    def beside(self): pass\ndef after():\n    return 1\n"
    )
    assert list(module.functions) == ["", "before", "A", "A.beside", "after"]
    assert [reason for _, reason in module.errors] == ["`broken` has a syntax error"]
    code = module.functions["A"].instructions
    assert [code[step.args[0]].op for step in code if step.name == "broken" and step.args] == [Op.UNKNOWN]


def test_a_broken_assignment_leaves_its_name_unknown():
    module = lower("x = 'safe'\nx = read(\ndef f(): pass\n")
    assert module.errors == [(2, "a statement has a syntax error")]
    assert "unknown broken\n    %3 = bind x %2" in listing(module)


@pytest.mark.parametrize(
    ("first", "link"),
    [
        ("a", " + b"),
        ("a", ".b()"),
        ("a", "[0]"),
        ("a", " or b"),
        ("a", " | b"),
        ("a", " if b else c"),
        ("a", " = a"),
        ("if a: pass", "\nelif b: c = 1"),
    ],
)
def test_long_chains(first, link):
    assert lower(first + link * 1500).errors == []


def test_what_is_nested_too_deeply_costs_only_its_function():
    module = lower("def f(): return " + "[" * 3000 + "]" * 3000 + "\ndef g(): pass")
    assert (list(module.functions), module.errors) == (["", "g"], [(1, "`f` is nested too deeply")])


def test_nested_finally_blocks_do_not_multiply_without_end():
    body = "".join(f"{' ' * n}try: a()\n{' ' * n}finally:\n" for n in range(1, 40))
    assert lower(f"def f():\n{body}{' ' * 40}b()").errors == [(1, "`f` is nested too deeply")]


def test_mangled_source_never_raises():
    chance = random.Random(0)
    text = Path(lowering.__file__).with_name("lower_patterns.py").read_text(encoding="utf-8")
    for _ in range(150):
        mangled = text
        for _ in range(3):
            at = chance.randrange(len(mangled))
            mangled = (
                mangled[:at]
                + chance.choice([*"()[]{}'\"`:,*=\\\n\t\0é\ud800", " as ", ""])
                + mangled[at + chance.randrange(9) :]
            )
        assert "" in lower(mangled).functions
