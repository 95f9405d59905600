"""Which claims are grouped. `# A` marks the sinks of one group, and `# -` a claim in none."""

import re
from collections import defaultdict

import pytest

from tests.agents.specs.shop import analyze
from tests.claims.samples import HEADER, SHARING, UNSAFE, standing

CASES = {
    "one source, sinks of several types": """
def view():
    name = request.args["name"]
    os.system(name)  # A source
    open(name)  # A source
    open(request.args["other"])  # -
""",
    "a claim with two sources joins neither": """
def view():
    one = request.args["one"]
    two = request.args["two"]
    os.remove(one)  # A source
    os.rmdir(one)  # A source
    os.remove(two)  # B source
    os.rmdir(two)  # B source
    open(one + two)  # -
""",
    "a helper with several callers and several sinks": """
def erase(path):
    os.remove(path)  # A sources
    os.rmdir(path)  # A sources
def first():
    erase(request.args["one"])
def second():
    erase(request.args["two"])
""",
    "a utility that unrelated data passes through": """
def tidy(text):
    return text.strip()
def first():
    os.remove(tidy(request.args["one"]))  # -
def second():
    os.rmdir(tidy(request.args["two"]))  # -
""",
    "a helper that builds the string, for one type": """
def query(name):
    text = "SELECT " + name
    return text
def first():
    db.execute(query(request.args["one"]))  # A string_builder
def second():
    db.execute(query(request.args["two"]))  # A string_builder
def third():
    os.system(query(request.args["three"]))  # -
""",
    "one write, though each reader has other sources": """
SETTINGS = {}
def configure(folder, viewer):
    SETTINGS.update(folder=folder, viewer=viewer)
def first():
    configure(request.args["one"], "less")
def second():
    configure("/srv", request.args["two"])
def erase():
    os.rmdir(SETTINGS["folder"])  # A shared_state
def show():
    os.system(SETTINGS["viewer"])  # A shared_state
""",
    "a path that goes around the shared field": """
SETTINGS = {}
def configure():
    SETTINGS["folder"] = request.args["folder"]
def erase():
    os.rmdir(SETTINGS["folder"])  # A source
    os.remove(SETTINGS["folder"])  # A source
    open(SETTINGS["folder"] + request.args["name"])  # -
""",
    "one None": """
def find(key):
    if key:
        return [key]
    return None
def first(key):
    find(key).append(1)  # A source
def second(key):
    find(key).append(2)  # A source
""",
}


@pytest.mark.parametrize("case", CASES)
def test_groups(project, case):
    code = HEADER + CASES[case]
    expected = defaultdict(list)
    for number, line in enumerate(code.splitlines(), 1):
        if mark := re.search(r"# (\S) ?(\w*)$", line):
            expected[mark[1], mark[2]].append(number)
    envelope = project.write({"app.py": code}).run("check")
    lines = {claim.id: claim.location.start_line for claim in standing(envelope)}
    groups = [(group.kind, sorted(map(lines.pop, group.claim_ids))) for group in envelope.groups]
    assert sorted(lines.values()) == expected.pop(("-", ""), [])
    assert sorted(groups) == sorted((kind, numbers) for (_, kind), numbers in expected.items())


def groups_of(project, code, **arguments):
    return project.write({"app.py": code}).run("check", **arguments).groups


def test_several_sources_are_shown_where_their_paths_meet(project):
    (group,) = groups_of(project, HEADER + CASES["a helper with several callers and several sinks"])
    assert group.message == 'request.args["one"] in first and 1 other source, through erase'
    assert group.location.start_line == 10


def test_an_id_survives_moved_lines_new_layout_and_other_members(project):
    (before,) = groups_of(project, HEADER + SHARING)
    changed = SHARING.replace('["table"]', "[\n        'table'\n    ]").replace("os.remove", "os.system")
    (after,) = groups_of(project, HEADER + UNSAFE.replace('"name"', '"table"') + changed)
    assert after.id == before.id
    assert after.location != before.location and after.claim_ids != before.claim_ids


def test_twin_causes_keep_their_ids_when_one_is_rejected(project):
    body = '    name = request.args["name"]\n    open(name)\n    os.remove(name)\n'
    code = f"{HEADER}def view():\n{body}{body}"
    first, second = groups_of(project, code)
    assert first.id != second.id
    project.run("feedback.reject", id=first.id, why="Staff only.")
    assert groups_of(project, code) == [second]


def test_a_group_gives_away_no_secret(project):
    def group_with(secret):
        source = f'request.args.get("token", "{secret}")'
        (group,) = groups_of(project, HEADER + SHARING.replace('request.args["table"]', source))
        assert secret[4:14] not in group.model_dump_json()
        return group

    one, other = (
        "ghp_" + "Zx8Qw2Lm5Rt7Yb3Nc6Vd9Kf1Hj4Gs0Pa2UeW",
        "ghp_" + "Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8Qr9St0Uv1WxY",
    )
    assert group_with(one).id == group_with(other).id


def test_claims_and_causes_are_counted(project):
    envelope = project.write({"app.py": HEADER + SHARING + UNSAFE}).run("check", fail_on="critical")
    assert envelope.summary.startswith("4 claims stand") and "They have 2 causes." in envelope.summary
    assert [envelope.metrics[name] for name in ("causes", "claims_failing", "causes_failing")] == [2, 2, 2]
    assert project.run("replay", request_id=envelope.request_id).identical


def test_a_spec_that_leaves_claims_out_leaves_them_out_of_its_groups(project):
    project.write({"app.py": HEADER + SHARING.replace("os.remove", "os.system")})
    spec = analyze() | {"template_id": "", "params": {"severity_min": "critical"}}
    envelope = project.run("execute", spec=spec)
    assert [len(group.claim_ids) for group in envelope.groups] == [len(envelope.claims)] == [2]
    assert "They have 1 cause." in envelope.summary


def test_a_group_is_explained_now_and_once_it_is_gone(project):
    (group,) = groups_of(project, HEADER + SHARING)
    for code in (HEADER + SHARING, ""):
        explanation = project.write({"app.py": code}).run("explain", id=group.id)
        assert [each.claim.id for each in explanation.claims] == group.claim_ids
        assert explanation.groups == [group]
        assert bool(explanation.request) == (not code)
