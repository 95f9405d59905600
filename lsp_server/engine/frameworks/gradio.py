"""What each of Gradio's components lets a visitor pass to a function."""

from lsp_server.engine import ir
from lsp_server.engine.frameworks.shapes import Closed, Doubt, Shape, Text, either
from lsp_server.engine.resolve.annotations import annotated_types, last_name
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.components import Component, Components
from lsp_server.engine.resolve.symbols import Lib, Unit

_CLOSED = frozenset(
    (
        "dropdown",
        "radio",
        "checkboxgroup",
        "checkboxes",
        "number",
        "slider",
        "checkbox",
        "state",
        "timer",
        "fileexplorer",
    )
)
"""The server converts their values, checks them against its own, or never takes them from the client."""
_UPLOADS = frozenset(
    (
        *("file", "files", "uploadbutton", "image", "imageeditor", "imageslider", "sketchpad", "paint"),
        *("imagemask", "gallery", "audio", "mic", "microphone", "video", "playablevideo", "model3d"),
    )
)
# The server chooses the folder, and cleans the name. What is left to the visitor is the content.
_UPLOAD = Text(
    harmless=("path_traversal", "ssrf", "open_redirect", "argument_injection"),
    doubts=(Doubt("an upload", "the file's content, or what is left of its name, is used"),),
    is_path=True,
)
_UNKNOWN = Text(doubts=(Doubt("from a component", "the component, which is not known, admits free text"),))


def argument(
    program: Program, within: Unit, head: ir.Function, components: Components, position: int, place: int
) -> list[Shape]:
    """`place` counts from the first parameter that a component may fill."""
    parameter = head.parameters[position]
    if _is_special(program, within, parameter):
        return [Text()] if parameter.annotation and last_name(parameter.annotation).endswith("Data") else []
    if place < 0 or parameter.kind in ("keyword", "**"):
        return []
    first = position - place
    filled = [one for one in head.parameters[first:] if not _is_special(program, within, one)]
    number = filled.index(parameter)
    # A set of components gives one dict with the values of all.
    if not components.is_ordered or len(filled) == 1:
        given = components.each
    else:
        given = components.each[number : None if parameter.kind == "*" else number + 1]
    shapes = [_value_of(component) for options in given for component in options]
    return [either([one for one in shapes if one != Closed()] or [Closed()])] if shapes else []


def _is_special(program: Program, within: Unit, parameter: ir.Parameter) -> bool:
    """A request, an event's data, a profile or a progress bar, which Gradio adds to the components."""
    return (parameter.default is not None and last_name(parameter.default) == "Progress") or any(
        isinstance(one, Lib)
        and one.name.startswith("gradio.")
        and one.name.endswith(("Request", "Data", "OAuthProfile", "OAuthToken", "Progress"))
        for one in annotated_types(program, within, parameter.annotation)
    )


def _value_of(component: Component) -> Shape:
    if component.name in _CLOSED and "allow_custom_value" not in component.options:
        return Closed()
    return _UPLOAD if component.name in _UPLOADS else Text() if component.name else _UNKNOWN
