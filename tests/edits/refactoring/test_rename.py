import pytest

from tests.edits.refactoring.bench import breaking, edited, planned, refusal, tidy, unknowns

RENAME = "rename_symbol"
METHOD = "class A:\n    def f(self): pass\n"
DISPATCH = "class A:\n    def go(self, n):\n        name = f'on_{type(n).__name__}'\n"
DISPATCH += "        getattr(self, name.lower())()\n"
DEPOT = {
    "depot/__init__.py": 'from .db import *\nfrom .db import find as find\n__all__ = ["find"]\n',
    "depot/db.py": '''
        def find(name):  # find it
            """Prose may say find."""
            return name and find(name[1:]) + 1 or 0
    ''',
    "depot/other.py": "def find():\n    return 'other'\n",
    "main.py": """
        import depot.db
        import depot.db as store
        from depot import *
        from depot import other
        from depot.db import find as seek


        def shadowed(find):
            return find


        def late():
            from depot.db import find
            return f"é {find('ab')}"


        print("é", find("a"), seek("a"), depot.find("a"), depot.db.find("a"), store.find("a"))
        print(other.find(), shadowed(find=1), late(), "abc".find("b"))
    """,
}


def test_every_way_of_importing_is_followed_and_namesakes_are_left():
    after = edited(DEPOT, RENAME, "depot.db.find", new_name="fetch")
    assert after["depot/__init__.py"] == DEPOT["depot/__init__.py"].replace("find", "fetch")
    assert after["depot/other.py"] == DEPOT["depot/other.py"]
    assert "def fetch(name):  # find it" in after["depot/db.py"]
    assert "Prose may say find." in after["depot/db.py"]
    assert "import fetch as seek" in after["main.py"]
    assert 'other.find(), shadowed(find=1), late(), "abc".find("b")' in after["main.py"]
    assert planned(DEPOT, RENAME, "depot.find", new_name="fetch").texts["main.py"] == after["main.py"]


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("old", "old = 0\ndef bump():\n    global old\n    old += 1\nbump()\nprint(old)"),
        ("old", "def old(): return 1\nclass A:\n    old = staticmethod(old)\nprint(A.old())"),
        (
            "old",
            "try:\n    from math import floor as old\nexcept ImportError:\n    old = int\nprint(old(1.5))",
        ),
        (
            "floor",
            "try:\n    from math import floor\nexcept ImportError:\n    floor = int\nprint(floor(1.5))",
        ),
        (
            "old",
            "def old(): return 1\nprint([old for old in [2]], [old() for _ in [old]], (lambda x=old: x())())",
        ),
        ("f.old", "def f():\n    def old(): return 1\n    return old()\nold = 2\nprint(f(), old)"),
        ("f.old", "def f(a, old=1):\n    return a + old\nprint(f(1, old=2), dict(old=3))"),
        (
            "Old",
            "import typing\nclass Old: n = 1\ndef f(x: 'list[Old]'): pass\n"
            "print(len(typing.get_type_hints(f)))",
        ),
        (
            "A.old",
            "class A:\n    old = 1\n    def f(self):\n        self.old += 1\n"
            "        return self.old\nprint(A().f(), A.old)",
        ),
        ("old", 'def old():\n    return 1\nprint(f"""\n{old()} and\n  {old()}""")'),
        (
            "old",
            "def old():\n    '''\n    >>> old()\n    1\n    '''\n    return 1\n"
            "print(eval(old.__doc__.split()[1]))",
        ),
    ],
)
def test_scopes(target, code):
    assert "new" in edited(code, RENAME, f"main.{target}", new_name="new")


def test_a_method_is_renamed_with_its_overrides_and_only_on_its_own_objects():
    code = """
        class Base:
            def run(self):
                return self.step()
        class A(Base):
            def step(self):
                return "a"
        class B(Base):
            def step(self):
                return "b"
        Alias = A
        class C(Alias):
            def step(self):
                return super().step() + A.step(self)
        class Stranger:
            def step(self):
                return "s"
        def make() -> "A | None":
            return A()
        def use(one: A, other: Stranger, many: list[A], named: dict[str, B]):
            mine = C()
            print([each.step() for each in many], named["b"].step())
            return one.step(), other.step(), mine.step(), make().step()
        print(B().run(), use(A(), Stranger(), [A()], {"b": B()}))
    """
    after = edited(code, RENAME, "main.A.step", new_name="advance")
    assert after.count("step") == 2


def test_a_method_on_an_unknown_object():
    code = "class A:\n    def NAME(self): return 1\ndef use(thing): return thing.NAME()\nprint(use(A()))"
    assert "class of thing is not known" in breaking(
        code.replace("NAME", "send"), RENAME, "main.A.send", new_name="x"
    )
    code = code.replace("NAME", "send_parcel")
    assert "thing.x()" in edited(code, RENAME, "main.A.send_parcel", new_name="x")
    assert "taken to be this one" in unknowns(code, RENAME, "main.A.send_parcel", new_name="x")


@pytest.mark.parametrize(
    ("target", "new", "code", "reason"),
    [
        ("old", "new", "def old(): pass\ndef new(): pass", "name clash"),
        ("old", "len", "def old(): pass\nlen([])", "name clash"),
        ("old", "new", "def old(): pass\ndef f(new): return old()", "name clash"),
        (
            "A.old",
            "new",
            "class B:\n    def new(self): pass\nclass A(B):\n    def old(self): pass",
            "name clash",
        ),
        ("A.old", "keys", "class A(dict):\n    def old(self): pass", "name clash"),
        ("f.a", "b", "def f(a, b): pass", "name clash"),
        ("A.__len__", "size", "class A:\n    def __len__(self): return 0", "Python itself"),
        ("A.x", "y", "from dataclasses import dataclass\n@dataclass\nclass A:\n    x: int", "a field"),
        ("old", "new", "old = 1\nprint(f'{old=}')", "prints its own code"),
        ("old", "class", "old = 1", "cannot be a name"),
        ("olf", "new", "def old(): pass", "Did you mean main.old?"),
        ("old", "new", "def old(:", "cannot parse"),
    ],
)
def test_refusals(target, new, code, reason):
    assert reason in refusal(code, RENAME, f"main.{target}", new_name=new)


def test_a_clash_in_a_file_that_only_imports_a_star():
    files = {"lib.py": "def old(): pass", "main.py": "from lib import *\nlen([])"}
    assert "main.py:2: a name clash" in refusal(files, RENAME, "lib.old", new_name="len")
    private = {"lib.py": "def _old(): pass", "main.py": files["main.py"]}
    assert "main.py:2: a name clash" in refusal(private, RENAME, "lib._old", new_name="len")
    files["main.py"] = "from lib import *\nold()"
    assert "star import" in refusal(files, RENAME, "lib.old", new_name="_new")


def test_lookups_by_string_are_followed_where_certain_and_always_named():
    files = {
        "lib.py": "def old(): return 1",
        "main.py": """
            import lib
            from unittest import mock
            with mock.patch("lib.old", lambda: 2):
                print(getattr(lib, "old")(), lib.old())
            def pick(thing, name):
                return getattr(lib, name), getattr(thing, "old")
        """,
    }
    assert edited(files, RENAME, "lib.old", new_name="new")["main.py"].count("old") == 1
    named = planned(files, RENAME, "lib.old", new_name="new").change.unknowns
    assert sorted(remark.line for remark in named) == [3, 4, 6, 6]


@pytest.mark.parametrize(
    ("target", "files", "reason"),
    [
        (
            "A.run",
            "import threading\nclass A(threading.Thread):\n    def run(self): pass",
            "defines or calls",
        ),
        ("A.find_spec", "class A:\n    def find_spec(self): pass", "libraries call"),
        ("A.on_x", f"{DISPATCH}    def on_x(self): pass", "computed"),
        ("Case", f"{DISPATCH}    def on_case(self): pass\nclass Case: pass", "by the class's name"),
        ("A.get", "from web import View\nclass A(View):\n    def get(self): pass", "web.View may define"),
        (
            "A.on_x",
            "class A:\n    def on_x(self): pass\n    def go(self, n): getattr(self, 'on_' + n)()",
            "computed",
        ),
        ("Old", "class Old(Exception): pass\nassert repr(Old()) == 'Old()'", "depend on the name"),
        ("home", "@app.route('/')\ndef home(): return url_for('home')", "depend on the name"),
        ("A.x", "class A:\n    x = 1\nmatch A():\n    case A(x=1): pass", "this pattern reads"),
        ("A.f", f"{METHOD}def use(thing): getattr(thing, 'f')()\nimport x", "looked up on an object"),
        ("A.f", f"{METHOD}methodcaller('f')\nimport x", "looked up on an object"),
        ("A.f", f"{METHOD}for name in ('f', 'g'): getattr(A(), name)", "computed"),
        (
            "A.IF",
            "class A:\n    def go(self, n): getattr(self, n.upper())()\n    def IF(self): pass",
            "computed",
        ),
        (
            "A.f",
            "class A(KeyError):\n    def f(self): pass\ndef use(e: Exception): e.f()\nimport x",
            "not known",
        ),
        (
            "A.f",
            f"{METHOD}class B:\n    def __init__(self): self.a = A()\nB().a = g()\nB().a.f()\nimport x",
            "known",
        ),
        ("WORD", "WORD = 'a'\nprint(WORD, '{WORD}'.format(**globals()))", "computed"),
        ("f", {"main.py": "def f(): pass", "b.py": "import main\ndef f(): pass\nvars(main)"}, "every name"),
        ("f", "def f(): pass\nEXPORTED = ['f']", "seems to be code"),
        ("f", "def f(): pass\nexec('x = f(' + y + ')', {})", "seems to be code"),
        ("A.f", f"{METHOD}render('{{{{ a.f() }}}}')", "seems to be code"),
        ("A.f", f"{METHOD}'{{0.f}}'.format(A())", "seems to be code"),
        (
            "load_all_async",
            "def load_all_async(): pass\nexec(f'load_all{pick(\"_async\")}()', {})",
            "may spell",
        ),
        ("f", {"main.py": "def f(): pass", "lazy.py": "", "b.py": "import lazy\nlazy.f()"}, "hand on"),
        ("f", {"main.py": "def f(): pass", "lazy.py": "", "b.py": "from lazy import f"}, "hand on"),
        ("DEBUG", "DEBUG = True", "there for other code"),
        ("pytest_configure", "def pytest_configure(): pass", "by its name"),
        ("test_it", "def test_it(): pass", "a test runner"),
        ("Book", "from django.db import models\nclass Book(models.Model): pass", "table"),
        ("A.f", f"{METHOD}from orm import Key\nclass B:\n    a = Key(A)\nB().a.f()", "is not known"),
        ("A.f", f"{METHOD}from web import g\ng.a.f()", "is not known"),
        (
            "A.f",
            f"{METHOD}class Wrapper:\n    def __getattr__(self, n): pass\nWrapper().f()\nimport x",
            "is not known",
        ),
        (
            "f",
            {"__init__.py": "", "main.py": "def f(): pass", "b.py": "from app.main import f"},
            "make its parent the workspace",
        ),
        ("A.f", "class A:\n    def f(self): pass\nclass B(pick()):\n    def f(self): pass", "an override"),
        ("old", {"main.py": "def old(): pass", "broken.py": "old(("}, "broken.py:1"),
        (
            "A.total",
            {"main.py": "class A:\n    def total(self): pass", "a.html": "{{ a.total }}"},
            "a.html:1",
        ),
    ],
)
def test_uses_that_cannot_be_updated_are_breaking(target, files, reason):
    assert reason in breaking(files, RENAME, f"main.{target}", new_name="new")


def test_a_wrapper_of_the_same_name_is_renamed_too():
    files = {
        "lib.py": "def old(): return 1",
        "fast.py": "import functools, lib\nold = functools.cache(lib.old)",
        "main.py": "from fast import old\nprint(old())",
    }
    assert "old" not in "".join(edited(files, RENAME, "lib.old", new_name="new").values())


def test_methods_that_one_call_may_reach_change_together():
    code = """
        class A:
            def run_step(self): return 1
        class B:
            def run_step(self): return 2
        class Stranger:
            def run_step(self, many, more): return 3
        print([one.run_step() for one in (A(), B())], Stranger().run_step(1, 2))
    """
    assert edited(code, RENAME, "main.A.run_step", new_name="go").count("run_step") == 2
    assert "main.py:4: a call may reach this" in unknowns(code, RENAME, "main.A.run_step", new_name="go")


@pytest.mark.parametrize(
    "use",
    [
        "try: raise A()\nexcept A as error: error.send()",
        "class B:\n    @property\n    def a(self): return A()\nB().a.send()",
        "from typing import cast\ndef use(thing): cast('A', thing).send()",
        "def use(maker: type[A]): maker().send()",
        "def use(one: A | None): (one or A()).send()",
        "@fixture\ndef one(): yield A()\ndef test_it(one): one.send()",
    ],
)
def test_how_an_object_s_class_is_known(use):
    made = planned(
        f"class A(Exception):\n    def send(self): pass\n{use}", RENAME, "main.A.send", new_name="go"
    )
    assert "send" not in made.texts["main.py"]
    assert not made.change.breaking


def test_a_doctest_that_imports_it():
    example = ">>> from lib import join\n>>> join(), ''.join([])"
    files = {"lib.py": "def join(): pass", "main.py": f'"""\n{example}\n"""\nprint(1)'}
    assert (
        "import glue\n>>> glue(), ''.join([])"
        in edited(files, RENAME, "lib.join", new_name="glue")["main.py"]
    )


def test_a_method_in_a_doctest():
    code = "class A:\n    def pop_last(self):\n        '''\n        >>> A().pop_last()\n        '''\nprint(1)"
    assert ">>> A().take()" in edited(code, RENAME, "main.A.pop_last", new_name="take")


def test_a_module_is_refused_with_what_to_do():
    assert "Move depot/db.py with" in refusal(DEPOT, RENAME, "depot.db", new_name="store")


def test_an_entry_point_is_breaking():
    unread = {"pyproject.toml": '[project.scripts]\ntool = "main:run"\n'}
    assert "pyproject.toml:2" in breaking(
        tidy("def run(): pass"), RENAME, "main.run", unread=unread, new_name="go"
    )


def test_a_private_name_that_is_spelled_with_its_class():
    code = "class A:\n    __items = 1\nprint(A._A__items)"
    assert "`_A__items` is made from the class's name" in breaking(code, RENAME, "main.A", new_name="B")


def test_an_imported_variable_is_known_by_its_annotation():
    lib = "class A:\n    def get(self): return 1\ncurrent: A = next(iter([A()]))"
    files = {"lib.py": lib, "main.py": "from lib import current\nprint(current.get(), {}.get(1))"}
    assert "current.fetch(), {}.get(1)" in edited(files, RENAME, "lib.A.get", new_name="fetch")["main.py"]


@pytest.mark.parametrize(
    ("target", "code", "reason"),
    [
        ("main.max", "max = max(1, 2)", "not yet bound"),
        ("main.f", "from lib import *\nf = print(f)", "not yet bound"),
        ("lib.f", "from lib import f\nfrom other import *\nf()", "a star import brings another"),
        ("lib.f", "from other import *\nfrom lib import f\nf()", None),
        ("lib.f", "class A:\n    from lib import f\nA.f()", "an attribute of the class"),
    ],
)
def test_a_name_with_two_meanings(target, code, reason):
    files = {"lib.py": "def f(): pass", "other.py": "def f(): pass", "main.py": code}
    found = breaking(files, RENAME, target, new_name="h")
    assert reason in found if reason else not found


def test_a_fake_that_passes_for_the_annotated_class():
    code = f"{METHOD}class Fake:\n    def f(self): pass\ndef use(one: A): one.f()\nuse(Fake())\n"
    assert "may stand in for the other" in breaking(code, RENAME, "main.A.f", new_name="g")
    assert not breaking(code.replace("use(Fake())", "Fake().f()"), RENAME, "main.A.f", new_name="g")


@pytest.mark.parametrize(
    ("body", "is_held"), [("self._load()", False), ("pass", True), ("self._load(), super()._load()", True)]
)
def test_a_private_method_under_a_librarys_class(body, is_held):
    code = f"import views\nclass A(views.View):\n    def _load(self): pass\n    def get(self): {body}"
    made = planned(code, RENAME, "main.A._load", new_name="_read").change
    assert "views.View may define" in str(made.breaking if is_held else made.unknowns)
    assert bool(made.breaking) == is_held


@pytest.mark.parametrize(("more", "is_held"), [("", True), (", {}", False)])
def test_eval_sees_the_module_unless_it_is_given_a_namespace(more, is_held):
    code = f"def f(): pass\neval(compile(source.read(), 'name', 'exec'){more})"
    assert ("`eval` takes a computed name" in breaking(code, RENAME, "main.f", new_name="g")) == is_held


@pytest.mark.parametrize("made", ["return B()", "one = B(); return one"])
def test_a_class_whose_new_makes_another(made):
    code = f"""
        class B:
            def settle(self): print("B")
        class A:
            def __new__(cls): {made}
            def settle(self): print("A")
        A().settle()
    """
    assert ".settle" not in edited(code, RENAME, "main.A.settle", new_name="finish")
