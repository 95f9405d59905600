import sys
import textwrap
import tracemalloc

import pytest

from lsp_server.engine.checks.registry import CHECKS
from lsp_server.engine.checks.running import Checks
from lsp_server.engine.facts import Options
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.languages.worker import lower
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.snapshot import SourceFile

# Each part is repeated in turn, with the number in the place of `#`.
SCOPES = {
    "assignments": ["x = #\n"],
    "tests of a sum": ["a = a + 1\nif a:\n  g()\n"],
    "live Nones": ["x# = None\nif a:\n  x# = f()\n", "x#.m()\n"],
    "look-ups": ["k[#] = 1\nk.get('k#').m()\n"],
    "try blocks": ["try:\n  x# = f()\nexcept E:\n  x# = None\ng(x#)\n"],
    "loops": ["while a:\n  if b:\n    break\n  a = a + 1\n"],
    "dead code": ["raise E\nif a:\n  g()\n"],
}


def program_of(text):
    program = Program(library_for(Options()), Options())
    program.update({"app.py": lower("python", text)})
    return program


def calls_during(work):
    frames = []
    sys.setprofile(lambda frame, event, _: frames.append(frame.f_code) if event.endswith("call") else None)
    try:
        work()
    finally:
        sys.setprofile(None)
    return frames


@pytest.mark.parametrize("scope", SCOPES)
def test_work_and_memory_are_linear_in_the_length_of_a_function(scope):
    def analysis(length):
        body = "".join(part.replace("#", str(n)) for part in SCOPES[scope] for n in range(length))
        program = program_of("def f(a, **k):\n" + textwrap.indent(body, " "))
        return lambda: [check.analyse(program, Unit("app.py", "f")) for check in CHECKS.values()]

    def peak_of(work):
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert len(calls_during(analysis(400))) < 5 * len(calls_during(analysis(100)))
    assert peak_of(analysis(400)) < 8 * peak_of(analysis(100))


def test_a_none_is_found_among_more_than_are_followed_one_by_one():
    others = "".join(f" x{n} = None\n" for n in range(50))
    uses = "".join(f" if x{n}:\n  x{n}.m()\n" for n in range(1, 50))
    program = program_of(f"def f(a):\n{others} if a:\n  g()\n x0.m()\n{uses}")
    (found,) = CHECKS["null_deref"].analyse(program, Unit("app.py", "f"))
    assert found.message.startswith("`x0` can be None")


def test_an_edit_elsewhere_in_the_file_does_not_read_a_setting_again():
    text = "def configure(app):\n    app.config['LOGIN_DISABLED'] = False\ndef f(a):\n    return a + 7\n"
    edited = text.replace("+ 7", "- 7")
    program, texts = program_of(text), Texts()
    checks = Checks(program, texts)
    assert "entries_of" in [code.co_name for code in calls_during(checks.run)]
    program.update({"app.py": lower("python", edited, program.modules["app.py"])})
    assert "entries_of" not in [code.co_name for code in calls_during(checks.run)]


def test_an_edit_costs_only_the_edited_function():
    text = "".join(f"def f{n}(a):\n    return a.b + {n}\n" for n in range(20))
    edited = "\n" + text.replace("+ 7", "- 7")
    program, texts = program_of(text), Texts()
    checks = Checks(program, texts)
    checks.run()
    program.update({"app.py": lower("python", edited, program.modules["app.py"])})
    texts.use({"app.py": SourceFile.of(edited)})
    analysed = [code.co_name for code in calls_during(checks.run) if code.co_name == "code_of"]
    assert len(analysed) == 2  # For None, and for dead code.
