"""The input that a logging call writes with its line breaks."""

from lsp_server.engine.languages.formats import raw_fields
from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Taints, with_contents
from lsp_server.engine.taint.domain.values import Value, constant, only_string
from lsp_server.engine.taint.python import containers, strings


def written(frame: Frame, sink: Sink, arguments: Arguments) -> Taints:
    if (message := arguments.get(sink.argument)) is None:
        return ()
    position = next((one for one in choices(sink.argument) if isinstance(one, int)), 0)
    given = Arguments(arguments.positional[position + 1 :], arguments.keywords, arguments.more)
    shown = [message]
    if (text := only_string(message)) is None:
        shown += [*given.positional, *filter(None, [given.more])]
    for field in raw_fields(text, sink.style) if text and given.values() else ():
        if isinstance(field, str) and sink.style == "percent":
            shown += [containers.item(frame, table, constant(field)) for table in given.pick(0)]
        else:
            shown += given.pick(field)
    return tuple([taint for value in shown if value.taints for taint in _as_text(frame, value)])


def _as_text(frame: Frame, value: Value) -> Taints:
    is_escaped = strings.met_by_type(frame, value) & frame.library.placed["log"]
    return () if is_escaped else with_contents(value.taints)
