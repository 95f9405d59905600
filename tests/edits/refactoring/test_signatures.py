import pytest

from tests.edits.refactoring.bench import breaking, edited, planned, refusal, unknowns

ADD, REMOVE, RETURNS = "add_parameter", "remove_parameter", "change_return_type"


def header(parameters, kind, **params):
    return planned(f"def f({parameters}): pass", kind, "main.f", **params).texts["main.py"][6:-7]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "z=0"),
        ("a: int = (1), /", "a: int = (1), /, z=0"),
        ("a, *, b", "a, *, b, z=0"),
        ("a, *rest", "a, *rest, z=0"),
        ("a=',', **more: int", "a=',', z=0, **more: int"),
        ("\n    a,  # one\n    b,  # two\n", "\n    a,  # one\n    b,  # two\n    z=0,\n"),
        ("\n    a  # one\n", "\n    a,  # one\n    z=0,\n"),
        ("\n    a, b\n", "\n    a, b, z=0\n"),
        ("\n    a,\n    **more,\n", "\n    a,\n    z=0,\n    **more,\n"),
    ],
)
def test_where_a_parameter_is_added(before, after):
    assert header(before, ADD, name="z", default="0") == after


def test_a_required_parameter_breaks_each_call():
    assert header("a=1", ADD, name="z", annotation="int") == "a=1, *, z: int"
    assert (
        breaking("def f(): pass\nf()", ADD, "main.f", name="z") == "main.py:2: this call has no value for `z`"
    )


def test_overrides_gain_it_too_and_typing_is_imported():
    code = '"""Doc."""\nclass A:\n    def f(self): return 1\nclass B(A):\n'
    code += "    def f(self): return 2\nprint(B().f())"
    after = edited(code, ADD, "main.A.f", name="z", default="None", annotation="Optional[B]")
    assert after.count('(self, z: "Optional[B]" = None)') == 2
    assert after.startswith('"""Doc."""\nfrom typing import Optional\n')


@pytest.mark.parametrize(
    ("code", "params", "reason"),
    [
        ("def f(z): pass", {}, "name clash"),
        ("z = 1\ndef f(): return z", {}, "name clash"),
        ("def f(**more): pass\nf(z=1)", {}, "name clash"),
        ("def f(): return locals()", {}, "by name"),
        ("def f(): pass\nLIMIT = 1", {"default": "LIMIT"}, "has no value"),
        ("def f(): pass", {"default": "1, y=2"}, "not one Python expression"),
        ("def f(): pass", {"default": "1 # )"}, "not one Python expression"),
        ("def f(): pass", {"annotation": "Decimal"}, "does not know the type"),
    ],
)
def test_adding_is_refused(code, params, reason):
    assert reason in refusal(code, ADD, "main.f", **{"name": "z", "default": "0"} | params)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("z", ""),
        ("z: int, b: str", "b: str"),
        ("a, z=(1, 2)", "a"),
        ("a, *, z", "a"),
        ("a, *, z, **more", "a, **more"),
        ("z, /, b", "b"),
        ("\n    a,  # one\n    z,\n", "\n    a,  # one\n"),
        ("\n    z,  # why\n    b,\n", "\n    # why\n    b,\n"),
        ("a, z,\n      b", "a,\n      b"),
    ],
)
def test_how_a_parameter_is_removed(before, after):
    assert header(before, REMOVE, name="z") == after


def test_arguments_go_with_it():
    files = {
        "lib.py": "def f(a, z=0, b=3):\n    return a, b\n",
        "main.py": """
            import lib
            from lib import f as g
            print(g(1, (2), 4), lib.f(1, z=2), (lib.f)((1), b=5, z=[1, 2]), g(g(1, 2), 3), f"{g(1, 2)}", g(1))
        """,
    }
    assert edited(files, REMOVE, "lib.f", name="z")["main.py"].endswith(
        'print(g(1, 4), lib.f(1), (lib.f)((1), b=5), g(g(1)), f"{g(1)}", g(1))\n'
    )


def test_methods_and_constructors():
    code = """
        class A:
            def __init__(self, z, a):
                self.a = a
            def f(self, z, b):
                return self.a + b
        class B(A):
            def __init__(self):
                super().__init__(0, 2)
                A.__init__(self, 0, 3)
        class C(A):
            @classmethod
            def make(cls):
                return cls(0, 1)
        print(A(0, 1).f(0, 2), A.f(B(), 0, 3), C(0, 4).a, C.make().a, isinstance(1, A))
    """
    assert "A(0, 1).f(2), A.f(B(), 3)" in edited(code, REMOVE, "main.A.f", name="z")
    assert "C(4).a" in edited(code, REMOVE, "main.A.__init__", name="z")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def f(z): return lambda: z", "still in use"),
        ("def f(z): pass\nready and f(input())", "side effects"),
        ("def f(a): pass", "Its parameters are: a"),
        ("def f(*z): pass", "not an ordinary"),
    ],
)
def test_removing_is_refused(code, reason):
    assert reason in refusal(code, REMOVE, "main.f", name="z")


def test_an_argument_with_side_effects_becomes_a_statement():
    assert edited("def f(z): pass\nf(print(1))", REMOVE, "main.f", name="z") == "def f(): pass\nprint(1)\nf()"


def test_an_override_may_call_it_something_else_and_hand_it_on():
    code = "class A:\n    def f(self, z, a): return a\nclass B(A):\n"
    code += "    def f(self, _z, a): return super().f(_z, a)\nprint(B().f(0, 1))"
    assert "z" not in edited(code, REMOVE, "main.A.f", name="z")


def test_a_metaclass_s_method_is_bound_to_the_class():
    code = "class Meta(type):\n    def make_one(cls, z, a): return a\n"
    code += "class A(metaclass=Meta): pass\nprint(A.make_one(0, 1))"
    assert "A.make_one(1)" in edited(code, REMOVE, "main.Meta.make_one", name="z")


def test_a_package_that_has_it_by_a_star_is_inspected_too():
    files = {"lib.py": "def f(): pass", "api.py": "from lib import *"}
    files["main.py"] = "import inspect, api\nmap(inspect.signature, vars(api).values())"
    assert "every name of api" in breaking(files, ADD, "lib.f", name="z", default="0")


def test_constructions_through_a_base_class():
    base = "class Base:\n    @classmethod\n    def make(cls): return cls(0)\n"
    code = f"{base}class A(Base):\n    def __init__(self, z): pass\n"
    assert breaking(code, REMOVE, "main.A.__init__", name="z").startswith("main.py:3: for some subclasses")
    code = "class A:\n    def __init__(self, z): pass\n    def __reduce__(self): return type(self), (0,)\n"
    assert breaking(code, REMOVE, "main.A.__init__", name="z").startswith("main.py:3: ")
    code = "class A:\n    def __init__(self, z): print(1)\ndef reset(one): A.__init__(one, 0)\nreset(A(0))"
    assert "A.__init__(one)" in edited(code, REMOVE, "main.A.__init__", name="z")


@pytest.mark.parametrize("reader", ["inspect.signature(lib.f)", "map(inspect.signature, vars(lib).values())"])
def test_even_a_default_is_noticed_by_code_that_inspects_signatures(reader):
    files = {"lib.py": "def f(): pass", "main.py": f"import inspect, lib\n{reader}"}
    assert "signature" in breaking(files, ADD, "lib.f", name="z", default="0")


@pytest.mark.parametrize("use", ["f(*pair)", "f(1, **named)", "map(f, [1], [2])", "alias = f"])
def test_calls_out_of_sight_are_breaking(use):
    assert breaking(f"def f(a, z): pass\n{use}", REMOVE, "main.f", name="z").startswith("main.py:2:")


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("def f(a=')') :  # c\n    return 1", "int", "def f(a=')') -> int :  # c\n    return 1"),
        ("def f() -> list[int]: return 1", "int | None", "def f() -> int | None: return 1"),
        ("def f(): return 1\nclass A: pass", "A", 'def f() -> "A": return 1\nclass A: pass'),
        (
            "from typing import Any\ndef f(): return 1",
            "List[Any]",
            "from typing import Any, List\ndef f() -> List[Any]: return 1",
        ),
    ],
)
def test_return_types(before, wanted, after):
    assert edited(f"{before}\nprint(f())", RETURNS, "main.f", return_type=wanted) == f"{after}\nprint(f())"


def test_a_value_of_another_type_is_named():
    assert "no str" in unknowns("def f(): return 1", RETURNS, "main.f", return_type="str")


BUILT = "class Base: pass\nclass A(Base):\n    def __init__(self, a, z): print(a)\n"


@pytest.mark.parametrize(
    ("use", "after"),
    [
        ("def copy(one: A): return type(one)(1, 0)\ncopy(A(2, 0))", "type(one)(1)"),
        ("one = A(1, 0)\none.__init__(2, 0)\none.__class__(3, 0)", "one.__init__(2)\none.__class__(3)"),
        ("    def copy(this): return type(this)(1, 0), __class__(2, 0)\nA(3, 0).copy()", "__class__(2)"),
        ("    def make(self, kind: type[range]): return kind(1, 0)\nA(2, 0).make(range)", "kind(1, 0)"),
    ],
)
def test_constructions_through_an_object(use, after):
    assert after in edited(BUILT + use, REMOVE, "main.A.__init__", name="z")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (f"{BUILT}for kind in Base.__subclasses__(): kind(1, 0)", "may give the class"),
        (f"{BUILT}def copy(one: Base): return type(one)(1, 0)", "for some subclasses"),
        (f"{BUILT}kinds = [A]", "its class is used as a value"),
        ("class M(type): pass\n" + BUILT.replace("Base:", "Base(metaclass=M):"), "has a say"),
    ],
)
def test_constructions_out_of_sight_are_breaking(code, reason):
    assert reason in breaking(code, REMOVE, "main.A.__init__", name="z")


def test_the_class_of_an_unknown_object_is_named():
    code = f"{BUILT}def copy(one): return one.__class__(1, 0)"
    assert unknowns(code, REMOVE, "main.A.__init__", name="z") == "main.py:4: this could construct the class"


def test_the_keyword_of_a_positional_only_parameter_is_another_argument():
    assert "f(z=2)" in edited("def f(z, /, **rest): print(rest)\nf(1, z=2)", REMOVE, "main.f", name="z")
