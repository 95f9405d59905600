"""Which of the data in an everyday call its sink is about."""

from fnmatch import fnmatchcase

from lsp_server.engine.models.library import Behaviour
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.resolve.written import receiver_name
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.library import commands, keywords, logs, prompts, uploads, wrappers
from lsp_server.engine.taint.library.reached import Reached


def reached(frame: Frame, behaviour: Behaviour, sink: Sink, bit: int, arguments: Arguments) -> list[Reached]:
    if sink.needs_use and frame.index not in frame.users:
        return []
    if behaviour.guessed and sink.receiver:
        written = receiver_name(frame.body, frame.index).lower()
        if not any(fnmatchcase(written, glob) for glob in sink.receiver):
            return []
    # What is spread could be any argument of any call.
    explicit = Arguments(arguments.positional, arguments.keywords, arguments.more, None, arguments.receiver)
    names, values = frame.library.by_bit[bit].names, explicit.pick(sink.argument)
    match sink.part:
        case "arguments":
            if (command := wrappers.command_of(frame, sink, behaviour.name, explicit)) is None:
                return []
            return [
                Reached(commands.executed(frame, command), is_run=True),
                *commands.options(frame, sink, command),
            ]
        case "keywords":
            return list(keywords.chosen(frame))
        case "record":
            return [Reached(logs.written(frame, sink, explicit))]
        case "messages":
            return [Reached(prompts.instructions(frame, value, names)) for value in values]
        case "file name":
            return [uploads.graded(frame, value, names) for value in values if frame.deep_taints(value)]
    if sink.key:
        values = [
            obj.fields[sink.key] for one in values for obj in frame.pointees(one) if sink.key in obj.fields
        ]
    if sink.argument == "*":
        values = [*arguments.positional, *filter(None, [arguments.more])]
    return [Reached(frame.all_taints(values))]
