"""What a handler returns to its framework."""

from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.routes.handlers import Handler, handlers_of
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import lacking, restated
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant, join_all, only_string
from lsp_server.engine.taint.library import pages, responses, sinks
from lsp_server.engine.taint.python import containers, instances


def on_return(frame: Frame, value: Value) -> Value:
    """Checks what a handler gives its framework. Called by another, it has checked its own result."""
    found = handlers_of(frame.program, frame.unit) if frame.body.kind in ("function", "lambda") else ()
    if not found:
        return value
    is_called_by_framework = frame.context.caller == "framework"
    handlers = [(handler, frame.library.entries[handler.row]) for handler in found]
    for handler, entry in handlers:
        if entry.returns == "variables" and entry.renders and is_called_by_framework:
            row = Rendering(variables=1, escapes=entry.renders.escapes, adds=entry.renders.adds)
            page = join_all(map(constant, handler.pages)) if handler.pages else UNKNOWN
            pages.render(frame, row, Arguments([page, value]))
            return value
    if is_called_by_framework and any(entry.returns in ("html", "chunks") for _, entry in handlers):
        _iterate(frame, value)
    html = frame.library.placed["html"]
    for entry in [entry for one, entry in handlers if _returns_html(frame, one, entry)][:1]:
        if not is_called_by_framework:
            return Value(value.atoms, restated(value.taints, safe=html), value.if_true, value.if_false)
        taints = lacking(responses.body(frame, value), Mark.OPAQUE)
        if taints and not responses.is_declared_as_data(frame):
            sinks.record_hit(frame, taints, html, f"{entry.name}.response")
    for entry in [entry for _, entry in handlers if is_called_by_framework][:1]:
        if entry.returns == "chunks":
            _check_chunks(frame, entry, value)
        elif entry.returns == "message":
            _check_message(frame, entry, value)
    if any(entry.returns == "common_variables" for _, entry in handlers):
        frame.store(pages.GLOBALS, value)
    if any(entry.returns == "location" for _, entry in handlers):
        sinks.record_hit(frame, value.taints, frame.library.kinds["open_redirect"].bit, "the view's redirect")
    return value


def _iterate(frame: Frame, value: Value) -> None:
    """The server iterates over a body, which runs the code of an instance that makes it bit by bit."""
    made = tuple(atom for atom in value.atoms if instances.defines(frame, atom, "__iter__"))
    if made:
        containers.element(frame, Value(made, value.taints))


def _returns_html(frame: Frame, handler: Handler, entry: Entry) -> bool:
    if any(fits(entry.data_with, name) for name in classes.decorator_names(frame.body)):
        return False
    return entry.returns == "html" or handler.chooses_html


def _check_chunks(frame: Frame, entry: Entry, value: Value) -> None:
    taints = lacking(frame.deep_taints(value), Mark.OPAQUE)
    if taints and responses.is_declared_as_markup(frame):
        sinks.record_hit(frame, taints, frame.library.placed["html"], f"{entry.name}.response")


def _check_message(frame: Frame, entry: Entry, value: Value) -> None:
    library, name = frame.library, f"{entry.name}.response"
    locations = frame.all_taints(responses.items_named(frame, value, "location"))
    has_headers = any("headers" in obj.fields for obj in frame.pointees(value))
    sinks.record_hit(frame, locations if has_headers else (), library.kinds["open_redirect"].bit, name)
    if any("html" in (only_string(one) or "") for one in responses.items_named(frame, value, "content-type")):
        body = frame.all_taints(responses.items_named(frame, value, "body"))
        sinks.record_hit(frame, lacking(body, Mark.OPAQUE), library.placed["html"], name)
