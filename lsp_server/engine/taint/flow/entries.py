"""What a handler returns to its framework."""

from lsp_server.engine.models.rows import Rendering
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.taint.flow import pages, responses, sinks
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.taint import Mark, restated
from lsp_server.engine.taint.flow.values import UNKNOWN, Value, constant, join_all


def on_return(frame: Frame, value: Value) -> Value:
    """Checks what a handler gives its framework. One that another calls has answered for its own result."""
    found = handlers_of(frame.program, frame.unit) if frame.body.kind in ("function", "lambda") else ()
    handlers = [(handler, frame.library.entries[handler.row]) for handler in found]
    for handler, entry in handlers:
        if entry.returns == "variables" and entry.renders and frame.context.arguments is None:
            row = Rendering(variables=1, escapes=entry.renders.escapes, request=entry.renders.request)
            page = join_all(map(constant, handler.pages)) if handler.pages else UNKNOWN
            pages.render(frame, row, Arguments([page, value]))
            return value
    html = frame.library.placed["html"]
    for entry in [entry for one, entry in handlers if entry.returns == "html" or one.chooses_html][:1]:
        if frame.context.arguments is not None:
            return Value(value.atoms, restated(value.taints, safe=html), value.if_true, value.if_false)
        taints = tuple(
            taint for taint in responses.body(frame, value) if not taint.status.marks & Mark.OPAQUE
        )
        if taints and not responses.is_declared_as_data(frame):
            sinks.reach(frame, taints, html, f"{entry.name}.response")
    if any(entry.returns == "common_variables" for _, entry in handlers):
        frame.share(pages.COMMON, value)
    if any(entry.returns == "location" for _, entry in handlers):
        sinks.reach(frame, value.taints, frame.library.kinds["open_redirect"].bit, "the view's redirect")
    return value
