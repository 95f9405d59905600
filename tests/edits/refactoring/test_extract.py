"""The lines to extract end in `#>`."""

import pytest

from tests.edits.refactoring.bench import breaking, edited, refusal, tidy


def extract(run, code, target="main.f"):
    marked = [n for n, line in enumerate(tidy(code)["main.py"].split("\n"), 1) if line.endswith("#>")]
    return run(code, "extract_function", target, name="part", start_line=marked[0], end_line=marked[-1])


def test_comments_annotations_and_strings_are_kept():
    code = '''
        class A:
            def f(self, prices: list[int], rate):
                if prices:
                    # Add up. #>
                    total = sum(prices) * rate
                    note = """one
                    two"""
                    unused = self  #>
                    return total, note
        print(A().f([1], 2))
    '''
    expected = '''
        def part(self, prices: list[int], rate):
            # Add up. #>
            total = sum(prices) * rate
            note = """one
                    two"""
            unused = self  #>
            return total, note


        class A:
            def f(self, prices: list[int], rate):
                if prices:
                    total, note = part(self, prices, rate)
                    return total, note
        print(A().f([1], 2))
    '''
    assert extract(edited, code, "main.A.f") == tidy(expected)["main.py"]


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ("x = 1\nif a:  #>\n    x = 2  #>\nreturn x", "x = part(a, x)"),
        ("n = 0\nfor i in range(3):\n    print(n)\n    n = i + 1  #>", "n = part(i)"),
        ("for i in range(a):  #>\n    if i: break  #>\nfor i in [5]:\n    print(i)", "    part(a)"),
        ("a += 1  #>\nreturn a", "a = part(a)"),
        ("x = 0\ntry:\n    x = 1 // a  #>\nexcept ZeroDivisionError:\n    pass\nreturn x", "x = part(a)"),
        ("y = [a + x for x in [1] if (w := x)]  #>\nreturn y", "y = part(a)"),
        ("x = 0\ny = a and (x := 2)  #>\nreturn x, y", "x, y = part(a, x)"),
        ("def g():\n    b = a + 1  #>\n    return b\nreturn g()", "b = part(a)"),
        ("x = a + 1  #>\ndef g():\n    return x\nreturn g()", "x = part(a)"),
        ("import math  #>\nreturn math.floor(a)", "math = part()"),
        ("x = 0\nwhile x < 2:\n    x += 1  #>", "x = part(x)"),
        ("x = 0\ntry:\n    pass\nfinally:\n    x = a  #>\nreturn x", "x = part(a)"),
    ],
)
def test_variables_in_and_out(body, call):
    assert f"{call}\n" in extract(edited, function(body))


def test_lines_that_need_their_class_become_a_method():
    code = """
        class A(dict):
            __n = 1
            def f(self, key):
                super().__setitem__(key, self.__n)  #>
                return self
        print(A().f(2))
    """
    after = extract(edited, code, "main.A.f")
    assert "    def part(self, key):\n        super()" in after
    assert "        self.part(key)\n" in after


def test_a_public_name_in_a_module_whose_names_are_listed_is_breaking():
    files = {"main.py": "def f():\n    print(1)", "b.py": "import main\nvars(main)"}
    assert "b.py:2" in breaking(files, "extract_function", "main.f", name="part", start_line=2, end_line=2)


def test_awaiting():
    code = "import asyncio\nasync def f():\n    x = await asyncio.sleep(0, 1)  #>\n"
    code += "    return x\nprint(asyncio.run(f()))"
    assert "x = await part()" in extract(edited, code)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if a:  #>\n    return 1  #>", "a `return` inside the range"),
        ("yield a  #>", "a `yield` inside the range"),
        ("for i in a:\n    continue  #>", "parted from its loop"),
        ("if a:  #>\n    x = 1", "not whole statements"),
        ("if a: pass\nelif a: pass  #>", "not whole statements"),
        ("if a: print(1)\nelse: print(2)  #>", "not whole statements"),
        ("if a:  #>\n    x = 1  #>\nreturn x", "may have no value"),
        ("x = 0\ntry:\n    x = 1  #>\n    g()  #>\nexcept E:\n    return x", "if the range raises"),
        ("x = 0\nwith quiet():\n    x = 1  #>\n    g()  #>\nreturn x", "if the range raises"),
        ("g = lambda: a  #>\na = 2\nreturn g()", "inner function shares `a`"),
        ("g = lambda: a\na = 2  #>\nprint(g())  #>", "inner function shares `a`"),
        ("for i in a:\n    n = i  #>\n    a.append(lambda: n)  #>", "inner function shares `n`"),
        ("global x\nx = 1  #>", "not local"),
        ("print(locals())  #>", "`locals()`"),
        ("super().f()  #>", "`super()`"),
        ("warn('', stacklevel=2)  #>", "`stacklevel`"),
        ("part = 1\nprint(a)  #>", "name clash"),
    ],
)
def test_refusals(body, reason):
    assert reason in extract(refusal, function(body))


def function(body):
    return "def f(a):\n" + "".join(f"    {line}\n" for line in body.split("\n")) + "print(f(0), f(2))\n"


def test_any_with_may_swallow_the_error_that_skips_an_assignment():
    code = """
        from contextlib import suppress as quietly
        def f(a):
            x = 1  #>
            with quietly(ZeroDivisionError):
                x = 1 // a
            return x
        print(f(0))
    """
    assert "x = part()" in extract(edited, code)


def test_a_call_that_counts_frames_stays():
    code = "def old(): warn('old', stacklevel=3)\ndef f():\n    old()  #>\n"
    assert "looks at the function that calls it" in extract(refusal, code)


def test_an_object_that_cleans_up_when_freed_is_kept_alive():
    lease = "class Lease:\n    def __del__(self): print('ended')\n"
    lines = {"name": "g", "start_line": 4, "end_line": 4}
    code = f"{lease}def f():\n    held = Lease()\n    print('working')\nf()"
    assert "held = g()" in edited(code, "extract_function", "main.f", **lines)
    code = f"{lease}def f(ready):\n    if ready: held = Lease()\n    print('working')"
    assert "`held` would be freed earlier" in breaking(code, "extract_function", "main.f", **lines)


def test_outside_a_class_no_name_is_private():
    assert "part(__a)" in extract(edited, "def f(__a):\n    print(__a)  #>\nf(1)")
