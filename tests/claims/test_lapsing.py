"""A rejection that rests on a check which is written elsewhere."""

import pytest

CHECKS = '''\
LONGEST = 2


def fits(text):
    return len(text) <= LONGEST


def require(text):
    """Refuses odd names."""
    if not fits(text):
        raise ValueError


def unrelated():
    return 1
'''
VIEW = """\
import os
from flask import request
{imports}

def listing():
    name = request.args["name"]
    {call}(name)
    os.system("ls " + name)
"""
WAYS = [
    (CHECKS, "require"),
    ("from shop.checks import require", "require"),
    ("from .checks import (\n    fits,\n    require as need,\n)", "need"),
    ("from .checks import *", "require"),
    ("from . import checks", "checks.require"),
    ("import shop.checks", "shop.checks.require"),
    ("from shop import require", "require"),
]


def injection(project):
    (claim,) = [claim for claim in project.run("check").claims if claim.type == "command_injection"]
    return claim


def is_rejected_after(project, old, new):
    file = next(file for file in sorted(project.root.rglob("*.py"), reverse=True) if old in file.read_text())
    before = file.read_text()
    file.write_text(before.replace(old, new))
    claim = injection(project)
    file.write_text(before)
    return claim.suppressed


def reject(project, files):
    claim = injection(project.write(files))
    project.run("feedback.reject", id=claim.id, why="The name is checked.")


@pytest.mark.parametrize(("imports", "call"), WAYS, ids=range(len(WAYS)))
def test_it_lapses_when_the_check_changes_and_only_then(project, imports, call):
    files = {
        "src/shop/__init__.py": "from .checks import require\n",
        "src/shop/checks.py": CHECKS,
        "src/shop/views.py": VIEW.format(imports=imports, call=call),
    }
    reject(project, files)
    assert is_rejected_after(project, "return 1", "return 2")
    assert is_rejected_after(project, '    """Refuses odd names."""\n', "    # Strict.\n\n")
    assert not is_rejected_after(project, "raise ValueError", "pass")
    assert not is_rejected_after(project, "LONGEST = 2", "LONGEST = 200")


def test_a_method_and_a_decorator_are_watched_and_a_secret_in_them_is_not(project):
    code = """
        import os
        from flask import abort, request, session

        def staff_only(view):
            password = "first-Zq81xP0"
            if session.get("password") != password:
                abort(403)
            return view

        class Tools:
            def is_known(self, name):
                return len(name) < 3

            @staff_only
            def run(self):
                name = request.args["name"]
                if self.is_known(name):
                    os.system("ls " + name)
        """
    reject(project, {"app.py": code})
    assert is_rejected_after(project, "first-Zq81xP0", "second-Lm42yT7")
    assert not is_rejected_after(project, "abort(403)", "pass")
    assert not is_rejected_after(project, "< 3", "< 300")
