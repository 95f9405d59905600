"""A user's template over a small program. Each line that must have a claim ends in `# claim`."""

from textwrap import dedent

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options, TemplateFile
from lsp_server.engine.models.catalogue import templates
from lsp_server.workspace.snapshot import Snapshot, SourceFile

AUTH = """
KEY = "k"
def current_token():
    return "t"
def mask(token):
    return token[:2]
def is_expired(token):
    return token.age > 9
def require_expired(token):
    pass
def publish(topic, text):
    pass
class Vault:
    secret = None
    def read(self):
        return "s"
    def send(self, topic, text):
        pass
    def hide(self, text):
        return text
    @staticmethod
    def shout(text):
        pass
class Safe(Vault):
    pass
"""
IMPORTS = (
    "import logging, os, vault\nfrom flask import request\nfrom shop import auth\nfrom shop.auth import *\n"
)
TOKEN = '[[source]]\ncall = "shop.auth.current_token"\n'
LOG = '[[sink]]\ncall = "logging.info"\nargument = 0\n'

CASES = {
    "source, sink and sanitizer": (
        TOKEN + LOG + '[[sanitizer]]\ncall = "shop.auth.mask"',
        """
        logging.info(f"got {current_token()}")  # claim
        logging.info(mask(auth.current_token()))
        logging.info("a", current_token())
        logging.info(request.args["a"])
        """,
    ),
    "globs": (
        '[[source]]\ncall = "shop.*.current_*"\n[[sink]]\ncall = "logging.*"\nargument = "*"',
        """
        logging.error("%s", current_token())  # claim
        logging.getLogger("a").debug(current_token())  # claim
        print(current_token())
        """,
    ),
    "a library's class": (
        TOKEN + '[[sink]]\ncall = "logging.Logger.info"',
        """
        logging.getLogger("a").info(current_token())  # claim
        logging.getLogger("a").debug(current_token())
        """,
    ),
    "what a call gives": (
        TOKEN + '[[sink]]\ncall = "vault.connect().send"',
        "vault.connect().send(current_token())  # claim",
    ),
    "any receiver": (
        '[[source]]\nattribute = "*.password"\ncall = "*.get_secret"\n[[sink]]\ncall = "*.info"',
        """
        given.info(given.password)  # claim
        given.info(given.get_secret())  # claim
        given.info(given.name)
        """,
    ),
    "attributes": (
        '[[source]]\nattribute = ["shop.auth.KEY", "shop.auth.Vault.secret", "os.environ"]\n' + LOG,
        """
        logging.info(auth.KEY)  # claim
        logging.info(KEY)  # claim
        logging.info(Safe().secret)  # claim
        logging.info(os.environ["A"])  # claim
        logging.info(Safe().other)
        """,
    ),
    "parameter": ('[[source]]\nparameter = "giv*"\n' + LOG, "logging.info(given)  # claim"),
    "methods": (
        '[[source]]\ncall = "shop.auth.Vault.read"\n'
        '[[sink]]\ncall = "shop.auth.Vault.{send,shout}"\nargument = "text"\n'
        '[[sanitizer]]\ncall = "shop.auth.Vault.hide"',
        """
        safe = Safe()
        safe.send("a", safe.read())  # claim
        safe.send(text=safe.read(), topic="a")  # claim
        Vault.shout(safe.read())  # claim
        safe.send(safe.read(), "a")
        safe.send("a", safe.hide(safe.read()))
        """,
    ),
    "a position given by name": (
        TOKEN + '[[sink]]\ncall = "shop.auth.publish"\nargument = 1',
        """
        publish(text=current_token(), topic="a")  # claim
        publish(current_token(), "a")
        """,
    ),
    "built-in sources": ('[[sink]]\ncall = "vault.open"', 'vault.open(request.args["a"])  # claim'),
    "flow": (
        TOKEN
        + LOG
        + '[[flow]]\ncall = "vault.wrap"\nfrom = 1\n[[flow]]\ncall = "vault.fill"\nfrom = 0\nto = 1',
        """
        logging.info(vault.wrap("a", current_token()))  # claim
        logging.info(vault.wrap(current_token(), "a"))
        box = []
        vault.fill(current_token(), box)
        logging.info(box)  # claim
        """,
    ),
    "condition": (
        TOKEN + LOG + '[[condition]]\ncall = "shop.auth.is_expired"\n'
        '[[condition]]\ncall = "shop.auth.require_expired"\nsafe_when = "returns"',
        """
        token = current_token()
        if is_expired(token):
            logging.info(token)
        else:
            logging.info(token)  # claim
        require_expired(token)
        logging.info(token)
        """,
    ),
    "a check that suits injections only": (
        TOKEN + LOG,
        """
        token = current_token()
        if token.isalnum():
            logging.info(token)  # claim
        """,
    ),
    "when": (
        TOKEN + '[[sink]]\ncall = "vault.put"\nwhen = [{ argument = "public", is = [true] }]',
        """
        vault.put(current_token(), public=True)  # claim
        vault.put(current_token())
        """,
    ),
    "fields apart": (TOKEN + LOG, 'logging.info({"a": current_token(), "b": 1}["b"])'),
    "fields together": (
        TOKEN + LOG + "[context]\nfield_sensitive = false",
        'logging.info({"a": current_token(), "b": 1}["b"])  # claim',
    ),
    "depth": (
        TOKEN + LOG + "[context]\ndepth = 1",
        """
        def near(text):
            logging.info(text)  # claim
        def far(text):
            logging.info(text)
        def between(text):
            far(text)
        near(current_token())
        between(current_token())
        """,
    ),
}

WRONG = {
    'id = "a"\n[[sink]\n': (2, "]"),
    'id = "a"\n[[sink]]\ncall = "f"\n[[sink]]\ncall = "g"\nargumnet = 0\n': (6, "unknown key `argumnet`"),
    'id = "a"\nseverity = "awful"\n' + LOG: (2, "awful"),
    'id = "a"\n[[source]]\ntrust = "local"\n' + LOG: (2, "a source needs call or attribute or parameter"),
    'id = "a"\n[[sink]]\ncall = "f(x)"\n': (3, "not a dotted name"),
    'id = "a"\n[[sink]]\ncall = "f"\nargument = -1\n': (4, "counts from 0"),
    'id = "a"\n[[sink]]\ncall = "f"\nargument = []\n': (4, "no argument"),
    'id = "a"\n[[sink]]\ncall = "f"\nargument = "0"\n': (4, "without quotes"),
    'id = "a"\n[[sink]]\ncall = "logging..info"\n': (3, "not a dotted name"),
    'id = "a"\n' + LOG + "[context]\ndepth = -1\n": (6, "negative"),
    'id = "a"\n' + TOKEN: (1, "no [[sink]]"),
    'id = "a b"\n' + LOG: (1, "the id must"),
    LOG: (1, "missing key `id`"),
}


def claimed_lines(template, code, claim_type):
    text = IMPORTS + "def handle(given):\n" + "".join(f"    {line}\n" for line in dedent(code).split("\n"))
    files = {
        "app.py": SourceFile.of(text),
        "shop/__init__.py": SourceFile.of(""),
        "shop/auth.py": SourceFile.of(AUTH),
    }
    options = Options(templates=(TemplateFile("mine.toml", f'id = "{claim_type}"\n{template}\n'),))
    findings = Engine(options).analyse(Snapshot(files)).findings
    found = sorted(one.span.start_line for one in findings if one.type == claim_type)
    return found, [number for number, line in enumerate(text.split("\n"), 1) if line.endswith("# claim")]


@pytest.mark.parametrize("name", CASES)
def test_claims_are_as_marked(name):
    found, marked = claimed_lines(*CASES[name], "mine")
    assert found == marked


def test_rows_extend_a_built_in_template():
    found, marked = claimed_lines(
        '[[sanitizer]]\ncall = "shop.auth.mask"\n[[sink]]\ncall = "vault.run"',
        """
        os.system(mask(request.args["a"]))
        os.system(request.args["a"])  # claim
        vault.run(request.args["a"])  # claim
        """,
        "command_injection",
    )
    assert found == marked


@pytest.mark.parametrize("text", WRONG)
def test_a_wrong_template_is_refused_with_file_line_and_cause(text):
    line, cause = WRONG[text]
    with pytest.raises(ClaimantError) as refusal:
        templates(Options(templates=(TemplateFile("mine.toml", text),)))
    assert refusal.value.message.startswith(f"mine.toml:{line}: ")
    assert cause in refusal.value.message
