"""What a call stores or loads, besides what its callee does."""

from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.values import Value
from lsp_server.engine.taint.storage import cursors, forms, queries, saved_files, tables


def after_call(frame: Frame, name: str, receiver: Value, arguments: Arguments, result: Value) -> Value:
    """`receiver` is the callee itself where the call is of no method."""
    if name in queries.NAMES or queries.is_on_a_manager(frame):
        result = queries.after_call(frame, name, receiver, arguments, result)
    if name in forms.NAMES:
        result = forms.after_call(frame, name, receiver, arguments, result)
    if name in saved_files.NAMES:
        result = saved_files.after_call(frame, name, receiver, arguments, result)
    if name in cursors.FETCHING:
        return cursors.fetched(frame, name, result)
    if name in tables.DOCUMENT_NAMES:
        return tables.of_documents(frame, name, arguments, result)
    return tables.after_call(frame, name, arguments, result)
