import re

from tests.claims.samples import HEADER, SHARING, UNSAFE, result, sarif

LOCAL = '\nos.system(os.environ["EDITOR"])\n'


def listed_lines(out):
    return [int(line) for line in re.findall(r"^ *app\.py:(\d+):\d+: ", out, re.MULTILINE)]


def test_a_group_is_one_entry_and_what_fails_comes_first(project, cli):
    project.write({"app.py": HEADER + LOCAL + SHARING + UNSAFE})
    out = cli("check").out
    assert out.startswith('app.py:15:13: 3 claims with one cause: request.args["table"] in export\n')
    assert listed_lines(out) == [15, 17, 16, 18, 26, 10]
    assert len(set(re.findall(r"\bc_\w{16}", out))) == 5
    assert "advice   sql_injection: " in out and "advice   path_traversal: " in out
    assert "4 claims with 2 causes fail the check" in out
    assert "the check" not in cli("check", "--fail-on", "never").out


def test_the_order_follows_the_gate_that_was_asked_for(project, cli):
    project.write({"app.py": HEADER + 'def view():\n    os.remove(request.args["name"])\n'})
    project.run("claims.add", source="app.py::1,1", why="Unused.", severity="critical")
    assert listed_lines(cli("check").out) == [1, 10]
    strict = cli("check", "--fail-basis", "proven").out
    assert listed_lines(strict) == [10, 1]
    assert "1 claim fails the check (severity at least medium, basis at least proven)" in strict


def test_machine_formats_stay_in_the_order_of_the_code(project, cli):
    project.write({"app.py": HEADER + LOCAL + SHARING})
    envelope = cli("check", "--format", "json").json
    assert [claim["location"]["start_line"] for claim in envelope["claims"]] == [10, 16, 17, 18]
    results = cli("check", "--format", "sarif").json["runs"][0]["results"]
    assert [each["properties"].get("group") for each in results] == [None, *[envelope["groups"][0]["id"]] * 3]
    assert results[1]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 15


def test_hundreds_of_lesser_claims_are_counted_unless_all_are_asked_for(project, cli):
    report = sarif(*(result("main.go", line) for line in range(1, 301)))
    code = "".join(f"run({line})\n" for line in range(300))
    project.write({"app.py": HEADER + UNSAFE, "main.go": code, "scan.sarif": report})
    out = cli("check", "--import", "scan.sarif").out
    assert out.startswith("app.py:") and len(out.splitlines()) < 50
    assert "280 more (280 sql_injection)" in out and "1 claim fails the check" in out
    assert cli("check", "--import", "scan.sarif", "--all").out.count("\nmain.go:") == 300


def test_a_large_group_lists_every_claim_that_fails(project, cli):
    sinks = "".join(f'    open(name + "{number}")\n' for number in range(15))
    for source, listed in (('request.args["name"]', 15), ('os.environ["NAME"]', 10)):
        project.write({"app.py": f"{HEADER}def view():\n    name = {source}\n{sinks}"})
        assert len(listed_lines(cli("check").out)) == 1 + listed
        assert len(listed_lines(cli("check", "--all").out)) == 1 + 15


def test_a_lapsed_rejection_is_said_for_any_claim_of_a_group(project, cli):
    last = project.write({"app.py": HEADER + SHARING}).run("check").claims[-1]
    project.run("feedback.reject", id=last.id, why="Staff only.")
    project.write({"app.py": HEADER + SHARING.replace("@app.get", "@app.post")})
    assert "app.py:16:5: Its rejection lapsed" in cli("check").out
