"""Follows a render call into its page template."""

from collections.abc import Hashable

from lsp_server.engine.ir import Instruction
from lsp_server.engine.ir.folding import common_start
from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.resolve.program import listed
from lsp_server.engine.resolve.routes.handlers import escapes_pages
from lsp_server.engine.resolve.symbols import Const, Func, Lib, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import SAME_KEY, inside, named_place
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, having, lacking
from lsp_server.engine.taint.domain.values import (
    NOTHING,
    UNKNOWN,
    Value,
    constants,
    join,
    join_all,
    may_be,
    pattern_of,
)
from lsp_server.engine.taint.library import inline, sanitizers, sinks
from lsp_server.engine.taint.python import container_methods, containers, objects, placement

UNESCAPED_PAGE = "template.page.write"
"""The sink's name where nothing on the page is escaped."""
GLOBALS = named_place("pages")
"""What every page is given, such as flashed messages."""
_UNPROTECTED = Assumption.ESCAPED_OUTPUT.that("the page uses the value where HTML escaping does not protect")


def render(frame: Frame, rendering: Rendering, arguments: Arguments) -> Value | None:
    """A file is solved as a function, with its own sinks. A template that is given as text has a result."""
    template = arguments.get(rendering.template) or UNKNOWN
    frame.need(template, Need.EVERYTHING | Need.PAGE)
    kept = frame.pointees(template) + frame.pointees(arguments.receiver or NOTHING)
    settings = [
        obj.fields[key] for obj in kept for key in frame.library.escaping_arguments if key in obj.fields
    ]
    names = join_all([template, *[obj.fields.get(0, NOTHING) for obj in frame.pointees(template)]])
    variables = frame.new(
        containers.as_mapping(frame, arguments.get(rendering.variables) or objects.mapping(frame, {}))
    )
    container_methods.call_method(
        frame, variables, "update", Arguments([], arguments.keywords, None, arguments.more_keywords)
    )
    objects.add(frame, variables, Value(UNKNOWN.atoms, (frame.slot(inside(GLOBALS, SAME_KEY)),)), once=False)
    for variable, kind in rendering.adds.items():
        objects.write(frame, variables, [variable], Value((Lib(kind, instance=True),)))
    if rendering.inline:
        escapes = all(may_be(one, True) for one in settings) if settings else bool(rendering.escapes)
        return inline.rendered(frame, names, variables, escapes=escapes)
    before = frame.escapes
    for name in [text for atom in names.atoms if isinstance(atom, Const) and (text := pattern_of(atom))]:
        if settings:
            frame.escapes = all(may_be(setting, True) for setting in settings)
        elif rendering.escapes == "by_setting":
            frame.escapes = escapes_pages(frame.program)
        else:
            frame.escapes = (
                name.endswith(rendering.escapes)
                if isinstance(rendering.escapes, tuple)
                else bool(rendering.escapes)
            )
        _run(frame, name, variables)
    frame.escapes = before
    return None


def global_variable(frame: Frame, key: Hashable) -> Value:
    return objects.with_slot(frame, UNKNOWN, inside(GLOBALS, key))


def include(frame: Frame, names: Value, variables: Value, escaping: str) -> Value:
    result = NOTHING
    frame.need(names, Need.EVERYTHING | Need.PAGE)
    before, frame.escapes = frame.escapes, frame.escapes if escaping in ("", "default") else escaping == "on"
    for name in constants(containers.element(frame, names) if frame.pointees(names) else names) or ():
        result = join(result, _run(frame, str(name), variables))
    frame.escapes = before
    return result if result.atoms else UNKNOWN


def emit(frame: Frame, value: Value, instruction: Instruction) -> None:
    if not (taints := frame.deep_taints(value)):
        return
    library, escaping = frame.library, instruction.name

    def record(written: Taints, name: str = "template.write", doubt: str = "") -> None:
        written = placement.placed_in(library, written, *instruction.labels)
        sinks.record_hit(frame, written, library.placed["html"], name, doubt, unescaped=not doubt)

    record(having(taints, Mark.DECLARED_SAFE))
    taints = lacking(taints, Mark.DECLARED_SAFE)
    if escaping == "off" or (escaping == "default" and not frame.escapes):
        record(taints, "template.write" if escaping == "off" else UNESCAPED_PAGE)
    elif instruction.labels:
        record(sanitizers.html_escaped(frame, lacking(taints, Mark.STORED)), doubt=_UNPROTECTED)


def macro(frame: Frame, page: str, name: str) -> Value:
    path = _find(frame, page)
    return Value((Func(Unit(path, name)),)) if path else UNKNOWN


def _run(frame: Frame, name: str, variables: Value) -> Value:
    path = _find(frame, name)
    return (frame.invoke(Unit(path, ""), Arguments([variables])) if path else None) or UNKNOWN


def _find(frame: Frame, name: str) -> str | None:
    """Of several templates with this name, the one nearest to the code that asks for it."""
    name = name.removeprefix("./").lstrip("/")
    paths: list[str] = [
        one
        for one in listed(frame.program, "page", name.rpartition("/")[2])
        if f"/{one}".endswith(f"/{name}")
    ]

    def nearness(path: str) -> tuple[bool, int, bool, int]:
        # In a subfolder of `templates`, a file has that folder in its name, except to its neighbours.
        folder = f"/{path}".removesuffix(f"/{name}")
        is_misnamed = "/templates/" in folder and not f"/{frame.unit.path}".startswith(folder)
        shared = common_start([path, frame.unit.path]).count("/")
        return not is_misnamed, shared, folder.endswith("/templates"), -len(path)

    return max(paths, key=nearness, default=None)
