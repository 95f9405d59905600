"""The first release had another solver, so a path through shared state may be missing from its records."""

import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "formats/v1/with_shared_state"
ANOTHER_WRITER = """
@app.route("/viewer")
def choose():
    SETTINGS.viewer = request.args["name"]
    return "ok"
"""
A_DIRECT_CALLER = """
@app.route("/try")
def attempt():
    settings = Settings()
    settings.viewer = request.args["name"]
    show(settings)
    return "ok"
"""


@pytest.fixture(params=["verdicts", "baseline.jsonl"])
def sample(request, project):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(request.param))
    return project


def standing(cli, sample, added=""):
    sample.write({"app.py": (SAMPLE / "app.py").read_text() + added})
    claims = cli("check", "--format", "json").json["claims"]
    assert len(claims) == 2
    return [claim["location"]["start_line"] for claim in claims if not claim["suppressed"]]


def test_a_record_holds_whichever_paths_through_shared_state_are_found(cli, sample):
    assert standing(cli, sample) == []
    assert standing(cli, sample, ANOTHER_WRITER) == []


def test_a_new_direct_path_ends_it(cli, sample):
    assert standing(cli, sample, A_DIRECT_CALLER) == [43]


def test_once_migrated_it_covers_only_the_paths_of_that_day(cli, sample):
    assert cli("feedback", "migrate", "--format", "json").json["left"] == []
    assert standing(cli, sample) == []
    assert standing(cli, sample, ANOTHER_WRITER) == [43]
