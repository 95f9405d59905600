"""Applies the quick fixes to a program, and runs it with a request of the test's choosing."""

import sys
import textwrap
from types import ModuleType, SimpleNamespace

import pytest

from lsp_server.claims.inputs import Query
from lsp_server.edits.quick_fixes.verification import edited, verified_fixes


def judged(project, files, tools=()):
    return project.write(files).session.checker.check(Query(tools=tools))


def claimed_functions(judgement, types=("sql_injection", "command_injection", "unsafe_deserialization")):
    return {judgement.entrant(one.id).subject.symbol: one for one in judgement.standing if one.type in types}


def fix_all(project, text, others=None, tools=()):
    """`app.py` with every fix applied, and for each function that has a claim, whether it was fixed."""
    judgement = judged(project, {"app.py": text, **(others or {})}, tools)
    claims = claimed_functions(judgement)
    fixes = {
        name: verified_fixes(project.session.engines, judgement, claim) for name, claim in claims.items()
    }
    edits = {edit for offered in fixes.values() for fix in offered for edit in fix.edits}
    text = edited(judgement.snapshot.files["app.py"].text, edits)
    left = claimed_functions(judged(project, {"app.py": text}))
    assert not [name for name in left if fixes.get(name, True)]
    return text, {name: bool(offered) for name, offered in fixes.items()}


def function(name, body, parameters=""):
    return f"\n\ndef {name}({parameters}):\n{textwrap.indent(body, '    ')}\n"


class Running:
    """Flask is not needed for this: a request is a dictionary."""

    def __init__(self, text):
        flask = ModuleType("flask")
        self.request = flask.request = SimpleNamespace()
        self.names = {}
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(sys.modules, "flask", flask)
            exec(text, self.names)

    def call(self, name, given):
        """Its result, or the exception that it raises."""
        self.request.args = self.request.json = given
        try:
            return self.names[name]()
        except Exception as error:
            return error
