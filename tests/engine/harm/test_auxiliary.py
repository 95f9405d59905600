"""Claims outside the application are low, and an application is not mistaken for something else."""

import pytest

from lsp_server.engine.api import Engine, Options
from tests.engine.test_independence import snapshot

FAULT = "import requests\ndef fetch(url):\n    return requests.get(url, verify=False)\n"
SCRIPT = FAULT + "if __name__ == '__main__':\n    fetch('https://shop.example')\n"
SERVER = """\
import os
from flask import Flask, request
app = Flask(__name__)
@app.route('/')
def run():
    os.system(request.args['line'])
if __name__ == '__main__':
    app.run()
"""
PAGE_VIEW = """\
from flask import Flask, render_template, request
app = Flask(__name__)
@app.route('/')
def show():
    return render_template('docs/page.html', text=request.args['text'])
"""
SHOP = {"shop/__init__.py": "", "shop/cart.py": "def total(): return 1\n"}


def only_finding(files, engine=None):
    (finding,) = (engine or Engine(Options())).analyse(snapshot(files)).findings
    return finding


@pytest.mark.parametrize(
    ("path", "text", "role"),
    [
        ("tests/mock_server.py", SERVER, "a test"),
        ("shop/tests/mock_server.py", SERVER, "a test"),
        ("test_client.py", SERVER + "def test_run(): pass\n", "a test"),
        ("examples/basic/app.py", SERVER, "an example"),
        ("shop/examples/app.py", SERVER, "an example"),
        ("demo/app.py", SERVER, "an example"),
        ("docs/conf.py", FAULT, "documentation"),
        ("bin/release.py", SCRIPT, "a script"),
        ("scripts/release.py", FAULT + "fetch('https://shop.example')\n", "a script"),
        ("setup.py", FAULT, "a script"),
        ("populate.py", SCRIPT, "demo data"),
        ("shop/management/commands/load_demo_data.py", FAULT, "demo data"),
    ],
)
def test_a_claim_outside_the_application_is_low_and_says_why(path, text, role):
    finding = only_finding({**SHOP, path: text})
    assert (finding.severity, finding.basis) == ("low", "proven")
    assert finding.message.endswith(f"(in {role}, not in the application)")


APPLICATIONS = {
    "a single file": {"app.py": SERVER},
    "a tool beside a package": {**SHOP, "fetch.py": SCRIPT},
    "a package named demo": {**SHOP, "demo/__init__.py": "", "demo/views.py": SERVER},
    "a package named example": {**SHOP, "src/example/__init__.py": "", "src/example/views.py": SERVER},
    "a folder named demo, alone": {"demo/app.py": SERVER, "manage.py": "", "setup.py": ""},
    "a server named demo": {**SHOP, "demo.py": SERVER},
    "a server named like a test": {"speed_test.py": SERVER},
    "a server among scripts": {**SHOP, "scripts/hooks.py": SERVER},
    "nothing but scripts": {"scripts/release.py": SCRIPT},
    "a feature named docs": {**SHOP, "shop/docs/views.py": SERVER},
    "a module named setup": {**SHOP, "shop/setup.py": FAULT},
    "an operator's command": {**SHOP, "shop/management/commands/populate_index.py": FAULT},
    "a plug-in": {**SHOP, "scripts/resize.py": FAULT},
    "imported": {**SHOP, "shop/a.py": "import scripts.net", "scripts/net.py": SCRIPT},
    "imported late": {
        **SHOP,
        "shop/a.py": "def f():\n    from examples import net",
        "examples/net.py": FAULT,
    },
    "imported with a star": {**SHOP, "shop/a.py": "from .seed import *", "shop/seed.py": FAULT},
    "imported in two steps": {
        **SHOP,
        "shop/a.py": "from shop.testing import tools",
        "shop/testing/tools.py": "from . import web",
        "shop/testing/web.py": SERVER,
    },
    "named in a string": {**SHOP, "shop/urls.py": "include('examples.views')", "examples/views.py": SERVER},
    "started by a script": {
        **SHOP,
        "bin/start.py": "from flask import Flask\nFlask('shop').run(host='0.0.0.0', debug=True)\n",
    },
    "a page under docs": {"app.py": PAGE_VIEW, "templates/docs/page.html": "{{ text|safe }}"},
    "an issued key": {**SHOP, "examples/bot.py": f"connect('ghp_{'a1B2' * 9}')\n"},
}


@pytest.mark.parametrize("files", APPLICATIONS.values(), ids=APPLICATIONS)
def test_the_application_keeps_its_severity(files):
    assert only_finding(files).severity in ("medium", "high", "critical")


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/net.py": FAULT, "scripts/release.py": "import net\nnet.fetch('')"},
        {"examples/net.py": FAULT, "tests/test_net.py": "import examples.net"},
        {"examples/net.py": FAULT, "shop/net.py": "", "shop/a.py": "from . import net"},
        {"examples/app.py": PAGE_VIEW, "examples/templates/docs/page.html": "{{ text|safe }}"},
        {"examples/db.py": "connect('postgres://ada:s3cr3t-word@localhost/shop')\n"},
    ],
)
def test_what_only_other_auxiliary_code_uses_is_low(files):
    assert only_finding(SHOP | files).severity == "low"


def test_severity_follows_an_import_as_it_comes_and_goes(tmp_path):
    running = Engine(Options())
    for line, severity in [("import examples.other", "low"), ("import examples.net", "high"), ("", "low")]:
        files = {**SHOP, "shop/a.py": line, "examples/net.py": FAULT}
        restored = Engine(Options(), tmp_path)
        assert only_finding(files, running).severity == only_finding(files, restored).severity == severity
        restored.store()
