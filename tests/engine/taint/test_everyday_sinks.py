"""The severity of claims at sinks such as logs and commands' arguments, and what those sinks leave alone."""

from textwrap import dedent, indent

import pytest

from lsp_server.contracts.grades import Mode
from lsp_server.contracts.spans import Span
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options, TemplateFile
from lsp_server.workspace.snapshot import Snapshot, SourceFile

HEAD = """\
import logging, os, re, shlex, subprocess, traceback
import vault
from django.contrib.auth.models import User
from flask import jsonify, request
from werkzeug.utils import secure_filename
def view(tool, password):
    a, upload = request.args["a"], request.files["a"]
"""
FIRST_LINE = HEAD.count("\n") + 1


def analysed(body, **options):
    engine = Engine(Options(**options))
    source = SourceFile.of(HEAD + indent(dedent(body), "    ") + "\n")
    return engine, engine.analyse(Snapshot({"app.py": source})).findings


@pytest.mark.parametrize(
    ("body", "claim_type", "severity"),
    [
        ('subprocess.run(["git", "log", a])', "argument_injection", "high"),
        ('subprocess.run(["git", "rev-parse", a])', "argument_injection", "low"),
        ('subprocess.run(["timeout", "5", "curl", a])', "argument_injection", "high"),
        ('subprocess.run([vault.FFMPEG_PATH, "-i", "a.mp4", a])', "argument_injection", "high"),
        ('subprocess.run([vault.which("git"), "log"] + [a])', "argument_injection", "high"),
        ('subprocess.run(["du", a])', "argument_injection", "low"),
        ("subprocess.run([os.name + tool.name.x(), a])", "argument_injection", "low"),
        ('os.system(f"git log | grep {shlex.quote(a)}")', "argument_injection", "low"),
        ("User.objects.filter(**{a: 1})", "orm_injection", "medium"),
        ("User.objects.order_by(a)", "orm_injection", "low"),
        ('upload.save("app/static/" + secure_filename(upload.filename))', "unrestricted_upload", "high"),
        ('upload.save("/srv/inbox/" + secure_filename(upload.filename))', "unrestricted_upload", "low"),
        ("logging.info(password)", "sensitive_logging", "medium"),
        ("print(password)", "sensitive_logging", "low"),
        ("jsonify(traceback.format_exc())", "error_exposure", "medium"),
        ("try: tool()\nexcept OSError as error: jsonify(str(error))", "error_exposure", "low"),
    ],
)
def test_severity(body, claim_type, severity):
    assert [(one.type, one.severity) for one in analysed(body)[1]] == [(claim_type, severity)]


@pytest.mark.parametrize(
    ("words", "types"),
    [
        ('vault.which("bash"), "-c", a', ["command_injection"]),
        ('vault.SHELL, "-c", "du " + a', ["command_injection"]),
        ('vault.PYTHON_PATH, "-c", a', ["command_injection"]),
        ('vault.SUDO_BIN, "-u", "backup", a', ["command_injection"]),
        ('vault.SUDO_BIN, "-u", a, "du"', []),
        ('vault.SHELL, "-c", \'du -- "$0"\', a', []),
        ('vault.PING, "-c", a', []),
    ],
)
def test_a_program_is_known_by_the_name_that_holds_it(words, types):
    assert [one.type for one in analysed(f"subprocess.run([{words}])")[1]] == types


def test_quick_mode_does_not_suspect_every_built_string():
    assert not analysed('logging.info(f"{tool}"); re.compile(f"{tool}+")', mode=Mode.QUICK)[1]


@pytest.mark.parametrize(
    ("body", "claim_type"),
    [
        ('re.compile("(a+)+" + "b")', "regex_dos"),
        ('logging.info("The key is " + "abc")', "sensitive_logging"),
        ('logging.info("a" + "b")', "log_injection"),
        ('subprocess.run(["git", "log"])', "argument_injection"),
        ('subprocess.run(["tail", a])', "command_injection"),
    ],
)
def test_no_proof_refutes_a_finding(body, claim_type):
    engine, _ = analysed(body)
    examination = engine.examine(claim_type, Span("app.py", FIRST_LINE, 4, FIRST_LINE, 4 + len(body)))
    assert not examination.proof
    assert examination.obstacle


def test_a_users_rows_extend_a_disclosure():
    rows = """
        id = "sensitive_logging"
        source = [{ call = "vault.read" }]
        sink = [{ call = "vault.audit", argument = 0 }]
    """
    body = """\
        logging.info("%s", vault.read("a"))
        vault.audit(password)
        vault.audit("read", password)
    """
    _, findings = analysed(body, templates=(TemplateFile("own.toml", dedent(rows)),))
    assert [one.span.start_line - FIRST_LINE for one in findings] == [0, 1]


def test_a_user_can_describe_a_program():
    rows = 'id = "argument_injection"\nprogram = [{ name = "deploy", flags = "-v", is_harmful = true }]'
    body = 'subprocess.run(["deploy", "-v", a])\nsubprocess.run(["deploy", "-t", a])'
    _, findings = analysed(body, templates=(TemplateFile("own.toml", rows),))
    assert [(one.span.start_line, one.severity) for one in findings] == [(FIRST_LINE, "high")]


@pytest.mark.parametrize("body", ['os.execl("/bin/sh", "sh", "-c", a)', 're.match("(a+)+$", a)'])
def test_audit_mode_knows_that_a_later_argument_brings_the_input(body):
    pytest.importorskip("z3")
    assert [one.refutation for one in analysed(body, mode=Mode.AUDIT)[1]] == [None]
