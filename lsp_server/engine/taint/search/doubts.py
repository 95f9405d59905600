"""Doubts that show only in a whole path. Looking for them while solving would cost every function."""

from collections import defaultdict

from msgspec.structs import replace

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.taint import Step
from lsp_server.engine.taint.search.paths import Path
from lsp_server.engine.taint.search.unread_tests import unread_test


def with_late_doubt(program: Program, path: Path) -> Path:
    """With a doubtful step at the first place that gives cause, if it has one."""
    return _through_unread_test(program, path) or _through_unordered_join(program, path) or path


def _through_unread_test(program: Program, path: Path) -> Path | None:
    places: dict[Unit, list[int]] = defaultdict(list)
    for step in path.steps:
        places[step.unit].append(step.index)
    places[path.hit.unit].append(path.hit.index)
    for unit, indices in places.items():
        if (test := unread_test(program, unit, tuple(indices))) is not None:
            earlier = [n for n, step in enumerate(path.steps) if step.unit == unit and step.index < test]
            at = max(earlier, default=0) + 1
            gate = Step(unit, test, "passes this test", "harmful input can pass this test")
            return path._replace(steps=(*path.steps[:at], gate, *path.steps[at:]))
    return None


def _through_unordered_join(program: Program, path: Path) -> Path | None:
    """Only the start of a URL chooses its host, and a sequence that was computed has lost its order."""
    for at, step in enumerate(path.steps if path.hit.bit & program.library.placed["url"] else ()):
        code = program.modules[step.unit.path].functions[step.unit.name].instructions
        one = code[step.index]
        if (one.op, one.name, len(one.args)) == (Op.METHOD, "join", 2) and code[one.args[0]].value == "/":
            parts = code[one.args[1]]
            if parts.op is not Op.BUILD or not parts.args:
                doubted = replace(step, doubt="the input comes first among the parts that are joined")
                return path._replace(steps=(*path.steps[:at], doubted, *path.steps[at + 1 :]))
    return None
