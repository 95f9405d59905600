"""What the marked cases cannot say: the severity and CWE of a claim, and how it follows an edit."""

import re

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.setting_rows import shipped_settings
from lsp_server.workspace.snapshot import Snapshot, SourceFile

IMPORTS = "import hashlib, hmac, jwt\nfrom Crypto.Cipher import DES\nfrom flask import request\n"
REFLECTED = 'r.headers["Access-Control-Allow-Origin"] = request.origin'
GRADES = {
    'r.config["SESSION_COOKIE_HTTPONLY"] = False': ("medium", 1004),
    'r.config.update(ALLOWED_HOSTS=["*"])': ("low", 16),
    "r.config.update(LOGIN_DISABLED=True)": ("high", 306),
    REFLECTED: ("low", 942),
    f'{REFLECTED}; r.headers["Access-Control-Allow-Credentials"] = "true"': ("medium", 942),
    "DES.new(k, DES.MODE_CBC).encrypt(r)": ("medium", 327),
    "DES.new(k, DES.MODE_CBC).decrypt(r)": ("low", 327),
    'return jwt.decode(r, options={"verify_signature": False})': ("high", 347),
    'return jwt.decode(r, k, algorithms=["none"])': ("low", 347),
    'return r == hmac.digest(k, b"", "sha256")': ("medium", 208),
    'return request.args["key"] == r.api_key': ("low", 208),
    'return hashlib.sha256(request.form["password"].encode())': ("medium", 916),
}
OFF = "SESSION_COOKIE_HTTPONLY = False\n"


def findings(files, engine=None):
    snapshot = Snapshot({path: SourceFile.of(text) for path, text in files.items()})
    return (engine or Engine(Options())).analyse(snapshot).findings


@pytest.mark.parametrize("line", GRADES)
def test_a_claim_has_the_severity_and_cwe_of_its_case(line):
    (finding,) = findings({"app.py": f"{IMPORTS}def handle(r, k):\n    {line}\n"})
    assert (finding.severity, finding.cwe) == GRADES[line]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        *(
            (path, False)
            for path in ("settings/local.py", "config_dev.py", "dev/app.py", "local_settings.py")
        ),
        *((path, True) for path in ("storage/local.py", "settings/prod_local.py", "devices/app.py")),
    ],
)
def test_a_files_name_tells_whether_it_is_for_production(path, counts):
    assert bool(findings({path: OFF})) == counts


def test_an_override_in_another_file_is_followed_through_edits():
    engine, override = Engine(Options()), "from base import *\nSESSION_COOKIE_HTTPONLY = True\n"
    assert not findings({"base.py": OFF, "live.py": override}, engine)
    assert findings({"base.py": OFF, "live.py": "from base import *\n"}, engine)
    assert not findings({"base.py": OFF, "live.py": override}, engine)


def test_origins_in_the_configuration_limit_a_call_that_lists_none():
    app = "from flask_cors import CORS\ndef extend(app):\n    CORS(app, supports_credentials=True)\n"
    assert findings({"app.py": app})
    assert not findings({"app.py": app, "config.py": 'CORS_ORIGINS = ["https://shop.example"]\n'})


def test_a_value_in_another_file_is_followed_through_an_edit():
    engine, app = Engine(Options()), "from hosts import NAMES\nALLOWED_HOSTS = NAMES\n"
    assert not findings({"app.py": app, "hosts.py": 'NAMES = ["shop.example"]\n'}, engine)
    assert findings({"app.py": app, "hosts.py": 'NAMES = ["*"]\n'}, engine)


def test_every_row_about_a_setting_is_complete():
    types = library_for(Options()).kinds
    for row in shipped_settings():
        assert row.type in types
        assert row.cwe or row.type != "insecure_setting"
        assert row.name or row.call
        for test in (row, *row.also, *row.unless):
            re.compile(test.matches)
            # Headers are looked up in lower case.
            assert all(name.islower() for name in spelled_out(test.name) if "-" in name)


def test_collections_that_share_their_parts_are_read_once():
    lists = "".join(f"a{n + 1} = [{f'*a{n}, ' * 20}]\n" for n in range(20))
    assert findings({"app.py": f'a0 = ["*"]\n{lists}ALLOWED_HOSTS = a20\n'})


def test_a_claim_about_an_option_is_named_by_its_keyword():
    (finding,) = findings({"app.py": "app.config.update(A=False, SESSION_COOKIE_HTTPONLY=False)\n"})
    assert (finding.sink_text.replace(" ", ""), finding.ordinal) == ("SESSION_COOKIE_HTTPONLY=False", 0)
