"""Follows a render call into its page template."""

from collections.abc import Hashable

from lsp_server.engine.ir import Instruction
from lsp_server.engine.ir.folding import common_start
from lsp_server.engine.models.rows import Rendering
from lsp_server.engine.resolve.program import fact, listed
from lsp_server.engine.resolve.routes.handlers import escapes_pages
from lsp_server.engine.resolve.symbols import Const, Func, Lib, Unit
from lsp_server.engine.taint.flow import containers, inline, objects, sinks, summaries
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame, inside
from lsp_server.engine.taint.flow.taint import Home, Mark, Taints, exposed
from lsp_server.engine.taint.flow.values import (
    NOTHING,
    UNKNOWN,
    Value,
    constants,
    join,
    join_all,
    may_be,
    pattern_of,
)

UNESCAPED_PAGE = "template.page.write"
"""The sink's name where nothing on the page is escaped."""
COMMON = Home(Unit("", "pages"), False)
"""What every page is given, such as flashed messages."""


def render(frame: Frame, rendering: Rendering, arguments: Arguments) -> Value | None:
    """A file answers for what it writes. Of a template that is given as text, this is the result."""
    template = arguments.get(rendering.template) or UNKNOWN
    kept = frame.things(template) + frame.things(arguments.receiver or NOTHING)
    settings = [
        thing.fields[key] for thing in kept for key in frame.library.escaping_arguments if key in thing.fields
    ]
    names = join_all([template, *[thing.fields.get(0, NOTHING) for thing in frame.things(template)]])
    variables = frame.new(
        containers.as_mapping(frame, arguments.get(rendering.variables) or objects.mapping(frame, {}))
    )
    containers.call_method(
        frame, variables, "update", Arguments([], arguments.keywords, None, arguments.more_keywords)
    )
    own = frame.things(variables)[0].fields
    for shared in fact(frame.program, ("shared", COMMON.owner, False)) or ():
        for key in [key for key in shared.home.path[:1] if key not in own]:
            objects.write(frame, variables, [key], common(frame, key))
    if rendering.request:
        objects.write(frame, variables, ["request"], Value((Lib(rendering.request, instance=True),)))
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


def common(frame: Frame, key: Hashable) -> Value:
    return objects.with_shared(frame, UNKNOWN, inside(COMMON, key))


def include(frame: Frame, names: Value, variables: Value, escaping: str) -> Value:
    result = NOTHING
    before, frame.escapes = frame.escapes, frame.escapes if escaping in ("", "default") else escaping == "on"
    for name in constants(containers.element(frame, names) if frame.things(names) else names) or ():
        result = join(result, _run(frame, str(name), variables))
    frame.escapes = before
    return result if result.atoms else UNKNOWN


def emit(frame: Frame, value: Value, instruction: Instruction) -> None:
    html, escaping, setting = frame.library.placed["html"], instruction.name, instruction.value
    is_escaping = frame.escapes if escaping == "default" else escaping == "on"
    escaping_fits = setting in ("text", "attribute") or "quoted" in instruction.labels
    for taint in frame.deep_taints(value):
        taints: Taints = (taint,)
        if taint.status.marks & Mark.HTML_ESCAPED and not escaping_fits:
            is_raw, taints = False, exposed(taints, html)
        else:
            is_raw = not is_escaping or bool(taint.status.marks & Mark.DECLARED_SAFE)
        if is_raw:
            is_chosen = escaping == "off" or taint.status.marks & Mark.DECLARED_SAFE
            sinks.reach(
                frame, taints, html, "template.write" if is_chosen else UNESCAPED_PAGE, unescaped=True
            )
        elif not escaping_fits and not taint.status.marks & Mark.STORED:
            doubt = "the page uses the value where HTML escaping does not protect"
            sinks.reach(frame, taints, html, "template.write", doubt)


def macro(frame: Frame, page: str, name: str) -> Value:
    path = _find(frame, page)
    return Value((Func(Unit(path, name)),)) if path else UNKNOWN


def _run(frame: Frame, name: str, variables: Value) -> Value:
    path = _find(frame, name)
    return (summaries.invoke(frame, Unit(path, ""), Arguments([variables])) if path else None) or UNKNOWN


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
