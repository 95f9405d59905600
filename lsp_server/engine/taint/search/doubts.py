"""Doubts that show only in a whole path. Looking for them while solving would cost every function."""

import re
from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Op
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve.code import Code, code_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Const, Unit
from lsp_server.engine.taint.domain.assumptions import MOSTLY_WRONG, Assumption
from lsp_server.engine.taint.domain.taint import Step
from lsp_server.engine.taint.search.condition_kinds import kind_of_test
from lsp_server.engine.taint.search.paths import SHARED, Path
from lsp_server.engine.taint.search.stored_values import StoredValues
from lsp_server.engine.taint.search.unread_tests import unread_tests
from lsp_server.workspace.snapshot import kind_of

_CLEANS = re.compile(r"(?<![a-z])(valid|safe|secure|saniti[sz]e|clean|slug|escape)")
_TAG = re.compile(r"<[a-zA-Z/]")
_SHOWN_AS_HTML = Assumption.CONTENT_TYPE.that("this page's text, which has no markup, is shown as HTML")
_COMES_FIRST = Assumption.BASE_URL.that("the input comes first among the parts that are joined")
_OPEN_HOST = Assumption.BASE_URL.that("the text before the input does not end the host's name")


def with_late_doubts(program: Program, stored_values: StoredValues, path: Path) -> Path:
    if path.source.trust == "stored" and not stored_values.can_be_written(path.source):
        doubt = Assumption.UNWRITTEN_VALUE.that(
            "an attacker can choose this, though the application never stores it"
        )
        return path._replace(steps=(replace(path.steps[0], doubt=doubt), *path.steps[1:]))
    if path.hit.bit & program.library.placed["url"]:
        path = _after_unknown_text(program, path)
    return _through_unread_test(program, path) or _cleaned_before_storing(path) or path


def into_plain_text(program: Program, texts: Texts, renderers: Mapping[str, set[Unit]], path: Path) -> Path:
    """A page with no tag that only models render is a title or a message, and seldom goes to a browser."""
    page = path.hit.unit.path
    if kind_of(page) != "template" or path.hit.doubt or _TAG.search(texts.whole(page)):
        return path
    if page in renderers and all(orm.is_method(program, unit) for unit in renderers[page]):
        return path._replace(hit=replace(path.hit, doubt=_SHOWN_AS_HTML))
    return path


def _cleaned_before_storing(path: Path) -> Path | None:
    """Code that cleans a value for keeping has that value's uses in view, even where we cannot tell how."""
    last_read = max((at for at, step in enumerate(path.steps) if step.doubt == SHARED), default=0)
    for at, step in enumerate(path.steps[:last_read]):
        if step.unit != path.source.unit and _CLEANS.search(step.unit.short_name) and not step.doubt:
            doubt = Assumption.VALIDATOR.that(f"{step.unit.short_name}() leaves the input harmful")
            return path._replace(steps=(*path.steps[:at], replace(step, doubt=doubt), *path.steps[at + 1 :]))
    return None


def _through_unread_test(program: Program, path: Path) -> Path | None:
    """With a step at the test that is most likely to stop the input."""
    places: dict[Unit, list[int]] = defaultdict(list)
    for step in path.steps:
        places[step.unit].append(step.index)
    places[path.hit.unit].append(path.hit.index)
    tests = [
        (unit, test, kind_of_test(program, unit, test, path.hit.bit))
        for unit, indices in places.items()
        for test in unread_tests(program, unit, tuple(indices))
    ]
    if not tests:
        return None
    unit, test, kind = max(tests, key=lambda one: one[2] in MOSTLY_WRONG)
    earlier = [n for n, step in enumerate(path.steps) if step.unit == unit and step.index < test]
    at = max(earlier, default=0) + 1
    gate = Step(unit, test, "passes this test", kind.that("harmful input can pass this test"))
    return path._replace(steps=(*path.steps[:at], gate, *path.steps[at:]))


def _after_unknown_text(program: Program, path: Path) -> Path:
    """Only the start of a URL chooses its host."""
    for at, step in enumerate(path.steps):
        code = code_of(program, step.unit)
        on_path = {one.index for one in path.steps if one.unit == step.unit}
        if code and not step.doubt and (doubt := _doubt_about_start(code, step.index, on_path)):
            return path._replace(steps=(*path.steps[:at], replace(step, doubt=doubt), *path.steps[at + 1 :]))
    return path


def _doubt_about_start(code: Code, index: int, on_path: set[int]) -> str:
    one = code.instructions[index]
    if (one.op, one.name, len(one.args)) == (Op.METHOD, "join", 2) and code.instructions[
        one.args[0]
    ].value == "/":
        parts = code.instructions[one.args[1]]
        return _COMES_FIRST if parts.op is not Op.BUILD or not parts.args else ""
    if len(one.args) != 2 or (one.op is not Op.CONCAT and (one.op, one.name) != (Op.BINARY, "+")):
        return ""
    start = one.args[0]
    start = code.instructions[start].args[0] if code.instructions[start].op is Op.FORMAT else start
    if code.instructions[start].op not in (Op.ATTRIBUTE, Op.GLOBAL, Op.ITEM) or isinstance(
        code.meaning(start), Const
    ):
        return ""
    behind = [start]
    for value in behind:
        behind += code.instructions[value].args[:1] if code.instructions[value].op is not Op.PHI else ()
    return _OPEN_HOST if on_path.isdisjoint(behind) else ""
