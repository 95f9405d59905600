import pytest

from tests.edits.bench import edited, refusal, tidy, unknowns

INLINE = "inline_function"
NOISY = "def noisy(n):\n    print('noisy', n)\n    return n\n"


@pytest.mark.parametrize(
    ("definition", "call", "inlined"),
    [
        ("f(a, b=2): return a * b", "f(1 + 2)", "(1 + 2) * 2"),
        ("f(a, b): return a - b", "3 * f(b=1, a=5)", "3 * (5 - 1)"),
        ("f(a): return a + a", "f(1 + 2)", "(1 + 2) + (1 + 2)"),
        ("f(a): return a.real", "f(1)", "(1).real"),
        ("f(a): return a + 1", "f(f(noisy(1)))", "(noisy(1) + 1) + 1"),
        ("f(a): return a, 1", "f(2)", "(2, 1)"),
        ("f(a): return a", "f(1 if noisy(0) else 2) * 3", "(1 if noisy(0) else 2) * 3"),
        ("f(a): return sum(a)", "f(n for n in [1])", "sum((n for n in [1]))"),
        ("f(a): return {a}", 'f"{f(1)}"', 'f"{({1})}"'),
    ],
)
def test_expressions(definition, call, inlined):
    assert (
        edited(f"{NOISY}def {definition}\nprint({call})\n", INLINE, "main.f") == f"{NOISY}print({inlined})\n"
    )


def test_statements_keep_their_comments_and_get_fresh_variables():
    code = f"""{NOISY}

def f(a, b):
    '''Gone.'''
    # Kept.
    total = a + a
    b += 1
    return total * b


def g(total, b):
    x = f(noisy(1), b)  # also kept
    f(total, 2)
    return x, total, b


print(g(5, 6))
"""
    expected = f"""{NOISY}

def g(total, b):
    a = noisy(1)
    b_2 = b
    # Kept.
    total_2 = a + a
    b_2 += 1
    x = total_2 * b_2  # also kept
"""
    assert edited(code, INLINE, "main.f").startswith(expected)


def test_arguments_keep_their_order():
    code = f"{NOISY}def f(a, b): return b - a\nx = f(noisy(1), noisy(2))\nprint(x)"
    assert "_a = noisy(1)\n_b = noisy(2)\nx = _b - _a\n" in edited(code, INLINE, "main.f")


def test_statements_go_before_a_line_whose_first_act_is_the_call():
    code = f"{NOISY}def f(a):\n    b = noisy(a)\n    return b + 1\nif f(f(1)) > 2:\n    print(3)"
    assert "_b = noisy(1)\n_a = _b + 1\n_b_2 = noisy(_a)\nif (_b_2 + 1) > 2:" in edited(
        code, INLINE, "main.f"
    )


def test_other_files_get_the_names_that_the_body_reads():
    files = {
        "lib.py": "import math\nRATE = 2\n\n\ndef f(a):\n    return math.floor(a * RATE)\n"
        "\n\ndef g(): pass\n",
        "one.py": "from lib import f, g\nx = f(1.2)\n",
        "two.py": "from lib import f as h\nx = h(2.2)\n",
        "main.py": "import lib, one, two\nprint(lib.f(3.3), one.x, two.x)\n",
    }
    after = edited(files, INLINE, "lib.f")
    assert after["lib.py"] == "import math\nRATE = 2\n\n\ndef g(): pass\n"
    assert (
        after["one.py"]
        == "from lib import RATE\nimport math\nfrom lib import g\nx = math.floor(1.2 * RATE)\n"
    )
    assert after["two.py"] == "from lib import RATE\nimport math\nx = math.floor(2.2 * RATE)\n"


def test_a_method():
    code = """
        class A:
            n = 2

            def f(self, k):
                return self.n * k
        one = A()
        print(one.f(3))
    """
    assert (
        edited(code, INLINE, "main.A.f")
        == tidy("class A:\n    n = 2\n\none = A()\nprint(one.n * 3)\n")["main.py"]
    )


def test_a_private_name_stays_within_its_class():
    code = "class A:\n    __n = 2\n    def f(self): return self.__n\n    def g(self): return self.f()\n"
    assert "g(self): return self.__n" in edited(f"{code}print(A().g())", INLINE, "main.A.f")
    assert "`__n` depends on" in refusal(f"{code}A().f()", INLINE, "main.A.f")


def test_a_standard_module_is_imported_and_quotes_stay_out_of_f_strings():
    files = {
        "lib.py": "import math\nclass A:\n    def f(self, a): return f'{a}{math.pi}'\n",
        "main.py": "from lib import A\none = A()\nprint(one.f('x'))\n",
    }
    expected = "import math\nfrom lib import A\none = A()\n_a = 'x'\nprint(f'{_a}{math.pi}')\n"
    assert edited(files, INLINE, "lib.A.f")["main.py"] == expected


def test_the_definition_stays_while_something_else_names_it():
    code = "def f(a): return a + 1\nprint(f(1), list(map(f, [1])))"
    assert edited(code, INLINE, "main.f") == code.replace("f(1)", "1 + 1")
    assert "so the definition stays" in unknowns(code, INLINE, "main.f")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def f(a): return a + a\nx = f(g())", "would be evaluated twice"),
        ("def f(a, b): return a and b\nprint(h(), f(0, g()))", "not always be evaluated"),
        ("def f(a): return 1\nprint(h(), f(g()))", "not always be evaluated"),
        ("def f(a): return h() + a\nprint(h(), f(x.y))", "another order"),
        ("def f(a): return a, a\nprint(h(), f([]))", "built twice"),
        ("def f(a=[]): return a\nf()", "evaluated once"),
        ("def f(a): return [a for x in y]\nf(x)", "name clash"),
        ("def f(a): return lambda: a\nf(x)", "keeps `a`"),
        ("def f(): return N\ndef g(N): return f()", "mean something else"),
        ("def f(a): return a and f(a - 1)\nf(1)", "calls itself"),
        ("def f(a):\n    if a: return 1\n    return 2\nf(1)", "`return` before its end"),
        ("def f(): yield\nf()", "generator"),
        ("@cache\ndef f(): return 1\nf()", "decorated"),
        ("def f(a): return a\nf(*b)", "hides which argument"),
        ("def f(a): return a\nf(1, 2)", "does not match"),
        ("def f(): return 1\nf()\npatch('main.f')", "may be replaced"),
        ("def f(): return 1", "no call"),
        ("def f(a):\n    b = a\n    return b\nprint(g(), f(1))", "not the first thing"),
        ("def f(a):\n    b = a\n    return b\nprint(x and f(1))", "not the first thing"),
    ],
)
def test_refusals(code, reason):
    assert reason in refusal(code, INLINE, "main.f")
