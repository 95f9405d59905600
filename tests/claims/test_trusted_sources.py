"""A workspace can declare a source trusted. Claims that only such sources reach are set aside."""

import pytest

APP = """import os
from flask import request

def by_proxy():
    os.system("id " + request.headers["X-Proxy-User"])

def by_anyone():
    os.system("id " + request.headers["X-Name"])
"""
CROWDED = """import os
from flask import request

LAST = {}
def a(): LAST["x"] = request.headers["X-Proxy-A"]
def b(): LAST["x"] = request.headers["X-Proxy-B"]
def c(): LAST["x"] = request.headers["X-Proxy-C"]
def d(): LAST["x"] = request.headers["X-Proxy-D"]
def e():
    given = request.args["name"]
    LAST["x"] = "id " + given
def use(): os.system(LAST["x"])
"""


def trusting(source, more=""):
    return f"[[trusted_sources]]\nsource = '''{source}'''\nwhy = 'The proxy sets it.'\n{more}"


def standing_lines(project, **options):
    claims = project.run("check", **options).claims
    return [claim.location.start_line for claim in claims if not claim.suppressed]


@pytest.mark.parametrize(
    ("source", "more", "standing"),
    [
        ("request.headers['X-Proxy-User']", "", [8]),
        ('request.headers["X-Proxy-*"]', "", [8]),
        ("request.headers", "", []),
        ("request.head", "", [5, 8]),
        ("request.headers", 'paths = ["app.py"]', []),
        ("request.headers", 'paths = ["admin/"]', [5, 8]),
    ],
)
def test_what_a_declaration_covers(project, source, more, standing):
    project.write({"app.py": APP, "claimant.toml": trusting(source, more)})
    assert standing_lines(project) == standing


def test_the_claim_is_kept_with_the_reason(project):
    project.write({"app.py": APP, "claimant.toml": trusting('request.headers["X-Proxy-User"]')})
    reasons = [claim.suppression_reason for claim in project.run("check").claims if claim.suppressed]
    assert reasons == ["Ignored: its source is trusted: The proxy sets it."]
    assert standing_lines(project, no_repo_suppressions=True) == [5, 8]


def test_trusted_sources_do_not_crowd_out_an_untrusted_one(project):
    project.write({"app.py": CROWDED, "claimant.toml": trusting('request.headers["X-Proxy-*"]')})
    (claim,) = project.run("check").claims
    assert not claim.suppressed
    assert claim.message.startswith('request.args["name"]')


def test_a_declaration_needs_a_reason(project, cli):
    project.write({"app.py": APP, "claimant.toml": "[[trusted_sources]]\nsource = 'request.headers'\n"})
    result = cli("check")
    assert result.status == 2
    assert "why" in result.err
