"""Page templates that are written as strings in the code. Only the variables that they show are read."""

import re

from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, restated
from lsp_server.engine.taint.domain.values import ANY_TEXT, Value, constant, pattern_of
from lsp_server.engine.taint.python import containers

_PIECE = re.compile(
    r"\{\{-?\s*(?P<shown>[\w.]+)(?P<rest>[^{}]*)\}\}"
    r"|\{%-?\s*for\s+(?P<element>\w+)\s+in\s+(?P<sequence>[\w.]+)"
    r"|\{%-?\s*(?P<end>end)?autoescape\s*(?P<mode>\w*)"
)


def rendered(frame: Frame, source: Value, variables: Value, *, escapes: bool) -> Value:
    """The text, with the data that is written into it unescaped."""
    taints: Taints = ()
    for text in filter(None, map(pattern_of, source.atoms)):
        elements: dict[str, Value] = {}
        is_escaping = escapes
        for piece in _PIECE.finditer(text):
            if piece["element"]:
                sequence = _look_up(frame, variables, elements, piece["sequence"])
                elements[piece["element"]] = containers.element(frame, sequence)
            elif not piece["shown"]:
                is_escaping = escapes if piece["end"] else piece["mode"].lower() not in ("false", "off")
            elif _is_raw(frame, re.findall(r"\|\s*(\w+)", piece["rest"]), is_escaping):
                taints += frame.deep_taints(_look_up(frame, variables, elements, piece["shown"]))
    written = frame.derived(taints, "written into a template unescaped")
    return Value((ANY_TEXT,), restated(written, marks=Mark.IN_MARKUP, unmarks=Mark.OPAQUE))


def _is_raw(frame: Frame, filters: list[str], is_escaping: bool) -> bool:
    for name in filters:
        rows = frame.library.behaviour(f"template.filters.{name}")
        if rows and (rows.sanitizers or (rows.call and not (rows.call.flows or rows.call.primitive))):
            return False
    return not is_escaping or "safe" in filters


def _look_up(frame: Frame, variables: Value, elements: dict[str, Value], dotted: str) -> Value:
    first, *rest = dotted.split(".")
    value = elements.get(first) or containers.item(frame, variables, constant(first))
    for name in rest:
        value = containers.item(frame, value, constant(name))
    return value
