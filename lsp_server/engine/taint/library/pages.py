"""Follows a render call into its page template."""

from collections.abc import Hashable

from lsp_server.engine.ir import Instruction
from lsp_server.engine.ir.folding import common_start
from lsp_server.engine.models.rows import Rendering
from lsp_server.engine.resolve.program import listed
from lsp_server.engine.resolve.routes.handlers import escapes_pages
from lsp_server.engine.resolve.symbols import Const, Func, Lib, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import SAME_KEY, Storage, inside
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, exposed, having, lacking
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
from lsp_server.engine.taint.library import inline, sinks
from lsp_server.engine.taint.python import container_methods, containers, objects

UNESCAPED_PAGE = "template.page.write"
"""The sink's name where nothing on the page is escaped."""
GLOBALS = Storage(Unit("", "pages"), False)
"""What every page is given, such as flashed messages."""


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
    html, escaping, setting = frame.library.placed["html"], instruction.name, instruction.value
    is_escaping = frame.escapes if escaping == "default" else escaping == "on"
    escaping_fits = setting in ("text", "attribute") or "quoted" in instruction.labels
    unprotected: Taints = ()
    if not escaping_fits:
        unprotected = exposed(having(taints, Mark.HTML_ESCAPED), html)
        taints = lacking(taints, Mark.HTML_ESCAPED)
    sinks.record_hit(frame, having(taints, Mark.DECLARED_SAFE), html, "template.write", unescaped=True)
    taints = lacking(taints, Mark.DECLARED_SAFE)
    if not is_escaping:
        name = "template.write" if escaping == "off" else UNESCAPED_PAGE
        sinks.record_hit(frame, taints, html, name, unescaped=True)
    elif not escaping_fits:
        unprotected += taints
    doubt = "the page uses the value where HTML escaping does not protect"
    sinks.record_hit(frame, lacking(unprotected, Mark.STORED), html, "template.write", doubt)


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

    def nearness(path: str) -> tuple[int, bool, int]:
        return (
            common_start([path, frame.unit.path]).count("/"),
            f"/{path}".endswith(f"/templates/{name}"),
            -len(path),
        )

    return max(paths, key=nearness, default=None)
