"""What a caller passes beside the input decides what a helper does with it, however long that helper is."""

import pytest

from tests.engine.test_independence import findings

PROGRAM = """\
import functools, os, pathlib, subprocess, jinja2, pymongo, requests
from flask import request
def shell(command): os.system(command)
def helper(given, value):
{padding}    {use}
def between(value):
    helper({given}, value)
def view():
    between(request.args['q'])
"""


def claims(given, use, lines):
    padding = "".join(f"    print({n})\n" for n in range(lines))
    found = findings({"app.py": PROGRAM.format(given=given, use=use, padding=padding)})
    return [(one.type, one.basis.value) for one in found if one.paths]


@pytest.mark.parametrize("lines", [0, 100, 700])
@pytest.mark.parametrize(
    ("given", "use", "expected"),
    [
        ("requests.Session()", "given.get(value)", "ssrf"),
        ("requests", "given.post(value)", "ssrf"),
        ("os.system", "given(value)", "command_injection"),
        ("shell", "given(value)", "command_injection"),
        ("functools.partial(subprocess.run, shell=True)", "given(value)", "command_injection"),
        ("pathlib.Path('/data')", "given.joinpath(value).unlink()", "path_traversal"),
        ("jinja2.Environment()", "given.from_string(value)", "template_injection"),
        ("pymongo.MongoClient().db.users", "given.find({'$where': value})", "sql_injection"),
    ],
)
def test_an_object_that_is_passed_makes_a_sink(given, use, expected, lines):
    assert [claim_type for claim_type, _ in claims(given, use, lines)] == [expected]


@pytest.mark.parametrize("lines", [0, 100])
@pytest.mark.parametrize(
    ("given", "use", "expected"),
    [
        ("'sh'", "subprocess.run([given, '-c', value])", [("command_injection", "proven")]),
        ("{'run': shell}", "given['run'](value)", [("command_injection", "proven")]),
        ("'https://example.com/'", "requests.get(given + value)", []),
        ("('a', 'b')", "value in given and os.system(value)", []),
    ],
)
def test_a_literal_that_is_passed_decides_the_claim(given, use, expected, lines):
    assert claims(given, use, lines) == expected


def test_a_helper_too_long_to_specialise_on_text_proves_nothing():
    assert claims("'https://example.com/'", "requests.get(given + value)", 700) == [("ssrf", "inferred")]
