"""The command that a call of GitPython, sh or Plumbum runs."""

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.rows import Sink
from lsp_server.engine.resolve.written import name_of
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import SEQUENCES
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.values import Value, constant
from lsp_server.engine.taint.library import commands
from lsp_server.engine.taint.python import containers, objects

_NO_WORDS = ("contrib", "bake", "bake()", "__call__")
"""Parts of a name in sh that add nothing to the command."""
_BY_PATH = "Command"
_RUNNERS = ("run", "popen", "run_fg", "run_bg", "run_tee", "run_retcode", "run_tf", "bgrun")
"""The methods of a command in Plumbum."""


def command_of(frame: Frame, sink: Sink, name: str, arguments: Arguments) -> Value | None:
    """None for a method of a command's output. A list among the arguments is so many words."""
    parts = [part for part in name.split(".")[1:] if part not in _NO_WORDS]
    if not parts or (sink.argument == "*" and any(part.endswith("()") for part in parts[-2:])):
        return None
    spelled = [HOLE if part == _BY_PATH else part.replace("_", "-") for part in parts]
    first = sink.runs.format(method=spelled[-1], name="" if name.endswith(_BY_PATH) else " ".join(spelled))
    words = Arguments(list(map(constant, first.split())))
    given = arguments.positional if sink.argument == "*" else arguments.pick(sink.argument)
    for value in given if sink.runs else [*_subscripts(frame), *given]:
        frame.need(value, Need.SHAPE | Need.LITERAL | Need.TEXT)
        is_list = any(obj.kind in SEQUENCES for obj in frame.pointees(value))
        containers.spread(frame, words, value if is_list else objects.sequence(frame, [value]))
    if sink.argument == "*" and arguments.more:
        containers.spread(frame, words, objects.collection(frame, arguments.more))
    return commands.list_of(frame, words)


def _subscripts(frame: Frame) -> list[Value]:
    """The words of `local["git"]["log", name]`, or of `git["log", name]`."""
    code, words = frame.body.instructions, list[Value]()
    call = code[frame.index]
    if call.op is Op.METHOD and call.name not in _RUNNERS:
        return [constant(call.name)]
    called = call.args[0]
    while code[called].op is Op.ITEM:
        words.insert(0, frame.read(code[called].args[1]))
        called = code[called].args[0]
    name = name_of(frame.body, called)
    return words if name == "local" and words else [constant(name or HOLE), *words]
