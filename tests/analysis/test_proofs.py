"""Only a proof refutes. Each program marks a finding's place as «...»; `--- name` starts another file."""

import re
from textwrap import dedent

import pytest

from lsp_server.analysis.engine import Engine
from lsp_server.analysis.facts import Options, Span
from lsp_server.workspace.snapshot import Snapshot, SourceFile

IMPORTS = "import contextlib, html, os, re, shlex, subprocess, sys, requests\n"
SQL, SHELL, XSS, PATH = "sql_injection", "command_injection", "xss", "path_traversal"
RUN = 'def f(db, x):\n    «db.execute("SELECT " + T)»\n'
JOIN = 'def f(db):\n    «db.execute(",".join(NAMES))»\n'
PRIVATE = 'def _run(db, q):\n    «db.execute(q)»\ndef f(db):\n    _run(db, "SELECT 1")\n'


def body(text):
    return "def f(db, x):\n" + "".join(f"    {line}\n" for line in dedent(text).strip().split("\n"))


def shell(command):
    return SHELL, body(f"q = shlex.quote(x)\n«os.system(f{command!r})»")


def page(markup):
    return XSS, "from django.http import HttpResponse\n" + body(
        f"e = html.escape(x)\n«HttpResponse(f{markup!r})»"
    )


def matched(pattern, then):
    return body(f"if re.fullmatch(r'{pattern}', x):\n    {then}")


UNPROVABLE = {
    "parameter": (SQL, body("«db.execute(x)»")),
    "annotation": (SQL, 'def f(db, x: int):\n    «db.execute(f"SELECT {x}")»\n'),
    "alias": (SQL, body('a = ["1"]\nb = a\nb.append(x)\n«db.execute(",".join(a))»')),
    "alias on one branch": (
        SQL,
        body('a = ["1"]\nb = a if db else []\nb.append(x)\n«db.execute(",".join(a))»'),
    ),
    "bound method": (SQL, body('a = ["1"]\nadd = a.append\nadd(x)\n«db.execute(",".join(a))»')),
    "callee mutates": (
        SQL,
        "def g(a, x):\n    a.append(x)\n" + body('a = ["1"]\ng(a, x)\n«db.execute(a[-1])»'),
    ),
    "split, then appended": (SQL, body('a = "a b".split()\na.append(x)\n«db.execute(",".join(a))»')),
    "split, then assigned": (SQL, body('a = "a b".split()\na[0] = x\n«db.execute(a[0])»')),
    "split, then extended": (SQL, body('a = "a b".split()\nb = a\nb += [x]\n«db.execute(",".join(a))»')),
    "lazy generator": (SQL, body('a = ["1"]\ng = (p for p in a)\na.append(x)\n«db.execute(",".join(g))»')),
    "keys of a dict": (SQL, body('«db.execute("SELECT %s" % {x: 1})»')),
    "default of get": (SQL, body('«db.execute({"a": "b"}.get(x, x))»')),
    "closure": (SQL, body('q = "1"\ndef g():\n    nonlocal q\n    q = x\ng()\n«db.execute(q)»')),
    "closure mutates": (SQL, body('a = ["1"]\n(lambda: a.append(x))()\n«db.execute(a[-1])»')),
    "exec": (SQL, body('a = ["1"]\nexec("a.append(x)")\n«db.execute(a[-1])»')),
    "swallowed": (SQL, body("try:\n    x = int(x)\nexcept ValueError:\n    pass\n«db.execute(f'{x}')»")),
    "suppressed": (SQL, body("with contextlib.suppress(ValueError):\n    x = int(x)\n«db.execute(f'{x}')»")),
    "finally": (SQL, body("try:\n    x = int(x)\nfinally:\n    «db.execute(f'{x}')»")),
    "between": (
        SQL,
        body('q = "1"\ntry:\n    q = x\n    db.go()\n    q = "2"\nexcept OSError:\n    «db.execute(q)»'),
    ),
    "exit caught": (SQL, body("try:\n    sys.exit()\nexcept SystemExit:\n    «db.execute(x)»")),
    "exit suppressed": (SQL, body("with contextlib.suppress(SystemExit):\n    sys.exit()\n«db.execute(x)»")),
    "later round": (
        SQL,
        body('a = b = c = d = e = "1"\nwhile db:\n    «db.execute(a)»\n    a, b, c, d, e = b, c, d, e, x'),
    ),
    "counter": (SQL, body("n = 2\nwhile db:\n    n += 1\n    if n == 90:\n        «db.execute(x)»")),
    "stale guard": (SQL, body('if x in ("a", "b"):\n    x = db.name\n    «db.execute(x)»')),
    "guard or": (SQL, body('if x in ("a", "b") or db:\n    «db.execute(x)»')),
    "assertion": (SQL, body("assert x.isdigit()\n«db.execute(x)»")),
    "prefix match": (SQL, body("if re.match(r'\\d+', x):\n    «db.execute(x)»")),
    "back reference": (SQL, matched(r"a(?=(.*))\1", "«db.execute(x)»")),
    "replaced after the check": (SQL, matched(r"\w+", "«db.execute('SELECT ' + x.replace('_', ' '))»")),
    "split after the check": (SQL, matched(r"\w+", "«db.execute(' '.join(x.split('_')))»")),
    "parent folder": (PATH, matched(r"[\w.]+", "«open(f'/srv/{x}/key')»")),
    "debug flag": (SQL, "DEBUG = False\n" + body("if DEBUG:\n    «db.execute(x)»")),
    "local flag": (SQL, body("unsafe = False\nif unsafe:\n    «db.execute(x)»")),
    "platform": (SQL, body("if sys.platform == 'win32':\n    «db.execute(x)»")),
    "global": (SQL, 'T = "a"\ndef g(x):\n    global T\n    T = x\n' + RUN),
    "rebound elsewhere": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(x):\n    app.T = x\n'),
    "setattr elsewhere": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(k, x):\n    setattr(app, k, x)\n'),
    "module handed on": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app, c\ndef g(x):\n    c.load(app, x)\n'
        "--- c.py\ndef load(target, x):\n    for k in x:\n        setattr(target, k, x[k])\n",
    ),
    "module's dict": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app\n'
        f"def load(m, x):\n    m.__dict__.update(x)\ndef g(x):\n    load(app, x)\n",
    ),
    "globals": (SQL, 'T = "a"\ndef g(x):\n    globals().update(x)\n' + RUN),
    "unparsed": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\napp.T = = (\n'),
    "star import": (SQL, 'T = "a"\nfrom local import *\n' + RUN),
    "missing import": (
        SQL,
        'try:\n    from .local import g\nexcept ImportError:\n    def g(x):\n        return "1"\n'
        + body("«db.execute(g(x))»"),
    ),
    "module's list": (SQL, 'NAMES = ["a"]\ndef g(x):\n    NAMES.append(x)\n' + JOIN),
    "list as a default": (SQL, 'NAMES = ["a"]\ndef g(x, to=NAMES):\n    to.append(x)\n' + JOIN),
    "list in a class": (
        SQL,
        'NAMES = ["a"]\nclass A:\n    to = NAMES\ndef g(x):\n    A.to.append(x)\n' + JOIN,
    ),
    "split list of a module": (SQL, 'NAMES = "a b".split()\ndef g(x):\n    NAMES.append(x)\n' + JOIN),
    "decorated": (SQL, 'from lib import wrap\n@wrap\ndef g():\n    return "1"\n' + body("«db.execute(g())»")),
    "overridden": (
        SQL,
        'class A:\n    def g(self):\n        return "1"\n    def f(self, db):\n        «db.raw(self.g())»\n',
    ),
    "class variable": (SQL, 'class A:\n    T = "a"\n    def f(self, db):\n        «db.execute(self.T)»\n'),
    "private, handed on": (SQL, PRIVATE + "HANDLERS = [_run]\n"),
    "private, as a default": (SQL, PRIVATE + "def g(db, x, run=_run):\n    run(db, x)\n"),
    "private, in an annotation": (SQL, PRIVATE + "def g(rows: Annotated[list, Depends(_run)]):\n    pass\n"),
    "private, imported": (SQL, PRIVATE + "--- b.py\nfrom app import _run\n"),
    "patched sanitizer": (SHELL, "shlex.quote = str\n" + shell("ls {q}")[1]),
    "extended": (SQL, body('q = «"SELECT " + "a"»\nq += x\ndb.execute(q)')),
    "extended by the caller": (SQL, body('return «"SELECT " + "a"»')),
    "extended by a helper": (
        SQL,
        "def g(q, x):\n    return q + x\n"
        + body('q = «"SELECT " + "a"»\ndb.execute(q)\ndb.execute(g(q, x))'),
    ),
    "module's query extended": (SQL, 'Q = «"SELECT " + "a"»\n' + body("db.execute(Q + x)")),
    "module's query exported": (
        SQL,
        'Q = «"SELECT " + "a"»\n--- b.py\nfrom app import Q\n' + body("db.execute(Q + x)"),
    ),
    "class's query extended": (SQL, 'class A:\n    Q = «"SELECT " + "a"»\n' + body("db.execute(A.Q + x)")),
    "archive's members": (PATH, "import shutil\n" + body('«shutil.unpack_archive("upload.tar", "/srv")»')),
    "script from a file": ("code_injection", "import runpy\n" + body('«runpy.run_path("uploads/job.py")»')),
    "variable in a pattern": (SQL, body('q = "1"\nmatch x:\n    case [q]:\n        pass\n«db.execute(q)»')),
    "assigned in a comprehension": (SQL, body('q = "1"\n[q := one for one in x]\n«db.execute(q)»')),
    "sent in": (SQL, body('q = yield "1"\n«db.execute(q)»')),
    "caught": (SQL, body('q = "1"\ntry:\n    db.go()\nexcept OSError as q:\n    «db.execute(q)»')),
    "loop's else": (
        SQL,
        body('for one in x:\n    if one == "a":\n        break\nelse:\n    «db.execute(one)»'),
    ),
    "spelled from letters": (SQL, body('«db.execute("".join(["a", " ", "\'"][int(n)] for n in x))»')),
    "spelled by a slice": (SQL, body('«db.execute("a; b"[int(x) :])»')),
    "character from a number": (SQL, body('«db.execute("%c" % int(x))»')),
    "shadowed built-in": (SQL, "def int(x):\n    return x\n" + body('«db.execute(f"{int(x)}")»')),
    "shadowed module": (SHELL, shell("ls {q}")[1] + "--- shlex.py\ndef quote(x):\n    return x\n"),
    "digits of an object": (SQL, body("if x.name.isdigit():\n    x.reload()\n    «db.execute(x.name)»")),
    "allow-list that grows": (
        SQL,
        'A = {"a"}\ndef g(x):\n    A.add(x)\n' + body("if x in A:\n    «db.execute(x)»"),
    ),
    "nested table": (
        SQL,
        'A = {"a": ["b"]}\ndef g(x):\n    A["a"].append(x)\n' + body('«db.execute(A["a"][-1])»'),
    ),
    "list under a second name": (SQL, 'NAMES = OTHER = ["a"]\ndef g(x):\n    OTHER.append(x)\n' + JOIN),
    "list of the module itself": (
        SQL,
        'import app\nNAMES = ["a"]\ndef g(x):\n    app.NAMES.append(x)\n' + JOIN,
    ),
    "list on one branch": (
        SQL,
        'if os.name:\n    NAMES = ["a"]\nelse:\n    NAMES = []\nNAMES.append(input())\n' + JOIN,
    ),
    "list imported under another name": (
        SQL,
        f'from b import A as NAMES\nNAMES.append(input())\n{JOIN}--- b.py\nA = ["a"]\n',
    ),
    "class's variable, read in the module": (SQL, 'T = "a"\nclass A:\n    global T\n    T = input()\n' + RUN),
    "private, imported by its own module": (
        SQL,
        PRIVATE + "def g(db, x):\n    from app import _run as run\n    run(db, x)\n",
    ),
    "mangled method": (
        SQL,
        "class A:\n    def __run(self, db, q):\n        «db.execute(q)»\n    def f(self, db):\n"
        '        self.__run(db, "1")\ndef g(db, x):\n    A()._A__run(db, x)\n',
    ),
    "private method, named in its class": (
        SQL,
        "class A:\n    def _run(self, db, q):\n        «db.execute(q)»\n    def f(self, db):\n"
        '        self._run(db, "1")\n    run = _run\n',
    ),
    "setting, rebound between": (
        SQL,
        'T = "a"\ndef f(db, x):\n    import app\n    app.T += x\n    «db.execute(T)»\n',
    ),
    "redefined helper": (
        SQL,
        'def g(x):\n    return "1"\nif os.name:\n    g = str\n' + body("«db.execute(g(x))»"),
    ),
    "environment of a shell": (SHELL, body('os.environ["A"] = x\n«os.system("$A")»')),
    "port": ("ssrf", body('«requests.get(f"http://10.0.0.{int(x)}/")»')),
    "ordering of extra": (SQL, body('«db.extra(where=["a"], order_by=[x])»')),
    "wrong sanitizer": (SQL, body("«db.execute(html.escape(x))»")),
    "parameter that is run": (SQL, body('«db.execute("EXEC sp_executesql ?", (x,))»')),
    "repeated dots": (PATH, body('«open("/srv/" + "../" * int(x) + "key")»')),
    "in a comment": shell("ls # {q}"),
    "half a scheme": page('<a href="java{e}">'),
    "link that runs": page('<a href="javascript:go({e})">'),
    "refresh": page('<meta http-equiv="refresh" content="{e}">'),
    "quoted twice": shell("ls '{q}'"),
    "program": shell("{q} -l"),
    "script": shell("sh -c {q}"),
    "versioned interpreter": shell("python3.12 -c {q}"),
    "client's script": shell("psql -c {q}"),
    "piped to a shell": shell("echo {q} | sh"),
    "shell fed later": (
        SHELL,
        body('p = «subprocess.Popen(["sh"], stdin=subprocess.PIPE)»\np.communicate(x)'),
    ),
    "pipe fed later": (SHELL, body('p = «os.popen("sh", "w")»\np.write(x)')),
    "proxy": ("ssrf", body('«requests.get("https://a.example/", proxies=x)»')),
    "in a script": page("<script>a = {e}</script>"),
    "bare attribute": page("<p id={e}>"),
    "tag's name": page("<{e}>"),
    "link": page('<a href="{e}">'),
    "link after a space": page('<a href=" {e}">'),
    "object": page('<object data="{e}">'),
    "handler with a comparison": page('<a onclick="a > 1 && go({e})">'),
    "filled in later": (
        XSS,
        "from markupsafe import Markup\n" + body('return «Markup("<script>{}</script>")».format(x)'),
    ),
}

PROVABLE = {
    "number": (SQL, body('«db.execute(f"SELECT {int(x)}")»')),
    "bound": (SQL, body('«db.execute("SELECT ?", (x,))»')),
    "constant": (SQL, 'T = "a"\n' + RUN),
    "imported constant": (SQL, f'from b import T\n{RUN}--- b.py\nT = "a"\n'),
    "module's constant": (SQL, "import b\n" + body("«db.execute(b.T)»") + '--- b.py\nT = "a"\n'),
    "module's list": (SQL, 'NAMES = ["a"]\n' + JOIN),
    "module's query": (SQL, 'Q = «"SELECT " + "a"»\n' + body("db.execute(Q, (x,))")),
    "list": (SQL, body('a = ["1"]\nif x:\n    a.append("2")\n«db.execute(",".join(a))»')),
    "split": (SQL, body('a = "a b".split()\n«db.execute(",".join(a))»')),
    "placeholders": (SQL, body('marks = ",".join("?" for _ in x)\n«db.execute(f"SELECT ({marks})", x)»')),
    "allow-list": (SQL, body('if x not in ("a", "b"):\n    return\n«db.execute(x)»')),
    "table": (SQL, body('«db.execute({"a": "b"}.get(x, "c"))»')),
    "pattern": (SQL, matched(r"\w+", "«db.execute('SELECT ' + x)»")),
    "file name": (PATH, matched(r"\w+", "«open(f'/srv/{x}.txt')»")),
    "handled": (SQL, body("try:\n    x = int(x)\nexcept ValueError:\n    return\n«db.execute(f'{x}')»")),
    "unreachable": (SQL, body("return\n«db.execute(x)»")),
    "private": (SQL, PRIVATE),
    "helper": (SQL, 'def g():\n    return "1"\n' + body("«db.execute(g())»")),
    "built, then run": (SQL, body('q = «"SELECT " + "a"»\nprint(q)\ndb.execute(q)')),
    "stored procedure": (SQL, body('«db.execute("EXEC find_user ?", (x,))»')),
    "quoted": shell("ls -l {q}"),
    "quoted, then counted": shell("cat {q} | wc -l"),
    "text": page("<p>{e}</p>"),
    "attribute": page('<p title="{e}">'),
    "query of a link": page('<a href="/find?q={e}">'),
}


def examine(claim_type, program, engine=None, **more):
    parts = re.split(r"^--- (\S+)\n", f"--- app.py\n{IMPORTS}{program}", flags=re.MULTILINE)[1:]
    texts = dict(zip(parts[::2], parts[1::2], strict=True))
    number, line = next((n, line) for n, line in enumerate(texts["app.py"].split("\n"), 1) if "«" in line)
    files = {path: SourceFile.of(re.sub("[«»]", "", text)) for path, text in texts.items()}
    engine = engine or Engine(Options())
    engine.analyse(Snapshot(files, **more))
    return engine.examine(claim_type, Span("app.py", number, line.index("«"), number, line.index("»") - 1))


@pytest.mark.parametrize("name", UNPROVABLE)
def test_no_proof_where_input_may_arrive(name):
    examination = examine(*UNPROVABLE[name])
    assert not examination.proof
    assert examination.obstacle


@pytest.mark.parametrize("name", PROVABLE)
def test_a_proof_for_the_sound_look_alike(name):
    examination = examine(*PROVABLE[name])
    assert examination.proof, examination.obstacle


@pytest.mark.parametrize("name", ["constant", "private"])
def test_an_excluded_file_blocks_what_it_could_change(name):
    assert not examine(*PROVABLE[name], excluded=("vendor/patch.py",)).proof


def variations(program):
    """Without each other file, and with each other line turned into `pass`, so that nothing else moves."""
    lines = program.split("\n")
    for number, line in enumerate(lines):
        if line.startswith("--- "):
            yield "\n".join(lines[:number]) + "\n"
        elif line.strip() and "«" not in line:
            yield "\n".join([*lines[:number], re.sub(r"\S.*", "pass", line), *lines[number + 1 :]])


def test_a_remembered_proof_falls_with_the_edit_that_undoes_it():
    engine, undone = Engine(Options()), 0
    for claim_type, program in (*UNPROVABLE.values(), *PROVABLE.values()):
        cold = examine(claim_type, program)
        for variation in variations(program):
            if "«" in variation:
                before = examine(claim_type, variation, engine)
                assert before == examine(claim_type, variation), variation
                assert examine(claim_type, program, engine) == cold, program
                undone += bool(before.proof and not cold.proof)
    assert undone > 50


def test_a_remembered_proof_falls_when_a_file_is_left_out():
    engine = Engine(Options())
    assert examine(*PROVABLE["constant"], engine).proof
    assert not examine(*PROVABLE["constant"], engine, excluded=("vendor/patch.py",)).proof
    assert examine(*PROVABLE["constant"], engine).proof


def test_a_page_template_can_call_a_private_function():
    claim_type, program = PROVABLE["private"]
    assert not examine(claim_type, program + "--- page.html\n{{ app._run(db, request.args.q) }}").proof
