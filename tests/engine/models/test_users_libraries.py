"""A user's library files over a small program. A line that must have a claim ends in `# claim: TYPE`."""

import re
from textwrap import dedent

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.engine.api import Engine, Options, TemplateFile
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.models.loading import shipped_libraries, shipped_templates
from lsp_server.engine.models.validation import library_faults, template_faults
from lsp_server.engine.taint.library.primitives import PRIMITIVES
from lsp_server.workspace.snapshot import Snapshot, SourceFile

OWN = """
import os
SETTING = "s"
def receive():
    return "r"
def launch(user, line):
    pass
def clean(text):
    return text
def is_known(text):
    return ask(text)
def shell(line):
    os.system(line)  # reached
class Report:
    def run(self, query):
        pass
"""
IMPORTS = "import os, acme, sqlite3\nfrom flask import request\nfrom shop import own\n"


def sink(claim_type, call, more=""):
    return f'[[sink]]\ntype = "{claim_type}"\ncall = "{call}"\n{more}\n'


def analysed(code, *files, trusted=True):
    """The lines and types of the claims in `app.py`, and those that are marked. `shop` has no `__init__`."""
    text = IMPORTS + "def handle(given):\n" + "".join(f"    {line}\n" for line in dedent(code).split("\n"))
    snapshot = Snapshot({"app.py": SourceFile.of(text), "shop/own.py": SourceFile.of(OWN)})
    templates = tuple(TemplateFile(f"{number}.toml", file) for number, file in enumerate(files))
    report = Engine(Options(templates=templates, trust_sanitizers=trusted)).analyse(snapshot)
    assert not report.gaps
    found = {(one.span.start_line, one.type) for one in report.findings if one.span.file_path == "app.py"}
    found |= {(0, one.type) for one in report.findings if one.span.file_path != "app.py"}
    marks = [(n, re.search(r"# (claim|inside): (\w+)", line)) for n, line in enumerate(text.split("\n"), 1)]
    return found, {(number * (mark[1] == "claim"), mark[2]) for number, mark in marks if mark}


CASES = {
    "sinks in the workspace": (
        sink("command_injection", "shop.own.launch", "argument = 1")
        + sink("sql_injection", "shop.own.Report.run"),
        """
        own.launch("a", request.args["a"])  # claim: command_injection
        own.launch(line=request.args["a"], user="a")  # claim: command_injection
        own.launch(request.args["a"], "a")
        own.Report().run(request.args["a"])  # claim: sql_injection
        """,
    ),
    "sources in the workspace": (
        '[[source]]\ncall = "shop.own.receive"\nattribute = "shop.own.SETTING"\n'
        'harmless = ["path_traversal"]',
        """
        os.system(own.receive())  # claim: command_injection
        eval(own.SETTING)  # claim: code_injection
        open(own.receive())
        """,
    ),
    "a sanitizer and a condition in the workspace": (
        '[[sanitizer]]\ncall = "shop.own.clean"\nwithout = "/\\\\"\n'
        '[[condition]]\ncall = "shop.own.is_known"',
        """
        open(own.clean(request.args["a"]))
        eval(own.clean(request.args["a"]))  # claim: code_injection
        if own.is_known(name := request.args["b"]):
            eval(name)
        """,
    ),
    "a row does not make the workspace's package a library": (
        '[[entry]]\nname = "own"\ndecorator = "shop.own.route"\n' + sink("xss", "shop.own.launch"),
        'own.shell(request.args["a"])  # inside: command_injection',
    ),
    "a type that passes through a function": (
        '[[model]]\ncall = "acme.connect"\ntype = "acme.Link"\n' + sink("sql_injection", "acme.Link.ask"),
        """
        def ask(link, query):
            link.ask(query)  # claim: sql_injection
        ask(acme.connect(), request.args["a"])
        """,
    ),
    "the same without a model": (
        sink("sql_injection", "acme.Link.ask"),
        """
        def ask(link, query):
            link.ask(query)  # claim: sql_injection
        ask(acme.Link(), request.args["a"])
        """,
    ),
    "any import path in a glob, a type and an alias": (
        '[alias]\n"acme.web" = "acme.http"\n"acme.web.Agent" = "requests.sessions.Session"\n'
        '[[model]]\ncall = "acme.client"\ntype = "requests.sessions.Session"\n'
        + sink("xxe", "requests.sessions.Session.mou*"),
        """
        acme.http.Agent().get(request.args["a"])  # claim: ssrf
        acme.client().get(request.args["a"])  # claim: ssrf
        acme.client().mount(request.args["a"])  # claim: xxe
        """,
    ),
    "a row leaves what a method's name suggests": (
        sink("xxe", "*.execute", "argument = 3"),
        'given.execute(request.args["a"])  # claim: sql_injection',
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_claims_are_as_marked(name):
    file, code = CASES[name]
    found, marked = analysed(code, file)
    assert found == marked


def test_a_library_file_gives_rows_to_the_users_own_claim_type():
    code = 'acme.audit(request.args["a"])  # claim: audited\nos.getpid()  # claim: audited'
    pattern = '[[pattern]]\ntype = "audited"\ncall = "os.getpid"\nmessage = "{} is audited"\n'
    found, marked = analysed(code, sink("audited", "acme.audit") + pattern, 'id = "audited"')
    assert found == marked


RUN = 'os.system(os.path.join("a", request.args["a"]))  # claim: command_injection'
HIDING = {
    "sanitizer": ('[[sanitizer]]\ncall = "os.path.join"', RUN),
    "condition": (
        '[[condition]]\ncall = "acme.check"\nsafe_when = "returns"',
        'acme.check(line := request.args["a"])\nos.system(line)  # claim: command_injection',
    ),
    "model": ('[[model]]\ncall = "os.path.join"', RUN),
    "model that never returns": ('[[model]]\ncall = "acme.log"\nnever_returns = true', f"acme.log()\n{RUN}"),
    "alias": (
        '[alias]\n"acme.Link.execute" = "len"',
        'acme.Link().execute(request.args["a"])  # claim: sql_injection',
    ),
    "source": ('[[source]]\nattribute = "os"\ntrust = "stored"', RUN),
}


@pytest.mark.parametrize("name", HIDING)
def test_a_row_that_hides_a_claim_does_so_only_where_the_repository_is_trusted(name):
    file, code = HIDING[name]
    found, marked = analysed(code, file, trusted=False)
    assert found == marked
    assert marked.isdisjoint(analysed(code, file)[0])


def test_without_trust_the_rows_that_add_claims_stay():
    file = (
        '[[entry]]\nname = "acme"\ndecorator = "acme.job"\ninputs = "all"\n'
        '[[entry]]\nname = "again"\ndecorator = "flask.Flask.route"\n'
        '[[entry]]\nname = "by name"\nfirst_parameter = "request"\nrequest = "acme.Nothing"\n'
        '[[source]]\ncall = "acme.receive"\n'
    )
    file = 'records = "acme.Record"\nclosed_types = "str"\n' + file + sink("xxe", "acme.parse")
    found, marked = analysed("acme.parse(acme.receive())  # claim: xxe", file, trusted=False)
    assert found == marked
    library = library_for(Options(templates=(TemplateFile("a.toml", file),), trust_sanitizers=False))
    shipped = library_for(Options())
    assert [entry.name for entry in library.entries if entry not in shipped.entries] == ["acme"]
    assert (library.records, library.closed_types) == (shipped.records, shipped.closed_types)


MODEL = '[[model]]\ncall = "acme.f"\n'
WRONG = {
    sink("sqli", "acme.f"): (2, "no claim type 'sqli'", "sql_injection"),
    sink("idor", "acme.f"): (2, "follows no input", "[[pattern]]"),
    sink("xss", "acme.f") + sink("ssrf", "acme.g", 'place = "hots"'): (8, "no place 'hots'", "host"),
    sink("xss", "acme.f", 'part = "all"'): (4, "invalid value 'all'", "whole"),
    sink("xss", "acme.f", "when = [\n{ argument = 0 },\n{ argument = -1 }]")
    + sink("xss", "a.g", "when = []"): (
        5,
        "counts from 0",
        "",
    ),
    '[sink]\ncall = "acme.f"': (1, "Expected `array`", "[[sink]]"),
    '[[pattern]]\ncall = "acme.f"\nmessage = "m"': (1, "`type` for this pattern", "`id`"),
    '[[pattern]]\ntype = "xss"\ncall = "acme.f"': (1, "missing key `message`", "Add it"),
    "cwe = 79\n" + MODEL: (1, "unknown key `cwe`", "give the file an `id`"),
    'id = "xss"\n' + MODEL: (2, "unknown key `model`", "without an `id`"),
    'id = "xss"\n' + sink("ssrf", "acme.f"): (3, "cannot be for ssrf", "Remove it"),
    MODEL + 'records = "acme.Record"': (3, "unknown key `records`", "above the file's first table"),
    MODEL + "flow = 0": (3, "unknown key `flow`", "flows"),
    MODEL + 'primitive = "smae"': (3, "no primitive 'smae'", "same"),
    '[[model]]\nattribute = "acme.a"\nprimitive = "same"': (3, "for this attribute", "declared_fields"),
    MODEL + 'place = "nowhere"': (3, "no place", "Try"),
    MODEL + 'type = "a b"': (3, "not a dotted name", "as it is imported"),
    MODEL + 'flows = "0"': (3, "without quotes", ""),
    MODEL + "stores = { key = [-1], value = 0 }": (3, "counts from 0", ""),
    MODEL + "[model.calls]\nfunction = -1": (4, "counts from 0", ""),
    '[[model]]\ntype = "str"': (1, "a model needs call or attribute", ""),
    '[[source]]\ncall = "acme.f"\nharmless = ["xs"]': (3, "no claim type 'xs'", "xss"),
    '[[source]]\ncall = "acme.f"\ntrust = "none"': (3, "invalid value 'none'", "local, remote, stored"),
    '[[sanitizer]]\ncall = "acme.f"\nshapes = ["shell-word"]': (3, "shape 'shell-word'", "shell word"),
    '[[entry]]\nname = "acme"': (1, "finds no handler", "`decorator`"),
    '[[entry]]\nname = "acme"\ndecorator = "@acme.route"': (3, "not a dotted name", ""),
    '[[entry]]\nname = "acme"\ndecorator = "acme.route"\nskip = -1': (4, "negative", ""),
    '[[entry]]\nname = "acme"\ndecorator = "acme.route"\nreturns = "variables"': (4, "page", "`renders`"),
    'closed_types = "acme.Slug"': (1, "no plain name", "last name"),
    f'records = "{".".join("a" * 900)}"': (1, "not a dotted name", ""),
    '[alias]\nacme.get = "requests.get"': (1, "Expected `str`", "in quotes"),
    '[alias]\n"acme.a" = "acme.b"\n"acme.*" = "requests"': (3, "without globs", ""),
    '[alias]\n"acme.a" = "acme.b"\n"acme.b" = "acme.a"\n"acme.c" = "os"': (3, "cycle", "straight"),
    '[alias]\n"acme.a" = "acme.a.b"': (2, "cycle", ""),
    '[alias]\n"markupsafe" = "acme"': (2, "markupsafe has rows", "on the left"),
    '[alias]\n"requests.api.get" = "acme.get"': (2, "requests.api.get has rows", ""),
}


@pytest.mark.parametrize("text", WRONG, ids=range(len(WRONG)))
def test_a_wrong_file_is_refused_with_line_cause_and_next_step(text):
    line, cause, fix = WRONG[text]
    with pytest.raises(ClaimantError) as refusal:
        library_for(Options(templates=(TemplateFile("mine.toml", text),)))
    assert refusal.value.message.startswith(f"mine.toml:{line}: ")
    assert cause in refusal.value.message
    assert fix in str(refusal.value).removeprefix(refusal.value.message)


def test_a_user_may_write_every_shipped_row():
    known = shipped_templates()
    assert not [fault for file in shipped_libraries() for fault in library_faults(file, known)]
    assert not [fault for template in known for fault in template_faults(template, known)]


def test_the_primitives_that_a_user_may_name_are_the_solvers():
    assert {row.primitive for file in shipped_libraries() for row in file.model if row.call} == {
        *PRIMITIVES,
        "",
    }


CALLS = """
text = request.args["a"]
for arguments in ((), [text], {"a": text}):
    os.getpid(acme.f(), acme.f(text), acme.f("a", text, 3), acme.f(a=text), acme.f(*given, **given))
    os.getpid(acme.f(handle, arguments), acme.f([text], handle), acme.f(own.Report, "run"), acme.f(None))
    os.getpid(acme.Link().f(), acme.Link(text).f(text, handle), acme.f(text).group(1), acme.f(text)(text))
"""
BEHAVIOURS = [
    *(f'primitive = "{name}"' for name in PRIMITIVES),
    *(
        f'type = "{name}"\nflows = "*"\nkeeps = true'
        for name in ("", "self", "instance", "result", "=", "dict")
    ),
    "stores = { key = [7] }\nloads = { key = [0, 7] }",
    'calls = { function = "self", spread = 1, keywords = "*" }',
    'calls = { function = "*" }',
    'renders = { template = "self", variables = "*", inline = true }',
    'renders = { template = 7, adds = { a = "" } }',
    'sets_page_global = ["*", ""]\nverifies = true\ndecodes = true\nquotes_in_errors = "self"',
]


@pytest.mark.parametrize("keys", BEHAVIOURS)
def test_no_model_fails_the_solver_however_the_function_is_called(keys):
    analysed(CALLS, f'[[model]]\ncall = ["acme.f", "acme.Link.f"]\n{keys}')
