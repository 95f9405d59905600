"""A known claim stands again when more people can reach it."""

import json

import pytest

from tests.claims.routes.samples import INJECTION, UNREAD, app, only, route, scan

MOVES = [
    ("privileged", "user", True),
    ("privileged", "anonymous", True),
    ("user", "anonymous", True),
    ("unknown", "anonymous", True),
    ("user", "unknown", False),
    ("unknown", "user", False),
    ("user", "user", False),
    ("anonymous", "privileged", False),
]


def guard(project, exposure, body=INJECTION):
    return project.write(app(route("run", exposure, body)))


def entry(project):
    entries = map(json.loads, (project.root / "ctx/baseline.jsonl").read_text().splitlines())
    return next(each for each in entries if each["subject"]["type"] == "command_injection")


@pytest.mark.parametrize("known_by", ["baseline", "since"])
@pytest.mark.parametrize(("then", "now", "stands"), MOVES)
def test_which_moves_make_it_stand(project, known_by, then, now, stands):
    guard(project, then).commit()
    if known_by == "baseline":
        project.run("baseline")
    claim = only(guard(project, now).run("check", since="HEAD" if known_by == "since" else None))
    assert claim.suppressed is not stands
    assert ("it stands again because its exposure widened" in claim.message) is stands


def test_a_move_to_unknown_is_pointed_out_and_hides_no_later_widening(project, cli):
    guard(project, "privileged").run("baseline")
    guard(project, "unknown")
    assert "1 known claim has become unknown, and may have widened: app.py:" in cli("check").err
    project.run("baseline", prune=True)
    claim = only(guard(project, "user").run("check"))
    assert claim.message.endswith("widened from privileged to signed in")


def test_pruning_narrows_an_entry_and_only_recording_widens_it(project):
    guard(project, "user").run("baseline")
    guard(project, "privileged").run("baseline", prune=True)
    assert entry(project)["exposure"] == "privileged"
    guard(project, "anonymous").run("baseline", prune=True)
    assert entry(project)["exposure"] == "privileged"
    project.run("baseline")
    assert entry(project)["exposure"] == "anonymous"
    assert only(project.run("check")).suppressed


def test_an_entry_without_an_exposure_stays_as_it_is(project):
    guard(project, "privileged").run("baseline")
    old = {key: value for key, value in entry(project).items() if key != "exposure"}
    project.write({"ctx/baseline.jsonl": json.dumps(old) + "\n"})
    project.run("baseline", prune=True)
    assert entry(project) == old
    assert only(guard(project, "anonymous").run("check")).suppression_reason == "Baseline: known debt"
    project.run("baseline")
    assert entry(project)["exposure"] == "anonymous"


def test_a_tools_finding_stands_again_too(project):
    guard(project, "user", UNREAD).run("baseline", **scan(project))
    assert only(project.run("check", **scan(project))).suppressed
    guard(project, "anonymous", UNREAD)
    assert not only(project.run("check", **scan(project))).suppressed


def test_under_since_a_first_open_route_is_a_widening(project):
    helper = f"\n\ndef run():\n    {INJECTION}\n"
    project.write(app(helper)).commit()
    assert only(project.write(app(helper, route("a", body="run()"))).run("check", since="HEAD")).new
