import sqlite3
import textwrap

import pytest

from lsp_server.service.claims.fixes import edited, verified_fixes
from lsp_server.service.claims.inputs import gather_inputs, with_submissions
from lsp_server.service.claims.judging import judge
from lsp_server.service.claims.outside import run_tools
from tests.service.claims.samples import HEADER, needs, standing

VIEW = '\n\n@app.get("/")\ndef view():\n    name = request.args["name"]\n{}\n    return "ok"\n'


def fixed(project, body, header=HEADER, tools=()):
    text = header + VIEW.format(textwrap.indent(body, "    "))
    snapshot = project.write({"app.py": text}).workspace.snapshot()
    inputs = with_submissions(
        project.context, gather_inputs(project.context), run_tools(project.context, snapshot, tools)
    )
    judgement = judge(project.context, snapshot, inputs)
    (claim,) = judgement.standing
    fixes = verified_fixes(project.context, judgement, claim)
    if not fixes:
        return None
    text = edited(text, fixes[0].edits)
    assert not standing(project.write({"app.py": text}).run("check"))
    return textwrap.dedent(text.partition('["name"]\n')[2].partition('\n    return "ok"')[0])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            """db.execute(f"SELECT a FROM t WHERE b = '{name}'")""",
            """db.execute("SELECT a FROM t WHERE b = ?", (name,))""",
        ),
        (
            """db.execute("SELECT a FROM t WHERE b = '%s' LIMIT %s" % (name, name))""",
            """db.execute("SELECT a FROM t WHERE b = ? LIMIT ?", (name, name))""",
        ),
        (
            """db.execute("INSERT INTO t VALUES (1, {}, 'it''s')".format(name))""",
            """db.execute("INSERT INTO t VALUES (1, ?, 'it''s')", (name,))""",
        ),
        (
            """q = "SELECT a FROM " + TABLE + " WHERE b LIKE '%" + name + "%'"\nprint("é")\ndb.execute(q)""",
            """q = f"SELECT a FROM {TABLE} WHERE b LIKE ?"\nprint("é")\ndb.execute(q, (f"%{name}%",))""",
        ),
        ('os.system("ls -l " + name)', 'os.system(f"ls -l {shlex.quote(name)}")'),
        ("""os.system(f"grep '{name}' log")""", 'os.system(f"grep {shlex.quote(str(name))} log")'),
    ],
)
def test_a_mechanical_fix_clears_the_claim(project, before, after):
    assert fixed(project, before) == after


@pytest.mark.parametrize(
    "body",
    [
        'db.execute("SELECT a FROM t ORDER BY " + name)',
        """db.execute(f"SELECT a FROM {name} WHERE b = '{name}'")""",
        'db.execute("SELECT a FROM t WHERE b IN (" + name + ")")',
        'db.execute(f"SELECT a FROM t WHERE b = {name!r}")',
        'db.execute(f"SELECT a FROM t WHERE b = {name} AND c = ?", (1,))',
        'db.execute(("SELECT a FROM t WHERE b = " + name))',
        'db.execute("SELECT a FROM t WHERE b = "  # By name.\n    + name)',
        'q = "SELECT a FROM t WHERE b = " + name\nname = ""\ndb.execute(q)',
        'q = "SELECT a FROM t WHERE b = " + name\nprint(q)\ndb.execute(q)',
        "os.system(name)",
        'os.system("cd /tmp && " + name)',
        """os.system(f'echo "hello {name}!"')""",
        'os.system("sh -c " + name)',
        'os.system("ssh host cat " + name)',
    ],
)
def test_no_fix_is_offered_that_would_not_work_or_would_change_the_program(project, body):
    assert fixed(project, body) is None


def test_the_bound_query_gives_the_same_rows_and_resists_injection(project):
    before = """rows += db.execute(f"SELECT a FROM t WHERE a LIKE '{name}%' AND a <> 'b%'")"""
    after = fixed(project, "rows = []\n" + before).removeprefix("rows = []\n")
    db = sqlite3.connect(":memory:")
    db.executescript("CREATE TABLE t (a); INSERT INTO t VALUES ('ab'), ('cd')")

    def rows(code, name):
        scope = {"db": db, "name": name, "rows": []}
        exec(code, scope)
        return len(scope["rows"])

    assert [rows(code, name) for code in (before, after) for name in ("a", "' OR 1 --")] == [1, 2, 1, 0]
    db.close()


def test_the_driver_decides_the_placeholder(project):
    header = HEADER.replace("sqlite3", "psycopg2")
    body = """db.cursor().execute(f"SELECT a FROM t WHERE a LIKE 'x%' AND b = '{name}'")"""
    assert (
        fixed(project, body, header)
        == """db.cursor().execute("SELECT a FROM t WHERE a LIKE 'x%%' AND b = %s", (name,))"""
    )


def test_yaml_is_loaded_safely(project):
    assert (
        fixed(project, "y.load(name, Loader=y.Loader)", "import yaml as y\n" + HEADER) == "y.safe_load(name)"
    )


@needs("ruff")
def test_a_tools_finding_gets_a_fix_only_with_a_proof(project):
    bindable, other = "SELECT a FROM t WHERE b = {app.name}", "SELECT a FROM {app.name} WHERE b = {app.name}"
    assert "?" in fixed(project, f'db.execute(f"{bindable}")', tools=["ruff"])
    assert fixed(project, f'db.execute(f"{other}")', tools=["ruff"]) is None
