"""Programs whose marked value must not be proved safe, and look-alikes whose value must be.

`RawSQL` takes any fragment, so with it only the value stands in the way of a proof.
"""

from tests.engine.refute.proofs.examining import PATH, SQL, XSS, body

RUN = 'def f(db, x):\n    «db.execute("SELECT " + T)»\n'
JOIN = 'def f(db):\n    «RawSQL(",".join(NAMES))»\n'
ESCAPED = "from django.http import HttpResponse\n" + body('«HttpResponse(f"<p>{html.escape(x)}</p>")»')
PRIVATE = 'def _run(db, q):\n    «RawSQL(q)»\ndef f(db):\n    _run(db, "SELECT 1")\n'
MARKED = "from django.utils.safestring import mark_safe\n«@mark_safe»\ndef f(x):\n"
FILTER = (
    "from django.utils.html import escape, mark_safe\n@register.filter\ndef lines(x):\n"
    '    return «mark_safe(escape(x).replace("|", "<br>"))»\n--- templates/page.html\n'
)


def matched(pattern, then):
    return body(f"if re.fullmatch(r'{pattern}', x):\n    {then}")


def connected(expression, other="pass"):
    """The workspace has an `execute` of its own, so the receiver must be known."""
    inner = f'def g():\n    {other}\ndef h():\n    c.execute(«f"SELECT {{int(x)}}"»)'
    own = "import dataset, sqlite3\nclass Db:\n    def execute(self, query): ...\n"
    return own + body(f"c = {expression}\n{inner}")


def attempted(statements):
    return body(f"n = 0\ntry:\n    {statements}\nexcept Exception:\n    pass\n«RawSQL(str(n))»")


UNPROVABLE = {
    "parameter": (SQL, body("«RawSQL(x)»")),
    "annotation": (SQL, 'def f(db, x: int):\n    «db.execute(f"SELECT {x}")»\n'),
    "alias": (SQL, body('a = ["1"]\nb = a\nb.append(x)\n«RawSQL(",".join(a))»')),
    "alias on one branch": (
        SQL,
        body('a = ["1"]\nb = a if db else []\nb.append(x)\n«RawSQL(",".join(a))»'),
    ),
    "bound method": (SQL, body('a = ["1"]\nadd = a.append\nadd(x)\n«RawSQL(",".join(a))»')),
    "callee mutates": (
        SQL,
        "def g(a, x):\n    a.append(x)\n" + body('a = ["1"]\ng(a, x)\n«RawSQL(a[-1])»'),
    ),
    "split, then appended": (SQL, body('a = "a b".split()\na.append(x)\n«RawSQL(",".join(a))»')),
    "split, then assigned": (SQL, body('a = "a b".split()\na[0] = x\n«RawSQL(a[0])»')),
    "split, then extended": (SQL, body('a = "a b".split()\nb = a\nb += [x]\n«RawSQL(",".join(a))»')),
    "lazy generator": (SQL, body('a = ["1"]\ng = (p for p in a)\na.append(x)\n«RawSQL(",".join(g))»')),
    "keys of a dict": (SQL, body('«db.execute("SELECT %s" % {x: 1})»')),
    "default of get": (SQL, body('«RawSQL({"a": "b"}.get(x, x))»')),
    "closure": (SQL, body('q = "1"\ndef g():\n    nonlocal q\n    q = x\ng()\n«RawSQL(q)»')),
    "closure mutates": (SQL, body('a = ["1"]\n(lambda: a.append(x))()\n«RawSQL(a[-1])»')),
    "exec": (SQL, body('a = ["1"]\nexec("a.append(x)")\n«RawSQL(a[-1])»')),
    "swallowed": (
        SQL,
        body("try:\n    x = int(x)\nexcept ValueError:\n    pass\n«db.execute(f'SELECT {x}')»"),
    ),
    "suppressed": (
        SQL,
        body("with contextlib.suppress(ValueError):\n    x = int(x)\n«db.execute(f'SELECT {x}')»"),
    ),
    "finally": (SQL, body("try:\n    x = int(x)\nfinally:\n    «db.execute(f'SELECT {x}')»")),
    "between": (
        SQL,
        body('q = "1"\ntry:\n    q = x\n    db.go()\n    q = "2"\nexcept OSError:\n    «RawSQL(q)»'),
    ),
    "exit caught": (SQL, body("try:\n    sys.exit()\nexcept SystemExit:\n    «RawSQL(x)»")),
    "exit suppressed": (SQL, body("with contextlib.suppress(SystemExit):\n    sys.exit()\n«RawSQL(x)»")),
    "later round": (
        SQL,
        body('a = b = c = d = e = "1"\nwhile db:\n    «RawSQL(a)»\n    a, b, c, d, e = b, c, d, e, x'),
    ),
    "counter": (SQL, body("n = 2\nwhile db:\n    n += 1\n    if n == 90:\n        «RawSQL(x)»")),
    "stale guard": (SQL, body('if x in ("a", "b"):\n    x = db.name\n    «RawSQL(x)»')),
    "guard or": (SQL, body('if x in ("a", "b") or db:\n    «RawSQL(x)»')),
    "assertion": (SQL, body("assert x.isdigit()\n«db.execute('SELECT a FROM t LIMIT ' + x)»")),
    "prefix match": (SQL, body("if re.match(r'\\d+', x):\n    «db.execute('SELECT a FROM t LIMIT ' + x)»")),
    "back reference": (SQL, matched(r"a(?=(.*))\1", "«db.execute('SELECT ' + x)»")),
    "replaced after the check": (SQL, matched(r"\w+", "«db.execute('SELECT ' + x.replace('_', ' '))»")),
    "split after the check": (SQL, matched(r"\w+", "«RawSQL(' '.join(x.split('_')))»")),
    "parent folder": (PATH, matched(r"[\w.]+", "«open(f'/srv/{x}/key')»")),
    "debug flag": (SQL, "DEBUG = False\n" + body("if DEBUG:\n    «RawSQL(x)»")),
    "local flag": (SQL, body("unsafe = False\nif unsafe:\n    «RawSQL(x)»")),
    "platform": (SQL, body("if sys.platform == 'win32':\n    «RawSQL(x)»")),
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
        + body("«RawSQL(g(x))»"),
    ),
    "module's list": (SQL, 'NAMES = ["a"]\ndef g(x):\n    NAMES.append(x)\n' + JOIN),
    "list as a default": (SQL, 'NAMES = ["a"]\ndef g(x, to=NAMES):\n    to.append(x)\n' + JOIN),
    "list in a class": (
        SQL,
        'NAMES = ["a"]\nclass A:\n    to = NAMES\ndef g(x):\n    A.to.append(x)\n' + JOIN,
    ),
    "split list of a module": (SQL, 'NAMES = "a b".split()\ndef g(x):\n    NAMES.append(x)\n' + JOIN),
    "decorated": (SQL, 'from lib import wrap\n@wrap\ndef g():\n    return "1"\n' + body("«RawSQL(g())»")),
    "overridden": (
        SQL,
        'class A:\n    def g(self):\n        return "1"\n    def f(self, db):\n        «db.raw(self.g())»\n',
    ),
    "class variable": (SQL, 'class A:\n    T = "a"\n    def f(self, db):\n        «RawSQL(self.T)»\n'),
    "private, handed on": (SQL, PRIVATE + "HANDLERS = [_run]\n"),
    "private, as a default": (SQL, PRIVATE + "def g(db, x, run=_run):\n    run(db, x)\n"),
    "private, in an annotation": (SQL, PRIVATE + "def g(rows: Annotated[list, Depends(_run)]):\n    pass\n"),
    "private, imported": (SQL, PRIVATE + "--- b.py\nfrom app import _run\n"),
    "patched sanitizer": (XSS, "html.escape = str\n" + ESCAPED),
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
    "variable in a pattern": (SQL, body('q = "1"\nmatch x:\n    case [q]:\n        pass\n«RawSQL(q)»')),
    "assigned in a comprehension": (SQL, body('q = "1"\n[q := one for one in x]\n«RawSQL(q)»')),
    "sent in": (SQL, body('q = yield "1"\n«RawSQL(q)»')),
    "caught": (SQL, body('q = "1"\ntry:\n    db.go()\nexcept OSError as q:\n    «RawSQL(q)»')),
    "loop's else": (
        SQL,
        body('for one in x:\n    if one == "a":\n        break\nelse:\n    «RawSQL(one)»'),
    ),
    "spelled from letters": (SQL, body('«RawSQL("".join(["a", " ", "\'"][int(n)] for n in x))»')),
    "spelled by a slice": (SQL, body('«RawSQL("a; b"[int(x) :])»')),
    "character from a number": (SQL, body('«RawSQL("%c" % int(x))»')),
    "shadowed built-in": (SQL, "def int(x):\n    return x\n" + body('«db.execute(f"SELECT {int(x)}")»')),
    "shadowed module": (XSS, ESCAPED + "--- html.py\ndef escape(x):\n    return x\n"),
    "digits of an object": (
        SQL,
        body("if x.name.isdigit():\n    x.reload()\n    «db.execute('SELECT a FROM t LIMIT ' + x.name)»"),
    ),
    "allow-list that grows": (
        SQL,
        'A = {"a"}\ndef g(x):\n    A.add(x)\n' + body("if x in A:\n    «RawSQL(x)»"),
    ),
    "nested table": (
        SQL,
        'A = {"a": ["b"]}\ndef g(x):\n    A["a"].append(x)\n' + body('«RawSQL(A["a"][-1])»'),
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
        "class A:\n    def __run(self, db, q):\n        «RawSQL(q)»\n    def f(self, db):\n"
        '        self.__run(db, "1")\ndef g(db, x):\n    A()._A__run(db, x)\n',
    ),
    "private method, named in its class": (
        SQL,
        "class A:\n    def _run(self, db, q):\n        «RawSQL(q)»\n    def f(self, db):\n"
        '        self._run(db, "1")\n    run = _run\n',
    ),
    "setting, rebound between": (
        SQL,
        'T = "a"\ndef f(db, x):\n    import app\n    app.T += x\n    «RawSQL(T)»\n',
    ),
    "redefined helper": (
        SQL,
        'def g(x):\n    return "1"\nif os.name:\n    g = str\n' + body("«RawSQL(g(x))»"),
    ),
    "overridden where it is re-exported": (
        SQL,
        f"from b import T\n{RUN}--- b.py\nfrom c import T\nglobals().update(input())\n--- c.py\nT = 'a'\n",
    ),
    "re-exported by a star": (SQL, f"from b import T\n{RUN}--- b.py\nfrom c import *\n--- c.py\nT = 'a'\n"),
    "module given to a library": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(x):\n    x.fill(app)\n'),
    "module under an exported alias": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app as site\n'
        "--- c.py\nfrom b import site\ndef g(x):\n    x.fill(site)\n",
    ),
    "module in a class": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\nclass Form(Base):\n    target = app\n'),
    "module as a default": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(x, m=app):\n    x.fill(m)\n'),
    "module that may be missing": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\ntry:\n    import app\nexcept ImportError:\n    app = None\n',
    ),
    "package given to a library": (
        SQL,
        f"from p.b import T\n{RUN}--- p/__init__.py\n--- p/b.py\nT = 'a'\n--- c.py\nimport p\nx.fill(p)\n",
    ),
    "module found by a computed name": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport importlib\ndef g(x):\n    x.fill(importlib.import_module(x.name))\n',
    ),
    "own module given to a library": (SQL, 'T = "a"\ndef g(x):\n    x.fill(sys.modules[__name__])\n' + RUN),
    "module replaced": (
        SQL,
        f"from b import T\n{RUN}--- b.py\nimport sys\nT = 'a'\nsys.modules[__name__] = x\n",
    ),
    "globals of a function": (SQL, f'T = "a"\n{RUN}--- b.py\ndef g(h, x):\n    h.__globals__.update(x)\n'),
    "made-up attribute": (
        SQL,
        f"from b import T\n{RUN}--- b.py\nif x:\n    T = 'a'\ndef __getattr__(name):\n    return input()\n",
    ),
    "built-in defined on one branch": (
        SQL,
        'if os.name:\n    def input():\n        return "1"\n' + body("«RawSQL(input())»"),
    ),
    "private method": (
        SQL,
        "class A:\n    def _run(self, db, q):\n        «RawSQL(q)»\n    def f(self, db):\n"
        '        self._run(db, "1")\n',
    ),
    "private, taken by a computed name": (
        SQL,
        PRIVATE + "--- b.py\nimport app\ndef g(db, x):\n    getattr(app, x.verb)(db, x.text)\n",
    ),
    "private, named in a string": (SQL, PRIVATE + 'def g(db, x):\n    db.enqueue("app._run", x)\n'),
    "private, in a class's keywords": (SQL, PRIVATE + "class A(Base, hook=_run):\n    pass\n"),
    "private, on the command line": (SQL, PRIVATE + "import fire\nfire.Fire()\n"),
    "nested, among the locals": (
        SQL,
        body('def run(db, q):\n    «RawSQL(q)»\nrun(db, "1")\nreturn locals()'),
    ),
    "nested, called by its sibling": (
        SQL,
        body('def run(db, q):\n    «RawSQL(q)»\ndef other(q):\n    run(db, q)\nrun(db, "1")\nreturn other'),
    ),
    "list in a class's keywords": (SQL, 'NAMES = ["a"]\nclass A(Base, into=NAMES):\n    pass\n' + JOIN),
    "a float can be a name": (SQL, body('«db.execute(f"SELECT {float(x)}")»')),
    "word that may be empty": (PATH, matched(r"\w*", "«os.remove(f'/srv/{x}.txt')»")),
    "beyond ASCII": (SQL, matched(r"[^\x00-\x7f]+", "«db.execute('SELECT ' + x)»")),
    "module's query, with a placeholder in quotes": (
        SQL,
        """Q = «"SELECT a FROM t " + "WHERE b = '%s'"»\n""" + body("db.execute(Q, (x,))"),
    ),
    "query as another's parameter": (SQL, body('q = «"SELECT " + "a"»\ndb.execute("SELECT ?", q)')),
    "query returned by a helper": (
        SQL,
        "def g(q, x):\n    return q + x\n" + body('q = «"SELECT " + "a"»\ndb.execute(q)\nreturn g(q, x)'),
    ),
    "printed for another program": (SQL, matched(r"\w+", 'print(«f"DELETE FROM t WHERE a = {x}"»)')),
    "another call at the place": (SQL, "def g(x):\n    x.go()\n" + body('«db.execute("SELECT 1"); g(x)»')),
    "a call among the parameters": (SQL, body('db.execute("SELECT ?", («db.find»(x),))')),
    "a safe sink inside the text": (SQL, body('q = «"SELECT %s, %s" % (db.execute("SELECT 1"), x)»')),
    "a safe sink beside the text": (SQL, body('«db.execute("SELECT 1"); q = "SELECT " + x»')),
    "a value that is read for later": (SQL, body('«name = db.execute("SELECT 1").fetchone()[0]»')),
    "query as a default": (SQL, 'def f(db, x, q=«"SELECT " + "%s"»):\n    db.execute(q % x)\n'),
    "query among the locals": (SQL, body('q = «"SELECT " + "a"»\ndb.execute(q)\ndb.fill(**locals())')),
    "query that a library reads": (SQL, 'LOGIN_QUERY = «"SELECT " + "a"»\n'),
    "import that only a stub answers": (SQL, f"from b import T\n{RUN}--- tests/stubs/b.py\nT = 'a'\n"),
    "import with a rival": (SQL, f"from b import T\n{RUN}--- b.py\nT = 'a'\n--- prod/b.py\nT = input()\n"),
    "main module": (SQL, f'T = "a"\n{RUN}--- b.py\nimport __main__\nx.fill(__main__)\n'),
    "module that imports itself": (SQL, 'import app\nT = "a"\ndef g(x):\n    x.fill(app)\n' + RUN),
    "module under an outer name": (SQL, f'T = "a"\n{RUN}--- b.py\nfrom shop import app\nx.fill(app)\n'),
    "module taken from another": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app as site\n--- c.py\nimport b\nx.fill(getattr(b, x.part))\n',
    ),
    "member of a module that is found": (SQL, f'T = "a"\n{RUN}--- b.py\nx.fill(__import__("p").app)\n'),
    "finder handed on": (SQL, f'T = "a"\n{RUN}--- b.py\nx.fill(map(__import__, x))\n'),
    "assigned by exec elsewhere": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\nexec(f"app.{{x}} = 1")\n'),
    "own name given to a library": (SQL, 'import conf\nT = "a"\nconf.override(__name__)\n' + RUN),
    "private, under an alias": (
        SQL,
        "def _run(db, q):\n    «RawSQL(q)»\n" + body('job = _run\njob(db, "1")\nx.submit(job, db, x)'),
    ),
    "generator inside another": (
        SQL,
        body('a = ["1"]\ng = enumerate(«RawSQL(p)» for p in a)\na.append(x)\nlist(g)'),
    ),
    "parser on one branch": (
        "xxe",
        "import xml.sax\n"
        + body("p = «xml.sax.make_parser()»\np.setFeature(1, 1)\n(p if db else x).parse(x)"),
    ),
    "another library's finder": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nfrom lib import import_module\nx.fill(import_module(x.name))\n',
    ),
    "finder that is stored": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport importlib\nx.find = importlib.import_module\n',
    ),
    "module's name given to a library": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport lib\nx.fill(lib.find("app"))\n',
    ),
    "entry point": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport importlib.metadata as m\nx.fill(m.entry_points(group="a")[0])\n',
    ),
    "another library's exec": (SQL, 'import six\nT = "a"\nsix.exec_(input())\n' + RUN),
    "a manager fails on a jump out of it": (
        SQL,
        body(
            """
            for row in x:
                q = "1"
                try:
                    with db:
                        q = row
                        continue
                except OSError:
                    «RawSQL(q)»
            """
        ),
    ),
    "printed in pieces": (SQL, body('print(«"INSERT INTO t " + "VALUES "»)\nprint(x)')),
    "query in a compound default": (
        SQL,
        'Q = «"SELECT " + "a"»\ndef g(db, q=None or Q):\n    pass\n' + body("db.execute(Q)"),
    ),
    "query in an annotation": (
        SQL,
        'Q = «"SELECT " + "a"»\ndef g(q: Annotated[str, Depends(lambda s: Q + s)]):\n    pass\n'
        + body("db.execute(Q)"),
    ),
    "module in an annotation": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(m: Fill[app]):\n    pass\n'),
    "module in a class's keywords": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app\nclass A(B, to=app):\n    pass\n',
    ),
    "run by exec": (SQL, f'T = "a"\n{RUN}--- b.py\nimport glob\nexec(open(glob.glob("a*")[0]).read())\n'),
    "patched by name": (SQL, f'T = "a"\n{RUN}--- b.py\nimport mock\nmock.patch.multiple("app", **x)\n'),
    "given by whoever runs it": (SQL, 'try:\n    T\nexcept NameError:\n    T = "a"\n' + RUN),
    "run with variables": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport runpy\nrunpy.run_path("app.py", init_globals=x)\n',
    ),
    "run by a notebook in Python": (SQL, f'T = "a"\n{RUN}--- b.py\n# MAGIC %run ./app\nT = input()\n'),
    "private, found and called": (
        SQL,
        PRIVATE + "--- b.py\nimport pydoc\npydoc.locate(x.name)(x.db, x.text)\n",
    ),
    "private, under a built name": (SQL, PRIVATE + '--- b.py\nx.enqueue(f"app._{x.verb}", x.db, x.text)\n'),
    "walrus in a condition": (SQL, attempted("n = int(n) if (n := x) else 0\n    n = min(n, 9)")),
    "walrus in an elif": (
        SQL,
        attempted(
            "if db:\n        pass\n    elif (n := x) and int(n):\n        n = 1\n    else:\n        n = 2"
        ),
    ),
    "capture before a guard": (
        SQL,
        attempted(
            "match x:\n        case [n] if int(n):\n            n = 1\n        case _:\n            n = 2"
        ),
    ),
    "first of two targets": (SQL, attempted('n = db["n"] = x if db else 1\n    n = 2')),
    "file rewritten": (SQL, f'T = "a"\n{RUN}--- b.py\nopen("app.py", "w").write(x)\n'),
    "file rewritten by its path": (SQL, f'T = "a"\n{RUN}--- b.py\nimport app\nsave(app.__file__, x)\n'),
    "module replaced by update": (SQL, f'T = "a"\n{RUN}--- b.py\nimport sys\nsys.modules.update(x)\n'),
    "list behind a star import": (
        SQL,
        f'NAMES = ["a"]\n{JOIN}--- b.py\nfrom app import *\n--- c.py\nimport b\ngetattr(b, x).append(x)\n',
    ),
    "submodule as a variable of its package": (
        SQL,
        f"from p.conf import T\n{RUN}--- p/conf.py\nT = 'a'\n"
        "--- p/__init__.py\nfrom .conf import T\ndef g(k, v):\n    setattr(conf, k, v)\n",
    ),
    "module beside a script in a package": (
        SQL,
        f"from b import T\n{RUN}--- b.py\nT = 'a'\n--- p/__init__.py\n--- p/b.py\nT = input()\n",
    ),
    "tested, then replaced": (
        SQL,
        "T = sys.argv[1]\nif T.isdigit():\n    globals().update(more)\n    «RawSQL('1 LIMIT ' + T)»\n",
    ),
    "overridden under a condition": (
        SQL,
        "class A:\n    def t(self, x):\n        return x\n"
        'class B(A):\n    if os.name == "nt":\n        def t(self, x):\n            return "1"\n'
        + body("«RawSQL(B().t(x))»"),
    ),
    "connection of another class": (SQL, connected("sqlite3.connect(x, factory=Db)")),
    "cursor of another class": (SQL, connected("sqlite3.connect(x).cursor(Db)")),
    "connection on one branch": (SQL, connected("sqlite3.connect(x) if x else Db()")),
    "connection that is replaced": (SQL, connected("sqlite3.connect(x)", "nonlocal c; c = Db()")),
    "connection that is patched": (SQL, connected("sqlite3.connect(x)", "c.execute = x")),
    "globals as an attribute": (SQL, 'import builtins\nT = "a"\nbuiltins.globals().update(input())\n' + RUN),
    "globals under another name": (
        SQL,
        'import builtins\nT = "a"\ng = builtins.globals\ng().update(x)\n' + RUN,
    ),
    "decorated by the sink": (XSS, MARKED + '    if x:\n        return "<b>a</b>"\n    return x\n'),
    "decorated by the sink and another": (XSS, MARKED.replace("def", "@wrap\ndef") + '    return "a"\n'),
    "filter in an attribute": (XSS, FILTER + '<p>{{ a|lines }}</p><p data-tip="{{ a|lines }}">'),
    "filter in a script": (XSS, FILTER + "<script>{{ a|lines }}</script>"),
    "filter before another": (XSS, FILTER + "<p>{{ a|lines|decode }}</p>"),
    "filter as a tag": (XSS, FILTER + "{{ a|lines }}<a title='{% filter lines %}a{% endfilter %}'>"),
    "filter called by code": (XSS, FILTER + "<p>{{ a|lines }}</p>\n--- b.py\nfrom app import lines\n"),
    "filter that no page uses": (XSS, FILTER + "<p></p>"),
    "filter that adds a quote": (XSS, FILTER.replace("<br>", "<br class='a'>") + "<p>{{ a|lines }}</p>"),
    "filter that does not escape": (XSS, FILTER.replace("escape(x)", "x") + "<p>{{ a|lines }}</p>"),
    "branch that Windows takes": (SQL, body('if os.path.join("a", "b") != "a/b":\n    «RawSQL(x)»')),
}

PROVABLE = {
    "driver's own cursor": (SQL, connected("sqlite3.connect(x, timeout=1).cursor()")),
    "dataset's query": (SQL, connected("dataset.connect(x)").replace("c.execute", "c.query")),
    "a page's globals": (SQL, 'T = "a"\nsite.jinja_env.globals.update(a=1)\n' + RUN),
    "decorated by the sink": (XSS, MARKED + '    if x:\n        return "<b>a</b>"\n    return "-"\n'),
    "filter between tags": (XSS, FILTER + "<p>{{ a.name|lines }}</p>"),
    "escaped": (XSS, ESCAPED),
    "converted in a try": (SQL, attempted("n = int(m) if (m := x) else 0\n    n = min(n, 9)")),
    "digits": (SQL, body("if x.isdigit():\n    «db.execute('SELECT a FROM t LIMIT ' + x)»")),
    "decimal format": (SQL, body('«db.execute("SELECT a FROM t LIMIT %d" % x)»')),
    "named fields": (SQL, body('«db.execute("SELECT {a} FROM t LIMIT {n:d}".format(a="b", n=int(x)))»')),
    "re-exported": (SQL, f"from b import T\n{RUN}--- b.py\nfrom c import T\n--- c.py\nT = 'a'\n"),
    "module read by a computed name": (
        SQL,
        f'T = "a"\n{RUN}--- b.py\nimport app\ndef g(x):\n    return getattr(app, x)()\n',
    ),
    "nested": (SQL, body('def run(db, q):\n    «db.execute(q)»\nrun(db, "SELECT 1")')),
    "conditions": (
        SQL,
        body(
            'a = ["b = ?"]\nif x:\n    a.append("c = ?")\n'
            '«db.execute("SELECT 1 WHERE " + " AND ".join(a), x)»'
        ),
    ),
    "counted placeholders": (SQL, body('«db.execute("SELECT (%s)" % ",".join("?" * len(x)), x)»')),
    "listed placeholders": (SQL, body('«db.execute("SELECT (" + ", ".join(["%s"] * len(x)) + ")", x)»')),
    "prose": (SQL, 'T = ("a", "b")\n' + body("""raise ValueError(«f"Select one from {', '.join(T)}"»)""")),
    "whole statement": (SQL, body('«rows = db.execute("SELECT ?", (x,))»')),
    "rows of the result": (SQL, body('return «db.execute»("SELECT ?", (x,)).fetchall()')),
    "application's name": (SQL, 'from flask import Flask\napp = Flask(__name__)\nT = "a"\n' + RUN),
    "from the source folder": (
        SQL,
        f"from p.b import T\n{RUN}--- src/p/__init__.py\n--- src/p/b.py\nT = 'a'\n",
    ),
    "number": (SQL, body('«db.execute(f"SELECT {int(x)}")»')),
    "bound": (SQL, body('«db.execute("SELECT ?", (x,))»')),
    "constant": (SQL, 'T = "a"\n' + RUN),
    "imported constant": (SQL, f'from b import T\n{RUN}--- b.py\nT = "a"\n'),
    "module's constant": (SQL, "import b\n" + body("«RawSQL(b.T)»") + '--- b.py\nT = "a"\n'),
    "module's list": (SQL, 'NAMES = ["a"]\n' + JOIN),
    "module's query": (SQL, 'Q = «"SELECT " + "?"»\n' + body("db.execute(Q, (x,))")),
    "list": (SQL, body('a = ["1"]\nif x:\n    a.append("2")\n«RawSQL(",".join(a))»')),
    "split": (SQL, body('a = "a b".split()\n«RawSQL(",".join(a))»')),
    "placeholders": (SQL, body('marks = ",".join("?" for _ in x)\n«db.execute(f"SELECT ({marks})", x)»')),
    "allow-list": (SQL, body('if x not in ("a", "b"):\n    return\n«RawSQL(x)»')),
    "table": (SQL, body('«RawSQL({"a": "b"}.get(x, "c"))»')),
    "pattern": (SQL, matched(r"\w+", """«db.execute(f"SELECT a FROM t WHERE b = '{x}'")»""")),
    "file name": (PATH, matched(r"\w+", "«open(f'/srv/{x}.txt')»")),
    "handled": (
        SQL,
        body("try:\n    x = int(x)\nexcept ValueError:\n    return\n«db.execute(f'SELECT {x}')»"),
    ),
    "unreachable": (SQL, body("return\n«RawSQL(x)»")),
    "private": (SQL, PRIVATE),
    "helper": (SQL, 'def g():\n    return "1"\n' + body("«RawSQL(g())»")),
    "built, then run": (SQL, body('q = «"SELECT " + "a"»\nprint(q)\ndb.execute(q)')),
}
