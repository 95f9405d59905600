import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.claims.samples import APP, HEADER, SAFE, UNSAFE, fates, needs, result, sarif, standing

OTHER = UNSAFE.replace("search", "erase").replace("SELECT *", "DELETE")
STORE = HEADER + '\n\ndef find(name):\n    db.execute("SELECT * FROM item WHERE name = " + name)\n'
VIEW = '\n\n@app.get("/{0}")\ndef {0}():\n    store.find(request.args["{0}"])\n    return "ok"\n'


def places(envelope):
    return [claim.location.file_path for claim in standing(envelope)]


def test_known_debt_is_counted_hidden_and_never_fails(project, cli):
    project.write({"app.py": APP})
    assert cli("baseline").status == 0
    done = cli("check")
    assert (done.status, "1 known already" in done.out, "db.execute" in done.out) == (0, True, False)
    assert [fate for _, fate in fates(project.write({"app.py": HEADER + OTHER + UNSAFE}).run("check"))] == [
        "Stands",
        "Baseline",
    ]


def test_recording_twice_gives_the_same_bytes(project):
    project.write({"app.py": APP + OTHER}).run("baseline")
    before = (project.root / "ctx/baseline.jsonl").read_bytes()
    assert project.write({"app.py": "\n#\n" + APP + OTHER}).run("baseline").added == 0
    assert (project.root / "ctx/baseline.jsonl").read_bytes() == before


def test_pruning_drops_what_is_fixed_and_adds_nothing(project):
    project.write({"a.py": APP, "b.py": HEADER + OTHER}).run("baseline")
    pruned = project.write(
        {"a.py": HEADER + SAFE, "c.py": APP.replace("search", "find").replace("item", "user")}
    ).run("baseline", prune=True)
    assert (pruned.recorded, pruned.added, pruned.dropped) == (1, 0, 1)
    assert places(project.run("check")) == ["c.py"]


def test_pruning_keeps_what_it_could_not_look_for(project):
    project.write({"app.py": APP, "main.go": "run(q)\n", "scan.sarif": sarif(result("main.go", 1))})
    project.run("baseline", **{"import": ["scan.sarif"]})
    assert project.write({"app.py": "def (:\n"}).run("baseline", prune=True).dropped == 0
    assert (
        project.write({"scan.sarif": sarif()})
        .run("baseline", prune=True, **{"import": ["scan.sarif"]})
        .dropped
        == 1
    )


def test_no_baseline_is_written_from_an_incomplete_run(project):
    with pytest.raises(ClaimantError, match="absent"):
        project.write({"app.py": APP}).run("baseline", **{"import": ["absent.sarif"]})
    assert not (project.root / "ctx").exists()


def test_a_damaged_line_is_reported_and_the_rest_still_count(project, cli):
    project.write({"app.py": APP}).run("baseline")
    file = project.root / "ctx/baseline.jsonl"
    file.write_bytes(("=======\r\n" + file.read_text().replace("\n", "\r\n")).encode("utf-16"))
    done = cli("check")
    assert (done.status, "Line 1 of ctx/baseline.jsonl" in done.err) == (0, True)
    assert cli("baseline", "--prune").status == 2


def test_a_newer_baseline_is_not_written_over(project):
    with pytest.raises(ClaimantError, match="Upgrade"):
        project.write({"ctx/baseline.jsonl": '{"format_version": 3}\n'}).run("baseline")


def test_since_reports_what_was_introduced_after_the_merge_base(project):
    project.write({"old.py": APP, "fixed_on_main.py": HEADER + OTHER}).commit()
    project.git("switch", "-c", "topic")
    project.git("switch", "main")
    project.write({"fixed_on_main.py": ""}).commit()
    project.git("switch", "topic")
    project.git("mv", "old.py", "renamed.py")
    envelope = project.write({"renamed.py": "# Moved.\n" + APP, "new.py": HEADER + OTHER}).run(
        "check", since="main"
    )
    assert [(claim.location.file_path, claim.new) for claim in envelope.claims] == [
        ("fixed_on_main.py", False),
        ("new.py", True),
        ("renamed.py", False),
    ]
    assert places(envelope) == ["new.py"]


def test_since_reports_a_new_path_into_an_old_sink(project):
    views = HEADER + "import store\n" + VIEW.format("one")
    project.write({"store.py": STORE, "views.py": views}).commit()
    assert project.run("check", since="HEAD").exit_status() == 0
    assert places(project.write({"views.py": views + VIEW.format("two")}).run("check", since="HEAD")) == [
        "store.py"
    ]


@needs("ruff")
def test_since_covers_tools_and_imports_through_renames(project):
    project.write({"a.py": "eval(a)\n", "a.go": "package a\n\nrun(q)\n"}).commit()
    project.git("mv", "a.go", "b.go")
    project.write({"a.py": "exec(b)\neval(a)\n", "b.go": "package a\n\nrun(q)\nrun(r)\n"})
    project.write({"scan.sarif": sarif(result("b.go", 3), result("b.go", 4))})
    envelope = project.run("check", since="HEAD", **{"with": ["ruff"], "import": ["scan.sarif"]})
    assert fates(envelope, "ruff") == [(1, "Stands"), (2, "Baseline")]
    assert fates(envelope, "scan") == [(3, "Baseline"), (4, "Stands")]


def test_since_lists_the_suppressions_that_the_change_added(project, cli):
    old = "x = 1  # claimant: ignore[xss] Old.\n"
    project.write({"app.py": APP + OTHER, "notes.py": old, "claimant.toml": 'exclude = ["a/"]'}).commit()
    assert project.run("check", since="HEAD").metrics["suppressions_added"] == []
    project.run("feedback.reject", id=project.run("check").claims[0].id, why="Staff only.")
    project.run("baseline")
    template = (
        'id = "leak"\nseverity = "low"\n[[source]]\ncall = "a.b"\n[[sink]]\ncall = "a.c"\nargument = 0\n'
    )
    project.write(
        {
            "notes.py": "y = 2  # claimant: ignore[ssrf] New.\nz = 3  # nosec\n" + old,
            "claimant.toml": 'exclude = ["a/", "b/"]',
            "ctx/templates/leak.toml": template + '[[sanitizer]]\ncall = "a.d"\n',
        }
    )
    added = project.run("check", since="HEAD", no_repo_suppressions=True).metrics["suppressions_added"]
    assert [each["kind"] for each in added] == [
        "comment",
        "tool comment",
        "setting",
        "verdict",
        "baseline",
        "sanitizer",
    ]
    assert "This change adds 6 suppressions" in cli("check", "--since", "HEAD").out


def test_a_shallow_clone_is_told_what_to_fetch(project, cli, tmp_path):
    project.write({"app.py": APP}).commit()
    project.git("switch", "-c", "topic")
    project.commit()
    project.git("clone", "--depth", "1", project.root.as_uri(), str(tmp_path / "clone"))
    done = cli("check", "--root", tmp_path / "clone", "--since", "origin/main")
    assert done.status == 2
    advised = done.err.split("`")[1].split()[1:]
    project.git("-C", str(tmp_path / "clone"), *advised)
    assert cli("check", "--root", tmp_path / "clone", "--since", "origin/main").status == 0


def test_since_without_git_or_with_a_wrong_revision_says_so(project):
    with pytest.raises(ClaimantError, match="needs a git repository"):
        project.run("check", since="main")
    project.commit()
    with pytest.raises(ClaimantError, match="no commit '--help'"):
        project.run("check", since="--help")
