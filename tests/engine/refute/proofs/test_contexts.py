"""A known value is safe only in a context that is recognised.

In each text, `n` is an integer, `w` a word, `e` is escaped for HTML and `q` is quoted for a shell.
"""

import re

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options, TemplateFile
from tests.engine.refute.proofs.examining import PATH, SHELL, SQL, XSS, body, examine

PRELUDE = """\
import lxml.etree, markupsafe, pickle, runpy, shutil, urllib.request
from django.http import HttpResponse
from django.utils.translation import gettext as _
from flask import redirect, render_template_string
from xml.etree import ElementTree
def f(db, x, w):
    n, e, q = int(x), html.escape(x), shlex.quote(x)
    if not re.fullmatch(r"[\\w-]+", w):
        return
"""


def call(claim_type, statements):
    return claim_type, PRELUDE + "".join(f"    {line}\n" for line in statements.split("\n"))


def query(text):
    parameters = ", x" if re.search(r"[?$]|%s|:name", text) else ""
    return call(SQL, f"«db.execute(f{text!r}{parameters})»")


def shell(text):
    return call(SHELL, f"«os.system(f{text!r})»")


def run(arguments):
    return call(SHELL, f"«subprocess.run({arguments})»")


def page(text):
    return call(XSS, f"«HttpResponse(f{text!r})»")


def fetch(text):
    return call("ssrf", f"«requests.get(f{text!r})»")


def opened(text):
    return call(PATH, f"«open(f{text!r})»")


def beside(case, other_files):
    return case[0], case[1] + other_files


SETS_PATH = "import os\ndef use(x):\n    os.environ['PATH'] = x\n"

UNSAFE = [
    query("UPDATE t SET a = a-{n} WHERE b = 1"),
    query("UPDATE t SET a = a-%s WHERE b = 1"),
    query("SELECT a FROM t_{n}"),
    query("INSERT INTO t (a) VALUES (1) ON CONFLICT (a) DO UPDATE SET b = 1, '{w}' = 2"),
    query("INSERT INTO t (a) VALUES (1) ON CONFLICT (a) DO UPDATE SET (b, '{w}') = (1, 2)"),
    query("SELECT a FROM t WHERE b = {w}"),
    query("SELECT a FROM t WHERE token LIKE '{w}'"),
    call(SQL, 'if x.isdigit():\n    «db.execute(f"SELECT a FROM t WHERE token = {x}")»'),
    query("SELECT a FROM '{w}'"),
    query("SELECT a FROM t, '{w}'"),
    query('SELECT a FROM t WHERE b = "{w}"'),
    query("SELECT a FROM t WHERE b = '{e}'"),
    query("SELECT a FROM t WHERE b = ':{w}'"),
    query("SELECT a FROM t WHERE b = '\\' AND c = '{w}'"),
    query("SELECT a FROM t WHERE b = '%s'"),
    query("SELECT a FROM t WHERE b LIKE '%%:name%%'"),
    query("SELECT a FROM t -- for %s\n"),
    query("SELECT a FROM t /* for %s */"),
    query("SELECT a FROM t ORDER BY %s"),
    query("SELECT dblink_exec(%s)"),
    query("SELECT reports.count(%s)"),
    query("SELECT a FROM t INTO OUTFILE %s"),
    query("SELECT 1; COPY t FROM PROGRAM 'cat ' || %s"),
    query("SELECT 1 EXEC run_report 1, ?"),
    query("EXEC sp_executesql ?"),
    query("EXECUTE IMMEDIATE 'DROP TABLE ' || :name"),
    query("DO $$ BEGIN PERFORM %s; END $$"),
    query("CALL find_user(?)"),
    beside(query("SELECT a FROM t WHERE b = %s"), "--- b.py\nfrom psycopg2.extensions import AsIs\n"),
    beside(query("SELECT 1"), "--- b.py\nclass Db:\n    def execute(self, q, x):\n        return q + x\n"),
    call(SQL, '«db.execute("".join({"a": "O", "b": "R", "c": " "}[k] for k in x))»'),
    call(SQL, '«db.execute("SELECT 1" + " ".join({"a": "(", "b": ")"}[k] for k in x))»'),
    call(SQL, '«db.extra(where=["a"], order_by=[x])»'),
    shell("git ls-remote {q}"),
    shell("git describe {w}"),
    shell("tmux new-session {q}"),
    shell("tar -xf a.tar --to-command={q}"),
    shell("echo -- {q}"),
    shell("ls | at now"),
    shell("ls > /etc/cron.d/job"),
    shell("cat job | sh"),
    shell("ls {e}"),
    shell("ls *"),
    shell("ls $A"),
    shell("ls %A%"),
    shell("{q} -l"),
    shell("ls{n}"),
    shell("uploads/ls"),
    shell("rm -r /srv/{w}"),
    shell("sh -c {q}"),
    shell("bash job.sh"),
    shell("git fetch origin"),
    shell("make"),
    call(SQL, 'o = "OR" if x else "AND"\n«db.execute(f"SELECT a FROM t WHERE owner = ? AND b {o} c", x)»'),
    call(SQL, """«db.execute("SELECT a FROM t WHERE " + " ".join(t for t in x if t in ("OR", "b")))»"""),
    beside(query("SELECT 1"), "--- b.py\ndef connect():\n    return Namespace(execute=fill_in)\n"),
    fetch("https://render.example/?host={w}"),
    shell("ls -- {q}"),
    beside(shell("ls"), "def apply(x):\n    x.patch.dict(os.environ, x)\n"),
    call("template_injection", '«render_template_string("<script>{{ x }}</script>", x=x)»'),
    shell("cat /var/log/{q}"),
    shell("cat /etc/{w}"),
    opened("plugins/{w}.py"),
    query("SELECT a FROM t WHERE b = %s AND c = '%r'"),
    call(SQL, '«db.fetch_all("users", x)»'),
    call(SQL, """«db.execute("SELECT a FROM t WHERE b = '%(first-name)s'", x)»"""),
    call(XSS, 'r = «HttpResponse("name")»\nprint(x, file=r)\nreturn r'),
    call("open_redirect", 'r = «redirect("/")»\nr.headers.update(x)\nreturn r'),
    call("ssrf", '«requests.get("https://render.example/", params={"url": x})»'),
    beside(
        shell("ls"),
        "try:\n    from dotenv import load_dotenv\nexcept ImportError:\n    load_dotenv = None\n"
        "def apply(x):\n    load_dotenv(x)\n",
    ),
    beside(shell("ls"), "def apply(x):\n    x.cwd.chdir(x.folder)\n"),
    run('["du", w, "log"]'),
    beside(shell("ls"), "def apply(x, env=os.environ):\n    env.update(x)\n"),
    beside(shell("ls"), "def apply(x):\n    x.fill(env=os.environ)\n"),
    beside(shell("ls"), "from dotenv import load_dotenv\ndef apply(x):\n    load_dotenv(stream=x)\n"),
    beside(shell("ls"), f"def load(x):\n    __import__(x)\n--- plugin.py\n{SETS_PATH}"),
    beside(query("SELECT 1"), "class Db:\n    def __getattr__(self, name):\n        return paste(name)\n"),
    beside(shell("ls"), f"--- main.py\nfrom app import *\n{SETS_PATH}"),
    beside(
        shell("ls"), "--- main.py\nimport app\nfrom b import *\nos.environ.update(x)\n--- b.py\nimport os\n"
    ),
    beside(shell("ls"), "def apply(x):\n    list(map(os.putenv, x, x))\n"),
    beside(query("SELECT 1"), "--- b.py\nlisten(engine, 'before_cursor_execute', tag, retval=True)\n"),
    call(PATH, 'os.chdir(x)\n«open("site.ini")»'),
    query("SELECT 1 WHERE EXISTS f(%s)"),
    beside(query("SELECT 1"), "--- b.py\nclass Db:\n    execute = fill_in\n"),
    beside(query("SELECT 1"), "--- b.py\ndef wrap(self):\n    self.execute = self.fill_in\n"),
    call(SQL, 'from sqlalchemy import text\na = text(«"SELECT " + "a"»)\ndb.execute(text(f"{a} {x}"))'),
    call(XSS, 'return «markupsafe.Markup("<b>%s</b>")» % x'),
    call(XSS, 'return «markupsafe.Markup(f"<p>{e}</p>")».unescape()'),
    call(XSS, 'r = «HttpResponse("<p>Hi</p>")»\nr.write(x)'),
    call(XSS, """«return f"<p>{x}</p>{markupsafe.Markup('<hr>')}"»"""),
    call(SHELL, '«db.run(subprocess.check_output(["cat", "job"]), shell=True)»'),
    run('["/usr/bin/python3", "/srv/answer.py"]'),
    run('[sys.executable, "-m", "pytest"]'),
    run('[sys.executable, "-m", w]'),
    run('["sh", "-c", f"ls {w}"]'),
    run('["sh", "-c", "cat job | sh"]'),
    run('["ls", "--", w], shell=True'),
    run('["ls"], executable=x'),
    run('["ls"], env=x'),
    run('["git", "describe"], cwd="/srv/uploads"'),
    run('["ls"], **x'),
    run('["sh"], stdin=subprocess.PIPE'),
    run('["sh" if x else "ls", "job"]'),
    call(SHELL, '«os.popen("/bin/sh", mode="w")».write(x)'),
    call(SHELL, 'os.environ["LD_PRELOAD"] = x\n«os.system("ls")»'),
    call(SHELL, 'os.chdir(x)\n«os.system("git describe")»'),
    beside(shell("ls"), f"import b\n--- b.py\n{SETS_PATH}"),
    beside(shell("ls"), f"--- p/__init__.py\n--- p/b.py\n{SETS_PATH}"),
    beside(fetch("https://a.example/"), f"import b\n--- b.py\n{SETS_PATH}"),
    page("<script>a = {e}</script>"),
    page('<script src="/static/{w}.js"></script>'),
    page("<style>p {{ color: {e} }}</style>"),
    page("<p id={e}>"),
    page("<{e}>"),
    page('<a href="{e}">'),
    page('<a href="/{e}">'),
    page('<a href=" {e}">'),
    page('<a href="java{e}">'),
    page('<a href="javascript:go?{e}">'),
    page('<a onclick="a > 1 && go({e})">'),
    page('<div x-data="{e}"></div>'),
    page('<div v-cloak="">{e}</div>'),
    page('<meta http-equiv="refresh" content="{e}">'),
    page('<object data="{e}">'),
    page('href="{e}"'),
    page('<a href="'),
    page("{e}"),
    call(XSS, '«HttpResponse(f"<p>{e}</p>", content_type="text/javascript")»'),
    call(XSS, 'return «markupsafe.Markup("<script>{}</script>")».format(x)'),
    call(XSS, '«HttpResponse(f"<p>{markupsafe.escape(x)}</p>")»'),
    call(XSS, 'return «markupsafe.Markup(f"<p>{e}</p>")»'),
    call(XSS, 'return «markupsafe.Markup("<p>%s</p>")»'),
    call(SQL, '«db.fetchrow("active")»'),
    call(SQL, '«db.execute("INSERT INTO report VALUES (?)", (f"SELECT {x}",))»'),
    call("unsafe_deserialization", '«pickle.loads(b"N.")»'),
    fetch("http://10.0.0.{n}/"),
    fetch("http://a.example:{n}/"),
    fetch("http://{w}.example/"),
    fetch("http://a.example/{w}"),
    fetch("file:///etc/passwd"),
    call("ssrf", '«requests.get("https://a.example/", proxies=x)»'),
    call("ssrf", '«requests.get("https://a.example/", headers={"Host": x})»'),
    call(
        "ssrf",
        'r = urllib.request.Request("https://a.example/")\nr.full_url = x\n«urllib.request.urlopen(r)»',
    ),
    call("ssrf", "«urllib.request.urlopen(urllib.request.Request(x))»"),
    call("open_redirect", '«redirect(f"//{w}")»'),
    call("open_redirect", '«redirect(f"https://a.example{n}")»'),
    opened("{w}"),
    opened("/etc/{w}"),
    opened("/proc/{n}/environ"),
    call(PATH, "«open(n)»"),
    call(PATH, '«open("/srv/" + "../" * n + "key")»'),
    call("code_injection", '«eval("eval(x)")»'),
    call("code_injection", '«exec("import plugin")»'),
    call("code_injection", '«eval(f"a{n}")»'),
    call("code_injection", '«eval(f"{n} ** {n}")»'),
    shell("sleep {n}"),
    call("template_injection", '«render_template_string("{% include x %}", x=x)»'),
    call("unsafe_deserialization", '«pickle.load(open("/srv/upload", "rb"))»'),
    call("xxe", """«lxml.etree.fromstring('<!DOCTYPE a SYSTEM "/srv/upload"><a/>')»"""),
    call("xxe", "«ElementTree.fromstring(x)»"),
    call("xxe", '«ElementTree.fromstring(f"<a>{e}</a>")»'),
    call("xxe", """«ElementTree.fromstring('<!DOCTYPE a [<!ENTITY b "c">]><a/>')»"""),
    call("unsafe_deserialization", "«pickle.loads(pickle.dumps(db) + x)»"),
    call("unsafe_deserialization", "«pickle.loads(x or pickle.dumps(db))»"),
    call("unsafe_deserialization", "«pickle.loads(pickle.loads(pickle.dumps(x)))»"),
    call("ssrf", '«urllib.request.urlretrieve(x, "logo.png")»'),
    call("ssrf", '«urllib.request.urlretrieve("https://a.example/", "a", data=x)»'),
    call(XSS, "return «markupsafe.Markup(markupsafe.escape(x).unescape())»"),
    call(XSS, "return «markupsafe.Markup(x or markupsafe.escape(x))»"),
    call(XSS, "return «markupsafe.Markup(markupsafe.escape(x))».unescape()"),
    call(XSS, 'return "<p>" + «markupsafe.Markup(x)».unescape().strip()'),
    call(XSS, "m = «markupsafe.Markup(x)»\ndb.save(m.striptags(), m)"),
    call(XSS, "db.save(«markupsafe.Markup(x)».strip())"),
    call(XSS, 'db.save(«markupsafe.Markup(f"<p>{x}</p>")».unescape())'),
    call(XSS, "HttpResponse(«markupsafe.Markup(x)».unescape())"),
    call(XSS, 'return «markupsafe.Markup(f"<p>{_(x)}</p>")»'),
    call(XSS, """return «markupsafe.Markup(f"<p>{_('<script>')}</p>")»"""),
    call(XSS, """return «markupsafe.Markup(f'<p title="{_("Name")}"></p>')»"""),
    call(XSS, 'return «markupsafe.Markup(_("Hello, %s") % x)»'),
    call(SQL, """«db.execute(f"SELECT a FROM t WHERE b = '{_('Name')}'")»"""),
    call(XSS, 'return «HttpResponse("<p>" + e.replace("&lt;", "<") + "</p>")»'),
    call(XSS, 'return «HttpResponse("<p>" + e.replace("[", "<") + "</p>")»'),
    call(XSS, 'return «HttpResponse("<p>" + e.replace("[", x) + "</p>")»'),
    call(XSS, 'return «HttpResponse("<p>" + e.replace("[", "<script>") + "</p>")»'),
    call(XSS, """return «HttpResponse('<p title="' + e.replace(" ", '"') + '"></p>')»"""),
    run('["git", "log", w]'),
    run('["git", "-c", "a=b", "log"]'),
    run('["git", "--no-pager", "fetch"]'),
    run('["git", "log"], cwd=x'),
    run('["git", "log"], cwd=os.path.join(os.path.dirname(__file__), "uploads")'),
    run('["git", "log"], cwd=os.path.dirname(os.path.dirname(__file__))'),
    run('["git", "log"], cwd=os.path.join(os.path.dirname(__file__), x)'),
    run('["make"], cwd=os.path.dirname(__file__)'),
    run("[sys.executable, __file__]"),
    run('["ls", "a&job"], shell=x'),
    run('["/bin/sh", "-c", "ls"], shell=True'),
    call(SHELL, 'os.environ["GIT_PAGER"] = x\n«os.system("git log")»'),
    call(SHELL, 'os.environ[x] = "LOG_LEVEL"\n«os.system("git log")»'),
    call(SHELL, 'a = ["ls"]\ntry:\n    db.fill(a)\nexcept OSError:\n    «subprocess.run(a + ["-l"])»'),
    call("code_injection", "«exec(open(__file__).read())»"),
]

SAFE = [
    query("UPDATE t SET a = a - {n} WHERE b = ?"),
    query("SELECT count(*) FROM t WHERE b IN (%s, %s) AND c LIKE 'a%%' LIMIT {n} OFFSET {n}"),
    query("SELECT a::text FROM \"t\" WHERE b = :name -- by name\n AND c > '12:30'"),
    query("INSERT INTO t (a, b) VALUES ('{w}', $1)"),
    query("INSERT INTO t (a, b) VALUES (1, 'a'), (lower('B'), '{w}')"),
    query("SELECT a FROM t WHERE b = 'user_{w}'"),
    call(SQL, 'o = "b" if x else "c"\n«db.execute(f"SELECT a FROM t WHERE b OR c ORDER BY {o}")»'),
    query("CREATE TABLE IF NOT EXISTS t (a VARCHAR(20))"),
    beside(query("SELECT a FROM t WHERE b = ?"), "--- b.py\nfrom psycopg2.extensions import AsIs\n"),
    shell("cat /var/log/{w}.log 2>/dev/null | wc -l"),
    shell("sleep 5 && tail -n {n} app.log && echo 'all done'"),
    shell("git rev-parse HEAD"),
    run('["/bin/ls", "-l"], check=True, timeout=x'),
    run('["tail", "-n", str(n), "log"]'),
    run('["sh", "-c", "uname -a"]'),
    run('shlex.split("git describe --tags")'),
    run('[sys.executable, "-m", "compileall", "src"]'),
    call(SHELL, 'os.environ.setdefault("LANG", "C")\nx = os.environ["A"]\n«os.system("ls")»'),
    beside(shell("ls"), f"--- tool.py\n{SETS_PATH}"),
    page("<p>{e}</p>"),
    page('<p class="row-{n}" title="{e}">'),
    page('<a href="/find?q={e}">{w}</a>'),
    page("{n} items"),
    call(XSS, 'return «HttpResponse(f"<p>{e}</p>", status=x)»'),
    call(XSS, 'return «markupsafe.Markup(f"<b>{n}</b>")»'),
    call(SQL, 'import sqlalchemy\ndb.execute(sqlalchemy.text(«f"SELECT a FROM t LIMIT {n}"»))'),
    fetch("https://a.example/items/{n}?tag=a"),
    call(
        "ssrf", '«urllib.request.urlopen(urllib.request.Request("https://a.example/", headers={"A": "b"}))»'
    ),
    call("open_redirect", '«redirect(f"/items/{n}")»'),
    opened("/srv/notes/{w}.txt"),
    call("code_injection", '«eval("1 + 2.5")»'),
    call(SQL, """if x.isdigit():\n    «db.execute(f"SELECT a FROM t WHERE token = '{x}'")»"""),
    call("template_injection", '«render_template_string("Hello {{ x }}", x=x)»'),
    call("xxe", '«lxml.etree.fromstring("<a/>")»'),
    call("xxe", 'db.save(«ElementTree.fromstring("<a>b</a>")»)'),
    call("unsafe_deserialization", "«pickle.loads(pickle.dumps(x, protocol=4))»"),
    call("ssrf", '«urllib.request.urlretrieve("https://a.example/css?family=a|b", x)»'),
    call(XSS, "return «markupsafe.Markup(markupsafe.escape(x))»"),
    call(XSS, "db.save(«markupsafe.Markup(x)».unescape())"),
    call(XSS, "db.text = «markupsafe.Markup(x)».striptags()"),
    call(XSS, """return «markupsafe.Markup(f"<em class='a'>{_('No such user.')}</em>")»"""),
    call(XSS, 'return «HttpResponse("<p>" + e.replace("\\n", "<br>") + "</p>")»'),
    call(XSS, 'return «HttpResponse("<ul>" + "".join(f"<li>{int(a)}</li>" for a in x) + "</ul>")»'),
    run('["git", "--no-pager", "log", "-1", "--pretty=%B"], cwd=".", env=os.environ'),
    run('["git", "describe"], cwd=os.path.dirname(os.path.abspath(__file__))'),
    run('["ls", "-l"], shell=x'),
    call(SHELL, 'os.environ["LOG_LEVEL"] = x\n«os.system("git log")»'),
    call(SHELL, 'a = ["ls"]\nwith db:\n    db.go()\n«subprocess.run(a + ["-l"])»'),
]


def marked(case):
    return case[1].partition("«")[2].partition("»")[0]


@pytest.mark.parametrize("case", UNSAFE, ids=marked)
def test_no_proof_in_a_context_that_is_not_recognised(case):
    examination = examine(*case)
    assert not examination.proof
    assert examination.sinks and examination.obstacle


@pytest.mark.parametrize("case", SAFE, ids=marked)
def test_a_proof_in_a_context_that_is(case):
    examination = examine(*case)
    assert examination.proof, examination.obstacle


@pytest.mark.parametrize("case", [query("SELECT 1"), call(SQL, '«RawSQL("a = %s", [x])»')], ids=marked)
def test_an_excluded_file_may_wrap_or_adapt_the_driver(case):
    assert examine(*case).proof
    assert not examine(*case, excluded=("vendor/db.py",)).proof


@pytest.mark.parametrize(
    ("argument", "is_proved"),
    [('"done"', True), ("shop.mask(x)", True), ("x", False), ("str(int(x))", False)],
)
def test_a_users_claim_type_takes_literals_and_its_own_sanitizers(argument, is_proved):
    rows = 'id = "leak"\n[[sink]]\ncall = "shop.log"\nargument = 0\n[[sanitizer]]\ncall = "shop.mask"\n'
    engine = Engine(Options(templates=(TemplateFile("leak.toml", rows),)))
    assert (
        bool(examine("leak", "import shop\n" + body(f"«shop.log({argument}, x)»"), engine).proof) == is_proved
    )


def test_a_declared_sanitizer_proves_nothing_for_a_type_whose_places_differ():
    rows = 'id = "sql_injection"\n[[sanitizer]]\ncall = "shop.double_quotes"\n'
    engine = Engine(Options(templates=(TemplateFile("sql.toml", rows),)))
    program = "import shop\n" + body('«db.execute(f"SELECT a FROM t WHERE b = {shop.double_quotes(x)}")»')
    examination = examine(SQL, program, engine)
    assert examination.sinks and not examination.proof
