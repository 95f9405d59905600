"""What a handler returns to its framework."""

from lsp_server.engine.models.call_rows import Rendering
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import lacking, restated
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant, join_all
from lsp_server.engine.taint.library import pages, responses, sinks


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
    html = frame.library.placed["html"]
    for entry in [entry for one, entry in handlers if entry.returns == "html" or one.chooses_html][:1]:
        if not is_called_by_framework:
            return Value(value.atoms, restated(value.taints, safe=html), value.if_true, value.if_false)
        taints = lacking(responses.body(frame, value), Mark.OPAQUE)
        if taints and not responses.is_declared_as_data(frame):
            sinks.record_hit(frame, taints, html, f"{entry.name}.response")
    if any(entry.returns == "common_variables" for _, entry in handlers):
        frame.store(pages.GLOBALS, value)
    if any(entry.returns == "location" for _, entry in handlers):
        sinks.record_hit(frame, value.taints, frame.library.kinds["open_redirect"].bit, "the view's redirect")
    return value
