"""Which fix is offered for what. `test_fixes_by_running.py` runs the code before and after."""

import sys
import textwrap
from types import SimpleNamespace

import pytest

from lsp_server.edits.quick_fixes import shell
from tests.claims.samples import HEADER, needs
from tests.edits.quick_fixes.fixing import fix_all, function

BY_NAME = """db.execute(f"SELECT a FROM t WHERE b = '{name}'")"""
BOUND = """db.execute("SELECT a FROM t WHERE b = ?", (name,))"""
NUMBER = 'int(name) if name.strip(" +-").isdigit() else float(name)'
posix = pytest.mark.skipif(sys.platform == "win32", reason="shlex.quote is not offered on Windows")


def fixed(project, body, header=HEADER, others=None, tools=()):
    """The body of a view once it is fixed, or None where its claim has no fix."""
    view = function("view", f'name = request.args["name"]\n{body}')
    text, offered = fix_all(project, header + view, others, tools)
    return textwrap.dedent(text.partition('["name"]\n')[2]).rstrip() if offered["view"] else None


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BY_NAME, BOUND),
        (
            """db.execute("SELECT a FROM t WHERE b = '%s' LIMIT %s" % (name, name))""",
            """db.execute("SELECT a FROM t WHERE b = ? LIMIT ?", (name, int(name)))""",
        ),
        (
            """db.execute("INSERT INTO t (a, user_id, c) VALUES (1, {}, 'it''s')".format(name))""",
            """db.execute("INSERT INTO t (a, user_id, c) VALUES (1, ?, 'it''s')", (int(name),))""",
        ),
        (
            """db.execute("SELECT a FROM t GROUP BY a HAVING SUM(b) > " + name)""",
            f"""db.execute("SELECT a FROM t GROUP BY a HAVING SUM(b) > ?", ({NUMBER},))""",
        ),
        (
            """q = "SELECT a FROM " + TABLE + " WHERE b LIKE '%" + name + "%'"\nprint("é")\ndb.execute(q)""",
            """q = "SELECT a FROM " + TABLE + " WHERE b LIKE ?"\nprint("é")\n"""
            """db.execute(q, ("%" + name + "%",))""",
        ),
        (
            """q = f"SELECT a FROM t WHERE b = '{name}'"\nname = ""\ndb.execute(q)""",
            """q, parameters = "SELECT a FROM t WHERE b = ?", (name,)\nname = ""\n"""
            """db.execute(q, parameters)""",
        ),
        (
            """c = "d"\ndb.execute(f"SELECT a FROM {app.table} WHERE a = {c} AND b = '{name}'")""",
            """c = "d"\ndb.execute(f"SELECT a FROM {app.table} WHERE a = {c} AND b = ?", (name,))""",
        ),
        (
            """db.execute(f"UPDATE t SET b = '{request.args.get('b')}'")""",
            """db.execute("UPDATE t SET b = ?", (str(request.args.get('b')),))""",
        ),
        (
            """db.execute("UPDATE t SET b = '" + request.args.get("b") + "'")""",
            """db.execute("UPDATE t SET b = ?", ('' + request.args.get('b'),))""",
        ),
        (
            '''db.execute(f"""\n    SELECT a FROM t\n    WHERE b = '{request.form['b']}'\n""")''',
            '''db.execute("""\n    SELECT a FROM t\n    WHERE b = ?\n""", (request.form['b'],))''',
        ),
    ],
)
def test_input_is_bound(project, before, after):
    assert fixed(project, before) == after


@pytest.mark.parametrize(
    "body",
    [
        'db.execute("SELECT a FROM t ORDER BY " + name)',
        """db.execute(f"SELECT a FROM {name} WHERE b = '{name}'")""",
        'db.execute("SELECT a FROM t WHERE b IN (" + name + ")")',
        'db.execute("SELECT a FROM t WHERE is_open = " + name)',
        'db.execute(f"SELECT a FROM t WHERE b = {name!r}")',
        """db.execute(f"SELECT a FROM t WHERE b = '{name:>8}'")""",
        """db.execute(f"SELECT a FROM t WHERE b = x'{name}'")""",
        """db.execute(f"SELECT a FROM t WHERE b > date('now') - INTERVAL '{name}'")""",
        """db.execute(f"SELECT a FROM t WHERE b = '{name}' AND c = ?", (1,))""",
        """db.execute(f"CREATE VIEW v AS SELECT a FROM t WHERE b = '{name}'")""",
        """db.executescript(f"DELETE FROM t WHERE b = '{name}'")""",
        'db.execute(("SELECT a FROM t WHERE id = " + name))',
        'db.execute("SELECT a FROM t WHERE id = "  # By name.\n    + name)',
        """db.execute(f"SELECT a FROM t WHERE b = '{name}' AND c = {next(app.counter)}")""",
        'q = "SELECT a FROM t WHERE id = " + name\nprint(q)\ndb.execute(q)',
        'q = "SELECT a FROM t WHERE id = " + request.args["id"]\ntry:\n    db.execute(q)\nfinally:\n    pass',
        'int = 1\ndb.execute("SELECT a FROM t WHERE id = " + name)',
        f"""name = name.replace("'", "''") if app.escapes else name\n{BY_NAME}""",
        """data = request.json\ndata["b"] = data["b"].replace("'", "''")\n"""
        """db.execute(f"SELECT a FROM t WHERE b = '{data['b']}'")""",
        """data = request.json\nc = data["c"]\nif c not in ("d", "e"):\n    return\n"""
        """db.execute(f"SELECT a FROM t WHERE id = {c} AND b = '{data['b']}'")""",
        """app.database.execute(f"SELECT a FROM t WHERE b = '{name}'")""",
    ],
)
def test_a_query_that_could_change_has_no_fix(project, body):
    assert fixed(project, body) is None


@pytest.mark.parametrize(
    ("argument", "is_offered"),
    [("'tea'", True), ("request.form['b'].strip()", True), ("\"o''x\"", False), ("app.escaped()", False)],
)
def test_every_caller_must_pass_text_as_it_is(project, argument, is_offered):
    views = "from flask import request\nimport app\n" + function("one", "app.find(request.args['a'])")
    views += function("other", f"app.find(name={argument})")
    _, offered = fix_all(project, HEADER + function("find", BY_NAME, "name"), {"views.py": views})
    assert offered == {"find": is_offered}


def test_a_routes_parameter_is_text_and_its_number_stays(project):
    body = """db.execute(f"SELECT a FROM t WHERE b = '{name}' AND c = {size}")"""
    view = '\n\n@app.get("/<name>/<int:size>")' + function("view", body, "name, size")[1:]
    text, _ = fix_all(project, HEADER + view)
    assert 'db.execute(f"SELECT a FROM t WHERE b = ? AND c = {size}", (name,))' in text


@pytest.mark.parametrize(
    ("driver", "after"),
    [
        ("sqlite3", """db.cursor().execute("SELECT a FROM t WHERE a LIKE 'x%' AND b = ?", (name,))"""),
        ("psycopg2", """db.cursor().execute("SELECT a FROM t WHERE a LIKE 'x%%' AND b = %s", (name,))"""),
        ("mysql.connector", None),
        ("oracledb", None),
    ],
)
def test_the_driver_decides_the_placeholder(project, driver, after):
    body = """db.cursor().execute(f"SELECT a FROM t WHERE a LIKE 'x%' AND b = '{name}'")"""
    assert fixed(project, body, HEADER.replace("sqlite3", driver)) == after


def test_a_choice_of_drivers_has_no_fix(project):
    header = f"import psycopg\n{HEADER}if os.environ.get('URL'):\n    db = psycopg.connect()\n"
    assert fixed(project, BY_NAME, header) is None
    assert fixed(project, BY_NAME, "import psycopg\n" + HEADER) == BOUND


def test_a_connection_is_followed_through_an_attribute(project):
    header = "import psycopg\nfrom flask import g\n" + HEADER
    header += function("connection", "g.link = sqlite3.connect('shop.db')\nreturn g.link")
    assert fixed(project, BY_NAME.replace("db", "connection()"), header) == BOUND.replace(
        "db", "connection()"
    )


@posix
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('os.system("ls -l " + name)', 'os.system("ls -l -- " + shlex.quote(name))'),
        ("""os.system(f"grep '{name}' *.log")""", 'os.system(f"grep -- {shlex.quote(name)} *.log")'),
        ('os.popen("cat ~/%s.txt" % name)', 'os.popen(f"cat ~/{shlex.quote(name)}.txt")'),
        ('c = f"ping -c 1 {name}"\nos.system(c)', 'c = f"ping -c 1 -- {shlex.quote(name)}"\nos.system(c)'),
        ("""os.system(f"echo 'Hi {name}'")""", """os.system(f"echo 'Hi '{shlex.quote(name)}")"""),
    ],
)
def test_input_is_quoted(project, before, after):
    assert fixed(project, before) == after


@pytest.mark.parametrize(
    "body",
    [
        "os.system(name)",
        'os.system("cd /tmp && " + name)',
        'os.system("sh -c " + name)',
        'os.system("ssh host cat " + name)',
        'os.system("git ls-remote " + name)',
        'os.system("tar -cf out.tar " + name)',
        'os.system("./deploy " + name)',
        'os.system("sort --compress-program " + name)',
        'os.system(f"cat {name} | python")',
        'os.system(f"echo {name} >> start.sh")',
        'os.system(f"{app.program} {name}")',
        'os.system(f"cat {app.options} {name}")',
        'shlex = None\nos.system("cat " + name)',
        'import subprocess\nsubprocess.run("cat " + name, shell=True, executable="/bin/fish")',
        'data = request.json\nflags = data["flags"]\nif flags not in ("-l", "-l -a"):\n    return\n'
        """os.system(f"ls {flags} {data['name']}")""",
    ],
)
def test_a_command_that_could_change_or_stay_injectable_has_no_fix(project, body):
    assert fixed(project, body) is None


def test_nothing_is_quoted_for_the_shell_of_windows(project, monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    assert fixed(project, 'os.system("echo " + name)') is None


@posix
@pytest.mark.parametrize(
    ("start", "after"),
    [
        (
            '#!/bin/python\n"""Views."""\nimport os\n',
            '#!/bin/python\n"""Views."""\nimport os\nimport shlex\n',
        ),
        ("import shlex, os\n", "import shlex, os\nfrom"),
        ("import sys\nimport os\n", "import shlex\nimport sys\n"),
    ],
)
def test_shlex_is_imported_once(project, start, after):
    view = function("view", 'os.system("cat " + request.args["name"])')
    text, _ = fix_all(project, f"{start}from flask import request\n{view}")
    assert text.startswith(after)


@pytest.mark.parametrize(
    ("other", "after"),
    [
        ("", "y.safe_load(name)"),
        ("text = yaml.dump(yaml.safe_load('a'))", "y.safe_load(name)"),
        ("text = yaml.dump((1, 2))", None),
        ("yaml.add_constructor('!path', print)", None),
        ("class Item(yaml.YAMLObject):\n    yaml_tag = '!item'", None),
        ("DEFAULT = 'size: !!python/tuple [1, 2]'", None),
    ],
)
def test_yaml_is_loaded_safely_where_the_program_uses_plain_data(project, other, after):
    header, others = "import yaml as y\n" + HEADER, {"other.py": f"import yaml\n{other}\n"}
    assert fixed(project, "y.load(name, Loader=y.Loader)", header, others) == after


@needs("ruff")
def test_a_tools_finding_gets_a_fix_only_with_a_proof(project):
    unprovable = BY_NAME.replace("FROM t", "FROM {app.name}")
    program = HEADER + function("find", BY_NAME, "name: str") + function("other", unprovable, "name: str")
    text, offered = fix_all(project, program, tools=["ruff"])
    assert offered == {"find": True, "other": False}
    assert BOUND in text
