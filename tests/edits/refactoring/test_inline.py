import pytest

from tests.edits.refactoring.bench import breaking, edited, refusal, tidy, unknowns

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
    ("code", "inlined"),
    [
        (
            "def f(a):\n    if a: return 1\n    return 2\nprint([f(n) for n in (0, 1)])",
            "[(1 if n else 2) for",
        ),
        (
            "def f(a, b): return a and b\nprint(noisy(1), f(0, noisy(2)))",
            "_value = noisy(1)\n_b = noisy(2)\n",
        ),
        ("def f(a): return a, a\none, two = f([])\nprint(one is two)", "_a = []\n"),
        ("def f(a): return [a for x in (1, 2)]\nx = 3\nprint(f(x))", "_a = x\n"),
        (
            "def f(a):\n    if a: return 1\n    elif a == 0: noisy(a)\n    return 2\nprint(f(0), f(1))",
            "if not _is_done:",
        ),
        ("def f(a): return a is None\nprint(f('x'))", "_a is None"),
        ("NONE = object()\ndef f(a=NONE): return a is NONE\nprint(f())", "print(NONE is NONE)"),
        (
            "def f(a):\n    # Why.\n    return a + 1  # And how.\nprint(f(1))",
            "# Why.\n# And how.\nprint(1 + 1)",
        ),
        ("def f():\n    import math\n    return math.pi\nprint(f())", "import math as _math\n"),
        ("def f(a): return lambda: a\nx = 1\ng = f(x)\nx = 2\nh = f(x)\nprint(g(), h())", "h = lambda: _a_2"),
        ("def f(): return 'x'\nprint(f'{f()}')", "_result = 'x'\n"),
        (
            "def f(a):\n    b = noisy(a)\n    return b\nprint(0 and f(1), 1 and f(2))",
            "if _value:\n    _b = noisy(1)",
        ),
        (
            "def f(a):\n    b = noisy(a)\n    return b\nprint([f(n) for n in (1, 2) if n > 1])",
            "for _n in (1, 2):",
        ),
    ],
)
def test_what_cannot_be_written_in_place_goes_above_the_line(code, inlined):
    assert inlined in edited(NOISY + code, INLINE, "main.f")


def test_an_early_return_becomes_an_else():
    code = """
        def f(items):
            if not items:
                return None
            # Search.
            for item in items:
                if item > 1:
                    return item
            raise LookupError
        def g(items):
            found = f(items)
            return found
        print(g([]), g([1, 2, 3]))
    """
    expected = """
        def g(items):
            if not items:
                result = None
            else:
                # Search.
                for item in items:
                    if item > 1:
                        result = item
                        break
                else:
                    raise LookupError
            found = result
    """
    assert edited(code, INLINE, "main.f").startswith(tidy(expected)["main.py"])


def test_a_patched_global_or_a_cycle_is_imported_at_the_call():
    files = {
        "lib.py": "import user\nRATE = 2\nclass A:\n    def get_rate(self): return RATE\n",
        "user.py": "def use(one):\n    return one.get_rate()\n",
        "main.py": "from unittest.mock import patch\nimport lib, user\n"
        "with patch('lib.RATE', 3):\n    print(user.use(lib.A()))\n",
    }
    after = edited(files, INLINE, "lib.A.get_rate")
    assert after["user.py"] == "def use(one):\n    from lib import RATE\n    return RATE\n"


def test_a_star_import_brings_only_what_all_lists():
    files = {
        "lib.py": "from math import floor\n__all__ = ['f']\ndef f(a): return floor(a)\n",
        "main.py": "from lib import *\nprint(f(1.5))\n",
    }
    assert "from math import floor" in edited(files, INLINE, "lib.f")["main.py"]


def test_a_new_global_is_noticed_by_code_that_lists_the_module():
    files = {"lib.py": "def f(a):\n    b = a\n    return b\nx = f(1)", "main.py": "import lib\nvars(lib)"}
    assert "every name of lib" in breaking(files, INLINE, "lib.f")


def test_a_name_for_type_checkers_is_not_imported():
    files = {
        "lib.py": "if TYPE_CHECKING:\n    from x import T\ndef f():\n    a: T = 1\n    return a\n",
        "main.py": "from lib import f\ndef g():\n    return f()\n",
    }
    assert "`T`, which the body reads" in refusal(files, INLINE, "lib.f")


@pytest.mark.parametrize(
    "rival",
    [
        "def swap(thing): thing.f = print",
        "def swap(thing): patch.object(thing, 'f')",
        "class B(pick()):\n    def f(self): return 2",
        "Mock(f=print)",
    ],
)
def test_a_method_that_something_may_replace_is_refused(rival):
    code = f"class A:\n    def f(self): return 1\n    def g(self): return self.f()\n{rival}"
    assert refusal(code, INLINE, "main.A.f").startswith("main.py:4: ")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def f(a): return a + a\nx = f(g())", "would be evaluated twice"),
        ("def f(a=[]): return a\nf()", "evaluated once"),
        ("def f(a): return lambda: a\nfor x in y:\n    z.append(f(x))", "keeps `a`"),
        ("def f(): return N\ndef g(N): return f()", "mean something else"),
        ("def f(a): return a and f(a - 1)\nf(1)", "calls itself"),
        ("def f():\n    try: g()\n    finally: return 2\nx = f()", "skips code"),
        ("def f(): yield\nf()", "generator"),
        ("@cache\ndef f(): return 1\nf()", "decorated"),
        ("def f(a): return a\nf(*b)", "hides which argument"),
        ("def f(a): return a\nf(1, 2)", "does not match"),
        ("def f(): return 1\nf()\npatch('main.f')", "may be replaced"),
        ("def f(): return 1", "no call"),
        ("def f(a):\n    b = a\n    return b\nprint(lambda: f(1))", "cannot be made before its line"),
        ("def f(a, /): return a\nf(a=1)", "does not match"),
        ("def g(): return sys._getframe(1)\ndef f(): return g()\nf()", "looks at the function that calls it"),
    ],
)
def test_refusals(code, reason):
    assert reason in refusal(code, INLINE, "main.f")


@pytest.mark.parametrize(("ending", "is_held"), [("", True), ("\n    out.close()", False)])
def test_a_file_that_only_the_return_closes(ending, is_held):
    code = f"def f(path):\n    out = open(path, 'w')\n    out.write('x'){ending}\nf('a')"
    assert ("`out` would be freed later" in breaking(code, INLINE, "main.f")) == is_held


def test_a_string_does_not_become_the_callers_docstring():
    code = "def f(a): return a\ndef g():\n    f('text')\nprint(g.__doc__)\n"
    assert edited(code, INLINE, "main.f") == "def g():\n    pass\nprint(g.__doc__)\n"
